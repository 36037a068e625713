//! Gives a built cloth a mesh of its own, and gives the entity back what drew it whenever it is not built.

use bevy::{
    camera::{
        primitives::Aabb,
        visibility::{DynamicSkinnedMeshBounds, NoAutoAabb},
    },
    ecs::entity_disabling::Disabled,
    math::DAffine3,
    mesh::skinning::SkinnedMesh,
    prelude::*,
};
use drape_core::abi::SweptCollider;

use crate::cloth::{
    components::{Cloth, ClothSkin, Fabric},
    runtime::{BuildState, SolverCloth, VertexBinding},
};

#[cfg(feature = "gpu")]
type Morphs = bevy::mesh::morph::MeshMorphWeights;
/// Stands in for morph weights, which Bevy may lack without the `gpu` feature. No entity has it.
#[cfg(not(feature = "gpu"))]
#[derive(Component, Clone)]
pub(super) struct Morphs;

/// What drew the entity before it was cloth, if anything did.
#[derive(Component)]
pub(super) struct StandIn {
    mesh: Option<Mesh3d>,
    skin: Option<SkinnedMesh>,
    has_skinned_bounds: bool,
    /// A mesh with morph targets and no weights is a validation error on WebGL2, which quits the app.
    morphs: Option<Morphs>,
}

/// How a built cloth is being drawn.
#[derive(Component)]
pub(super) struct Shown {
    /// `None` in an app without mesh assets.
    pub mesh: Option<Handle<Mesh>>,
    /// The entity's last usable global transform.
    pub world_from_local: DAffine3,
    /// What was last drawn, and in how many frames before that.
    pub written: Option<(VertexInputs, u32)>,
    /// The morph target that this frame shows, once the mesh has them for motion vectors.
    pub morph_target: Option<u32>,
    /// `DrawRequest::last_positions`.
    pub last_positions: Vec<[f32; 3]>,
    /// `DrawRequest::colliders`.
    pub colliders: Vec<SweptCollider>,
}

/// All that the drawn vertices depend on, unless the cloth lags its anchors.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct VertexInputs {
    /// `Progress::changes`.
    pub changes: u64,
    pub blend: f32,
    pub world_from_local: DAffine3,
    pub has_morphs: bool,
}

pub(super) fn note_stand_ins(
    mut commands: Commands,
    mut cloths: Query<
        (
            Entity,
            Option<&mut StandIn>,
            Option<&Mesh3d>,
            Option<&SkinnedMesh>,
            Has<DynamicSkinnedMeshBounds>,
            Option<&Morphs>,
        ),
        (With<Cloth>, Without<Shown>, Allow<Disabled>),
    >,
) {
    for (entity, stand_in, mesh, skin, has_skinned_bounds, morphs) in &mut cloths {
        let morphs = morphs.cloned();
        match stand_in {
            // Until the cloth is built the weights are the game's, which may have changed them.
            Some(mut stand_in) => stand_in.morphs = morphs,
            None => {
                let stand_in = StandIn {
                    mesh: mesh.cloned(),
                    skin: skin.cloned(),
                    has_skinned_bounds,
                    morphs,
                };
                commands.entity(entity).try_insert(stand_in);
            }
        }
    }
}

/// Built with an invalid fabric, a garment would stand still while its wearer walks away.
pub(super) fn keep_stand_ins(mut cloths: Query<(&mut BuildState, &StandIn, &Fabric)>) {
    for (mut state, stand_in, fabric) in cloths.iter_mut().filter(|(state, ..)| state.must_restart)
    {
        state.conditions.must_wait |= stand_in.mesh.is_some() && fabric.check().is_err();
    }
}

pub(super) fn restore_stand_ins(
    mut commands: Commands,
    unbuilt: Query<
        (Entity, &StandIn, Has<Shown>, Has<Cloth>),
        (Without<SolverCloth>, Allow<Disabled>),
    >,
) {
    for (entity, stand_in, is_shown, is_cloth) in &unbuilt {
        let mut entity = commands.entity(entity);
        if !is_cloth {
            entity.try_remove::<StandIn>();
        }
        if !is_shown {
            continue;
        }
        entity.try_remove::<(Shown, Mesh3d, Morphs, Aabb, NoAutoAabb)>();
        let Some(mesh) = stand_in.mesh.clone() else { continue };
        entity
            .try_insert(mesh)
            .try_insert_if(DynamicSkinnedMeshBounds, || stand_in.has_skinned_bounds);
        if let Some(skin) = stand_in.skin.clone() {
            entity.try_insert(skin);
        }
        if let Some(morphs) = stand_in.morphs.clone() {
            entity.try_insert(morphs);
        }
    }
}

/// Puts the meshes of cloths that are new or have torn into the assets.
pub(super) fn show_cloths(
    mut commands: Commands,
    mut cloths: Query<
        (
            Entity,
            Ref<SolverCloth>,
            &BuildState,
            Option<&mut VertexBinding>,
            Option<&mut Shown>,
            Option<&SkinnedMesh>,
        ),
        Allow<Disabled>,
    >,
    mut meshes: Option<ResMut<Assets<Mesh>>>,
) {
    for (entity, cloth, state, binding, shown, skinned) in &mut cloths {
        let new_mesh = binding.and_then(|mut it| it.new_mesh.take());
        if let Some(mut shown) = shown.filter(|_| !cloth.is_added()) {
            if let (Some(mesh), Some(handle), Some(meshes)) = (new_mesh, &shown.mesh, &mut meshes) {
                // The handle is strong, so the asset is there.
                _ = meshes.insert(handle, mesh);
                (shown.written, shown.morph_target) = (None, None);
                shown.last_positions.clear();
            }
            continue;
        }
        let mut entity = commands.entity(entity);
        // The renderer would otherwise skin the cloth a second time.
        if let Some(SkinnedMesh { inverse_bindposes, joints }) = skinned.cloned() {
            entity.try_insert(ClothSkin { inverse_bindposes, joints });
        }
        entity.try_remove::<(SkinnedMesh, DynamicSkinnedMeshBounds, Morphs)>();
        let mesh = meshes.as_mut().zip(new_mesh).map(|(meshes, mesh)| meshes.add(mesh));
        if let Some(mesh) = mesh.clone() {
            entity.try_insert(Mesh3d(mesh));
        }
        let world_from_local = state.conditions.world_from_local.unwrap_or_default();
        let shown = Shown {
            mesh,
            world_from_local,
            written: None,
            morph_target: None,
            last_positions: Vec::new(),
            colliders: Vec::new(),
        };
        entity.try_insert((shown, Aabb::default(), NoAutoAabb));
    }
}
