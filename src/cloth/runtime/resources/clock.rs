//! Counts the steps that the fixed ticks ask for.

use bevy::prelude::*;

use crate::cloth::solver::{Backend, StepStamp};

/// The most steps in a frame. Bevy's own limit of 250 ms gives as many at 64 Hz and 64 times the speed.
const MOST_STEPS_PER_FRAME: usize = 1024;

/// Counts the cloth's steps, and pauses them apart from the rest of the game.
#[derive(Resource, Default)]
pub struct ClothClock {
    /// While set, cloth stays as it is and is still drawn. Those of Avian's bodies that would fall through it wait with it.
    pub paused: bool,
    single_steps: u32,
    /// The length in s of each step that this frame's ticks have asked for.
    pub(crate) pending: Vec<f32>,
    /// The moment after the last step that was queued.
    pub(crate) now: StepStamp,
    /// The most steps whose records fit the backend's buffers.
    pub(crate) room: Option<usize>,
    /// This frame has had ticks beyond that.
    pub(crate) has_dropped_ticks: bool,
    /// Some cloth is on its way to running, or the GPU is not ready.
    pub(crate) awaits_cloth: bool,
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

    /// Whether all cloth takes the next tick: the clock is not paused or has a single step to take, and no cloth is still
    /// loading or being built. A physics engine that is paused with it drops nothing through cloth. The cloths that do run are not held up by those that wait.
    pub fn is_running(&self) -> bool {
        self.is_ticking() && !self.awaits_cloth
    }

    /// Whether the game lets cloth take the next tick.
    pub(crate) fn is_ticking(&self) -> bool {
        !self.paused || self.single_steps > 0
    }

    /// Whether this tick takes a step.
    pub(crate) fn will_step(&self, backend: &Backend) -> bool {
        backend.is_ready() && self.pending.len() < self.most_steps() && self.is_ticking()
    }

    pub(crate) fn most_steps(&self) -> usize {
        self.room.unwrap_or(usize::MAX).clamp(1, MOST_STEPS_PER_FRAME)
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
    } else {
        clock.has_dropped_ticks |= backend.is_ready() && clock.is_ticking();
    }
}
