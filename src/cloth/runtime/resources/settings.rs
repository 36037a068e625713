//! Keeps invalid settings from the solver.

use bevy::prelude::*;

use super::report::Reporter;
use crate::cloth::components::ClothSettings;

/// The last [`ClothSettings`] that passed their check.
#[derive(Resource, Default, Deref)]
pub(crate) struct ValidSettings(ClothSettings);

pub(super) fn validate_settings(
    wanted: Res<ClothSettings>,
    mut valid: ResMut<ValidSettings>,
    mut reporter: Reporter,
) {
    match wanted.check() {
        Ok(()) => valid.0 = *wanted,
        Err(problem) => reporter.report(None, &problem),
    }
}
