//! What a step is given, and the constants of its time integration.

use bevy_math::prelude::*;

use super::{declare::shared, wgsl::RUST_ONLY};

shared! {
    /// The most substeps that a step can have.
    pub const MAX_SUBSTEPS: u32 = 1000;
    /// The kind of step that cloths take by default.
    pub const LIVE: u32 = 1;
    /// The kind of step that brings a new cloth to rest.
    pub const SETTLING: u32 = 2;
    /// The kind of step that spans all of a frame's ticks, for cloths that cannot keep up.
    pub const MERGED: u32 = 3;
    /// A pin that is far from its place, as a new one can be, glides there. In a step it goes this share of the
    /// way, and `pin_stride` more.
    pub const PIN_HOMING: f32 = 0.1;
    /// The most of its excess that a tether takes back in a substep. Two in line are unstable past 2/3.
    pub const GREATEST_TETHER_SHARE: f32 = 0.65;
    /// A cloth that is crushed flat, or inside out, counts as having this share of its rest volume.
    pub const LEAST_VOLUME_SHARE: f32 = 0.01;
    /// In cells: the furthest that gas pushes in a substep. One sweep of the fabric could not take back more.
    pub const LONGEST_GAS_PUSH: f32 = 0.1;

    /// What all cloths of a step share. Each `first_` field counts in the frame's list of such records.
    pub struct StepInputs {
        pub gravity: Vec3,
        pub seconds: f32,
        pub wind: Vec3,
        pub air_density: f32,
        /// The most substeps that any island can take. The CPU gives each island a copy with its own.
        pub substeps: u32,
        pub first_anchor: u32,
        pub first_collider: u32,
        pub collider_count: u32,
        /// The furthest that a collider moves in the step.
        pub collider_travel: f32,
        /// Whether some collider could slip between the particles of some cloth.
        pub has_feature_edges: u32,
        pub first_zone: u32,
        pub zone_count: u32,
        pub first_eddy: u32,
        pub eddy_count: u32,
        /// Which cloths take the step: those that are `LIVE`, `MERGED` or `SETTLING`.
        pub kind: u32,
        pub first_cloth_step: u32,
        pub first_attachment: u32,
        pub attachment_count: u32,
        pub first_body: u32,
        pub body_count: u32,
        /// Whether some attachment is of the kind `PINS`.
        pub has_pulling_pins: u32,
        /// On the GPU: whether `solve_patches` also ends one substep and begins the next.
        pub is_fused: u32,
        pub padding: [u32; 2] as RUST_ONLY,
    }

    /// Which substep or round of CCD a dispatch belongs to, or which phase.
    pub struct Round {
        pub index: u32,
        /// Where the patches of the phase `index` begin, and their number.
        pub first_patch: u32,
        pub patch_count: u32,
    }
}

impl StepInputs {
    pub fn substep_seconds(&self) -> f32 {
        self.seconds / self.substeps as f32
    }

    pub fn has_uneven_wind(&self) -> bool {
        self.zone_count + self.eddy_count > 0
    }
}
