//! The settings of one step.

use bevy_math::prelude::*;

use super::walls::Walls;

/// What holds for all of one step.
pub struct Step {
    pub(super) seconds: f32,
    /// Steps a second.
    pub(super) rate: f32,
    pub(super) gravity: Vec2,
    /// Gravity alone brings resting circles together at less than this speed.
    pub(super) resting_speed: f32,
    pub(super) substeps: u32,
    pub(super) walls: Walls,
}

impl Step {
    pub fn new(seconds: f32, substeps: u32, gravity: Vec2, walls: Option<Rect>) -> Self {
        let resting_speed = 2.0 * gravity.length() * seconds;
        Self {
            seconds,
            rate: seconds.recip(),
            gravity,
            resting_speed,
            substeps,
            walls: Walls::new(walls),
        }
    }

    pub(super) fn substep_seconds(&self) -> f32 {
        self.seconds / self.substeps as f32
    }
}
