//! What either backend's results mean for a cloth: warnings and bounds.

use bevy::{camera::primitives::Aabb, ecs::entity_disabling::Disabled, prelude::*};
use drape_core::abi::{CUT_CROWDED, CUT_FAST, CUT_HELD, CUT_TANGLED, WORK_LIMIT};

use super::{
    ClothClock, LastValidSettings,
    instance::Instance,
    life::Life,
    poses::{is_usable, precise},
    report::Reporter,
};
use crate::cloth::{
    components::{ClothProblem, ClothReadback},
    present::Measurement,
};

/// In s. A cloth that blows up again within this is not reported anew.
const RECOVERY_SECONDS: f64 = 5.0;

impl Instance {
    /// Says whether the cloth is sound. One that has blown up keeps its last measurement until it is reset.
    pub(super) fn take_in(&mut self, measurement: Measurement) -> bool {
        let (summary, seconds) = (measurement.state.summary, measurement.stamp.seconds);
        if summary.has_blown_up() {
            (self.needs_reset, self.blown_up_at) = (true, seconds);
            self.warn(ClothProblem::BlownUp);
            return false;
        }
        if seconds > self.blown_up_at + RECOVERY_SECONDS {
            self.warnings.retain(|it| *it != ClothProblem::BlownUp);
        }
        self.measurement = measurement;
        let problems = [
            (summary.cuts & CUT_CROWDED != 0, ClothProblem::ContactsCut { limit: WORK_LIMIT }),
            (summary.cuts & CUT_FAST != 0, ClothProblem::TooFast),
            (summary.cuts & CUT_TANGLED != 0, ClothProblem::Intersecting),
            (summary.cuts & CUT_HELD != 0, ClothProblem::HeldStill),
        ];
        problems.into_iter().filter(|it| it.0).for_each(|it| self.warn(it.1));
        true
    }

    pub(super) fn sleeps_as_in(&self, readback: &ClothReadback) -> bool {
        readback.step.is_some_and(|it| self.pace.rests_since(it))
    }

    /// Dates `readback` to `step` if it still holds, which is no change, and says whether it does.
    pub(super) fn renew_if_asleep(&self, readback: &mut Mut<ClothReadback>, step: u64) -> bool {
        let holds = self.sleeps_as_in(readback);
        if holds {
            readback.bypass_change_detection().step = Some(step);
        }
        holds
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
            let margin = instance.showing_margin() + instance.pace.view_margin;
            let bounds = instance.measurement.bounds(
                instance.moving_until(clock.now),
                (settings.gravity, margin),
                local_from_world,
            );
            aabb.set_if_neq(instance.with_animated_pose(bounds));
        }
    }
}
