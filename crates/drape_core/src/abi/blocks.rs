//! How the GPU holds its particles' other records: for each `BLOCK` of particles, a *column* of each record. A stage thus
//! reads only the columns that it needs, and all of them share one of WebGPU's eight bindings.

use bevy_math::prelude::*;
use bytemuck::Zeroable;

use super::{
    declare::shared,
    particles::{BLOCK, Rest, TORN_OFF},
    wgsl::RUST_ONLY,
};

/// The records in a column.
pub const COLUMN: usize = BLOCK as usize;

shared! {
    /// A vector in 12 bytes. WGSL gives a `vec3f` in an array 16.
    pub struct Triple {
        pub x: f32,
        pub y: f32,
        pub z: f32,
    }

    /// What contacts read of a `Rest`.
    pub struct RestPlace {
        pub position: Vec3,
        pub size: f32,
    }

    /// What the ends of a step read of a `Rest`.
    pub struct RestTraits {
        pub fan: u32,
        pub anchor: u32,
        pub mass: f32,
        /// Whether the second tether is `TORN_OFF`.
        pub is_torn_off: u32,
    }

    /// A block's `Rest`s. Their tethers lie with the elements.
    pub struct RestBlock {
        pub places: [RestPlace; COLUMN] as "array<RestPlace, BLOCK>",
        pub traits: [RestTraits; COLUMN] as "array<RestTraits, BLOCK>",
        /// The slot of the block's cloth.
        pub cloth: u32,
        /// The particles that are there. Cleared memory has none.
        pub count: u32,
        pub padding: [u32; 2] as RUST_ONLY,
    }

    /// What friction and mass splitting remember between steps, and so what snapshots keep.
    pub struct ContactMemory {
        /// The particle's motion in the last few dozen substeps, each counting less than the next.
        pub recent_motion: Vec3,
        /// The particle's recent number of contacts.
        pub crowding: f32,
    }

    /// What one dispatch leaves for a later one.
    pub struct Handover {
        /// In turn: the local wind, the volume's gradient, the place at which the particle is hashed, and the change of
        /// velocity from contacts and feature edges.
        pub vector: Vec3,
        /// While the particle is hashed, the range of its search. After the step's last contacts, half their number, and one
        /// more if a collider pushed it.
        pub number: f32,
    }

    /// What the air does to a particle in each substep of a step.
    pub struct Drag {
        /// With `coupling`, a symmetric matrix: the share of the air's relative velocity that a substep takes on.
        pub diagonal: Triple,
        pub coupling: Triple,
        /// The velocity of the air, or a pin's own.
        pub driving_velocity: Triple,
    }

    /// A guided particle's animated place through a step.
    pub struct Goal {
        pub start: Triple,
        pub travel: Triple,
        pub normal: Triple,
        /// One less the particle's paint.
        pub freedom: f32,
        /// In m: how far the particle may leave its goal.
        pub max_distance: f32,
    }

    /// What the stages of a step leave each other of a block's particles.
    pub struct ScratchBlock {
        pub memories: [ContactMemory; COLUMN] as "array<ContactMemory, BLOCK>",
        pub handovers: [Handover; COLUMN] as "array<Handover, BLOCK>",
        pub drags: [Drag; COLUMN] as "array<Drag, BLOCK>",
        pub goals: [Goal; COLUMN] as "array<Goal, BLOCK>",
        /// Where a pin starts the step, and where any other particle made its neighbour list.
        pub course_starts: [Triple; COLUMN] as "array<Triple, BLOCK>",
        /// The contacts' corrections in fixed point, whose sum has the same bits in any order.
        pub contact_sums: [[i32; 3]; COLUMN] as "array<atomic<i32>, 3u * BLOCK>",
        pub contact_counts: [i32; COLUMN] as "array<atomic<i32>, BLOCK>",
        /// The next particle in the hash chain plus one, and the `OUTLIER` bit.
        pub links: [u32; COLUMN] as "array<u32, BLOCK>",
        /// The normal of the disc that the particle collides as, and its curvature, as `pack4x8snorm` gives them.
        pub discs: [u32; COLUMN] as "array<u32, BLOCK>",
        /// The `SHORTFALL_` bits that the particle has ever met, and its marks: see `buffers/scratch.wgsl`.
        pub flags: [u32; COLUMN] as "array<atomic<u32>, BLOCK>",
        /// The particle's mean acceleration by tethers in this step, towards its first pin.
        pub tether_pulls: [f32; COLUMN] as "array<f32, BLOCK>",
        /// The origin that the block's cloth has in this step.
        pub origin: IVec3,
        /// In a cloth's first block: the bits of the greatest strain that the last substep left for want of more.
        pub slack_strain: u32 as "atomic<u32>",
        /// This and `search_bytes` are the `Summary`'s, for the tiles that begin in the block.
        pub searches: u32 as "atomic<u32>",
        pub search_bytes: u32 as "atomic<u32>",
        pub padding: [u32; 2] as RUST_ONLY,
    }
}

impl RestBlock {
    /// The block of at most [`COLUMN`] `rests`.
    pub fn new(cloth: u32, rests: &[Rest]) -> Self {
        let mut block = Self { cloth, count: rests.len() as u32, ..Self::zeroed() };
        for (lane, &Rest { position, size, fan, anchor, mass, tether_pins, .. }) in
            rests.iter().enumerate()
        {
            let is_torn_off = (tether_pins[1] == TORN_OFF).into();
            block.places[lane] = RestPlace { position, size };
            block.traits[lane] = RestTraits { fan, anchor, mass, is_torn_off };
        }
        block
    }
}
