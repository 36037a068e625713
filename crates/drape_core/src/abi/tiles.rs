//! The GPU's broad phase between particles. `contacts/tiles.wgsl` explains it.

use bevy_math::prelude::*;

use super::{
    blocks::{COLUMN, ContactMemory, Handover, RestPlace},
    bodies::{MOST_BODIES, REACTION_WORDS},
    declare::shared,
    fabric::PATCH_CAPACITY,
    particles::{PACK, Particle},
    spatial_hash::HASH_LEVEL_COUNT,
    touches::{MOST_TOUCHES, TOUCH_WORDS},
    wgsl::RUST_ONLY,
};

shared! {
    /// The most packs in a tile: one for each bit of a word.
    pub const TILE_PACKS: usize = PATCH_CAPACITY / PACK;
    /// The range of the GPU's neighbour lists, in particle sizes.
    pub const LIST_RANGE: f32 = 1.5;
    /// The words of a particle's neighbour list: its length, and then the neighbours. A heap has about 10. A particle that
    /// has more loses no contact, but is an outlier in every substep.
    pub const LIST_WORDS: u32 = 24;
    /// The slots that each block adds to one hash table of particles.
    pub const BLOCK_SLOTS: usize = 2 * COLUMN;
    /// The packs that each block has room for. It is twice its own, since a tear's tiles begin anywhere.
    pub const BLOCK_PACKS: usize = 2 * COLUMN / PACK;
    /// The blocks whose slots each workgroup of `solve_contacts` clears.
    pub const CLEARED_BLOCKS: usize = PATCH_CAPACITY / COLUMN;
    /// The tiles that each block has room for: a small cloth's own, and one that a tear has added.
    pub const BLOCK_TILES: usize = 2;

    /// For `Summary::search_bytes`: the bytes of a slot of the hash.
    pub const SLOT_BYTES: usize = size_of::<[u32; 2]>();
    /// The bytes of a tile that a search visits.
    pub const TILE_BYTES: usize = size_of::<TileState>();
    /// The bytes of a pack's box.
    pub const PACK_BYTES: usize = size_of::<PackBox>();
    /// The bytes of a particle in a hash chain: its link, and its place in the hash.
    pub const CHAINED_BYTES: usize = size_of::<u32>() + size_of::<Handover>();
    /// The bytes of a particle that may touch another.
    pub const PAIRED_BYTES: usize = size_of::<Particle>() + size_of::<RestPlace>();
    /// The further bytes of two that do: their memories, discs and flags, and their sums both ways.
    pub const TOUCHING_BYTES: usize = 2 * (size_of::<ContactMemory>() + 10 * size_of::<u32>());

    /// A pack's particles during one substep.
    pub struct PackBox {
        /// With `high`, the box in which they start.
        pub low: Vec3,
        /// The largest of their sizes, or zero if none collides.
        pub size: f32,
        pub high: Vec3,
        /// In m: the furthest that the motion of any is from `motion`.
        pub spread: f32,
        pub motion: Vec3,
        pub padding: u32 as RUST_ONLY,
    }

    /// A tile during one step.
    pub struct TileState {
        /// With `high`, a box that meets that of every tile which this one can touch.
        pub low: Vec3,
        /// The tile's level in the hash, or `NONE` while it is not in the table.
        pub level: u32,
        pub high: Vec3,
        /// The next tile in its hash chain plus one.
        pub link: u32,
        pub cell: IVec3,
        pub cloth: u32,
        pub origin: IVec3,
        pub first_particle: u32,
        pub particle_count: u32,
        pub first_pack: u32,
        pub is_crowded: u32,
        pub padding: u32 as RUST_ONLY,
        /// The velocity of the course that the tile's neighbour lists hold for.
        pub drift: Vec3,
        /// Half the speed at which the course of any nearby tile passes that one, as the bits of a positive float.
        pub approach: u32 as "atomic<u32>",
        /// The mean velocity of the tile's cloth, and its `ClothState::approach`.
        pub cloth_drift: Vec3,
        pub cloth_approach: f32,
    }

    /// What one of the hash tables of particles holds at each level.
    pub struct ChainLevels {
        /// One bit for each level that has particles.
        pub occupied: u32 as "atomic<u32>",
        /// One bit for each level that has outliers.
        pub with_outliers: u32 as "atomic<u32>",
        /// Each level's widest search, as the bits of a positive float, which order as it does.
        pub widest_search: [u32; HASH_LEVEL_COUNT as usize] as "array<atomic<u32>, HASH_LEVEL_COUNT>",
    }

    /// What each block of particles adds to `Chains`. A slot is two words: its first entry plus one, and their number.
    pub struct ChainBlock {
        /// For each of the two tables of particles.
        pub particle_slots: [[u32; 4]; BLOCK_SLOTS] as "array<atomic<u32>, 4u * BLOCK_SLOTS>",
        /// One slot for each of the four tables of tiles.
        pub tile_slots: [u32; 8] as "array<atomic<u32>, 8>",
        pub packs: [PackBox; BLOCK_PACKS] as "array<PackBox, BLOCK_PACKS>",
        pub tiles: [TileState; BLOCK_TILES] as "array<TileState, BLOCK_TILES>",
    }

    /// The head of the buffer with self-collision's hash tables.
    pub struct Chains {
        pub levels: [ChainLevels; 2] as "array<ChainLevels, 2>",
        /// For each table of tiles, one bit for each level that has some.
        pub tile_levels: [u32; 4] as "array<atomic<u32>, 4>",
        /// Whether any tile is crowded in this step. If not, the tables of particles stay empty.
        pub has_crowds: u32 as "atomic<u32>",
        /// The sums of `reactions.wgsl`. They lie here because `solve_patches` has no binding to spare.
        pub reactions: [[i32; REACTION_WORDS]; MOST_BODIES] as "array<atomic<i32>, REACTION_WORDS * MOST_BODIES>",
        /// The sums of `touches.wgsl`, which lie here for the same reason.
        pub touches: [[u32; TOUCH_WORDS]; MOST_TOUCHES] as "array<atomic<u32>, TOUCH_WORDS * MOST_TOUCHES>",
        pub padding: [u32; 3] as RUST_ONLY,
        pub blocks: [ChainBlock; 0] as "array<ChainBlock>",
    }
}
