//! Lets new and reset cloths hang before they run, in as many frames as the work needs.

use bevy::prelude::*;
use drape_core::{
    abi::{SETTLING, StepInputs},
    frame::SolverFrame,
};

use super::{ClothStatus, instance::Instance, life::Life, listing::Stepped};
use crate::cloth::components::ClothSeam;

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

/// A cloth that settles in this frame.
pub(super) struct Settler {
    pub entity: Entity,
    /// It begins to in this frame.
    pub is_new: bool,
}

/// A seam acts only while both its cloths run, so whatever hangs from a cloth that settles waits for it.
pub(crate) fn hold_sewn_cloths(seams: Query<&ClothSeam>, mut cloths: Query<&mut Life>) {
    let is_held =
        |life: &Life| life.instance().map(|it| it.settling_steps > 0 || it.awaits_partner);
    let mut has_spread = true;
    while std::mem::take(&mut has_spread) {
        for seam in &seams {
            let Ok(mut pair) = cloths.get_many_mut([seam.first, seam.second]) else { continue };
            let [Some(first), Some(second)] = pair.each_ref().map(|it| is_held(it)) else {
                continue;
            };
            if first != second {
                pair[usize::from(first)]
                    .instance_mut()
                    .into_iter()
                    .for_each(|it| it.awaits_partner = true);
                has_spread = true;
            }
        }
    }
}

/// Adds as many steps for `settlers` as one of them needs and a frame holds, and gives that count.
pub(super) fn queue_settling(
    frame: &mut SolverFrame,
    step: StepInputs,
    settlers: &[Settler],
    cloths: &mut Query<Stepped>,
) -> u32 {
    let left = |it: &Settler| Some(cloths.get(it.entity).ok()?.life.instance()?.settling_steps);
    let most = settlers.iter().filter_map(left).max().unwrap_or(0);
    // Those that begin together end together, since cloth that settles does not meet cloth that runs.
    let most_of_new = settlers.iter().filter(|it| it.is_new).filter_map(left).max().unwrap_or(0);
    let step = StepInputs { kind: SETTLING, ..step };
    let count = most.min(frame.steps_at_once(&step));
    (0..count).for_each(|_| frame.add_tick([step]));
    for &Settler { entity, is_new } in settlers {
        let Ok(mut cloth) = cloths.get_mut(entity) else { continue };
        let Some(instance) = cloth.life.instance_mut() else { continue };
        let left = if is_new { most_of_new } else { instance.settling_steps };
        instance.settling_steps = left.saturating_sub(count);
        let is_done = instance.settling_steps == 0;
        cloth.status.set_if_neq(if is_done { ClothStatus::Running } else { ClothStatus::Building });
    }
    count
}
