//! How a cloth's substeps follow its load. `pace.wgsl` takes the same steps on the GPU.
//!
//! The strain that one sweep leaves is in proportion to the square of the substep, so each step's strain tells how many
//! substeps the cloth *needs*. That number is *planned* for a step some way ahead, by when a GPU has reported it and just
//! enough dispatches can be recorded. The solver alone decides, so a late report changes no result.
//!
//! Cloth that has nearly come to rest is *slowed*: it takes fewer substeps, with its inertia raised by the square of the
//! shortfall and its weight unchanged. It keeps the shape that all its substeps would give, and settles in slow motion.
//! A time scale slows cloth in the same way. Speeds and times here are those that it would have at full pace.

use super::{
    cloth::{ClothParams, Summary},
    declare::shared,
};

shared! {
    /// How many steps ahead substeps are planned.
    pub const PLANNED_STEPS: usize = 8;
    /// The strain that too few substeps may cause in cloth at rest.
    pub const RESTING_STRAIN: f32 = 0.02;
    /// How much more strain is allowed for each m/s of the fastest particle, since motion hides it.
    pub const STRAIN_PER_SPEED: f32 = 0.003;
    /// The most strain that is allowed at any speed. A flag's cracks reach twice as much.
    pub const MOVING_STRAIN: f32 = 0.035;
    /// A need falls only while the strain asks for less than this share of it, so that cloth at rest keeps one.
    pub const NEED_DEAD_BAND: f32 = 0.8;
    /// In 1/s: how fast a need falls. It outlasts the lull between two cracks of a flag.
    pub const NEED_DECAY: f32 = 0.5;
    /// The share that a step keeps of a need that no plan can meet.
    pub const UNMET_NEED_SHARE: f32 = 0.95;
    /// The share by which [`Pace::substep_seconds`] can shrink in a step. Strain takes as long to ease after a rise in
    /// substeps, and would meanwhile pass for tension and tear the cloth.
    pub const STRAIN_EASING: f32 = 0.05;
    /// The most by which cloth is slowed.
    pub const GREATEST_SLOWING: f32 = 16.0;
    /// In m/s: slowing grows while every particle is slower than this.
    pub const SLOWING_SPEED: f32 = 0.05;
    /// In 1/s: how fast it grows.
    pub const SLOWING_GROWTH: f32 = 2.0;
    /// In m/s: once a particle is this fast, the cloth plans all its substeps again, and is slowed until they come.
    pub const STIRRING_SPEED: f32 = 0.2;
    /// In m/s, slowed as it is: a particle this fast has been struck, and slowing ends at once.
    pub const STRIKING_SPEED: f32 = 0.3;

    /// A cloth's need of substeps, and its plan for the next steps. All is zero before its first.
    pub struct Pace {
        /// The substeps that would keep the cloth within the allowed strain.
        pub need: f32,
        /// The slowing that new plans count on.
        pub slowing: f32,
        /// By how much the last step slowed the cloth, or 1 if that must end.
        pub slowed: f32,
        /// In s: the length of the recent substeps, over their slowing. The fabric was as soft as this makes it.
        pub substep_seconds: f32,
        /// The time scale of the last step.
        pub time_scale: f32,
        /// The substeps of the coming steps, the next one first. Zero stands for `ClothParams::first_substeps`.
        pub planned: [u32; PLANNED_STEPS] as "array<u32, PLANNED_STEPS>",
    }
}

/// The most substeps that can be planned after so many. It bounds the steps that a late report does not reach.
fn most_after(substeps: u32) -> u32 {
    substeps + substeps / 2 + 1
}

impl Pace {
    /// Whether the cloth is in the steps that come before its first plan.
    pub fn is_new(&self) -> bool {
        self.planned[0] == 0
    }

    /// The substeps of the step `ahead` of the next one.
    pub fn substeps(&self, ahead: usize, cloth: &ClothParams) -> u32 {
        if self.planned[ahead] == 0 { cloth.first_substeps } else { self.planned[ahead] }
    }

    /// The most substeps that any of the next `steps` steps can ask for.
    pub fn most_within(&self, steps: u64, cloth: &ClothParams) -> u32 {
        let known = steps.min(PLANNED_STEPS as u64);
        let most = (0..known as usize).map(|it| self.substeps(it, cloth)).max().unwrap_or(0);
        let (last, greatest) = (self.substeps(PLANNED_STEPS - 1, cloth), cloth.greatest_substeps);
        // Even one substep grows to a thousand within so many steps.
        let furthest = (known..steps).take(16).fold(last, |it, _| most_after(it).min(greatest));
        if known == steps { most } else { most.max(furthest) }
    }

    /// By how much the chosen step slows the cloth for being at rest.
    pub fn slowing_in(&self, cloth: &ClothParams) -> f32 {
        let shortfall = self.need / (cloth.chosen.substeps * cloth.plan_divisor) as f32;
        shortfall.min(self.slowing.max(self.slowed)).min(cloth.chosen.most_slowing).max(1.0)
    }

    /// The share of their velocities that particles keep as the chosen step begins. With their greater inertia they
    /// would otherwise gain energy.
    pub fn braking(&self, cloth: &ClothParams) -> f32 {
        (self.slowed.max(1.0) / self.slowing_in(cloth)).min(1.0)
    }

    /// The factor on velocities, against what holds the cloth, by which its time scale has changed.
    pub fn retiming(&self, cloth: &ClothParams) -> f32 {
        if self.time_scale > 0.0 { cloth.time_scale / self.time_scale } else { 1.0 }
    }

    /// The pace after the chosen step, of `seconds` in the world, left this `summary` and this `strain` for want of
    /// substeps.
    pub fn after(&self, seconds: f32, cloth: &ClothParams, summary: &Summary, strain: f32) -> Self {
        let (time_scale, greatest) = (cloth.time_scale, cloth.greatest_substeps as f32);
        let (seconds, top_speed) = (seconds * time_scale, summary.top_speed / time_scale);
        let slowed = self.slowing_in(cloth);
        let (fineness, speed) = (cloth.chosen.substeps as f32 * slowed, top_speed * slowed);

        let drift =
            cloth.chosen.slowing * summary.velocity_sum.length() / cloth.particle_count as f32;
        let is_struck = top_speed > STRIKING_SPEED || drift > SLOWING_SPEED;
        let growth = if speed < SLOWING_SPEED { 1.0 + SLOWING_GROWTH * seconds } else { 1.0 };
        let grown = (self.slowing.max(1.0) * growth).min(cloth.chosen.most_slowing);
        let slowing = if is_struck || speed > STIRRING_SPEED { 1.0 } else { grown };

        let allowed = (RESTING_STRAIN + STRAIN_PER_SPEED * speed).min(MOVING_STRAIN);
        let wanted = fineness * (strain / allowed).sqrt();
        let before = if self.need > 0.0 { self.need } else { cloth.first_substeps as f32 };
        let decayed = before / (1.0 + NEED_DECAY * seconds / (slowed * slowed));
        let kept = if wanted < NEED_DEAD_BAND * before { decayed } else { before };
        let ceiling = (greatest * slowing).max(UNMET_NEED_SHARE * before);
        let need = kept.max(wanted).min(ceiling).max(cloth.weight_substeps as f32);

        let most = most_after(self.substeps(PLANNED_STEPS - 1, cloth));
        let mut planned = self.planned;
        planned.rotate_left(1);
        planned[PLANNED_STEPS - 1] = ((need / slowing).min(greatest).ceil() as u32).clamp(1, most);
        let eased = self.substep_seconds * (1.0 - STRAIN_EASING / slowed);
        let substep_seconds = eased.max(seconds / fineness);
        let slowed = if is_struck { 1.0 } else { slowed };
        Self { need, slowing, slowed, substep_seconds, time_scale, planned }
    }
}
