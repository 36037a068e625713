//! The resources that users set.

use bevy::prelude::*;

use super::{
    finder::CircleDetector,
    problem::{CircleProblem, check_bounded, check_range},
};
use crate::util::{builders::builders, cores::CORES};

/// With fewer circles than this for each, a thread costs more to wake than it saves.
const LEAST_CIRCLES_PER_THREAD: usize = 3000;

/// The world that all circles share. Changes apply from the next step.
#[derive(Resource, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Resource, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct CircleSettings {
    /// In world units a second squared.
    pub gravity: Vec2,
    /// The box that holds the circles and bounds their cells. A side at infinity is open.
    pub walls: Option<Rect>,
    /// How to find the circles that overlap.
    pub detector: CircleDetector,
    /// The least substeps for circles that press on each other, from 1 to 1,000. Heavy loads take up to
    /// eight times as many. More make piles stiffer, and cost time in proportion.
    pub substeps: u32,
    /// Whether circles that have come to rest sleep, and then cost almost nothing.
    pub sleeps: bool,
    /// Whether each `GlobalTransform` is placed between the last two steps, so that motion is drawn smoothly.
    pub interpolates: bool,
}

builders!(CircleSettings {
    with_gravity(gravity: Vec2),
    with_detector(detector: CircleDetector),
    with_substeps(substeps: u32),
    with_sleeps(sleeps: bool),
    with_interpolates(interpolates: bool);
    with_walls(walls: Rect),
});

impl CircleSettings {
    pub(crate) fn check(&self) -> Result<(), CircleProblem> {
        check_bounded("CircleSettings::gravity", self.gravity)?;
        let substeps = self.substeps as f32;
        check_range("CircleSettings::substeps", substeps, 1.0..=1000.0, "between 1 and 1,000")?;
        let Some(walls) = self.walls else { return Ok(()) };
        if !walls.min.cmplt(walls.max).all() {
            return Err(CircleProblem::EmptyWalls(walls));
        }
        [walls.min, walls.max].into_iter().try_for_each(|corner| {
            check_bounded(
                "CircleSettings::walls",
                Vec2::select(corner.is_finite_mask(), corner, Vec2::ZERO),
            )
        })
    }
}

impl Default for CircleSettings {
    fn default() -> Self {
        Self {
            gravity: Vec2::new(0.0, -9.81),
            walls: None,
            detector: default(),
            substeps: 12,
            sleeps: true,
            interpolates: true,
        }
    }
}

/// The most threads that a step takes. They are the plugin's own. `None` takes one for each core. The results have the
/// same bits at any count.
#[derive(Resource, Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CircleThreads(pub Option<usize>);

impl CircleThreads {
    /// How many threads are worth using for so many `circles`.
    pub(crate) fn count_for(self, circles: usize) -> usize {
        self.0.unwrap_or(*CORES).min(circles / LEAST_CIRCLES_PER_THREAD).max(1)
    }
}
