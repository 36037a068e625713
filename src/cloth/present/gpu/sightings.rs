//! Copies back from the GPU each cloth's state, the particles of those that ask, and the bodies' proxy offsets.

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
use bytemuck::Pod;
use drape_core::{
    abi::{ClothState, Particle, ParticleScratch, ProxyOffset},
    frame::ParticleState,
    sync::lock,
};

use crate::{
    cloth::{
        present::{DrawFrame, Sighting, Stamp},
        solver::gpu::step::Storage,
    },
    gpu_util::staging::Staging,
};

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
    /// The same, or empty if their tethers' pulls and their contacts are not needed.
    pub pulls: Range<u32>,
    /// The same, or empty unless a snapshot needs what friction remembers.
    pub carries: Range<u32>,
}

/// All that was read after one frame.
pub(crate) struct Delivery {
    pub stamp: Stamp,
    /// Each with its cloth's entity and id.
    pub sightings: Vec<(Entity, u64, Sighting)>,
    /// By the slots of bodies.
    pub proxy_offsets: Vec<ProxyOffset>,
}

/// What has arrived, oldest first. Both worlds hold the same one.
#[derive(Resource, Clone, Default)]
pub(crate) struct SightingInbox(Arc<Mutex<Vec<Delivery>>>);

impl SightingInbox {
    pub fn take(&self) -> Vec<Delivery> {
        std::mem::take(&mut lock(&self.0))
    }
}

#[derive(Resource, Default)]
pub(crate) struct SightingReader {
    staging: Staging,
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
        let counts = [storage.states.capacity(), body_slots.min(storage.proxy_offsets.capacity())];
        let of_cloths = requests.iter().flat_map(|it| {
            [
                (&storage.particles, it.particles.clone()),
                (&storage.pulls, it.pulls.clone()),
                (&storage.scratches, it.carries.clone()),
            ]
        });
        let spans =
            [(&storage.states, 0..counts[0]), (&storage.proxy_offsets, 0..counts[1])].into_iter();
        let spans = spans.chain(of_cloths).filter(|it| !it.1.is_empty());
        let bytes = spans.clone().map(|(pool, range)| pool.bytes(range.len() as u32)).sum();
        let fill = |encoder: &mut CommandEncoder, buffer: &Buffer| {
            spans.fold(0, |end, (pool, range)| pool.copy_out(encoder, range, buffer, end));
        };
        let (asked, inbox) = (requests.clone(), inbox.clone());
        let deliver = move |bytes: &[u8]| {
            let delivery = parse(bytes, counts, stamp, &asked);
            lock(&inbox.0).push(delivery);
        };
        if self.staging.read(device, encoder, bytes, fill, deliver) {
            self.last_asked = (stamp, requests.clone());
        }
    }
}

/// `counts` has those of the states and of the proxy offsets.
fn parse(
    mut bytes: &[u8],
    counts: [u32; 2],
    stamp: Stamp,
    requests: &[SightingRequest],
) -> Delivery {
    let states: Vec<ClothState> = take(&mut bytes, counts[0] as usize).collect();
    let proxy_offsets = take(&mut bytes, counts[1] as usize).collect();
    let sightings = requests.iter().map(|request| {
        let &SightingRequest { entity, id, revision, serial, ticket, slot, .. } = request;
        let particles = take::<Particle>(&mut bytes, request.particles.len());
        let pulls: Vec<f32> = take(&mut bytes, request.pulls.len()).collect();
        let touching = pulls.iter().map(|it| it.is_sign_negative()).collect();
        let pulls = pulls.into_iter().map(f32::abs).chain(std::iter::repeat(0.0));
        let carries = take::<ParticleScratch>(&mut bytes, request.carries.len());
        let memories = carries.map(|it| it.memory());
        let memories = memories.chain(std::iter::repeat([0.0; 4]));
        let moving = |((Particle { position, velocity, .. }, pull), memory)| ParticleState {
            position,
            velocity,
            memory,
            pull,
        };
        let (state, particles) =
            (states[slot as usize], particles.zip(pulls).zip(memories).map(moving).collect());
        (entity, id, Sighting { revision, serial, ticket, stamp, state, particles, touching })
    });
    Delivery { stamp, sightings: sightings.collect(), proxy_offsets }
}

pub(super) fn take<'a, T: Pod>(
    bytes: &mut &'a [u8],
    count: usize,
) -> impl Iterator<Item = T> + use<'a, T> {
    let own;
    (own, *bytes) = bytes.split_at(count * size_of::<T>());
    own.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned)
}
