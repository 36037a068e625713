//! Copies back from the GPU each cloth's state, the particles of those that ask, and the bodies' leads.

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
use bytemuck::Pod;

use crate::{
    cloth::{
        present::{DrawFrame, Sighting, Stamp},
        solver::{
            Moving,
            bodies::Lead,
            gpu::Storage,
            records::{ClothState, Particle},
        },
    },
    sync::lock,
};

/// Copies under way at once. With all of them busy a frame asks for none, rather than wait.
const MOST_IN_FLIGHT: usize = 4;

/// One cloth to read.
#[derive(Clone, PartialEq)]
pub(crate) struct SightingRequest {
    pub entity: Entity,
    pub id: u64,
    /// These three as in [`Sighting`].
    pub revision: u64,
    pub serial: u32,
    pub ticket: u64,
    pub slot: u32,
    /// Empty unless something needs them.
    pub particles: Range<u32>,
    /// The same, or empty if their tethers' pulls are not needed.
    pub pulls: Range<u32>,
}

/// All that was read after one frame.
pub(crate) struct Delivery {
    pub stamp: Stamp,
    /// Each with its cloth's entity and id.
    pub sightings: Vec<(Entity, u64, Sighting)>,
    /// By the slots of bodies.
    pub leads: Vec<Lead>,
}

/// What has arrived, oldest first. Both worlds hold the same one.
#[derive(Resource, Clone, Default)]
pub(crate) struct SightingInbox(Arc<Mutex<Vec<Delivery>>>);

impl SightingInbox {
    pub fn take(&self) -> Vec<Delivery> {
        std::mem::take(&mut lock(&self.0))
    }
}

#[derive(Default)]
struct StagingBuffers {
    idle: Vec<Buffer>,
    in_flight: usize,
}

#[derive(Resource, Default)]
pub(crate) struct SightingReader {
    staging: Arc<Mutex<StagingBuffers>>,
    last_asked: (Stamp, Vec<SightingRequest>),
}

impl SightingReader {
    /// Records the copies, unless nothing has changed since the last ones.
    pub fn encode(
        &mut self,
        device: &RenderDevice,
        encoder: &mut CommandEncoder,
        storage: &Storage,
        &DrawFrame { stamp, ref requests, body_slots, .. }: &DrawFrame,
        inbox: &SightingInbox,
    ) {
        if self.last_asked.0 == stamp && self.last_asked.1 == *requests {
            return;
        }
        let counts = [storage.states.capacity(), body_slots.min(storage.leads.capacity())];
        let of_cloths = requests.iter().flat_map(|it| {
            [(&storage.particles, it.particles.clone()), (&storage.pulls, it.pulls.clone())]
        });
        let spans = [(&storage.states, 0..counts[0]), (&storage.leads, 0..counts[1])].into_iter();
        let spans = spans.chain(of_cloths).filter(|it| !it.1.is_empty());
        let bytes = spans.clone().map(|(pool, range)| pool.bytes(range.len() as u32)).sum();
        let Some(buffer) = self.staging_buffer(device, bytes) else { return };

        let mut end = 0;
        for (pool, range) in spans {
            let length = pool.bytes(range.len() as u32);
            encoder.copy_buffer_to_buffer(
                &pool.buffer,
                pool.bytes(range.start),
                &buffer,
                end,
                length,
            );
            end += length;
        }
        self.last_asked = (stamp, requests.clone());

        let (requests, staging, inbox) = (requests.clone(), self.staging.clone(), inbox.clone());
        encoder.map_buffer_on_submit(&buffer.clone(), MapMode::Read, .., move |mapped| {
            // Mapping fails when the device is lost, and the buffer is then of no further use.
            if mapped.is_ok() {
                let view = buffer.get_mapped_range(..bytes);
                let delivery = parse(&view, counts, stamp, &requests);
                lock(&inbox.0).push(delivery);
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

/// `counts` has those of the states and of the leads.
fn parse(
    mut bytes: &[u8],
    counts: [u32; 2],
    stamp: Stamp,
    requests: &[SightingRequest],
) -> Delivery {
    let states: Vec<ClothState> = take(&mut bytes, counts[0] as usize).collect();
    let leads = take(&mut bytes, counts[1] as usize).collect();
    let sightings = requests.iter().map(|request| {
        let &SightingRequest { entity, id, revision, serial, ticket, slot, .. } = request;
        let particles = take::<Particle>(&mut bytes, request.particles.len());
        let pulls = take(&mut bytes, request.pulls.len()).chain(std::iter::repeat(0.0));
        let moving = |(Particle { position, velocity, .. }, pull)| Moving {
            position,
            velocity,
            pull,
            ..default()
        };
        let (state, particles) =
            (states[slot as usize], particles.zip(pulls).map(moving).collect());
        (entity, id, Sighting { revision, serial, ticket, stamp, state, particles })
    });
    Delivery { stamp, sightings: sightings.collect(), leads }
}

fn take<'a, T: Pod>(bytes: &mut &'a [u8], count: usize) -> impl Iterator<Item = T> + use<'a, T> {
    let own;
    (own, *bytes) = bytes.split_at(count * size_of::<T>());
    own.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned)
}
