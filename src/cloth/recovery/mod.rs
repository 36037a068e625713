//! Keeps a recent checkpoint of a backend that can lose its state, and has the cloths go on from it when that happens.

use std::ops::Range;

use bevy::{
    ecs::entity_disabling::Disabled, math::DAffine3, platform::collections::HashMap, prelude::*,
};
use drape_core::{abi::ClothState, frame::ParticleState};

use crate::cloth::{
    anchors::{Anchors, Inertia},
    bodies::RigidBodies,
    rest::RestData,
    runtime::{
        AddToStage, ClothClock, FrameSystems, Jump, Jumps, Measurement, Progress, SolverCloth,
        StartCause,
    },
    solver::{Backend, BackendSystems, Checkpoint, StepStamp},
    topology::{Editable, EditableItem},
};

/// In s of the simulation, from asking for one checkpoint to asking for the next.
const INTERVAL: f64 = 0.5;
/// In s of the simulation. A checkpoint that has not arrived by then never will.
const TIMEOUT: f64 = 10.0;

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Recovery>()
        .add_systems(PreUpdate, recover_cloths.in_set(BackendSystems::Recover))
        .add_to_stage(FrameSystems::Request, request_checkpoint);
}

#[derive(Resource, Default)]
struct Recovery {
    /// The last request's ticket, when it was made, and the sum of the cloths' changes then.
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
    /// Where the wearer was, if the cloth has one that can carry it.
    worn_at: Option<DAffine3>,
    inertia: Inertia,
    /// `Jumps::total`.
    jumps: Jump,
}

fn request_checkpoint(
    cloths: Query<(&SolverCloth, &RestData, &Progress, &Anchors, &Jumps), Allow<Disabled>>,
    mut recovery: ResMut<Recovery>,
    mut backend: ResMut<Backend>,
    clock: Res<ClothClock>,
) {
    let is_ready = backend.is_ready();
    let Some(checkpoints) = backend.solver.as_mut().and_then(|it| it.checkpoints()) else { return };
    if let Some(checkpoint) = checkpoints.take_arrived().filter(|it| it.ticket == recovery.ticket) {
        recovery.latest = recovery.awaited.take().map(|notes| (notes, checkpoint));
    }
    let wait = if recovery.awaited.is_some() { TIMEOUT } else { INTERVAL };
    if !is_ready || clock.now.seconds < recovery.asked_at + wait {
        return;
    }
    let changes =
        cloths.iter().map(|(cloth, _, progress, ..)| cloth.id + progress.changes + 1).sum();
    if std::mem::replace(&mut recovery.changes, changes) == changes && recovery.awaited.is_none() {
        return;
    }
    let notes = cloths.iter().map(|(cloth, rest, _, anchors, jumps)| {
        let note = Note {
            serial: cloth.start.serial,
            step: clock.now.step,
            slot: cloth.slot(),
            particles: cloth.particle_range(),
            worn_at: rest.sole_wearer().map(|it| anchors.list[it.anchor].world_from_rest),
            inertia: anchors.inertia,
            jumps: jumps.total,
        };
        (cloth.id, note)
    });
    recovery.awaited = Some(notes.collect());
    (recovery.ticket, recovery.asked_at) = (recovery.ticket + 1, clock.now.seconds);
    checkpoints.request(recovery.ticket);
}

fn recover_cloths(
    mut cloths: Query<(Editable, &mut Anchors, &mut Jumps), Allow<Disabled>>,
    mut recovery: ResMut<Recovery>,
    mut backend: ResMut<Backend>,
    mut bodies: ResMut<RigidBodies>,
    clock: Res<ClothClock>,
) {
    if !std::mem::take(&mut backend.has_lost_state) {
        return;
    }
    bodies.forget_all();
    (recovery.awaited, recovery.changes) = (None, 0);
    for (mut target, mut anchors, mut jumps) in &mut cloths {
        let since = recover(&mut target, &mut anchors, jumps.total, recovery.latest.as_ref());
        *target.measurement = Measurement::new(target.cloth.start.state, clock.now);
        if let Some(since) = since.filter(|it| *it != default()) {
            jumps.pending = Some(Box::new((since, target.cloth.start.state.origin.as_dvec3())));
            target.measurement.add_teleport(clock.now.changes + 1, since);
        }
        target.progress.disturb(clock.now.step);
        target.tearing.relax_from(clock.now.step);
    }
}

/// A cloth of which nothing is known goes back to its last start, or to its wearer. Gives the part of the `total` of its jumps
/// that the state which it goes on from lacks.
fn recover(
    target: &mut EditableItem,
    anchors: &mut Anchors,
    total: Jump,
    latest: Option<&(Notes, Checkpoint)>,
) -> Option<Jump> {
    let (cloth, rest) = (&mut *target.cloth, &*target.rest);
    let noted = latest.and_then(|(notes, checkpoint)| {
        let note = notes.get(&cloth.id).filter(|it| it.serial == cloth.start.serial)?;
        let known = checkpoint.cloth(note.slot, note.particles.clone());
        Some((note, known.filter(|(state, _)| !state.summary.has_blown_up())?))
    });
    // Nothing says where a wearer was in a readback.
    let readback = target.readbacks.latest.take().filter(|it| {
        let is_newer = noted.as_ref().is_none_or(|(note, _)| it.stamp.step > note.step);
        is_newer && it.cloth.serial == cloth.start.serial && rest.wearer().is_none()
    });
    match (readback, noted) {
        (Some(readback), _) => {
            go_on_from(cloth, readback.state, &readback.particles);
            let is_measured = readback.stamp == target.measurement.stamp;
            target
                .measurement
                .jump(StepStamp { changes: u64::MAX, ..readback.stamp })
                .filter(|_| is_measured)
        }
        (None, Some((note, (state, particles)))) => {
            go_on_from(cloth, state, &particles);
            let since = (note.jumps != total).then(|| note.jumps.inverse().followed_by(total));
            // With the anchors put back as a whole, the next frame carries the cloth to where they are.
            if let (Some(wearer), Some(worn_at)) = (rest.sole_wearer(), note.worn_at) {
                let worn_at = since.unwrap_or_default().motion * worn_at;
                let back = worn_at * anchors.list[wearer.anchor].world_from_rest.inverse();
                if back.is_finite() {
                    anchors.move_by(back);
                }
                anchors.inertia = note.inertia;
                anchors.follow_velocity(since.unwrap_or_default());
            }
            since
        }
        (None, None) if rest.wearer().is_some() => {
            _ = target.progress.pending_start.get_or_insert(StartCause::Lost);
            None
        }
        (None, None) => {
            let is_first_start = cloth.start.serial == 0;
            if !is_first_start && total != default() {
                target.progress.pending_start.get_or_insert(StartCause::Lost);
            }
            Some(Jump { boost: default(), ..total }).filter(|_| is_first_start)
        }
    }
}

/// The particles may be from before the cloth's last tears.
fn go_on_from(cloth: &mut SolverCloth, state: ClothState, particles: &[ParticleState]) {
    let places = 0..cloth.particle_count() as usize;
    let particles =
        places.map(|it| particles[cloth.packed.source_of(it, particles.len())]).collect();
    cloth.start = cloth.start.restored(state, particles);
}
