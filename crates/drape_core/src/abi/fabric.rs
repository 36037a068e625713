//! The elements that resist stretch and bending, and the patches that they are solved in.

use bevy_math::prelude::*;

use super::declare::shared;

shared! {
    /// The most particles in a patch. Their motions take 6 KiB of workgroup memory, so many patches run side by side.
    pub const PATCH_CAPACITY: usize = 512;
    /// A particle's index within its patch takes ten bits; all ones is a missing wing.
    pub const NO_WING: u32 = 0x3ff;
    /// Added to the diagonal of a triangle's stretch system, as a share of its mobility: a sliver's is nearly singular.
    pub const SLIVER_DAMPING: f32 = 1e-4;
    /// The most that a triangle's strain adds to that.
    pub const GREATEST_SLIVER_DAMPING: f32 = 0.25;
    /// The square of the least share of its area that a triangle counts as having.
    pub const FLATTEST_AREA_SQUARED: f32 = 1e-8;
    /// Added to the diagonal of a triangle's bending system, as a share of it, so that pins cannot leave it singular.
    pub const BENDING_DAMPING: f32 = 1e-4;
    /// The square of a triangle's height over its hinge's length, at which it is a line and the hinge has no angle.
    pub const THINNEST_WING_SQUARED: f32 = 1e-10;
    /// A triangle's stiffness in compression, over its bending rigidity for each m² of its cell. It stands for folds
    /// that are finer than the triangle.
    pub const BUCKLING_STIFFNESS: f32 = 30.0;
    /// About the compression at which that stiffness has doubled. It grows with the fourth power, and so keeps the area.
    pub const BUCKLING_STRAIN: f32 = 0.1;
    /// The most of a compression that this growth lets one sweep take back. Any more would overshoot.
    pub const CRUSHED_FIRMNESS: f32 = 0.3;
    /// The share of a strain's change within a substep that a sweep takes back. It stills buckled cloth sooner.
    pub const STRAIN_RATE_DAMPING: f32 = 0.1;
    /// How much more of its excess a tether takes back where it is square to the particle's other one, or has none. Only
    /// two in line add up to an overshoot.
    pub const CROSSED_TETHER_GAIN: f32 = 0.3;
    /// In s: only a longer substep has that gain. A shorter one leaves tethers under 0.1 mm too long by gravity,
    /// which is not worth making a net harder on what strikes it.
    pub const COARSE_SUBSTEP: f32 = 0.0021;

    /// A triangle or a link; `bake/elements.rs` explains the fields. Ids count within the patch.
    pub struct PackedElement {
        /// A triangle's edges 0 and 1 at rest, or a link's length and compliance.
        pub shape: [f32; 4] as "vec4f",
        pub rest_angles: Vec3,
        /// A link's third corner is `NO_WING`.
        pub corners: u32,
        pub hinge_diagonal: Vec3,
        pub wings: u32,
        pub hinge_coupling: Vec3,
        /// The painted factor on a triangle's stiffness.
        pub stiffness: f32,
    }
}

/// The elements that one workgroup or job solves, colour by colour.
#[derive(Clone, Copy)]
pub struct PackedPatch {
    /// Where the patch lies in the cloth's words: its member particles, then each colour's first element,
    /// then the end of the last.
    pub first_member: u32,
    pub member_count: u32,
    pub color_count: u32,
}

impl PackedElement {
    pub fn is_link(&self) -> bool {
        self.corners >> 20 == NO_WING
    }

    /// Three corners and three wings, as members of the patch. A link has two corners.
    pub fn members(&self) -> [u32; 6] {
        let count = if self.is_link() { 2 } else { 6 };
        std::array::from_fn(|k| match k < count {
            true => [self.corners, self.wings][k / 3] >> (k % 3 * 10) & NO_WING,
            false => NO_WING,
        })
    }
}
