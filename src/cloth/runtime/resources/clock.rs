//! Counts the steps that the fixed ticks ask for.

use bevy::prelude::*;

use crate::cloth::solver::{Backend, StepStamp};

/// Further ticks in one frame are dropped. Bevy's own limit of 250 ms a frame gives 60 at 240 Hz.
const MOST_STEPS_PER_FRAME: usize = 64;

/// Counts the cloth's steps, and pauses them apart from the rest of the game.
#[derive(Resource, Default)]
pub struct ClothClock {
    /// While set, cloth stays as it is and is still drawn.
    pub paused: bool,
    single_steps: u32,
    /// The length in s of each step that this frame's ticks have asked for.
    pub(crate) pending: Vec<f32>,
    /// The moment after the last step that was queued.
    pub(crate) now: StepStamp,
    /// The most steps whose anchors fit the backend's buffer.
    pub(crate) room: Option<usize>,
}

impl ClothClock {
    /// The steps taken so far. None is taken while the GPU compiles the shaders that every cloth needs.
    pub fn steps(&self) -> u64 {
        self.now.step + self.pending.len() as u64
    }

    /// Pauses, and takes one step at the next fixed tick.
    pub fn step_once(&mut self) {
        self.paused = true;
        self.single_steps += 1;
    }

    /// Whether the clock is not paused, or has a single step to take. Pause your physics engine with it.
    pub fn is_running(&self) -> bool {
        !self.paused || self.single_steps > 0
    }

    /// Whether this tick takes a step.
    pub(crate) fn will_step(&self, backend: &Backend) -> bool {
        let has_room =
            self.pending.len() < self.room.unwrap_or(usize::MAX).clamp(1, MOST_STEPS_PER_FRAME);
        backend.is_ready() && has_room && self.is_running()
    }

    /// How far through the last step to draw, from 0 to 1.
    pub(crate) fn blend(&self, time: &Time<Fixed>) -> f32 {
        if self.paused { 1.0 } else { time.overstep_fraction() }
    }
}

pub(super) fn tick_clock(
    mut clock: ResMut<ClothClock>,
    time: Res<Time<Fixed>>,
    backend: Res<Backend>,
) {
    if clock.will_step(&backend) {
        clock.single_steps = clock.single_steps.saturating_sub(1);
        clock.pending.push(time.timestep().as_secs_f32());
    }
}
