//! Copies back each cloth's state, the particles of those that ask, and the bodies' proxy offsets.

use std::ops::Range;

use bevy::{
    prelude::*,
    render::{
        render_resource::{Buffer, CommandEncoder},
        renderer::RenderDevice,
    },
};
use drape_core::{
    abi::{BLOCK, ClothState, Particle, ScratchBlock, TetherPull},
    frame::ParticleState,
    sync::lock,
};

use crate::{
    cloth::solver::{
        gpu::{
            link::{DrawFrame, GpuLink},
            step::Storage,
        },
        interface::{
            Deliveries, ReadbackRequest, StateReadback, StepStamp, TouchReadback, take_records,
        },
    },
    gpu_util::staging::Staging,
};

#[derive(Resource, Default)]
pub(crate) struct StateReader {
    staging: Staging,
    last_stamp: StepStamp,
    last_requests: Vec<ReadbackRequest>,
}

impl StateReader {
    /// Records the copies, unless nothing has changed since the last ones.
    pub fn encode(
        &mut self,
        device: &RenderDevice,
        encoder: &mut CommandEncoder,
        storage: &Storage,
        frame: &DrawFrame,
        link: &GpuLink,
    ) {
        let &DrawFrame { stamp, ref requests, body_slots, .. } = frame;
        if self.last_stamp == stamp && self.last_requests == *requests {
            return;
        }
        let contents = Contents {
            stamp,
            state_count: storage.states.capacity(),
            body_count: body_slots.min(storage.proxy_offsets.capacity()),
            touch_count: if self.last_stamp.step == stamp.step { 0 } else { frame.touch_count },
            requests: requests.clone(),
        };
        let of_cloths = requests.iter().flat_map(|it| {
            [
                (&storage.particles, particles_if(it.wants_particles, it)),
                (&storage.pulls, particles_if(it.wants_contacts, it)),
                (&storage.scratches, remembered_blocks(it)),
            ]
        });
        let shared = [
            (&storage.states, 0..contents.state_count),
            (&storage.proxy_offsets, 0..contents.body_count),
        ];
        let spans = shared.into_iter().chain(of_cloths).filter(|it| !it.1.is_empty());
        let touches = storage.touch_bytes(contents.touch_count);
        let bytes = spans.clone().map(|(pool, range)| pool.bytes(range.len() as u32)).sum::<u64>();
        let fill = |encoder: &mut CommandEncoder, buffer: &Buffer| {
            spans.fold(0, |end, (pool, range)| pool.copy_out(encoder, range, buffer, end));
            if !touches.is_empty() {
                storage.chains.copy_bytes_out(encoder, touches.clone(), buffer, bytes);
            }
        };
        let link = link.clone();
        let deliver = move |bytes: &[u8]| {
            let mut arrived = contents.parse(bytes);
            lock(&link.deliveries).append(&mut arrived);
        };
        self.staging.is_urgent = requests.iter().any(|it| it.is_urgent);
        if self.staging.read(device, encoder, bytes + (touches.end - touches.start), fill, deliver)
        {
            self.last_stamp = stamp;
            self.last_requests.clone_from(requests);
        }
    }
}

fn particles_if(is_wanted: bool, request: &ReadbackRequest) -> Range<u32> {
    if is_wanted { request.particles.clone() } else { 0..0 }
}

fn remembered_blocks(request: &ReadbackRequest) -> Range<u32> {
    let particles = particles_if(request.wants_memory, request);
    particles.start / BLOCK..particles.end.div_ceil(BLOCK)
}

/// What one staging buffer holds, in order.
struct Contents {
    stamp: StepStamp,
    state_count: u32,
    body_count: u32,
    touch_count: u32,
    requests: Vec<ReadbackRequest>,
}

impl Contents {
    fn parse(&self, mut bytes: &[u8]) -> Deliveries {
        let mut deliveries = Deliveries::default();
        let states: Vec<ClothState> = take_records(&mut bytes, self.state_count as usize).collect();
        deliveries.add_bodies(self.stamp.step, take_records(&mut bytes, self.body_count as usize));
        for request in &self.requests {
            let count = |is_wanted: bool| particles_if(is_wanted, request).len();
            let mut particles: Vec<ParticleState> =
                take_records(&mut bytes, count(request.wants_particles))
                    .map(|Particle { position, velocity, .. }| ParticleState {
                        position,
                        velocity,
                        ..default()
                    })
                    .collect();
            let mut touching = Vec::with_capacity(count(request.wants_contacts));
            let pulls = take_records::<TetherPull>(&mut bytes, count(request.wants_contacts));
            for (particle, pull) in particles.iter_mut().zip(pulls) {
                particle.pull = pull.pull();
                touching.push(pull.is_touching());
            }
            let blocks = take_records::<ScratchBlock>(&mut bytes, remembered_blocks(request).len());
            let memories = blocks.flat_map(|it| it.memories.into_iter().zip(it.discs));
            for (particle, (memory, disc)) in particles.iter_mut().zip(memories) {
                (particle.memory, particle.disc) = (bytemuck::cast(memory), disc);
            }
            deliveries.cloths.push(StateReadback {
                drift: request.drift,
                cloth: request.cloth,
                ticket: request.ticket,
                stamp: self.stamp,
                state: states[request.slot as usize],
                particles,
                touching,
            });
        }
        if self.touch_count > 0 {
            let sums = take_records(&mut bytes, self.touch_count as usize).collect();
            deliveries.touches.push(TouchReadback { step: self.stamp.step, sums });
        }
        deliveries
    }
}
