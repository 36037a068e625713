//! One cloth's part in the frame that is being built.

use bevy::prelude::*;
use bytemuck::Zeroable;
use drape_core::{
    abi::{ClothParams, Teleport},
    bake::SubstepDemand,
};

use super::progress::StartCause;
use crate::cloth::components::{ClothActivity, Fabric};

#[derive(Component)]
pub(crate) struct FrameEntry {
    pub params: ClothParams,
    /// The cloth's fabric, known to be valid only if the cloth is running.
    pub fabric: Fabric,
    /// The cloth is enabled, and its fabric is valid.
    pub is_running: bool,
    /// Why the cloth starts in this frame, if it does.
    pub start: Option<StartCause>,
    /// The cloth started earlier, but it or a partner is still settling. Its wearer carries it as a whole.
    pub is_held: bool,
    /// The cloth takes the steps that settle cloths.
    pub settles: bool,
    /// How hard a live cloth is to work.
    pub activity: ClothActivity,
    /// The substeps that the cloth needs throughout the frame, and in each step. The latter may be empty.
    pub demand: SubstepDemand,
    pub step_demands: Vec<SubstepDemand>,
    /// The substeps that the cloth needs if it is new, until its own strain tells.
    pub first_demand: SubstepDemand,
    /// In m/s: the velocity that the whole cloth gains in each step. Empty if it gains none.
    pub kicks: Vec<Vec3>,
    /// Moves the cloth as a whole before the steps.
    pub teleport: Option<Teleport>,
}

impl Default for FrameEntry {
    fn default() -> Self {
        Self {
            params: Zeroable::zeroed(),
            fabric: default(),
            is_running: false,
            start: None,
            is_held: false,
            settles: false,
            activity: default(),
            demand: default(),
            step_demands: Vec::new(),
            first_demand: default(),
            kicks: Vec::new(),
            teleport: None,
        }
    }
}

impl FrameEntry {
    /// Whether the cloth is put in place after this frame's ticks, and so takes none of their steps.
    pub fn sits_out(&self) -> bool {
        self.start.is_some() || self.is_held
    }

    /// Whether the cloth is put in its animated pose, or carried there.
    pub fn is_posed(&self) -> bool {
        self.sits_out() && self.start != Some(StartCause::Restored)
    }

    /// Whether the cloth takes the ticks' steps, unless it sleeps or pauses.
    pub fn is_live(&self) -> bool {
        self.is_running && !self.sits_out()
    }

    /// Whether any step of this frame may read the cloth's parameters.
    pub fn needs_params(&self) -> bool {
        self.is_live() || self.settles
    }

    pub fn add_demand(&mut self, demand: SubstepDemand) {
        self.demand = self.demand.max(demand);
    }
}
