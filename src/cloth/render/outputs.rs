//! Gives a built cloth and its parts meshes of their own, and gives them back what drew them whenever it is not built.

use std::sync::Arc;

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
    components::{Cloth, ClothParts, ClothSkin, Fabric},
    rest::Drawing,
    runtime::{BuildState, SolverCloth, VertexBinding},
};

#[cfg(feature = "gpu")]
pub(super) type Morphs = bevy::mesh::morph::MeshMorphWeights;
/// Stands in for morph weights, which Bevy may lack without the `gpu` feature. No entity has it.
#[cfg(not(feature = "gpu"))]
#[derive(Component, Clone)]
pub(super) struct Morphs;

/// What drew the entity before it was cloth, if anything did.
#[derive(Component)]
pub(super) struct StandIn {
    /// The entity itself, or the cloth that it is a part of.
    cloth: Entity,
    mesh: Option<Mesh3d>,
    skin: Option<SkinnedMesh>,
    has_skinned_bounds: bool,
    /// A mesh with morph targets and no weights is a validation error on WebGL2, which quits the app.
    pub morphs: Option<Morphs>,
}

/// How a built cloth, or one of its parts, is being drawn.
#[derive(Component)]
pub(crate) struct Shown {
    /// `None` in an app without mesh assets.
    pub mesh: Option<Handle<Mesh>>,
    /// The entity's last usable global transform, in the cloth's space.
    pub world_from_local: DAffine3,
    /// What was last drawn, and in how many frames before that.
    pub written: Option<(VertexInputs, u32)>,
    /// The morph target that this frame shows, once the mesh has them for motion vectors.
    pub morph_target: Option<u32>,
    /// `DrawRequest::last_positions`.
    pub last_positions: Vec<[f32; 3]>,
    /// `DrawRequest::colliders`. The cloth's own entity has them for all parts.
    pub colliders: Vec<SweptCollider>,
    /// `DrawRequest::supports`, likewise.
    pub supports: [Vec3; 2],
    /// In m: how far a loose cloth is drawn ahead of its steps, with what it lies on.
    pub lead: Vec3,
    /// `DrawRequest::anchors`, likewise.
    pub anchors: Vec<DAffine3>,
    /// The drawing as the mesh's own morph targets have it, and their weights.
    pub morphed: Option<(Arc<Drawing>, Vec<f32>)>,
}

/// All that the drawn vertices depend on, unless the cloth lags its anchors.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct VertexInputs {
    /// `Progress::changes`.
    pub changes: u64,
    pub blend: f32,
    pub world_from_local: DAffine3,
    pub has_morphs: bool,
}

fn drawers(cloth: Entity, parts: Option<&ClothParts>) -> impl Iterator<Item = Entity> {
    std::iter::once(cloth).chain(parts.into_iter().flat_map(|it| &it.0).map(|it| it.entity))
}

pub(super) fn note_stand_ins(
    mut commands: Commands,
    cloths: Query<
        (Entity, Option<&ClothParts>),
        (With<Cloth>, Or<(Without<Shown>, Changed<ClothParts>)>, Allow<Disabled>),
    >,
    mut unshown: Query<
        (
            Option<&mut StandIn>,
            Option<&Mesh3d>,
            Option<&SkinnedMesh>,
            Has<DynamicSkinnedMeshBounds>,
            Option<&Morphs>,
        ),
        (Without<Shown>, Allow<Disabled>),
    >,
) {
    for (cloth, entity) in
        cloths.iter().flat_map(|it| drawers(it.0, it.1).map(move |own| (it.0, own)))
    {
        let Ok((stand_in, mesh, skin, has_skinned_bounds, morphs)) = unshown.get_mut(entity) else {
            continue;
        };
        let morphs = morphs.cloned();
        match stand_in {
            // Until the cloth is built the weights are the game's, which may have changed them.
            Some(mut stand_in) => stand_in.morphs = morphs,
            None => {
                let stand_in = StandIn {
                    cloth,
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
    stand_ins: Query<(Entity, &StandIn, Has<Shown>), (Without<SolverCloth>, Allow<Disabled>)>,
    cloths: Query<(Option<&ClothParts>, Has<SolverCloth>), (With<Cloth>, Allow<Disabled>)>,
) {
    for (entity, stand_in, is_shown) in &stand_ins {
        let cloth = cloths.get(stand_in.cloth).ok();
        let is_built =
            cloth.filter(|it| drawers(stand_in.cloth, it.0).any(|it| it == entity)).map(|it| it.1);
        let mut entity = commands.entity(entity);
        match is_built {
            Some(true) => continue,
            Some(false) => {}
            None => _ = entity.try_remove::<StandIn>(),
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
        (Entity, Ref<SolverCloth>, &BuildState, Option<&mut VertexBinding>, Option<&SkinnedMesh>),
        Allow<Disabled>,
    >,
    mut all_shown: Query<&mut Shown, Allow<Disabled>>,
    mut meshes: Option<ResMut<Assets<Mesh>>>,
) {
    for (entity, cloth, state, binding, skinned) in &mut cloths {
        let world_from_local = state.conditions.world_from_local.unwrap_or_default();
        if cloth.is_added() {
            // The renderer would otherwise skin the cloth a second time.
            if let Some(SkinnedMesh { inverse_bindposes, joints }) = skinned.cloned() {
                commands.entity(entity).try_insert(ClothSkin { inverse_bindposes, joints });
            }
            if binding.is_none() {
                take_over(commands.entity(entity), None, world_from_local);
            }
        }
        for bound in binding.into_iter().flat_map(|it| &mut it.into_inner().0) {
            let (Some(mesh), Some(meshes)) = (bound.new_mesh.take(), &mut meshes) else { continue };
            let Ok(mut entity) = commands.get_entity(bound.entity) else { continue };
            match all_shown.get_mut(bound.entity).ok().filter(|_| !cloth.is_added()) {
                Some(mut shown) => {
                    // The handle is strong, so the asset is there.
                    _ = shown.mesh.as_ref().map(|it| meshes.insert(it, mesh));
                    // The new mesh has no targets, and on WebGL2 weights for none quit the app.
                    if shown.morph_target.take().is_some() {
                        entity.try_remove::<Morphs>();
                    }
                    (shown.written, shown.morphed) = (None, None);
                    shown.last_positions.clear();
                }
                None => take_over(entity, Some(meshes.add(mesh)), world_from_local),
            }
        }
    }
}

fn take_over(mut entity: EntityCommands, mesh: Option<Handle<Mesh>>, world_from_local: DAffine3) {
    entity.try_remove::<(SkinnedMesh, DynamicSkinnedMeshBounds, Morphs)>();
    if let Some(mesh) = mesh.clone() {
        entity.try_insert(Mesh3d(mesh));
    }
    let shown = Shown {
        mesh,
        world_from_local,
        written: None,
        morph_target: None,
        last_positions: Vec::new(),
        colliders: Vec::new(),
        supports: default(),
        lead: Vec3::ZERO,
        anchors: Vec::new(),
        morphed: None,
    };
    entity.try_insert((shown, Aabb::default(), NoAutoAabb));
}
