//! Has a `StandardMaterial` light both sides of a cloth, and warns of one that cannot.
//!
//! Bevy turns a back face's normal round either where it applies a normal map, or where the mesh has no tangents. So a
//! double-sided material that has no use for a cloth's tangents is not shown them. The vertices keep them.

use bevy::{
    mesh::{
        MeshVertexBufferLayout, MeshVertexBufferLayoutRef, MeshVertexBufferLayouts,
        VertexBufferLayout,
    },
    pbr::Transmissive3d,
    platform::collections::{HashMap, HashSet},
    prelude::*,
    render::{
        Extract, Render, RenderApp, RenderSystems, mesh::RenderMesh, render_asset::RenderAssets,
    },
};

use super::{outputs::Shown, sorting::sort_by_centers};
use crate::cloth::{
    components::ClothProblem,
    rest::RestData,
    runtime::{AddToStage, BuildSystems, DrawSystems, Reporter, VertexBinding},
};

/// The meshes whose tangents are to be hidden.
#[derive(Resource, Default)]
struct NeedlessTangents(HashSet<AssetId<Mesh>>);

pub(super) fn connect_renderer(app: &mut App) {
    app.add_to_stage(BuildSystems::Tear, show_backs_of_loaded_materials)
        .add_to_stage(BuildSystems::Tear, rewind_mirrored_meshes)
        .add_to_stage(DrawSystems::Prepare, warn_of_single_sides);
    sort_by_centers::<Transmissive3d>(app, |it| &mut it.sorting_info);
    app.sub_app_mut(RenderApp)
        .init_resource::<NeedlessTangents>()
        .add_systems(ExtractSchedule, extract_needless_tangents)
        .add_systems(
            Render,
            hide_tangents.after(RenderSystems::PrepareAssets).before(RenderSystems::PrepareMeshes),
        );
}

/// A bought model cannot be exported again, and its garment was not made to swing open. The asset itself is changed, since a
/// saved scene can name no copy.
fn show_backs_of_loaded_materials(
    cloths: Query<(&RestData, &VertexBinding), Added<RestData>>,
    drawers: Query<&MeshMaterial3d<StandardMaterial>>,
    materials: Option<ResMut<Assets<StandardMaterial>>>,
) {
    let Some(mut materials) = materials else { return };
    let meshes = cloths.iter().filter(|it| it.0.has_bare_back()).flat_map(|it| it.1.iter());
    for handle in drawers.iter_many(meshes.map(|it| it.entity)).filter(|it| it.0.path().is_some()) {
        if let Some(mut material) = materials.get_mut(handle).filter(|it| !shows_back(it)) {
            (material.double_sided, material.cull_mode) = (true, None);
        }
    }
}

fn shows_back(material: &StandardMaterial) -> bool {
    material.cull_mode.is_none() && (material.double_sided || material.unlit)
}

/// A mirror turns the faces round and not their normals, so Bevy would light a double-sided material from behind.
fn rewind_mirrored_meshes(
    mut cloths: Query<(&RestData, &mut VertexBinding)>,
    drawers: Query<&MeshMaterial3d<StandardMaterial>>,
    materials: Option<Res<Assets<StandardMaterial>>>,
) {
    let is_double_sided =
        |entity: Entity| Some(materials.as_ref()?.get(drawers.get(entity).ok()?)?.double_sided);
    for (rest, mut binding) in &mut cloths {
        for bound in binding.iter_mut() {
            if let Some(mesh) = &mut bound.new_mesh
                && rest.world_from_local.matrix3.determinant() < 0.0
                && is_double_sided(bound.entity) == Some(true)
            {
                // The mesh is a list of whole triangles or lines.
                _ = mesh.invert_winding();
            }
        }
    }
}

fn warn_of_single_sides(
    cloths: Query<(Entity, &RestData, &MeshMaterial3d<StandardMaterial>), With<Shown>>,
    materials: Option<Res<Assets<StandardMaterial>>>,
    mut reporter: Reporter,
) {
    for (entity, rest, material) in &cloths {
        let Some(material) = materials.as_ref().and_then(|it| it.get(material)) else { continue };
        if !shows_back(material) && rest.has_bare_back() {
            reporter.report(Some(entity), &ClothProblem::SingleSided);
        }
    }
}

fn extract_needless_tangents(
    cloths: Extract<Query<(&Mesh3d, &MeshMaterial3d<StandardMaterial>), With<Shown>>>,
    materials: Extract<Option<Res<Assets<StandardMaterial>>>>,
    mut needless: ResMut<NeedlessTangents>,
) {
    let has_no_use = |it: &StandardMaterial| {
        it.double_sided
            && it.normal_map_texture.is_none()
            && it.depth_map.is_none()
            && it.anisotropy_strength == 0.0
    };
    needless.0.clear();
    for (mesh, material) in &cloths {
        if materials.as_ref().and_then(|it| it.get(material)).is_some_and(has_no_use) {
            needless.0.insert(mesh.id());
        }
    }
}

/// `hidden` keeps the whole layout of each mesh whose tangents are hidden, for when its material changes.
fn hide_tangents(
    needless: Res<NeedlessTangents>,
    mut meshes: ResMut<RenderAssets<RenderMesh>>,
    mut layouts: ResMut<MeshVertexBufferLayouts>,
    mut hidden: Local<HashMap<AssetId<Mesh>, MeshVertexBufferLayoutRef>>,
) {
    for (id, whole) in hidden.extract_if(|id, _| !needless.0.contains(id)) {
        if let Some(mesh) =
            meshes.get_mut(id).filter(|it| *it.layout.0 == without_tangents(&whole.0))
        {
            mesh.layout = whole;
        }
    }
    for &id in &needless.0 {
        if let Some(mesh) =
            meshes.get_mut(id).filter(|it| it.layout.0.contains(Mesh::ATTRIBUTE_TANGENT))
        {
            let fewer = layouts.insert(without_tangents(&mesh.layout.0));
            hidden.insert(id, std::mem::replace(&mut mesh.layout, fewer));
        }
    }
}

/// The other attributes keep their offsets.
fn without_tangents(whole: &MeshVertexBufferLayout) -> MeshVertexBufferLayout {
    let all = whole.attribute_ids().iter().copied().zip(whole.layout().attributes.iter().copied());
    let (ids, attributes) = all.filter(|(id, _)| *id != Mesh::ATTRIBUTE_TANGENT.id).unzip();
    MeshVertexBufferLayout::new(ids, VertexBufferLayout { attributes, ..*whole.layout() })
}
