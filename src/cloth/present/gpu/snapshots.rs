//! Copies each cloth's state, and the particles of those that ask, back from the GPU.

use std::{
    ops::Range,
    sync::{Arc, Mutex},
};

use bevy::{
    prelude::*,
    render::{
        render_resource::{Buffer, BufferDescriptor, BufferUsages, CommandEncoder, MapMode},
        renderer::RenderDevice,
    },
};

use crate::cloth::present::Stamp;
use crate::cloth::solver::{
    gpu::Storage,
    records::{ClothState, Particle},
};
use crate::sync::lock;

/// Copies under way at once. With all of them busy a frame asks for none, rather than wait.
const MOST_IN_FLIGHT: usize = 4;

/// One cloth to read.
#[derive(Clone, PartialEq)]
pub(crate) struct SnapshotRequest {
    pub entity: Entity,
    pub id: u64,
    pub slot: u32,
    /// Empty unless the cloth has a `ClothReadback`.
    pub particles: Range<u32>,
}

pub(crate) struct Snapshot {
    pub entity: Entity,
    pub id: u64,
    pub stamp: Stamp,
    pub state: ClothState,
    /// In the solver's order.
    pub particles: Vec<Particle>,
}

/// Snapshots that have arrived, oldest first. Both worlds hold the same one.
#[derive(Resource, Clone, Default)]
pub(crate) struct SnapshotInbox(Arc<Mutex<Vec<Snapshot>>>);

impl SnapshotInbox {
    pub fn take(&self) -> Vec<Snapshot> {
        std::mem::take(&mut lock(&self.0))
    }
}

#[derive(Default)]
struct StagingBuffers {
    idle: Vec<Buffer>,
    in_flight: usize,
}

#[derive(Resource, Default)]
pub(crate) struct SnapshotReader {
    staging: Arc<Mutex<StagingBuffers>>,
    last_asked: (Stamp, Vec<SnapshotRequest>),
}

impl SnapshotReader {
    /// Records the copies, unless nothing has changed since the last ones.
    pub fn encode(
        &mut self,
        device: &RenderDevice,
        encoder: &mut CommandEncoder,
        storage: &Storage,
        (stamp, requests): (Stamp, &[SnapshotRequest]),
        inbox: &SnapshotInbox,
    ) {
        if self.last_asked.0 == stamp && self.last_asked.1 == requests {
            return;
        }
        let state_bytes = storage.states.bytes(storage.states.capacity());
        let particle_bytes =
            |request: &SnapshotRequest| storage.particles.bytes(request.particles.len() as u32);
        let bytes = state_bytes + requests.iter().map(particle_bytes).sum::<u64>();
        let Some(buffer) = self.staging_buffer(device, bytes) else { return };

        encoder.copy_buffer_to_buffer(&storage.states.buffer, 0, &buffer, 0, state_bytes);
        let mut end = state_bytes;
        for request in requests.iter().filter(|it| !it.particles.is_empty()) {
            let start = storage.particles.bytes(request.particles.start);
            encoder.copy_buffer_to_buffer(
                &storage.particles.buffer,
                start,
                &buffer,
                end,
                particle_bytes(request),
            );
            end += particle_bytes(request);
        }
        self.last_asked = (stamp, requests.to_vec());

        let (requests, staging, inbox) = (requests.to_vec(), self.staging.clone(), inbox.clone());
        encoder.map_buffer_on_submit(&buffer.clone(), MapMode::Read, .., move |mapped| {
            // Mapping fails when the device is lost, and the buffer is then of no further use.
            if mapped.is_ok() {
                let view = buffer.get_mapped_range(..bytes);
                let snapshots = parse(view.split_at(state_bytes as usize), stamp, &requests);
                lock(&inbox.0).extend(snapshots);
                drop(view);
                buffer.unmap();
                lock(&staging).idle.push(buffer);
            }
            lock(&staging).in_flight -= 1;
        });
    }

    fn staging_buffer(&self, device: &RenderDevice, bytes: u64) -> Option<Buffer> {
        let reused = {
            let mut staging = lock(&self.staging);
            if staging.in_flight == MOST_IN_FLIGHT {
                return None;
            }
            staging.in_flight += 1;
            staging.idle.pop()
        };
        let fitting = reused.filter(|buffer| (bytes..=4 * bytes).contains(&buffer.size()));
        Some(fitting.unwrap_or_else(|| {
            device.create_buffer(&BufferDescriptor {
                label: Some("cloth readback"),
                size: bytes,
                usage: BufferUsages::MAP_READ | BufferUsages::COPY_DST,
                mapped_at_creation: false,
            })
        }))
    }
}

fn parse(
    (states, mut particles): (&[u8], &[u8]),
    stamp: Stamp,
    requests: &[SnapshotRequest],
) -> Vec<Snapshot> {
    let mut snapshots = Vec::new();
    for &SnapshotRequest { entity, id, slot, particles: ref range } in requests {
        let state = &states[slot as usize * size_of::<ClothState>()..][..size_of::<ClothState>()];
        let own;
        (own, particles) = particles.split_at(range.len() * size_of::<Particle>());
        let particles =
            own.chunks_exact(size_of::<Particle>()).map(bytemuck::pod_read_unaligned).collect();
        snapshots.push(Snapshot {
            entity,
            id,
            stamp,
            state: bytemuck::pod_read_unaligned(state),
            particles,
        });
    }
    snapshots
}
