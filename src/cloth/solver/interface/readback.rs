//! A cloth's state as the main world gets it: at once from the CPU, and late from the GPU.

use std::ops::Range;

use bevy::{math::DVec3, prelude::*};
use bytemuck::Pod;
use drape_core::{
    abi::{ClothState, ProxyOffset, TouchSums},
    frame::{PackedCloth, ParticleState},
};

/// A moment of the simulation.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct StepStamp {
    /// The steps taken so far, and their length in all.
    pub step: u64,
    pub seconds: f64,
    /// The frames so far in which some cloth has moved, by a step or otherwise.
    pub changes: u64,
}

/// Which cloth a readback shows, and which version of it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct ClothVersion {
    pub entity: Entity,
    pub id: u64,
    /// `PackedCloth::revision`.
    pub revision: u64,
    /// `Start::serial`.
    pub serial: u32,
}

/// What takes a cloth's positions and velocities from its space to the world.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Drift {
    pub space: u32,
    pub offset: DVec3,
    pub velocity: Vec3,
}

#[derive(Clone, PartialEq)]
pub(crate) struct ReadbackRequest {
    /// The answer repeats this.
    pub drift: Drift,
    pub cloth: ClothVersion,
    /// Rises in each frame that something waits for the particles, so that an older answer is not taken for the one
    /// awaited.
    pub ticket: u64,
    pub slot: u32,
    /// Where the cloth's particles lie in the shared buffers.
    pub particles: Range<u32>,
    /// Positions and velocities. Without them, only the `ClothState` is read.
    pub wants_particles: bool,
    /// With the particles: their tethers' pulls, and whether they touch anything.
    pub wants_contacts: bool,
    /// With the particles: all else that they remember, for a snapshot.
    pub wants_memory: bool,
    /// A busy GPU must not skip this frame's copy, since the cloth may be gone by the next.
    pub is_urgent: bool,
}

pub(crate) struct StateReadback {
    pub drift: Drift,
    pub cloth: ClothVersion,
    /// The latest request that this answers. A state that was read at once answers any.
    pub ticket: u64,
    pub stamp: StepStamp,
    pub state: ClothState,
    /// The particles, in the solver order. Empty if they were not asked for.
    pub particles: Vec<ParticleState>,
    /// `ClothReadback::touching`, in the solver order. Empty if it is not known.
    pub touching: Vec<bool>,
}

impl StateReadback {
    /// Where in the world a `position` of one of the particles is.
    pub fn in_world(&self, position: Vec3) -> Vec3 {
        (self.state.origin.as_dvec3() + self.drift.offset + position.as_dvec3()).as_vec3()
    }

    /// The particles' positions in the authored order, from the cloth's origin.
    pub fn positions(&self, packed: &PackedCloth) -> Vec<Vec3> {
        packed
            .solver_index_of
            .iter()
            .map(|&place| self.particles[place as usize].position)
            .collect()
    }
}

/// A rigid body's proxy offset after `step` steps.
pub(crate) struct ProxyReadback {
    pub step: u64,
    pub slot: usize,
    pub offset: ProxyOffset,
}

/// What colliders did to cloths in the frame that ended after `step` steps.
pub(crate) struct TouchReadback {
    pub step: u64,
    pub sums: Vec<TouchSums>,
}

/// What has come back from the solver, oldest first.
#[derive(Resource, Default)]
pub(crate) struct Deliveries {
    pub cloths: Vec<StateReadback>,
    pub bodies: Vec<ProxyReadback>,
    pub touches: Vec<TouchReadback>,
}

impl Deliveries {
    /// `offsets` are by the slots of bodies.
    pub fn add_bodies(&mut self, step: u64, offsets: impl Iterator<Item = ProxyOffset>) {
        self.bodies.extend(offsets.enumerate().map(|(slot, offset)| ProxyReadback {
            step,
            slot,
            offset,
        }));
    }

    pub fn append(&mut self, later: &mut Self) {
        self.cloths.append(&mut later.cloths);
        self.bodies.append(&mut later.bodies);
        self.touches.append(&mut later.touches);
    }
}

/// Takes `count` records off the front of `bytes`.
pub(crate) fn take_records<'a, T: Pod>(
    bytes: &mut &'a [u8],
    count: usize,
) -> impl Iterator<Item = T> + use<'a, T> {
    let own;
    (own, *bytes) = bytes.split_at(count * size_of::<T>());
    own.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned)
}
