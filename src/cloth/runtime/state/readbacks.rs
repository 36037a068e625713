//! The particles that have come back from the solver, for edits that need to know where they are.
//!
//! An edit notes [`StateReadbacks::next_ticket`], and sets `is_awaited` in each frame until a readback has that ticket
//! or a later one. So it never acts on particles from before it was asked for.

use bevy::prelude::*;
use drape_core::frame::PackedCloth;

use super::solver_cloth::SolverCloth;
use crate::cloth::{
    components::ClothReadback,
    solver::{Backend, Drift, ReadbackRequest, StateReadback, StepStamp},
};

#[derive(Component, Default)]
pub(crate) struct StateReadbacks {
    /// The latest readback with particles. It may be outdated.
    pub latest: Option<StateReadback>,
    /// The ticket of the last request.
    pub ticket: u64,
    /// The drift of the last request.
    pub drift: Drift,
    /// Something waits for the particles in this frame.
    pub is_awaited: bool,
    /// The particles are wanted in every frame, but nothing waits for them.
    pub is_watched: bool,
    /// What waits is a snapshot, which also needs what the particles remember.
    pub is_saved: bool,
    /// `ReadbackRequest::is_urgent`, for this frame.
    pub is_urgent: bool,
}

impl StateReadbacks {
    /// The ticket of this frame's request, if something waits.
    pub fn next_ticket(&self) -> u64 {
        self.ticket + 1
    }

    /// Takes the newest readback that shows `cloth` as it is packed now, and reads one if the backend can do that at
    /// once. Put it back into `latest` unless the edit outdates it.
    pub fn take_current(
        &mut self,
        entity: Entity,
        cloth: &SolverCloth,
        backend: &mut Backend,
        now: StepStamp,
    ) -> Option<StateReadback> {
        self.latest.take_if(|it| !cloth.is_shown_by(it));
        let is_newest =
            |it: &StateReadback| it.stamp.step >= now.step && it.ticket >= self.next_ticket();
        if !self.latest.as_ref().is_some_and(is_newest) {
            let request = ReadbackRequest { wants_particles: true, ..self.request(entity, cloth) };
            if let Some(fresh) = backend.solver.as_mut().and_then(|it| it.read_now(&request, now)) {
                self.latest = Some(fresh);
            }
        }
        self.latest.take()
    }

    /// A request for the `ClothState` alone.
    pub fn request(&self, entity: Entity, cloth: &SolverCloth) -> ReadbackRequest {
        ReadbackRequest {
            cloth: cloth.version(entity),
            drift: self.drift,
            ticket: self.ticket,
            slot: cloth.slot(),
            particles: cloth.particle_range(),
            wants_particles: false,
            wants_contacts: false,
            wants_memory: false,
            is_urgent: false,
        }
    }
}

/// Shows `readback` to the game. It may be from before `packed` last tore.
pub(crate) fn publish_readback(
    readback: &StateReadback,
    packed: &PackedCloth,
    public: &mut ClothReadback,
) {
    let StateReadback { stamp, state, particles, touching, .. } = readback;
    let count = packed.solver_index_of.len();
    public.positions.resize(count, Vec3::ZERO);
    public.velocities.resize(count, Vec3::ZERO);
    public.touching.resize(count, false);
    for (index, &place) in packed.solver_index_of.iter().enumerate() {
        let source = packed.source_of(place as usize, particles.len());
        public.positions[index] = readback.in_world(particles[source].position);
        public.velocities[index] = particles[source].velocity + readback.drift.velocity;
        public.touching[index] = touching.get(source) == Some(&true);
    }
    public.space = (readback.drift.space, readback.drift.offset);
    (public.step, public.substeps) = (Some(stamp.step), state.substeps);
}
