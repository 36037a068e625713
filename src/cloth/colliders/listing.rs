//! Puts every collider into each step.

use std::cell::LazyCell;

use bevy::prelude::*;
use drape_core::abi::{MOST_COLLIDERS, NONE, SweptCollider};

use super::{bvhs::ColliderMeshes, swept::sweep_collider};
use crate::cloth::{
    components::{ClothCollider, ClothColliderShape, ClothLayers, ClothProblem},
    runtime::{BuildState, FrameBuilder, PoseTracker, Reporter},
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
pub(super) fn await_colliders(
    mut cloths: Query<&mut BuildState>,
    colliders: Query<&ClothCollider>,
    meshes: Res<ColliderMeshes>,
    backend: Res<Backend>,
) {
    let has_edges =
        LazyCell::new(|| colliders.iter().any(|it| it.shape != ClothColliderShape::Plane));
    for mut state in cloths.iter_mut().filter(|it| it.must_restart) {
        state.conditions.must_wait |= meshes.are_loading;
        if *has_edges {
            state.await_kernels(KernelGroup::FeatureEdges, &backend);
        }
    }
}

/// Sweeps the colliders through the ticks' steps, or stands them in the step that settles cloths.
pub(super) fn list_colliders<const IS_SETTLING: bool>(
    colliders: Query<(Entity, &ClothCollider, Option<&ClothLayers>, Option<&Mesh3d>)>,
    meshes: Res<ColliderMeshes>,
    mut tracker: PoseTracker,
    mut builder: ResMut<FrameBuilder>,
    mut listed: ResMut<ListedColliders>,
    mut reporter: Reporter,
    mut in_order: Local<Vec<(bool, Entity)>>,
) {
    builder.frame.bvhs = meshes.bvhs.clone();
    if !IS_SETTLING {
        listed.entities.clear();
        listed.shown.clear();
    }
    // The order of a query changes with the components present, and that of contacts shows in the result's last bits.
    // Meshes go last: cloth that another collider pushed through one might not come back.
    in_order.extend(
        colliders.iter().map(|(entity, it, ..)| (it.shape == ClothColliderShape::Mesh, entity)),
    );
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
            let track = tracker.track_limb(entity).ok_or(ClothProblem::InvalidTransform)?;
            let Some(bvh) = meshes.bvh_of(collider, mesh.map(|it| it.id()))? else { return Ok(()) };
            let sweep = |ends: [GlobalTransform; 2]| {
                sweep_collider(
                    collider,
                    &bvh,
                    ClothLayers::record(layers),
                    ends.map(|it| it.compute_transform()),
                )
            };
            if bvh.first_entry == NONE {
                awaited.push(sweep(track.lag()));
                return Ok(());
            }
            if !IS_SETTLING {
                listed.entities.push(entity);
                listed.shown.push(sweep(track.lag()));
            }
            for (step, ends) in steps.iter_mut().zip(track.spans(IS_SETTLING)) {
                step.colliders.push(sweep(ends));
            }
            Ok(())
        };
        list().unwrap_or_else(|problem| reporter.report(Some(entity), &problem));
    }
    builder.awaited_colliders = awaited;
}
