//! Takes a cloth's particles to its new places when it is packed anew, without leaving the GPU.

use std::{mem::offset_of, ops::Range};

use bevy::render::{
    render_resource::{Buffer, CommandEncoder},
    renderer::RenderDevice,
};
use drape_core::{
    abi::{BLOCK, ContactMemory, Particle, ScratchBlock},
    frame::FrameCloth,
};

use crate::gpu_util::{pool::Pool, storage_buffer};

const PARTICLE_BYTES: usize = size_of::<Particle>();
/// What a particle takes into its next step. Each is a pool, and a column of its blocks: where it lies, and a record's bytes.
const LASTING_COLUMNS: [(usize, usize, usize); 4] = [
    (0, 0, PARTICLE_BYTES),
    (1, 0, PARTICLE_BYTES),
    (2, offset_of!(ScratchBlock, memories), size_of::<ContactMemory>()),
    (2, offset_of!(ScratchBlock, discs), size_of::<u32>()),
];
const BLOCK_BYTES: [usize; 3] =
    [BLOCK as usize * PARTICLE_BYTES, BLOCK as usize * PARTICLE_BYTES, size_of::<ScratchBlock>()];

/// One cloth's blocks of the particles, their starts and their scratches. A buffer cannot be copied into itself.
pub(super) struct Relocation<'a> {
    cloth: &'a FrameCloth,
    count: u32,
    buffers: [Buffer; 3],
}

fn block_bytes(pool: usize, blocks: u32) -> u64 {
    BLOCK_BYTES[pool] as u64 * u64::from(blocks)
}

impl<'a> Relocation<'a> {
    /// Copies out the `particles` that the cloth has had so far.
    pub fn begin(
        cloth: &'a FrameCloth,
        particles: Range<u32>,
        pools: [&Pool; 3],
        device: &RenderDevice,
        encoder: &mut CommandEncoder,
    ) -> Self {
        let count = particles.len() as u32;
        let buffers = std::array::from_fn(|pool| {
            let [from, bytes] =
                [particles.start, count].map(|it| block_bytes(pool, it.div_ceil(BLOCK)));
            let buffer = storage_buffer(device, "cloth relocation", bytes);
            encoder.copy_buffer_to_buffer(&pools[pool].buffer, from, &buffer, 0, bytes);
            buffer
        });
        Self { cloth, count, buffers }
    }

    /// Copies the particles back in. Each that a tear has added starts as the one that it was split from.
    pub fn finish(self, pools: [&Pool; 3], encoder: &mut CommandEncoder) {
        let (packed, first) = (&self.cloth.packed, self.cloth.placement.particles.start);
        let needed = packed.solver_index_of.len() as u32;
        let mut copy = |pool: usize, from: u64, to: u64, bytes: u64| {
            encoder.copy_buffer_to_buffer(
                &self.buffers[pool],
                from,
                &pools[pool].buffer,
                to,
                bytes,
            );
        };
        for pool in 0..pools.len() {
            let [to, bytes] =
                [first, self.count.min(needed)].map(|it| block_bytes(pool, it.div_ceil(BLOCK)));
            copy(pool, 0, to, bytes);
        }
        for (pool, column, bytes) in LASTING_COLUMNS {
            let at = |place: u32| {
                block_bytes(pool, place / BLOCK)
                    + (column + bytes * (place % BLOCK) as usize) as u64
            };
            for place in self.count..needed {
                let source = packed.source_of(place as usize, self.count as usize) as u32;
                copy(pool, at(source), at(first + place), bytes as u64);
            }
        }
    }
}
