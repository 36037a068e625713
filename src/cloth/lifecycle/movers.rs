//! Follows the entities that move cloth through each step: colliders and wind zones.

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    prelude::*,
};
use drape_core::{
    abi::{
        AttachmentConstraint, Body, BodyPart, MOST_COLLIDERS, MOST_ZONES, Pose, SweptCollider, Zone,
    },
    bake::SubstepDemand,
};

use super::{Bodies, ColliderMeshes, Poses, poses::StepTimes, report::Reporter};
use crate::cloth::{
    colliders::sweep_collider,
    components::{
        ClothBody, ClothCollider, ClothColliderShape, ClothLayers, ClothProblem, WindZone,
    },
    wind::place_zone,
};

#[derive(SystemParam)]
pub(crate) struct Movers<'w, 's> {
    pub(super) poses: ResMut<'w, Poses>,
    pub(super) meshes: Res<'w, ColliderMeshes>,
    pub(super) transforms: TransformHelper<'w, 's>,
    colliders: Query<
        'w,
        's,
        (Entity, &'static ClothCollider, Option<&'static ClothLayers>, Option<&'static Mesh3d>),
    >,
    pub(super) bodies: ResMut<'w, Bodies>,
    pub(super) masses: Query<'w, 's, (Entity, &'static ClothBody)>,
    pub(super) parents: Query<'w, 's, &'static ChildOf>,
    zones: Query<'w, 's, (Entity, &'static WindZone)>,
    pub(super) disabled: Query<'w, 's, (), With<Disabled>>,
    /// The order of a query changes with the components present, and the order of contacts and
    /// sums shows in the last bits of the result.
    in_order: Local<'s, Vec<(bool, Entity)>>,
}

/// What moves during one step.
#[derive(Default)]
pub(super) struct Motion {
    pub anchors: Vec<Pose>,
    pub colliders: Vec<SweptCollider>,
    pub zones: Vec<Zone>,
    /// The furthest that an anchor goes, in m.
    pub furthest: f32,
    /// About the furthest that a grab or a force takes a particle, in m.
    pub hurried: f32,
    /// Of the live cloths, and of the distant ones.
    pub demands: [SubstepDemand; 2],
    pub attachments: Vec<AttachmentConstraint>,
    /// Their parts count from the first here.
    pub bodies: Vec<Body>,
    /// For each of those, its centre of mass as the step begins.
    pub centers: Vec<Vec3>,
    pub parts: Vec<BodyPart>,
}

impl Movers<'_, '_> {
    pub(super) fn sweep_colliders(
        &mut self,
        (times, is_still): (&StepTimes, bool),
        motions: &mut [Motion],
        reporter: &mut Reporter,
    ) {
        // Meshes go last: cloth that another collider pushed through one might not come back.
        self.in_order.extend(
            self.colliders
                .iter()
                .map(|(entity, it, ..)| (it.shape == ClothColliderShape::Mesh, entity)),
        );
        self.in_order.sort_unstable_by_key(|&(is_mesh, entity)| (is_mesh, entity.index_u32()));
        let colliders = self.colliders.iter_many(self.in_order.drain(..).map(|it| it.1));
        for (index, (entity, collider, layers, mesh)) in colliders.enumerate() {
            let mut sweep = || {
                if index >= MOST_COLLIDERS {
                    return Err(ClothProblem::TooManyObstacles {
                        what: "members",
                        limit: MOST_COLLIDERS as u64,
                    });
                }
                collider.check()?;
                let slot = self.bodies.slot_under(entity, &self.parents);
                self.poses.tumbling.extend(slot.map(|_| entity));
                let lineage = (entity, self.parents.iter_ancestors(entity));
                let track = self.poses.track_limb(lineage, &self.transforms, times);
                let track = track.ok_or(ClothProblem::InvalidTransform)?;
                if let Some(shape) = self.meshes.shape_of(collider, mesh.map(|it| it.id()))? {
                    if !is_still
                        && collider.shape != ClothColliderShape::Plane
                        && let Some(first) = motions.first()
                        && let Some(slot) = slot
                    {
                        self.bodies.members.push((slot, first.colliders.len() as u32));
                    }
                    for (motion, ends) in motions.iter_mut().zip(track.spans(is_still)) {
                        let ends = ends.map(|pose| pose.compute_transform());
                        motion.colliders.push(sweep_collider(
                            collider,
                            &shape,
                            ClothLayers::record(layers),
                            ends,
                        ));
                    }
                }
                Ok(())
            };
            if let Err(problem) = sweep() {
                reporter.report(Some(entity), &problem);
            }
        }
    }

    pub(super) fn place_zones(
        &mut self,
        (times, is_still): (&StepTimes, bool),
        motions: &mut [Motion],
        reporter: &mut Reporter,
    ) {
        self.in_order.extend(self.zones.iter().map(|(entity, _)| (false, entity)));
        self.in_order.sort_unstable_by_key(|(_, entity)| entity.index_u32());
        let zones = self.zones.iter_many(self.in_order.drain(..).map(|it| it.1));
        for (index, (entity, zone)) in zones.enumerate() {
            if index >= MOST_ZONES {
                let problem =
                    ClothProblem::TooMany { what: "wind zones", limit: MOST_ZONES as u32 };
                reporter.report(Some(entity), &problem);
                continue;
            }
            let track = self.poses.track(entity, &self.transforms, times);
            match zone.check().and(track.ok_or(ClothProblem::InvalidTransform)) {
                Ok(track) => {
                    for (motion, [_, pose]) in motions.iter_mut().zip(track.spans(is_still)) {
                        motion.zones.push(place_zone(zone, pose.compute_transform()));
                    }
                }
                Err(problem) => reporter.report(Some(entity), &problem),
            }
        }
    }
}
