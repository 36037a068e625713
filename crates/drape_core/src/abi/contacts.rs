//! Contacts between particles, and the friction and sums that contacts between triangles share with them.

use super::{
    bodies::{MOST_BODIES, REACTION_WORDS},
    declare::shared,
    spatial_hash::HASH_LEVEL_COUNT,
};

shared! {
    /// The most particles in one slot of the hash that self-collision takes on.
    pub const WORK_LIMIT: u32 = 512;
    /// The range of the GPU's neighbour lists, in particle sizes.
    pub const LIST_RANGE: f32 = 1.5;
    /// The slots for each particle in one hash table of `outliers.wgsl`.
    pub const CHAIN_SLOTS: u32 = 2;
    /// Parts of one cloth touch at this share of their distance at rest, if that is less than their size.
    /// Otherwise close ones would push each other apart for ever.
    pub const REST_SHARE: f32 = 0.85;
    /// In m/s. Particles that start out overlapping part no faster, so that they do not burst apart.
    pub const PARTICLE_PARTING_SPEED: f32 = 0.5;
    /// The least share of `recent_motion` that a substep forgets. Layers at rest creep in proportion to it.
    pub const LEAST_FORGETTING: f32 = 0.002;
    /// The greatest share of `recent_motion` that a substep forgets. It keeps layers from springing back after a slide.
    pub const MOST_FORGETTING: f32 = 0.02;
    /// How much more of `recent_motion` a substep forgets for each metre of it.
    pub const FORGETTING_PER_METRE: f32 = 20.0;
    /// Units of the contact sums in one particle size. A sum has room for 128 sizes.
    pub const CORRECTION_UNITS: f32 = 16_777_216.0;
    /// Units in the count of one contact. Between triangles, the corners share it.
    pub const CONTACT_COUNT_UNITS: f32 = 1024.0;
    /// In sizes: further than any contact reaches.
    pub const LONGEST_CORRECTION: f32 = 4.0;
    /// The share of its crowding that a particle keeps each substep. Any less, and contacts that come
    /// and go change its share of mass fast enough to shake a heap.
    pub const CROWDING_MEMORY: f32 = 0.995;

    /// What one of the hash tables of `outliers.wgsl` holds at each level.
    pub struct ChainLevels {
        /// One bit for each level that has particles.
        pub occupied: u32 as "atomic<u32>",
        /// One bit for each level that has outliers.
        pub with_outliers: u32 as "atomic<u32>",
        /// Each level's widest search, as the bits of a positive float, which order as it does.
        pub widest_search: [u32; HASH_LEVEL_COUNT as usize] as "array<atomic<u32>, HASH_LEVEL_COUNT>",
    }

    /// The head of the buffer with the two hash tables of `outliers.wgsl`.
    pub struct Chains {
        pub levels: [ChainLevels; 2] as "array<ChainLevels, 2>",
        /// The sums of `reactions.wgsl`. They lie here because `finish_and_predict` has no binding to spare.
        pub reactions: [[i32; REACTION_WORDS]; MOST_BODIES] as "array<atomic<i32>, REACTION_WORDS * MOST_BODIES>",
        pub slots: [u32; 0] as "array<atomic<u32>>",
    }
}
