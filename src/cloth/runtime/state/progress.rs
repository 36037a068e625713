//! What a cloth remembers of its steps.

use bevy::prelude::*;

use crate::cloth::{
    components::{ClothActivity, ClothReadback},
    rest::RestData,
    solver::StepStamp,
};

/// In s: the length of a step that settles cloths, whatever the game's own step.
pub(crate) const SETTLING_STEP: f32 = 1.0 / 60.0;

/// Why a cloth's particles are put somewhere, after the ticks whose steps are being queued.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum StartCause {
    /// The cloth has just been built.
    New,
    /// The cloth has blown up, was lost with the device, or was paused while it was blended out.
    Lost,
    /// The cloth's wearer teleported with `ClothTeleport::ResetShape`.
    Teleported,
    /// The cloth has taken a snapshot's state.
    Restored,
}

/// A cloth that wakes had planned for rest, so for some steps it is given what it needed before it was slowed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Waking {
    /// The steps that are left of those.
    pub steps: u32,
    /// `Pace::need`, as the cloth slept.
    pub need: f32,
}

#[derive(Component, Default)]
pub(crate) struct Progress {
    /// A start that no frame has taken yet.
    pub pending_start: Option<StartCause>,
    /// The cloth has taken a step, or a snapshot's state.
    pub has_moved: bool,
    pub activity: ClothActivity,
    /// The cloth takes none of the ticks' own steps, for whatever reason.
    pub is_idle: bool,
    /// The count of steps after the last that the cloth took.
    pub last_step: u64,
    /// Rises whenever the particles move or are replaced.
    pub changes: u64,
    /// The count of steps since which the cloth has been slow and left alone. A restored cloth can have been so from
    /// before the first.
    pub calm_since: i64,
    /// The cloth has been moved as a whole since its surroundings were last compared.
    pub has_jumped: bool,
    pub waking: Waking,
    /// The steps that the cloth must still hang for before it runs.
    pub settling_steps: u32,
    /// The cloth is to sit this frame out, since one that it hangs from has yet to run.
    pub awaits_partner: bool,
    /// The cloth is new, and sits the frame out since it could fall through a collider whose mesh is being indexed.
    pub awaits_collider: bool,
    /// The rest data is being baked again, with other pins.
    pub awaits_new_pins: bool,
}

impl Progress {
    /// For when the particles were changed, after `steps` steps, by anything but a step. It wakes the cloth.
    pub fn disturb(&mut self, steps: u64) {
        (self.changes, self.last_step, self.calm_since) = (self.changes + 1, steps, steps as i64);
        if self.activity == ClothActivity::Asleep {
            self.activity = ClothActivity::Awake;
        }
    }

    /// For when the cloth was moved as a whole, in the frame that ends after `steps` steps. It sleeps on if its surroundings
    /// came along.
    pub fn note_jump(&mut self, steps: u64) {
        // A readback of this very step may be from before the jump.
        (self.changes, self.last_step, self.has_jumped) = (self.changes + 1, steps + 1, true);
    }

    /// Whether the cloth sleeps, and has not moved since `steps` steps.
    pub fn rests_since(&self, steps: u64) -> bool {
        self.activity == ClothActivity::Asleep && steps >= self.last_step
    }

    /// The last moment up to which the cloth can have moved since it was `measured`.
    pub fn moving_until(&self, measured: StepStamp, now: StepStamp) -> StepStamp {
        if self.rests_since(measured.step) { measured } else { now }
    }

    /// Whether the cloth sleeps just as `readback` shows it.
    pub fn rests_as_in(&self, readback: &ClothReadback) -> bool {
        readback.step.is_some_and(|it| self.rests_since(it))
    }

    /// Whether building the cloth again would lose anything.
    pub fn has_history(&self, rest: &RestData) -> bool {
        self.has_moved || !rest.baked.tears.slits.is_empty()
    }
}
