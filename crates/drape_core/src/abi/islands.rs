//! An *island* is the cloths and rigid bodies that can touch in one step. They take the substeps of the neediest among
//! them, and meet no others. The solver finds the islands anew for each step, from where the cloths are, so a late report
//! changes no result. `cpu/islands.rs` and `islands.wgsl` take the same steps.

use bevy_math::prelude::*;

use super::{declare::shared, wgsl::RUST_ONLY};

shared! {
    /// The most cloths. Their slots name their islands.
    pub const MOST_CLOTHS: usize = 4096;
    /// A whip's tip can gain speed faster than anything that drives it, so a cloth may go this many times as far.
    pub const REACH_SAFETY: f32 = 2.0;
    /// The share of its distance from the world's origin by which a cloth's reach grows, for rounding.
    pub const REACH_ROUNDING: f32 = 1e-6;
    /// Keeps a count of substeps such as 10.000001 from rounding up to 11.
    pub const SUBSTEP_ALLOWANCE: f32 = 1e-3;
    /// The substeps of a body that no cloth is near.
    pub const LONE_BODY_SUBSTEPS: u32 = 10;
    /// The substeps for each radian that a limb turns. With fewer, a fast arm snags the cloth that it sweeps.
    pub const SUBSTEPS_PER_SWING: f32 = 150.0;
    /// The most substeps a second that a limb asks for: 36 at 60 Hz.
    pub const GREATEST_SWING_RATE: f32 = 2160.0;

    /// What one cloth asks of one step.
    pub struct ClothStep {
        /// The acceleration of the cloth's space, which it feels as it does gravity.
        pub space_acceleration: Vec3,
        /// The fewest substeps that the cloth takes. With zero it sits the step out.
        pub least_substeps: u32,
        /// The velocity of that space through the world's air.
        pub space_velocity: Vec3,
        /// The most that its plan or a limb may ask for.
        pub most_substeps: u32,
        /// The most by which the step may slow the cloth at rest, and 1 for not at all.
        pub most_slowing: f32,
        /// The furthest that its anchors, its attachments, a force or the air take the cloth.
        pub travel: f32,
        /// Further than any anchor takes a pin.
        pub pin_stride: f32,
        pub padding: u32 as RUST_ONLY,
    }

    /// What the solver has given a cloth for the step in hand.
    pub struct ChosenStep {
        /// This, `space_velocity` and `pin_stride` are the `ClothStep`'s.
        pub space_acceleration: Vec3,
        /// Zero if the cloth does not take the step.
        pub substeps: u32,
        pub space_velocity: Vec3,
        pub island: u32,
        /// The least `ClothStep::most_slowing` in the island.
        pub most_slowing: f32,
        /// By how much the cloth is slowed, for being at rest and by its time scale.
        pub slowing: f32,
        pub pin_stride: f32,
        pub padding: u32 as RUST_ONLY,
    }

    /// A cloth, or after all of those a body, while the GPU finds the islands. The atomics are zero between steps.
    pub struct IslandNode {
        /// With `high`, the box in the world that the cloth can reach in the step.
        pub low: Vec3,
        /// The substeps that the cloth asks for, or zero. For a body, those that its island takes.
        pub substeps: u32,
        pub high: Vec3,
        /// The next cloth in its hash chain plus one.
        pub link: u32,
        /// The first cloth in the hash slot with this node's index, plus one.
        pub head: u32 as "atomic<u32>",
        /// The complement of an earlier node in the island, or zero for its root.
        pub parent: u32 as "atomic<u32>",
        /// In a root: the island's substeps.
        pub most_substeps: u32 as "atomic<u32>",
        /// In a root: whether the island may not be slowed.
        pub is_unslowed: u32 as "atomic<u32>",
        /// The bits of `ClothState::approach`, which order as it does.
        pub approach: u32 as "atomic<u32>",
        pub padding: [u32; 3] as RUST_ONLY,
    }
}

/// The substeps that a limb asks for which turns by `angle` radians in a step of `seconds`.
pub fn substeps_for_swing(angle: f32, seconds: f32) -> u32 {
    ((SUBSTEPS_PER_SWING * angle).min(GREATEST_SWING_RATE * seconds) - SUBSTEP_ALLOWANCE).ceil()
        as u32
}

impl ClothStep {
    /// The cloth's own wish, if its plan or a limb asks for `planned` substeps, of which `divisor` make one.
    pub fn substeps(&self, planned: u32, divisor: u32) -> u32 {
        planned.div_ceil(divisor).min(self.most_substeps).max(self.least_substeps)
    }
}
