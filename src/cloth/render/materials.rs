//! Has a `StandardMaterial` show and light both sides of a cloth, and warns of one that cannot.
//!
//! An open cloth whose material is single-sided is drawn with a double-sided *twin* of it. Only the render world is told, so
//! the game edits and saves its own material, and other meshes that share it look as they did.
//!
//! Bevy turns a back face's normal round either where it applies a normal map, or where the mesh has no tangents. So a
//! double-sided material that has no use for a cloth's tangents is not shown them. The vertices keep them.

use bevy::{
    ecs::{entity::EntityHashMap, entity_disabling::Disabled},
    mesh::{
        MeshVertexBufferLayout, MeshVertexBufferLayoutRef, MeshVertexBufferLayouts,
        VertexBufferLayout,
    },
    pbr::{
        MaterialExtractionSystems, RenderMaterialInstances, Transmissive3d,
        late_sweep_material_instances,
    },
    platform::collections::{HashMap, HashSet},
    prelude::*,
    render::{
        Extract, Render, RenderApp, RenderSystems, mesh::RenderMesh, render_asset::RenderAssets,
        render_resource::Face, sync_world::MainEntity,
    },
};

use super::{outputs::Shown, sorting::sort_by_centers};
use crate::cloth::{
    components::{ClothProblem, PlaysBareBack},
    rest::RestData,
    runtime::{AddToStage, BuildSystems, DrawSystems, Reporter, VertexBinding},
};

#[derive(Resource, Default)]
struct Twins {
    of_material: HashMap<AssetId<StandardMaterial>, Handle<StandardMaterial>>,
    /// For each entity that is drawn with one.
    of_drawer: EntityHashMap<AssetId<StandardMaterial>>,
}

/// The meshes whose tangents are to be hidden.
#[derive(Resource, Default)]
struct NeedlessTangents(HashSet<AssetId<Mesh>>);

pub(super) fn connect_renderer(app: &mut App) {
    app.init_resource::<Twins>()
        .add_to_stage(BuildSystems::Tear, rewind_mirrored_meshes)
        .add_to_stage(DrawSystems::Prepare, (pair_materials, warn_of_single_sides));
    sort_by_centers::<Transmissive3d>(app, |it| &mut it.sorting_info);
    app.sub_app_mut(RenderApp)
        .init_resource::<NeedlessTangents>()
        .add_systems(
            ExtractSchedule,
            (
                extract_needless_tangents,
                draw_with_twins
                    .after(MaterialExtractionSystems)
                    .before(late_sweep_material_instances),
            ),
        )
        .add_systems(
            Render,
            hide_tangents.after(RenderSystems::PrepareAssets).before(RenderSystems::PrepareMeshes),
        );
}

/// Gives a twin to the material of each open cloth that would hide its back. An edit reaches the twin a frame late, with its event.
fn pair_materials(
    cloths: Query<(&RestData, &VertexBinding)>,
    players: Query<Entity, With<PlaysBareBack>>,
    mut drawers: Query<(&mut MeshMaterial3d<StandardMaterial>, &mut Mesh3d), Allow<Disabled>>,
    materials: Option<ResMut<Assets<StandardMaterial>>>,
    events: Option<MessageReader<AssetEvent<StandardMaterial>>>,
    mut twins: ResMut<Twins>,
    mut before: Local<EntityHashMap<AssetId<StandardMaterial>>>,
) {
    let (Some(mut materials), Some(mut events)) = (materials, events) else { return };
    let Twins { of_material, of_drawer } = &mut *twins;
    let mut edited = HashSet::new();
    for event in events.read() {
        if let AssetEvent::Modified { id } = event
            && let Some(twin) = of_material.get(id)
            && let Some(copy) = materials.get(*id).map(with_both_sides)
        {
            // The handle is strong, so the asset is there.
            _ = materials.insert(twin, copy);
            edited.insert(twin.id());
        }
    }

    std::mem::swap(of_drawer, &mut before);
    let mut unused = std::mem::take(of_material);
    let bare = cloths.iter().filter(|it| it.0.has_bare_back()).flat_map(|it| it.1.iter());
    for entity in bare.map(|it| it.entity).chain(&players) {
        let Ok(id) = drawers.get(entity).map(|it| it.0.id()) else { continue };
        let Some(material) = materials.get(id).filter(|it| needs_twin(it)) else { continue };
        if !of_material.contains_key(&id) {
            let twin = unused.remove(&id).ok_or_else(|| Box::new(with_both_sides(material)));
            of_material.insert(id, twin.unwrap_or_else(|copy| materials.add(*copy)));
        }
        of_drawer.insert(entity, of_material[&id].id());
    }

    // The renderer looks again at an entity's material only when these change.
    let changed = of_drawer
        .iter()
        .filter(|(entity, twin)| before.remove(*entity) != Some(**twin) || edited.contains(*twin));
    let changed = Vec::from_iter(changed.map(|it| *it.0));
    let mut changed =
        drawers.iter_many_mut(changed.into_iter().chain(before.drain().map(|it| it.0)));
    while let Some((mut material, mut mesh)) = changed.fetch_next() {
        material.set_changed();
        mesh.set_changed();
    }
}

fn draw_with_twins(twins: Extract<Res<Twins>>, instances: Option<ResMut<RenderMaterialInstances>>) {
    let Some(mut instances) = instances else { return };
    for (&entity, twin) in &twins.of_drawer {
        if let Some(instance) = instances.instances.get_mut(&MainEntity::from(entity)) {
            instance.asset_id = twin.untyped();
        }
    }
}

fn with_both_sides(material: &StandardMaterial) -> StandardMaterial {
    StandardMaterial { double_sided: true, cull_mode: None, ..material.clone() }
}

/// Front faces are culled only on purpose.
fn needs_twin(material: &StandardMaterial) -> bool {
    !shows_back(material) && material.cull_mode != Some(Face::Front)
}

fn shows_back(material: &StandardMaterial) -> bool {
    material.cull_mode.is_none() && (material.double_sided || material.unlit)
}

/// By itself, or through its twin.
pub(crate) fn is_drawn_double_sided(material: &StandardMaterial, has_bare_back: bool) -> bool {
    material.double_sided || (has_bare_back && needs_twin(material))
}

pub(crate) fn uses_tangents(material: &StandardMaterial) -> bool {
    material.normal_map_texture.is_some()
        || material.depth_map.is_some()
        || material.anisotropy_strength != 0.0
}

/// A mirror turns the faces round and not their normals, so Bevy would light a double-sided material from behind.
fn rewind_mirrored_meshes(
    mut cloths: Query<(&RestData, &mut VertexBinding)>,
    drawers: Query<&MeshMaterial3d<StandardMaterial>>,
    materials: Option<Res<Assets<StandardMaterial>>>,
) {
    let material_of = |entity: Entity| materials.as_ref()?.get(drawers.get(entity).ok()?);
    for (rest, mut binding) in &mut cloths {
        for bound in binding.iter_mut() {
            if let Some(mesh) = &mut bound.new_mesh
                && rest.world_from_local.matrix3.determinant() < 0.0
                && material_of(bound.entity)
                    .is_some_and(|it| is_drawn_double_sided(it, rest.has_bare_back()))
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
        if material.cull_mode == Some(Face::Front) && rest.has_bare_back() {
            reporter.report(Some(entity), &ClothProblem::SingleSided);
        }
    }
}

fn extract_needless_tangents(
    cloths: Extract<Query<(Entity, &Mesh3d, &MeshMaterial3d<StandardMaterial>), With<Shown>>>,
    twins: Extract<Res<Twins>>,
    materials: Extract<Option<Res<Assets<StandardMaterial>>>>,
    mut needless: ResMut<NeedlessTangents>,
) {
    let has_no_use = |it: &StandardMaterial| it.double_sided && !uses_tangents(it);
    needless.0.clear();
    for (entity, mesh, material) in &cloths {
        let material = twins.of_drawer.get(&entity).copied().unwrap_or(material.id());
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
