//! What a cloth remembers towards falling asleep.

use bevy::prelude::*;

use super::node::Layout;
use crate::cloth::snapshot::SavedSleep;

/// The checksum of all that acted on the cloth in its last frame with steps, while it is slow; and the layout of all that.
#[derive(Component, Default)]
pub(super) struct Surroundings(pub u32, pub Layout);

/// How long a cloth or a piece of it has been left alone.
#[derive(Clone, Copy)]
pub(super) struct Calm {
    /// As `Progress::calm_since`.
    pub since: i64,
    /// As [`Surroundings`].
    pub surroundings: u32,
    pub layout: Layout,
}

impl Calm {
    /// The stored form, after so many `steps`.
    pub fn saved(self, steps: u64) -> SavedSleep {
        let calm_steps = (steps as i64 - self.since).clamp(0, u32::MAX.into()) as u32;
        SavedSleep { calm_steps, surroundings: self.surroundings }
    }

    pub fn restored(saved: SavedSleep, steps: i64) -> Self {
        Self {
            since: steps - i64::from(saved.calm_steps),
            surroundings: saved.surroundings,
            layout: default(),
        }
    }
}
