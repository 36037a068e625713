//! Decides how much of each cloth to read back.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use drape_core::abi::{BLOCK, ScratchBlock};

use crate::cloth::{
    components::ClothReadback,
    runtime::{
        resources::ClothClock,
        state::{FrameEntry, Progress, SolverCloth, StateReadbacks},
    },
    solver::{Backend, ReadbackRequest},
};

pub(super) fn request_readbacks(
    mut cloths: Query<
        (Entity, &SolverCloth, &FrameEntry, &Progress, &mut StateReadbacks, Option<&ClothReadback>),
        Allow<Disabled>,
    >,
    mut backend: ResMut<Backend>,
    clock: Res<ClothClock>,
) {
    // All that is read back shares one buffer, and the other records may fill a quarter of it.
    let mut memory_room = backend.arenas.buffer_bytes / 4 * 3;
    let Some(solver) = &mut backend.solver else { return };
    for (entity, cloth, entry, progress, mut readbacks, public) in &mut cloths {
        let is_awaited = std::mem::take(&mut readbacks.is_awaited);
        readbacks.ticket += u64::from(is_awaited);
        // A cloth that sleeps in a vehicle still moves through the world.
        let drift = entry.drift();
        readbacks.drift = drift;
        let is_known = !is_awaited
            && readbacks.latest.as_ref().is_some_and(|it| {
                cloth.is_shown_by(it) && it.stamp == clock.now && it.drift == drift
            })
            && public.is_none_or(|it| it.step == Some(clock.now.step));
        let can_tear = entry.params.can_tear != 0 && progress.activity.takes_steps();
        let wants_contacts = !is_known
            && (can_tear
                || public.is_some_and(|it| !progress.rests_as_in(it) || drift != default()));

        let memory_bytes =
            size_of::<ScratchBlock>() as u64 * u64::from(cloth.particle_count().div_ceil(BLOCK));
        let wants_memory = std::mem::take(&mut readbacks.is_saved) && memory_bytes <= memory_room;
        memory_room -= if wants_memory { memory_bytes } else { 0 };
        let wants_particles = wants_contacts || is_awaited || (readbacks.is_watched && !is_known);
        let request = ReadbackRequest {
            wants_particles,
            wants_contacts,
            wants_memory,
            is_urgent: std::mem::take(&mut readbacks.is_urgent),
            ..readbacks.request(entity, cloth)
        };
        solver.request_readback(request, &mut readbacks.latest);
    }
}
