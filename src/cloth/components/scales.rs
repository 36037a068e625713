//! What one cloth can take differently from `ClothSettings`: substeps, gravity and time.

use bevy::prelude::*;
use drape_core::abi::MAX_SUBSTEPS;

use super::problem::{ClothProblem, check_value};

/// Takes the place of [`ClothSettings::substeps`](crate::ClothSettings::substeps) for one cloth, from 1 to 1,000. Cloths
/// that can touch all take the most that any of them asks for. Changes apply at once.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq, Eq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
pub struct ClothSubsteps(pub u32);

/// The factor on [`ClothSettings::gravity`](crate::ClothSettings::gravity) for one cloth. Below zero, it rises. Changes
/// apply at once.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
pub struct ClothGravityScale(pub f32);

/// How fast time passes for one cloth and the air around it, from 0 to 10. Changes apply at once.
///
/// Its anchors and the colliders keep the world's time, and so do the velocities that it reports. At 0 it
/// [pauses](crate::ClothActivity::Paused); while something holds or weighs on it, it runs at a hundredth instead.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
pub struct ClothTimeScale(pub f32);

impl Default for ClothSubsteps {
    fn default() -> Self {
        Self(10)
    }
}

impl Default for ClothGravityScale {
    fn default() -> Self {
        Self(1.0)
    }
}

impl Default for ClothTimeScale {
    fn default() -> Self {
        Self(1.0)
    }
}

pub(super) fn check_substeps(field: &'static str, substeps: u32) -> Result<(), ClothProblem> {
    check_value(
        field,
        substeps as f32,
        (1..=MAX_SUBSTEPS).contains(&substeps),
        "between 1 and 1,000",
    )
}

impl ClothSubsteps {
    pub(crate) fn check(&self) -> Result<(), ClothProblem> {
        check_substeps("ClothSubsteps", self.0)
    }
}

impl ClothGravityScale {
    pub(crate) fn check(&self) -> Result<(), ClothProblem> {
        check_value("ClothGravityScale", self.0, self.0.is_finite(), "a finite number")
    }
}

impl ClothTimeScale {
    pub(crate) fn check(&self) -> Result<(), ClothProblem> {
        check_value("ClothTimeScale", self.0, (0.0..=10.0).contains(&self.0), "0 to 10")
    }
}
