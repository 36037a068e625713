//! Keeps a recent copy of the GPU's particles, and has the cloths go on from it when the device is lost.

use std::{ops::Range, sync::atomic::Ordering::Relaxed};

use bevy::{
    ecs::entity_disabling::Disabled, math::DAffine3, platform::collections::HashMap, prelude::*,
    render::renderer::RenderDevice,
};
use drape_core::{abi::ClothState, frame::ParticleState};

use super::{
    Backend, Bodies, ClothClock,
    arena::{Arenas, Capacity},
    inertia::Inertia,
    instance::Instance,
    life::Life,
};
use crate::cloth::{
    components::ClothBackend,
    present::{Checkpoint, CheckpointInbox, DrawFrame, Measurement, Stamp},
};

/// In s of the simulation, from asking for one checkpoint to asking for the next.
const INTERVAL: f64 = 0.5;
/// In the same. One that has not arrived by then never will.
const PATIENCE: f64 = 10.0;

#[derive(Resource, Default)]
pub(crate) struct Recovery {
    /// That of the last request, when it was made, and the sum of the cloths' changes then.
    ticket: u64,
    asked_at: f64,
    changes: u64,
    awaited: Option<Notes>,
    latest: Option<(Notes, Checkpoint)>,
}

/// What the main world knew in the frame of a checkpoint, by the ids of cloths.
type Notes = HashMap<u64, Note>;

struct Note {
    serial: u32,
    step: u64,
    slot: u32,
    particles: Range<u32>,
    /// Where its wearer was, if it has one that can carry it.
    worn_at: Option<DAffine3>,
    inertia: Inertia,
}

pub(crate) fn ask_for_checkpoint(
    (mut recovery, inbox, mut frame): (ResMut<Recovery>, Res<CheckpointInbox>, ResMut<DrawFrame>),
    cloths: Query<&Life, Allow<Disabled>>,
    (clock, backend): (Res<ClothClock>, Res<Backend>),
) {
    if let Some(checkpoint) = inbox.take().filter(|it| it.ticket == recovery.ticket) {
        recovery.latest = recovery.awaited.take().map(|notes| (notes, checkpoint));
    }
    let wait = if recovery.awaited.is_some() { PATIENCE } else { INTERVAL };
    if !backend.is_ready() || clock.now.seconds < recovery.asked_at + wait {
        return;
    }
    let instances = || cloths.iter().filter_map(Life::instance);
    let changes = instances().map(|it| it.id + it.pace.changes + 1).sum();
    if std::mem::replace(&mut recovery.changes, changes) == changes && recovery.awaited.is_none() {
        return;
    }
    recovery.awaited = Some(instances().map(|it| (it.id, it.note(clock.now))).collect());
    (recovery.ticket, recovery.asked_at) = (recovery.ticket + 1, clock.now.seconds);
    frame.checkpoint = Some(recovery.ticket);
}

pub(crate) fn recover_cloths(
    (mut backend, device): (ResMut<Backend>, Res<RenderDevice>),
    (mut recovery, clock, mut bodies): (ResMut<Recovery>, Res<ClothClock>, ResMut<Bodies>),
    mut cloths: Query<&mut Life, Allow<Disabled>>,
) {
    let count = backend.link.device.load(Relaxed);
    if [count, 0].contains(&std::mem::replace(&mut backend.device, count)) {
        return;
    }
    let Ok(gpu) = &mut backend.gpu else { return };
    let capacity = Capacity::of_gpu(&device.limits());
    let lost = std::mem::replace(gpu, capacity);
    if backend.in_use != Some(ClothBackend::Gpu) {
        return;
    }
    if capacity.bytes < lost.bytes {
        warn!("The new GPU device holds less than the lost one, so all cloth restarts");
        backend.arenas = Arenas::new(capacity);
        return cloths.iter_mut().for_each(|mut life| life.backend = None);
    }
    bodies.retain(|_| false);
    (recovery.awaited, recovery.changes) = (None, 0);
    for mut life in &mut cloths {
        life.instance_mut()
            .into_iter()
            .for_each(|it| it.recover(recovery.latest.as_ref(), clock.now));
    }
}

impl Instance {
    fn worn_anchor(&self) -> Option<usize> {
        self.wearer().filter(|it| it.is_alone).map(|it| it.anchor)
    }

    fn note(&self, now: Stamp) -> Note {
        let placement = self.placement();
        Note {
            serial: self.start.serial,
            step: now.step,
            slot: placement.slot,
            particles: placement.particles.start..placement.particles.start + self.particle_count(),
            worn_at: self.worn_anchor().map(|it| self.anchors[it].world_from_rest),
            inertia: self.inertia,
        }
    }

    /// A cloth of which nothing is known goes back to its last start, or to its wearer.
    fn recover(&mut self, latest: Option<&(Notes, Checkpoint)>, now: Stamp) {
        let noted = latest.and_then(|(notes, checkpoint)| {
            let note = notes.get(&self.id).filter(|it| it.serial == self.start.serial)?;
            let known = checkpoint.cloth(note.slot, note.particles.clone());
            Some((note, known.filter(|it| !it.0.summary.has_blown_up())?))
        });
        // Nothing says where a wearer was in a sighting.
        let sighting = self.errands.sighting.take().filter(|it| {
            let is_newer = noted.as_ref().is_none_or(|(note, _)| it.stamp.step > note.step);
            is_newer && it.serial == self.start.serial && self.wearer().is_none()
        });
        match (sighting, noted) {
            (Some(sighting), _) => self.go_on_from(sighting.state, &sighting.particles),
            (None, Some((note, (state, particles)))) => {
                self.go_on_from(state, &particles);
                self.return_to_wearer(note);
            }
            (None, None) => self.needs_reset = self.wearer().is_some(),
        }
        self.measurement = Measurement { state: self.start.state, stamp: now };
        self.pace.stir(now.step);
        self.errands.begin_again(now.step);
    }

    /// The particles may be from before its last tears.
    fn go_on_from(&mut self, state: ClothState, particles: &[ParticleState]) {
        let places = 0..self.particle_count() as usize;
        let particles = places.map(|it| particles[self.packed.source_of(it, particles.len())]);
        self.start = self.start.restored(state, particles.collect());
    }

    /// Puts its anchors back as a whole, so that the next frame carries it to where they are.
    fn return_to_wearer(&mut self, note: &Note) {
        let (Some(anchor), Some(worn_at)) = (self.worn_anchor(), note.worn_at) else { return };
        let back = worn_at * self.anchors[anchor].world_from_rest.inverse();
        for anchor in self.anchors.iter_mut().filter(|_| back.is_finite()) {
            (anchor.before, anchor.world_from_rest) =
                (back * anchor.before, back * anchor.world_from_rest);
        }
        self.inertia = note.inertia;
    }
}
