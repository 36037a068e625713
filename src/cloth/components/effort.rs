//! When cloth may cost less than its full steps.

use bevy::prelude::*;

use super::problem::{ClothProblem, check_not_negative, check_positive};
use crate::util::builders::builders;

/// When cloth falls asleep. It then takes no steps, until something touches, blows on, moves or changes it.
#[derive(Resource, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Resource, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct ClothSleep {
    /// Every particle must be slower than this, in m/s.
    pub speed: f32,
    /// For this long, in s.
    pub seconds: f32,
    /// In m. A loose cloth or piece has fallen out of the world, and stops, once it is this far below where it started,
    /// every camera and every collider. A whole cloth in a world without colliders falls on.
    pub fall_depth: Option<f32>,
}

builders!(ClothSleep {
    with_speed(speed: f32),
    with_seconds(seconds: f32);
    with_fall_depth(fall_depth: f32),
});

impl ClothSleep {
    /// Nothing sleeps.
    pub const NEVER: Self = Self { speed: 0.0, seconds: 1.0, fall_depth: None };

    pub(crate) fn check(&self) -> Result<(), ClothProblem> {
        check_not_negative("ClothSleep::speed", self.speed)?;
        check_positive("ClothSleep::fall_depth", self.fall_depth.unwrap_or(1.0))?;
        check_positive("ClothSleep::seconds", self.seconds)
    }
}

impl Default for ClothSleep {
    fn default() -> Self {
        Self { speed: 0.01, seconds: 1.0, fall_depth: Some(50.0) }
    }
}

/// Lets a cloth cost less where the player cannot tell. Changes apply at once.
///
/// Neither saving is made while it is grabbed, pushed or near a rigid body, or near or sewn to a cloth that
/// makes none.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct ClothLod {
    /// Whether the cloth pauses a second after it and its shadow leave every view. Its wearer carries it along.
    pub pauses_unseen: bool,
    /// Further than this from every `Camera3d`, in m, it takes half the substeps. One that can tear, or
    /// collides as a surface, does not.
    pub distance: Option<f32>,
}

builders!(ClothLod {
    with_pauses_unseen(pauses_unseen: bool);
    with_distance(distance: f32),
});

impl ClothLod {
    /// What a cloth without the component has.
    pub const OFF: Self = Self { pauses_unseen: false, distance: None };

    pub(crate) fn check(&self) -> Result<(), ClothProblem> {
        check_not_negative("ClothLod::distance", self.distance.unwrap_or(0.0))
    }
}

impl Default for ClothLod {
    fn default() -> Self {
        Self { pauses_unseen: true, distance: Some(20.0) }
    }
}
