//! Copies all particles aside on the GPU in one frame, and brings them back a slice at a time.

use std::{
    ops::Range,
    sync::{Arc, Mutex},
};

use bevy::{
    prelude::*,
    render::{
        render_resource::{Buffer, CommandEncoder},
        renderer::RenderDevice,
    },
};
use drape_core::sync::lock;

use crate::{
    cloth::solver::{
        gpu::{link::GpuLink, step::Storage},
        interface::Checkpoint,
    },
    gpu_util::{pool::Pool, staging::Staging},
};

/// The most that one frame brings back. Copying it takes a fraction of a millisecond.
const SLICE_BYTES: u64 = 1 << 20;

#[derive(Resource)]
pub(crate) struct CheckpointReader {
    aside: Pool,
    staging: Staging,
    ticket: u64,
    /// The bytes that are still to be asked for.
    left: Range<u64>,
    /// Slices arrive in order, and the last hands the checkpoint to the main world.
    arriving: Arc<Mutex<Option<Checkpoint>>>,
}

impl FromWorld for CheckpointReader {
    fn from_world(world: &mut World) -> Self {
        let aside = Pool::of::<Vec4>(world.resource(), "cloth checkpoint");
        Self { aside, staging: default(), ticket: 0, left: 0..0, arriving: default() }
    }
}

impl CheckpointReader {
    /// Makes room for a copy of `storage`, once the last has come back.
    pub fn fit(&mut self, device: &RenderDevice, storage: &Storage) {
        if self.left.is_empty() {
            let bytes: u64 = [&storage.particles, &storage.states]
                .map(|it| it.bytes(it.capacity()))
                .iter()
                .sum();
            self.aside.resize(device, None, (bytes / self.aside.bytes(1)) as u32);
        }
    }

    /// Starts on a new checkpoint if `ticket` asks for one, and records the copy of the next slice.
    pub fn encode(
        &mut self,
        device: &RenderDevice,
        encoder: &mut CommandEncoder,
        storage: &Storage,
        ticket: Option<u64>,
        link: &GpuLink,
    ) {
        if let Some(ticket) = ticket.filter(|&it| it != self.ticket) {
            (self.ticket, self.left) = (ticket, 0..0);
            self.fit(device, storage);
            let mut copy = |pool: &Pool, offset| {
                pool.copy_out(encoder, 0..pool.capacity(), &self.aside.buffer, offset)
            };
            let middle = copy(&storage.particles, 0);
            self.left = 0..copy(&storage.states, middle);
            let bytes = Vec::with_capacity(self.left.end as usize);
            self.arriving = Arc::new(Mutex::new(Some(Checkpoint {
                ticket,
                particle_bytes: middle as usize,
                bytes,
            })));
        }
        if self.left.is_empty() {
            return;
        }
        let Range { start, end } = self.left;
        let (length, arriving, link) =
            (SLICE_BYTES.min(end - start), self.arriving.clone(), link.clone());
        let fill = |encoder: &mut CommandEncoder, to: &Buffer| {
            self.aside.copy_bytes_out(encoder, start..start + length, to, 0);
        };
        let deliver = move |bytes: &[u8]| {
            let mut arriving = lock(&arriving);
            arriving.take_if(|it| it.bytes.len() as u64 != start);
            arriving.iter_mut().for_each(|it| it.bytes.extend_from_slice(bytes));
            if start + length == end {
                *lock(&link.checkpoint) = arriving.take();
            }
        };
        if self.staging.read(device, encoder, length, fill, deliver) {
            self.left.start += length;
        }
    }

    pub fn pool(&self) -> &Pool {
        &self.aside
    }
}
