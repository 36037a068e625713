//! Asks for a recording of a cloth.

use bevy::prelude::*;

use super::problem::{ClothProblem, check_not_negative, check_positive};
use crate::util::builders::builders;

/// Insert this on a cloth to record its motion, and get a [`ClothRecorded`](crate::ClothRecorded). The plugin removes it
/// at the end; removing it sooner ends the recording there. Despawning the cloth discards what was recorded.
///
/// All that draws the cloth is recorded, with its parts. Positions are in the mesh's own coordinates, as those are carried by
/// what wears the cloth. A tear, a cut or a restart ends the recording, with a [`ClothProblem::RecordingEnded`]; after a
/// restart within the first 0.1 s it begins anew.
///
/// Each of the game's frames gives one sample, so steps that share a frame with a later one are interpolated.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct ClothRecorder {
    /// How long to record, in s of the cloth's steps. With `f32::INFINITY` it goes on until it is removed.
    pub seconds: f32,
    /// In s: how long the cloth runs first, to get going.
    pub delay: f32,
    /// The furthest that a played vertex may be from the recorded one, in the mesh's units. `None` takes a 50th of the median
    /// edge, and at most a 2,000th of the cloth's size.
    pub tolerance: Option<f32>,
}

builders!(ClothRecorder {
    with_seconds(seconds: f32),
    with_delay(delay: f32);
    with_tolerance(tolerance: f32),
});

impl ClothRecorder {
    /// Records so many seconds, from now.
    pub const fn new(seconds: f32) -> Self {
        Self { seconds, delay: 0.0, tolerance: None }
    }

    pub(crate) fn check(&self) -> Result<(), ClothProblem> {
        if self.seconds != f32::INFINITY {
            check_not_negative("ClothRecorder::seconds", self.seconds)?;
        }
        check_not_negative("ClothRecorder::delay", self.delay)?;
        check_positive("ClothRecorder::tolerance", self.tolerance.unwrap_or(1.0))
    }
}

impl Default for ClothRecorder {
    fn default() -> Self {
        Self::new(10.0)
    }
}

/// On an entity that plays a recording of open cloth, whose mesh has no faces of its own for the back.
#[derive(Component)]
pub(crate) struct PlaysBareBack;
