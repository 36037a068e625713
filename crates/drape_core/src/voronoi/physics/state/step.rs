//! The settings of one step.

use bevy_math::prelude::*;

use super::walls::Walls;
use crate::voronoi::{broad_phase::Detector, primitives::Jobs};

/// The settings that decide where circles come to rest. A change wakes them all.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Settings {
    pub gravity: Vec2,
    pub walls: Option<Rect>,
    pub sleeps: bool,
}

/// What holds for all of one step.
pub struct Step {
    pub(crate) settings: Settings,
    pub(crate) seconds: f32,
    /// Steps a second.
    pub(crate) rate: f32,
    pub(crate) gravity: Vec2,
    pub(crate) gravity_strength: f32,
    /// Gravity alone brings resting circles together at less than this speed.
    pub(crate) resting_speed: f32,
    pub(crate) least_substeps: u32,
    pub(crate) walls: Walls,
    pub(crate) detector: Detector,
    pub(crate) jobs: Jobs,
}

impl Step {
    pub fn new(
        seconds: f32,
        settings: Settings,
        least_substeps: u32,
        detector: Detector,
        jobs: Jobs,
    ) -> Self {
        Self {
            settings,
            seconds,
            rate: seconds.recip(),
            gravity: settings.gravity,
            gravity_strength: settings.gravity.length(),
            resting_speed: 2.0 * settings.gravity.length() * seconds,
            least_substeps,
            walls: Walls::new(settings.walls),
            detector,
            jobs,
        }
    }

    /// The velocity after a step of free flight, and the shift.
    #[inline]
    pub(crate) fn fly(&self, velocity: Vec2) -> [Vec2; 2] {
        let gained = self.gravity * self.seconds;
        [velocity + gained, (velocity + 0.5 * gained) * self.seconds]
    }
}
