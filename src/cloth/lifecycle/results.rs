//! What either backend's results mean for a cloth: warnings and bounds.

use bevy::{camera::primitives::Aabb, ecs::entity_disabling::Disabled, prelude::*};

use super::{
    ClothClock, LastValidSettings,
    instance::Instance,
    life::Life,
    poses::{is_usable, precise},
    report::Reporter,
};
use crate::cloth::{
    present::Measurement,
    problem::ClothProblem,
    solver::records::{CUT_CROWDED, CUT_FAST, CUT_HELD, CUT_TANGLED, WORK_LIMIT},
};

impl Instance {
    pub(super) fn take_in(&mut self, measurement: Measurement) {
        let summary = measurement.state.summary;
        self.measurement = measurement;
        let problems = [
            (summary.cuts & CUT_CROWDED != 0, ClothProblem::ContactsCut { limit: WORK_LIMIT }),
            (summary.cuts & CUT_FAST != 0, ClothProblem::TooFast),
            (summary.cuts & CUT_TANGLED != 0, ClothProblem::Intersecting),
            (summary.cuts & CUT_HELD != 0, ClothProblem::HeldStill),
            (!summary.velocity_sum.is_finite(), ClothProblem::BlownUp),
        ];
        problems.into_iter().filter(|it| it.0).for_each(|it| self.warn(it.1));
    }
}

pub(crate) fn update_bounds(
    mut cloths: Query<(Entity, &mut Life, &GlobalTransform, Option<&mut Aabb>), Allow<Disabled>>,
    clock: Res<ClothClock>,
    settings: Res<LastValidSettings>,
    mut reporter: Reporter,
) {
    for (entity, mut life, pose, aabb) in &mut cloths {
        let Some(instance) = life.instance_mut() else { continue };
        if is_usable(pose) {
            instance.world_from_local = precise(pose);
        } else if !pose.affine().is_finite() {
            // A zero scale is no fault here: it is how games shrink things away.
            reporter.report(Some(entity), &ClothProblem::InvalidTransform);
        }
        if let Some(mut aabb) = aabb {
            let local_from_world = instance.world_from_local.inverse();
            let margin = instance.showing_margin();
            let bounds = instance.measurement.bounds(
                clock.now,
                (settings.gravity, margin),
                local_from_world,
            );
            aabb.set_if_neq(instance.with_animated_pose(bounds));
        }
    }
}
