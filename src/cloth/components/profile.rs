//! The times of the solver's stages.

use std::time::Duration;

use bevy::prelude::*;
use drape_core::frame::{ClothStage, StageTimes};

/// Insert this resource to time the stages of the latest step. `ClothDiagnosticsPlugin` does.
///
/// The GPU's times arrive a few frames late. They stay zero on a device without timestamps inside
/// passes, which is any but Vulkan and DirectX 12.
#[derive(Resource, Debug, Clone, Copy, Default)]
pub struct ClothProfile(pub(crate) StageTimes);

impl ClothProfile {
    /// The time of one stage, over all substeps.
    pub fn time(&self, stage: ClothStage) -> Duration {
        self.0.time(stage)
    }
}
