//! Puts a cloth in a snapshot's state.

use std::sync::Arc;

use bevy::{math::DAffine3, prelude::*};
use bytemuck::Zeroable;
use drape_core::{abi::ClothState, frame::ParticleState};

use super::{
    format::ClothSnapshot,
    place::{Places, move_state},
    saved::SavedCloth,
};
use crate::cloth::{
    components::{ClothProblem, SnapshotError},
    rest::RestData,
    runtime::{BuildState, Measurement, Poses, Reporter, StartCause},
    solver::{StateReadback, StepStamp},
    topology::{Editable, EditableItem, TopologyEditor},
};

/// Insert this on a cloth, or spawn one with it, to have it end this frame in a snapshot's state. The
/// plugin removes it once the cloth runs, and writes a [`ClothError`](crate::ClothError) if it does not fit.
#[derive(Component, Debug, Clone)]
pub struct RestoreClothSnapshot(pub ClothSnapshot);

#[derive(Resource, Default)]
pub(crate) struct Restored {
    /// The cloths that have just been restored, for `BuildSystems::RestoreSubjects`.
    /// Each has the map from its saved positions to the world.
    pub cloths: Vec<(Entity, Arc<SavedCloth>, DAffine3)>,
    /// The last snapshot restored since steps were queued, for `FrameSystems::Rewind`. This frame's ticks came before
    /// it, so what all cloths share goes back only after their steps.
    pub rewind: Option<Arc<SavedCloth>>,
}

/// A snapshot may have particles for the pockets, the inner side or the held part of its mesh, as those of version 1 do.
/// The cloth is then built with them all, so that none is lost.
pub(super) fn make_room_for_snapshots(
    mut cloths: Query<(&mut BuildState, &RestData, &RestoreClothSnapshot)>,
) {
    for (mut state, rest, RestoreClothSnapshot(ClothSnapshot(saved))) in &mut cloths {
        if needs_all(rest, saved) && !state.keeps_all {
            (state.keeps_all, state.must_restart) = (true, true);
        }
    }
}

fn needs_all(rest: &RestData, saved: &SavedCloth) -> bool {
    saved.mesh.particles == rest.reduction.welded_count
        && rest.fingerprint.particles < saved.mesh.particles
}

pub(super) fn restore_snapshots(
    mut commands: Commands,
    mut cloths: Query<(Editable, &BuildState, &RestoreClothSnapshot)>,
    mut editor: TopologyEditor,
    places: Places,
    mut restored: ResMut<Restored>,
    mut reporter: Reporter,
) {
    restored.cloths.clear();
    for (mut target, state, RestoreClothSnapshot(ClothSnapshot(saved))) in &mut cloths {
        // The game may have put the pins back along with the snapshot, and those come first.
        if target.progress.awaits_new_pins || (needs_all(&target.rest, saved) && !state.keeps_all) {
            continue;
        }
        commands.entity(target.entity).try_remove::<RestoreClothSnapshot>();
        let motion = places.motion_since(target.entity, saved.place);
        match restore(&mut target, saved, motion, &mut editor) {
            Ok(()) => {
                restored.cloths.push((target.entity, saved.clone(), motion));
                restored.rewind = Some(saved.clone());
            }
            Err(problem) => reporter.report_once(Some(target.entity), &problem),
        }
    }
}

/// Colliders and anchors that were put back with a snapshot must not sweep there.
pub(super) fn end_rewind(mut restored: ResMut<Restored>, mut poses: ResMut<Poses>) {
    if restored.rewind.take().is_some() {
        poses.stand_still();
    }
}

fn restore(
    target: &mut EditableItem,
    saved: &SavedCloth,
    motion: DAffine3,
    editor: &mut TopologyEditor,
) -> Result<(), ClothProblem> {
    let refuse_unless = |is_fit: bool, cause: SnapshotError| {
        is_fit.then_some(()).ok_or(ClothProblem::BadSnapshot(cause))
    };
    let other_mesh = SnapshotError::OtherMesh { particles: saved.mesh.particles };
    refuse_unless(target.rest.fingerprint.matches(&saved.mesh.into()), other_mesh)?;
    refuse_unless(saved.is_sound(), SnapshotError::Damaged)?;
    editor.tear_to(target, &saved.slits, |torn| {
        refuse_unless(torn.positions.len() == saved.particles.len(), SnapshotError::Damaged)
    })?;

    let mut state = ClothState {
        origin: saved.origin.into(),
        next_origin: saved.next_origin.into(),
        summary: saved.summary.into(),
        pace: saved.pace.into(),
        ..Zeroable::zeroed()
    };
    let order = &target.rest.baked.layout.order;
    let mut particles: Vec<ParticleState> =
        order.iter().map(|&it| saved.particles[it as usize].into()).collect();
    move_state(&mut state, &mut particles, motion);
    target.cloth.start = target.cloth.start.restored(state, particles[..].into());
    *target.measurement = Measurement::new(state, editor.clock.now);
    target.warnings.forget_blow_up();

    let step = editor.clock.steps();
    target.progress.pending_start = Some(StartCause::Restored);
    target.progress.disturb(step);
    target.tearing.forget_cuts();
    target.tearing.next_gauging = step + u64::from(saved.is_gauged);
    target.readbacks.ticket += 1;
    let readback = StateReadback {
        drift: default(),
        cloth: target.cloth.version(target.entity),
        ticket: target.readbacks.ticket,
        stamp: StepStamp { step, ..default() },
        state,
        particles,
        touching: Vec::new(),
    };
    target.publish(&readback);
    target.readbacks.latest = Some(readback);
    Ok(())
}
