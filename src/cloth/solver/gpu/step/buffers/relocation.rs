//! Takes a cloth's particles to its new places when it is packed anew, without leaving the GPU.

use std::ops::Range;

use bevy::render::{
    render_resource::{Buffer, CommandEncoder},
    renderer::RenderDevice,
};
use drape_core::frame::FrameCloth;

use crate::gpu_util::{pool::Pool, storage_buffer};

/// One cloth's records of some pools. A buffer cannot be copied into itself.
pub(super) struct Relocation<'a> {
    cloth: &'a FrameCloth,
    count: u32,
    buffers: [Buffer; 3],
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
        let buffers = pools.map(|pool| {
            let buffer = storage_buffer(device, "cloth relocation", pool.bytes(count));
            pool.copy_out(encoder, particles.clone(), &buffer, 0);
            buffer
        });
        Self { cloth, count, buffers }
    }

    /// Copies the particles back in. Each that a tear has added starts as the one that it was split from.
    pub fn finish(self, pools: [&Pool; 3], encoder: &mut CommandEncoder) {
        let (packed, first) = (&self.cloth.packed, self.cloth.placement.particles.start);
        let needed = packed.solver_index_of.len() as u32;
        for (pool, buffer) in pools.into_iter().zip(&self.buffers) {
            let mut copy = |from: u32, to: u32, count: u32| {
                let [from, to, bytes] = [from, first + to, count].map(|it| pool.bytes(it));
                encoder.copy_buffer_to_buffer(buffer, from, &pool.buffer, to, bytes);
            };
            copy(0, 0, self.count.min(needed));
            for place in self.count..needed {
                copy(packed.source_of(place as usize, self.count as usize) as u32, place, 1);
            }
        }
    }
}
