//! `SelfCollision::Surface`: contacts between triangles, untangling, and continuous collision detection (CCD).

use bevy_math::prelude::*;

use super::{declare::shared, islands::MOST_CLOTHS, spatial_hash::HASH_LEVEL_COUNT};

shared! {
    /// In m. Pairs nearer than this at rest are one place, as at a seam that was not welded.
    pub const SEAM_DISTANCE: f32 = 5e-5;
    /// In m: a pair that starts a substep nearer than this has no sides.
    pub const TOUCHING_DISTANCE: f32 = 1e-6;
    /// In m/s. A pair of a surface that is within its reach parts no faster.
    pub const SURFACE_PARTING_SPEED: f32 = 5.0;
    /// In m/s: how fast intersecting cloth is drawn apart.
    pub const UNTANGLING_SPEED: f32 = 0.7;
    /// The longest gradient of an intersection's contour. That of an edge which grazes its triangle has no bound.
    pub const STEEPEST_UNTANGLING: f32 = 8.0;
    /// The weight of the pull towards an edge's own cloth, beside the gradient of the intersection's contour.
    pub const UNTANGLING_HOMING: f32 = 1.0;
    /// In lengths at rest. Pins that drag an edge further against cloth would only knot the two.
    pub const GREATEST_STRETCH: f32 = 3.0;
    /// The most conservative advances that CCD takes for one pair.
    pub const CCD_MOST_ADVANCES: u32 = 8;
    /// The share of its separation that a pair may use in one conservative advance.
    pub const CCD_ADVANCE_SHARE: f32 = 0.9;
    /// The share of its distance that a pair must keep if it starts below the floor. The rest allows for rounding.
    pub const CCD_KEPT_SHARE: f32 = 0.9999;
    /// The separation at which conservative advancement gives up, as a share of the distance that the pair must keep.
    pub const CCD_LEAST_ROOM: f32 = 0.01;
    /// The share of its reach that no substep may bring a pair within.
    pub const CCD_FLOOR: f32 = 0.1;
    /// The share within which CCD's first round lets a pair come no nearer, whether or not it would cross.
    /// Without it a heap's weight presses its layers down to the floor, and impact zones freeze it. Pushing them
    /// back out as well would keep the heap shaking.
    pub const CCD_SOFT_FLOOR: f32 = 0.4;
    /// The rounds of CCD in a substep: `CCD_PUSH_ROUNDS` that push, and the rest for impact zones to grow in.
    pub const CCD_ROUNDS: u32 = 16;
    /// The rounds of CCD that push impacts apart. Later ones form impact zones.
    pub const CCD_PUSH_ROUNDS: u32 = 6;
    /// In kg: what a pin weighs in an impact.
    pub const PIN_MASS: f32 = 1e9;
    /// How much more a particle weighs when a collider holds it, which keeps impact zones out of colliders.
    pub const ON_COLLIDER_WEIGHT: f32 = 1e3;
    /// An impact zone moves by whole units of this many to a metre, which add to positions without rounding.
    pub const IMPACT_ZONE_UNITS: f32 = 2_097_152.0;

    /// The flag, for one step, of a particle of an edge or a triangle that intersects.
    pub const INTERSECTING: u8 = 1;
    /// The flag, for one step, of a particle that pins have dragged too far against cloth, and that may pass through it.
    pub const TORN_LOOSE: u8 = 2;
    /// The GPU's flag, for one step, of a particle that has been in an impact.
    pub const HAD_IMPACT: u8 = 4;
    /// The flag, for one step, of a sewn particle. Within a family, two edges or triangles that each have one pass.
    pub const SEWN: u8 = 8;

    /// A particle's way through the substep, on the GPU.
    pub struct Trajectory {
        pub start: Vec3,
        pub inverse_mass: f32,
        pub motion: Vec3,
        /// The round of CCD in which the particle's pairs must be checked again, or `NONE`.
        pub rerouted_for: u32,
        pub rest: Vec3,
        pub size: f32,
        pub origin: IVec3,
        /// `INTERSECTING`, `TORN_LOOSE`, `HAD_IMPACT` and `SEWN`.
        pub step_flags: u32 as "atomic<u32>",
        /// The motion that the particle's triangles were hashed with.
        pub planned: Vec3,
        /// In kg: the particle's mass as CCD weighs it.
        pub mass: f32,
        /// Fixed-point sums of pushes, of an impact zone's motion, or of the pulls that untangle.
        pub sums: [i32; 4] as "array<atomic<i32>, 4>",
        /// The particle's parent in the union-find forest.
        pub parent: u32 as "atomic<u32>",
        /// The root of the impact zone that the particle moves with, or the particle itself.
        pub zone: u32,
        /// Bits that last a substep; see `surface/state.wgsl`.
        pub substep_flags: u32 as "atomic<u32>",
        /// In a root: the bits of its impact zone's greatest mass.
        pub heaviest: u32 as "atomic<u32>",
    }

    /// A triangle in the GPU's broad phase. The shaders fill in all but `corners`, `cloth_tag` and `owned`.
    pub struct SurfaceTriangle {
        pub corners: UVec3,
        /// The cloth's slot plus one, so that cleared memory is vacant.
        pub cloth_tag: u32,
        /// With `high`, the box around the triangle's planned path, grown by the cloth's thickness.
        pub low: Vec3,
        /// The next triangle in its hash chain plus one.
        pub link: u32,
        pub high: Vec3,
        /// The triangle's level in the hash, or `NONE` while it is not in the table.
        pub level: u32,
        pub origin: IVec3,
        /// Three bits for the corners that the triangle stands for, and three for the edges that start at them.
        pub owned: u32,
    }

    /// An impact of four particles, or an intersection of an edge and a triangle, which has five.
    pub struct SurfaceHit {
        pub ids: [u32; 4] as "vec4u",
        /// Barycentric weights. An intersection has one for its edge, then three for its triangle.
        pub weights: [f32; 4] as "vec4f",
        pub push: Vec3,
        pub fifth_id: u32,
    }

    /// The head of the buffer that all surfaces share on the GPU: the broad phase's table and CCD's counters.
    pub struct CcdState {
        /// One bit for each level of the hash that has triangles.
        pub occupied: u32 as "atomic<u32>",
        /// Half the longest side of each level's boxes, as the bits of a positive float, which order as it does.
        pub widest: [u32; HASH_LEVEL_COUNT as usize] as "array<atomic<u32>, HASH_LEVEL_COUNT>",
        /// The furthest that a trajectory ends from where it was planned to, as such bits too.
        pub deviation: u32 as "atomic<u32>",
        pub member_count: u32 as "atomic<u32>",
        pub impact_count: u32 as "atomic<u32>",
        pub intersection_count: u32 as "atomic<u32>",
        /// Whether the last round found an impact.
        pub is_unsettled: u32,
        /// The last round with more to check than one workgroup takes at once, since this word was read back.
        pub last_busy_round: u32 as "atomic<u32>",
        /// A bit for each island in which this round has found an impact.
        pub unsettled_islands: [u32; MOST_CLOTHS / 32] as "array<atomic<u32>, MOST_CLOTHS / 32u>",
        /// A bit for each island in which some search gave up.
        pub unsure_islands: [u32; MOST_CLOTHS / 32] as "array<atomic<u32>, MOST_CLOTHS / 32u>",
        /// For each of the table's slots, its first triangle plus one and their number. Then room to queue every triangle.
        /// Then the members: the particles that have been in an impact in this substep.
        pub words: [u32; 0] as "array<atomic<u32>>",
    }
}
