//! Puts every collider into each step.

use std::cell::LazyCell;

use bevy::{ecs::system::SystemParam, prelude::*};
use drape_core::abi::{CollisionFilter, MOST_COLLIDERS, NONE, SweptCollider};

use crate::cloth::{
    colliders::{
        deforming::DeformingMeshes,
        shapes::{ColliderMeshes, sweep_collider},
    },
    components::{ClothCollider, ClothColliderShape, ClothLayers, ClothProblem, FitClothColliders},
    runtime::{BuildState, FrameBuilder, PoseTracker, Reporter, Wearers, is_usable},
    solver::{Backend, KernelGroup},
};

/// The colliders of the ticks' steps, in their order.
#[derive(Resource, Default)]
pub(crate) struct ListedColliders {
    pub entities: Vec<Entity>,
    /// Each one's sweep from the moment at which this frame shows cloth to where it draws the collider.
    pub shown: Vec<SweptCollider>,
}

/// A new cloth would fall through a collider whose mesh or kernels are still to come.
pub(crate) fn await_colliders(
    mut cloths: Query<&mut BuildState>,
    colliders: Query<&ClothCollider>,
    unfitted: Query<(), With<FitClothColliders>>,
    meshes: Res<ColliderMeshes>,
    backend: Res<Backend>,
) {
    let has_edges = LazyCell::new(|| {
        !unfitted.is_empty() || colliders.iter().any(|it| it.shape != ClothColliderShape::Plane)
    });
    for mut state in cloths.iter_mut().filter(|it| it.must_restart) {
        state.conditions.must_wait |= meshes.are_loading;
        if *has_edges {
            state.await_kernels(KernelGroup::FeatureEdges, &backend);
        }
    }
}

#[derive(SystemParam)]
pub(crate) struct Colliders<'w, 's> {
    colliders: Query<
        'w,
        's,
        (Entity, &'static ClothCollider, Option<&'static ClothLayers>, Option<&'static Mesh3d>),
    >,
    wearers: Wearers<'w, 's>,
    transforms: Query<'w, 's, &'static Transform>,
    deforming: ResMut<'w, DeformingMeshes>,
}

/// For an entity without a usable pose: whether that is because an ancestor is scaled to nothing, as games do to hide a
/// character or a part of one.
fn is_shrunk_away(entity: Entity, wearers: &Wearers, transforms: &Query<&Transform>) -> bool {
    let ancestors = transforms.iter_many(wearers.lineage(entity).skip(1));
    let pose = ancestors.fold(GlobalTransform::IDENTITY, |inner, &it| it * inner).affine();
    let is_own_usable = transforms.get(entity).is_ok_and(|&it| is_usable(&it.into()));
    is_own_usable && pose.is_finite()
}

/// Sweeps the colliders through the ticks' steps, or stands them in the step that settles cloths.
pub(crate) fn list_colliders<const IS_SETTLING: bool>(
    Colliders { colliders, wearers, transforms, mut deforming }: Colliders,
    meshes: Res<ColliderMeshes>,
    mut tracker: PoseTracker,
    mut builder: ResMut<FrameBuilder>,
    mut listed: ResMut<ListedColliders>,
    mut reporter: Reporter,
    mut in_order: Local<Vec<(bool, Entity)>>,
) {
    builder.frame.bvhs = deforming.bvhs_with(&meshes.bvhs);
    if !IS_SETTLING {
        listed.entities.clear();
        listed.shown.clear();
    }
    // The order of a query changes with the components present, and that of contacts shows in the result's last bits.
    // Meshes go last: cloth that another collider pushed through one might not come back.
    in_order.extend(colliders.iter().map(|(entity, it, ..)| (it.shape.is_mesh(), entity)));
    in_order.sort_unstable_by_key(|&(is_mesh, entity)| (is_mesh, entity.index_u32()));
    let (steps, mut awaited) = (builder.steps_mut(IS_SETTLING), Vec::new());
    for (index, (entity, collider, layers, mesh)) in
        colliders.iter_many(in_order.drain(..).map(|it| it.1)).enumerate()
    {
        let mut list = || {
            if index >= MOST_COLLIDERS {
                return Err(ClothProblem::TooManyObstacles {
                    what: "members",
                    limit: MOST_COLLIDERS as u64,
                });
            }
            collider.check()?;
            let body = deforming.bodies.get(&entity);
            // A skinned mesh goes with its skeleton, wherever its own entity is.
            let frame = body.map_or(entity, |it| it.frame);
            let Some(track) = tracker.track_limb(frame) else {
                let is_hidden = is_shrunk_away(entity, &wearers, &transforms);
                return if is_hidden { Ok(()) } else { Err(ClothProblem::InvalidTransform) };
            };
            let filter = CollisionFilter {
                layers: ClothLayers::record(layers),
                wearer: wearers.id_of(frame),
            };
            let bvh = meshes.bvh_of(collider, mesh.map(|it| it.id()))?;
            let Some(bvh) = bvh.or(body.map(|it| it.placed())) else { return Ok(()) };
            let sweep = |ends: [GlobalTransform; 2]| {
                sweep_collider(collider, &bvh, filter, ends.map(|it| it.compute_transform()))
            };
            if bvh.first_entry == NONE {
                awaited.push(sweep(track.lag()));
                return Ok(());
            }
            if !IS_SETTLING {
                listed.entities.push(entity);
                let rigid = sweep(track.lag());
                listed.shown.push(body.map_or(rigid, |it| it.as_shown(rigid)));
            }
            for (index, rigid) in track.spans(IS_SETTLING).map(sweep).enumerate().take(steps.len())
            {
                steps[index]
                    .colliders
                    .push(body.map_or(rigid, |it| it.in_step(rigid, index, IS_SETTLING)));
            }
            Ok(())
        };
        list().unwrap_or_else(|problem| reporter.report(Some(entity), &problem));
    }
    builder.awaited_colliders = awaited;
}
