//! One cloth's part in the frame that is being built.

use std::sync::Arc;

use bevy::prelude::*;
use bytemuck::Zeroable;
use drape_core::{
    abi::{ClothParams, Pace, Teleport},
    bake::SubstepDemand,
    frame::substep_work,
};

use super::progress::StartCause;
use crate::cloth::{
    components::{ClothActivity, Fabric},
    runtime::resources::{SpaceMotion, SpaceView},
    solver::Drift,
};

#[derive(Component)]
pub(crate) struct FrameEntry {
    pub params: ClothParams,
    /// Where the coordinates that the cloth is simulated in are. It lasts from frame to frame.
    pub space: SpaceView,
    /// The cloth is wholly inside the shelter that its space travels with, which is this entity.
    pub shelter: Option<Entity>,
    /// In kg: the rigid bodies that may weigh on the cloth, with what their speed adds.
    pub load: f32,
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
    /// `FrameCloth::stopped`, and the particles in those pieces.
    pub stopped: Arc<[bool]>,
    pub stopped_particles: u32,
    /// The substeps that were set for the cloth, or for all.
    pub substeps: Option<u32>,
    /// The cloth's time scale is zero. Its parameters have the least that a step can take.
    pub is_frozen: bool,
    /// The substeps that the cloth needs throughout the frame.
    pub demand: SubstepDemand,
    /// What the cloth needs in each of the ticks' steps.
    pub steps: Vec<StepNeeds>,
    /// In m/s: the fastest wind that blows where the cloth's pins are.
    pub wind_speed: f32,
    /// In m: the furthest that a collider or the air near the cloth goes in a step.
    pub nearby_travel: f32,
    /// In m: how far the cloth can go in this frame's settling.
    pub settling_travel: f32,
    /// The cloth is given an impulse in this frame, which a merged step would weaken.
    pub is_struck: bool,
    /// The substeps that the cloth needs if it is new, until its own strain tells.
    pub first_demand: SubstepDemand,
    /// In m/s: the velocity that the whole cloth gains in each step. Empty if it gains none.
    pub kicks: Vec<Vec3>,
    /// Moves the cloth as a whole before the steps.
    pub teleport: Option<Teleport>,
}

/// What one cloth needs in one step.
#[derive(Clone, Copy, Default)]
pub(crate) struct StepNeeds {
    pub demand: SubstepDemand,
    /// In m: the furthest that an anchor goes, and that an attachment or a force takes a particle.
    pub anchor_travel: f32,
    pub pulled_travel: f32,
    /// Something gives the cloth an impulse or weighs on it, and must meet its true inertia.
    pub has_impulses: bool,
    /// The motion of its space that the cloth feels.
    pub space: SpaceMotion,
    /// The cloth is new, and is given the velocity of what it is on.
    pub is_launched: bool,
}

impl StepNeeds {
    pub fn travel(&self) -> f32 {
        self.anchor_travel.max(self.pulled_travel)
    }

    /// The needs of one step in place of this one and the `next`.
    pub fn followed_by(self, next: Self) -> Self {
        Self {
            demand: self.demand.max(next.demand),
            anchor_travel: self.anchor_travel + next.anchor_travel,
            pulled_travel: self.pulled_travel + next.pulled_travel,
            has_impulses: self.has_impulses || next.has_impulses,
            ..next
        }
    }
}

impl Default for FrameEntry {
    fn default() -> Self {
        Self {
            params: Zeroable::zeroed(),
            space: default(),
            shelter: None,
            load: 0.0,
            fabric: default(),
            is_running: false,
            start: None,
            is_held: false,
            settles: false,
            activity: default(),
            demand: default(),
            stopped: default(),
            stopped_particles: 0,
            substeps: None,
            is_frozen: false,
            steps: Vec::new(),
            wind_speed: 0.0,
            nearby_travel: 0.0,
            settling_travel: 0.0,
            is_struck: false,
            first_demand: default(),
            kicks: Vec::new(),
            teleport: None,
        }
    }
}

impl FrameEntry {
    pub fn drift(&self) -> Drift {
        Drift { space: self.space.id, offset: self.space.offset, velocity: self.space.velocity }
    }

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

    /// In m: the furthest that the ticks' steps drive the cloth.
    pub fn driven_travel(&self) -> f32 {
        self.steps.iter().map(|it| it.travel().max(self.nearby_travel)).sum()
    }

    /// In s: what a step of `seconds` counts as for the cloth's substeps. Slow motion saves none, since colliders and
    /// anchors keep their speed.
    pub fn demanding_seconds(&self, seconds: f32) -> f32 {
        seconds * self.params.time_scale.max(1.0)
    }

    /// The work of one of the cloth's steps in full, as far as `pace` foretells it.
    pub fn expected_work(&self, pace: &Pace, seconds: f32) -> f32 {
        let first = if pace.is_new() { self.first_demand } else { default() };
        let demand = self.steps.iter().fold(self.demand.max(first), |most, it| most.max(it.demand));
        let planned = demand.substeps(self.demanding_seconds(seconds)).max(pace.planned[0]);
        let particles = self.params.particle_count.saturating_sub(self.stopped_particles);
        (substep_work(&self.params, particles) * u64::from(self.substeps.unwrap_or(planned))) as f32
    }

    pub fn add_demand(&mut self, demand: SubstepDemand) {
        self.demand = self.demand.max(demand);
    }
}
