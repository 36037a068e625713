//! The GPU's spatial hash and its prefix sum.

use bevy_math::prelude::*;

use super::declare::shared;

shared! {
    /// The levels of the GPU's hash, one for each bit of a word.
    pub const HASH_LEVEL_COUNT: u32 = 32;
    /// Threads in a workgroup of the hash.
    pub const HASH_THREADS: u32 = 256;
    /// Threads in a workgroup of the prefix sum.
    pub const SCAN_THREADS: u32 = 256;
    /// Values that one thread of the prefix sum takes at a time.
    pub const SCAN_PER_THREAD: u32 = 4;

    /// A point as the shaders read it. Two points are adjacent when they are no further apart than the
    /// longer of their ranges.
    #[derive(Debug, Default, PartialEq)]
    pub struct HashPoint {
        /// The position, measured from `origin`.
        pub position: Vec3,
        /// How far the point reaches, up to 2,048. Zero leaves it out.
        pub range: f32,
        /// A whole-number offset, which keeps far points precise.
        pub origin: IVec3,
        /// Not read by the hash.
        pub padding: u32,
    }

    /// The `HashSizes` of one hash, which explains the fields.
    pub struct HashInputs {
        pub points: u32,
        pub slots: u32,
        pub pairs: u32,
        pub work_limit: u32,
    }

    /// What the hash holds at each level.
    pub struct HashLevels {
        /// One bit for each level that has points.
        pub occupied: u32 as "atomic<u32>",
        /// The bits of each level's longest range. Positive floats order as their bits do.
        pub longest_range: [u32; HASH_LEVEL_COUNT as usize] as "array<atomic<u32>, HASH_LEVEL_COUNT>",
    }

    /// The values that one dispatch of the prefix sum takes.
    pub struct ScanLevel {
        pub first: u32,
        pub count: u32,
        /// Where the total of each block goes.
        pub first_total: u32,
        /// The blocks that a workgroup takes in turn. With more than one, it is the only workgroup.
        pub run: u32,
    }
}
