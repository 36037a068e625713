//! Puts every collider into each step.

use std::cell::LazyCell;

use bevy::{ecs::system::SystemParam, prelude::*};
use drape_core::abi::{CollisionFilter, MOST_COLLIDERS, NONE, SweptCollider, WORLD_SPACE};

use crate::cloth::{
    colliders::{
        deforming::DeformingMeshes,
        shapes::{ColliderMeshes, place_of, sweep_collider},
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
    /// In m/s: the velocity of each one's centre in the last step.
    pub velocities: Vec<Vec3>,
    /// The copies for vehicles' spaces, which follow the world's colliders: each one's space and entity.
    pub(super) copies: Vec<(u32, Entity)>,
    /// The entities of `FrameBuilder::awaited_colliders` in the world.
    pub(super) awaited: Vec<Entity>,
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
pub(crate) struct ColliderLister<'w, 's> {
    colliders: Query<
        'w,
        's,
        (Entity, &'static ClothCollider, Option<&'static ClothLayers>, Option<&'static Mesh3d>),
    >,
    wearers: Wearers<'w, 's>,
    transforms: Query<'w, 's, &'static Transform>,
    deforming: ResMut<'w, DeformingMeshes>,
    meshes: Res<'w, ColliderMeshes>,
    time: Res<'w, Time<Fixed>>,
    pub(super) tracker: PoseTracker<'w, 's>,
    pub(super) builder: ResMut<'w, FrameBuilder>,
    pub(super) listed: ResMut<'w, ListedColliders>,
    reporter: Reporter<'w, 's>,
}

/// For an entity without a usable pose: whether that is because an ancestor is scaled to nothing, as games do to hide a
/// character or a part of one.
fn is_shrunk_away(entity: Entity, wearers: &Wearers, transforms: &Query<&Transform>) -> bool {
    let ancestors = transforms.iter_many(wearers.lineage(entity).skip(1));
    let pose = ancestors.fold(GlobalTransform::IDENTITY, |inner, &it| it * inner).affine();
    let is_own_usable = transforms.get(entity).is_ok_and(|&it| is_usable(&it.into()));
    is_own_usable && pose.is_finite()
}

/// Sweeps the colliders through the ticks' steps, or stands them and their copies in the step that settles cloths.
pub(crate) fn list_colliders<const IS_SETTLING: bool>(
    mut lister: ColliderLister,
    mut in_order: Local<Vec<(bool, Entity)>>,
) {
    lister.builder.frame.bvhs = lister.deforming.bvhs_with(&lister.meshes.bvhs);
    if !IS_SETTLING {
        let ListedColliders { entities, shown, velocities, copies, awaited } = &mut *lister.listed;
        entities.clear();
        shown.clear();
        velocities.clear();
        copies.clear();
        awaited.clear();
        lister.builder.awaited_colliders.clear();
    }
    // The order of a query changes with the components present, and that of contacts shows in the result's last bits.
    // Meshes go last: cloth that another collider pushed through one might not come back.
    in_order.extend(
        lister
            .colliders
            .iter()
            .map(|(entity, &it, ..)| (lister.meshes.as_met(entity, it).shape.is_mesh(), entity)),
    );
    in_order.sort_unstable_by_key(|&(is_mesh, entity)| (is_mesh, entity.index_u32()));
    in_order.drain(..).for_each(|(_, entity)| lister.list(entity, WORLD_SPACE, IS_SETTLING));
    for index in 0..lister.listed.copies.len() {
        let (space, entity) = lister.listed.copies[index];
        lister.list(entity, space, IS_SETTLING);
    }
}

impl ColliderLister<'_, '_> {
    /// Adds a collider as it is in a `space`, or reports why it cannot be.
    pub(super) fn list(&mut self, entity: Entity, space: u32, is_settling: bool) {
        if let Err(problem) = self.try_list(entity, space, is_settling) {
            self.reporter.report(Some(entity), &problem);
        }
    }

    fn try_list(
        &mut self,
        entity: Entity,
        space: u32,
        is_settling: bool,
    ) -> Result<(), ClothProblem> {
        let Ok((_, collider, layers, mesh)) = self.colliders.get(entity) else { return Ok(()) };
        let count = if is_settling {
            self.builder.settling.colliders.len()
        } else {
            self.listed.entities.len()
        };
        if count >= MOST_COLLIDERS {
            return Err(ClothProblem::TooManyObstacles {
                what: "members",
                limit: MOST_COLLIDERS as u64,
            });
        }
        collider.check()?;
        let collider = &self.meshes.as_met(entity, *collider);
        let body = self.deforming.bodies.get(&entity);
        // A skinned mesh goes with its skeleton, wherever its own entity is.
        let frame = body.map_or(entity, |it| it.frame);
        let Some(track) = self.tracker.track_limb(space, frame) else {
            let is_hidden = is_shrunk_away(entity, &self.wearers, &self.transforms);
            return if is_hidden { Ok(()) } else { Err(ClothProblem::InvalidTransform) };
        };
        let filter = CollisionFilter {
            layers: ClothLayers::record(layers),
            wearer: self.wearers.id_of(frame),
            space,
        };
        let bvh = self.meshes.bvh_of(entity, collider, mesh.map(|it| it.id()))?;
        let Some(bvh) = bvh.or(body.map(|it| it.placed())) else { return Ok(()) };
        let sweep = |ends: [GlobalTransform; 2]| {
            sweep_collider(collider, &bvh, filter, ends.map(|it| place_of(collider, it)))
                .shifted(track.origin)
        };
        if bvh.first_entry == NONE {
            if !is_settling {
                self.builder.awaited_colliders.push(sweep(track.lag()));
                self.listed.awaited.extend((space == WORLD_SPACE).then_some(entity));
            }
            return Ok(());
        }
        if !is_settling {
            let (rigid, [start, end]) =
                (sweep(track.lag()), track.last_span().map(|it| it.translation()));
            self.listed.entities.push(entity);
            self.listed.shown.push(body.map_or(rigid, |it| it.as_shown(rigid)));
            self.listed.velocities.push((end - start) / self.time.timestep().as_secs_f32());
        }
        let steps = self.builder.steps_mut(is_settling);
        for (index, rigid) in track.spans(is_settling).map(sweep).enumerate().take(steps.len()) {
            steps[index]
                .colliders
                .push(body.map_or(rigid, |it| it.in_step(rigid, index, is_settling)));
        }
        Ok(())
    }
}
