//! Has Bevy's mesh picking hit cloth where it is, from either side.
//!
//! The GPU leaves a cloth's mesh asset in its rest shape. So a cloth with a [`ClothReadback`] gets a
//! `SimplifiedMesh` of those positions, which Bevy casts rays at in its place.

use bevy::{
    asset::{AssetEventSystems, RenderAssetUsages},
    mesh::{Indices, PrimitiveTopology, VertexAttributeValues},
    picking::mesh_picking::ray_cast::{RayCastBackfaces, SimplifiedMesh},
    prelude::*,
};

use crate::{ClothInfo, ClothReadback, ClothSystems, cloth::playback::PlaybackSystems};

/// Marks a `SimplifiedMesh` as ours. A clone of its entity makes its own, since its `ClothInfo` is new.
#[derive(Component, Clone)]
struct PickedByReadback;

pub(crate) fn add_systems(app: &mut App) {
    let systems = (
        ask_for_readbacks.run_if(resource_exists::<MeshPickingSettings>),
        follow_readbacks.run_if(resource_exists::<Assets<Mesh>>),
        forget_former_cloths,
    );
    let systems = systems.after(ClothSystems::Queue).after(PlaybackSystems);
    app.add_systems(PostUpdate, systems.before(AssetEventSystems));
}

fn ask_for_readbacks(
    mut commands: Commands,
    settings: Res<MeshPickingSettings>,
    cloths: Query<(Entity, Option<&Pickable>), (With<ClothInfo>, Without<ClothReadback>)>,
) {
    for (entity, pickable) in &cloths {
        if pickable.map_or(!settings.require_markers, |it| it.is_hoverable) {
            commands.entity(entity).try_insert(ClothReadback::default());
        }
    }
}

fn follow_readbacks(
    mut commands: Commands,
    cloths: Query<
        (Entity, Ref<ClothInfo>, &ClothReadback, &GlobalTransform, Option<&SimplifiedMesh>),
        (
            Or<(Changed<ClothReadback>, Changed<GlobalTransform>)>,
            Or<(With<PickedByReadback>, Without<SimplifiedMesh>)>,
        ),
    >,
    mut meshes: ResMut<Assets<Mesh>>,
) {
    for (entity, info, readback, pose, simplified) in &cloths {
        let local_from_world = pose.affine().inverse();
        let positions = readback.carried_positions();
        let positions = positions.iter().map(|&it| local_from_world.transform_point3(it));
        // Nothing draws it, so no event need tell of the change.
        if let Some(mesh) = simplified.and_then(|it| meshes.get_mut_untracked(&it.0))
            && let Some(VertexAttributeValues::Float32x3(known)) =
                mesh.attribute_mut(Mesh::ATTRIBUTE_POSITION)
            && !info.is_changed()
            && known.len() == positions.len()
        {
            known.iter_mut().zip(positions).for_each(|(known, it)| *known = it.into());
            continue;
        }
        let positions: Vec<Vec3> = positions.collect();
        let indices = if positions.is_empty() { &[] } else { info.triangles().as_flattened() };
        let mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::MAIN_WORLD)
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
            .with_inserted_indices(Indices::U32(indices.to_vec()));
        let mesh = SimplifiedMesh(meshes.add(mesh));
        commands.entity(entity).try_insert((mesh, RayCastBackfaces, PickedByReadback));
    }
}

fn forget_former_cloths(
    mut commands: Commands,
    former: Query<
        Entity,
        (With<PickedByReadback>, Or<(Without<ClothInfo>, Without<ClothReadback>)>),
    >,
) {
    for entity in &former {
        commands.entity(entity).try_remove::<(SimplifiedMesh, PickedByReadback)>();
    }
}
