//! Lets new and reset cloths hang before they run, in as many frames as the work needs.

use bevy::prelude::*;

use super::{ClothStatus, instance::Instance, listing::Stepped};
use crate::cloth::solver::{
    SolverFrame,
    records::{SETTLING, StepInputs},
};

/// In s, whatever the game's own step.
pub(super) const SETTLING_STEP: f32 = 1.0 / 60.0;

impl Instance {
    pub(super) fn start_settling(&mut self, seconds: f32) {
        self.settling_steps = (seconds / SETTLING_STEP).ceil() as u32;
    }

    /// Has its anchors stand, all through this frame, where the frame draws them.
    pub(super) fn hold_anchors(&mut self) {
        self.anchors.iter_mut().for_each(|it| it.path.fill(it.now));
    }
}

/// Adds as many steps for `settlers` as one of them needs and a frame holds, and gives that count.
pub(super) fn queue_settling(
    frame: &mut SolverFrame,
    step: StepInputs,
    settlers: &[Entity],
    cloths: &mut Query<Stepped>,
) -> u32 {
    let step = StepInputs { kind: SETTLING, ..step };
    let left = cloths.iter_many(settlers).filter_map(|it| Some(it.life.instance()?.settling_steps));
    let count = left.max().unwrap_or(0).min(frame.steps_at_once(&step));
    (0..count).for_each(|_| frame.add_tick([step]));
    for &entity in settlers {
        let Ok(mut cloth) = cloths.get_mut(entity) else { continue };
        let Some(instance) = cloth.life.instance_mut() else { continue };
        instance.settling_steps = instance.settling_steps.saturating_sub(count);
        let is_done = instance.settling_steps == 0;
        cloth.status.set_if_neq(if is_done { ClothStatus::Running } else { ClothStatus::Building });
    }
    count
}
