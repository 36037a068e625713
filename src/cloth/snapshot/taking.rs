//! Takes snapshots: a draft has the main world's part, until the particles of the same frame arrive.

use std::{collections::VecDeque, sync::Arc};

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData},
    prelude::*,
};
use drape_core::frame::PackedCloth;

use super::{format::ClothSnapshot, place::Places, saved::SavedCloth};
use crate::cloth::{
    rest::RestData,
    runtime::{ClothClock, FrameEntry, SolverCloth, StateReadbacks},
    solver::{ClothVersion, Deliveries, StateReadback},
    topology::Tearing,
};

/// Insert this on a cloth to get a [`ClothSnapshotTaken`], of its state after this frame's steps. The
/// plugin removes it once the cloth runs.
#[derive(Component, Debug, Clone, Copy, Default)]
pub struct TakeClothSnapshot;

/// The answer to a [`TakeClothSnapshot`].
///
/// The CPU writes it in the same frame. From the GPU it comes a few frames late.
#[derive(Message, Debug, Clone)]
#[non_exhaustive]
pub struct ClothSnapshotTaken {
    /// The cloth's entity.
    pub cloth: Entity,
    /// The value of [`ClothClock::steps`](crate::ClothClock::steps) that it shows.
    pub step: u64,
    /// The state.
    pub snapshot: ClothSnapshot,
}

struct Draft {
    ticket: u64,
    /// The GPU skips a frame's copy when it is busy. So while a snapshot is owed, each frame leaves a
    /// draft that could stand in for the one that was asked for.
    is_asked_for: bool,
    saved: SavedCloth,
}

/// A snapshot for the backend that is about to take over.
#[derive(Default)]
pub(super) enum Handover {
    #[default]
    NotWanted,
    Wanted,
    Taken(ClothVersion, ClothSnapshot),
}

#[derive(Component, Default)]
pub(crate) struct SnapshotDrafts {
    /// Oldest first.
    drafts: VecDeque<Draft>,
    /// The last draft is of this frame.
    is_open: bool,
    pub(super) handover: Handover,
}

impl SnapshotDrafts {
    /// This frame's draft, if the cloth has one.
    pub fn open_draft(&mut self) -> Option<&mut SavedCloth> {
        self.drafts.back_mut().filter(|_| self.is_open).map(|it| &mut it.saved)
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Drafted {
    entity: Entity,
    rest: &'static RestData,
    tearing: &'static Tearing,
    entry: &'static FrameEntry,
    readbacks: &'static mut StateReadbacks,
    drafts: &'static mut SnapshotDrafts,
    has_request: Has<TakeClothSnapshot>,
    is_disabled: Has<Disabled>,
}

/// A snapshot holds only the cuts that have been made.
pub(super) fn hurry_cuts(mut cloths: Query<(&mut Tearing, Has<TakeClothSnapshot>)>) {
    for (mut tearing, has_request) in &mut cloths {
        tearing.is_urgent = has_request;
    }
}

pub(super) fn draft_snapshots(
    mut commands: Commands,
    mut cloths: Query<Drafted>,
    clock: Res<ClothClock>,
    places: Places,
) {
    for DraftedItem {
        entity,
        rest,
        tearing,
        entry,
        mut readbacks,
        mut drafts,
        has_request,
        is_disabled,
    } in &mut cloths
    {
        let is_asked_for = has_request && !is_disabled;
        drafts.is_open = is_asked_for
            || !drafts.drafts.is_empty()
            || matches!(drafts.handover, Handover::Wanted);
        if !drafts.is_open {
            continue;
        }
        if is_asked_for {
            commands.entity(entity).try_remove::<TakeClothSnapshot>();
        }
        let saved = SavedCloth {
            mesh: rest.fingerprint.into(),
            slits: rest.baked.tears.slits.clone(),
            is_gauged: tearing.next_gauging > clock.now.step,
            place: Some(places.save(entity, &entry.space)),
            ..default()
        };
        drafts.drafts.push_back(Draft { ticket: readbacks.next_ticket(), is_asked_for, saved });
        (readbacks.is_awaited, readbacks.is_saved) = (true, true);
    }
}

/// Completes the draft of each readback's frame, if that or an earlier one was wanted.
pub(super) fn finish_snapshots(
    mut cloths: Query<(&SolverCloth, &mut SnapshotDrafts), Allow<Disabled>>,
    deliveries: Res<Deliveries>,
    mut taken: MessageWriter<ClothSnapshotTaken>,
) {
    for readback in deliveries.cloths.iter().filter(|it| !it.particles.is_empty()) {
        let entity = readback.cloth.entity;
        let Some((cloth, drafts)) =
            cloths.get_mut(entity).ok().filter(|it| it.0.id == readback.cloth.id)
        else {
            continue;
        };
        let SnapshotDrafts { drafts, handover, .. } = drafts.into_inner();
        let answered = drafts.partition_point(|it| it.ticket <= readback.ticket);
        let is_owed = drafts.range(..answered).any(|it| it.is_asked_for);
        let Some(draft) = drafts.drain(..answered).next_back() else { continue };
        let snapshot = complete(draft.saved, readback, &cloth.packed);
        let can_resume = cloth.is_shown_by(readback) && !readback.state.summary.has_blown_up();
        if matches!(handover, Handover::Wanted) && can_resume {
            *handover = Handover::Taken(readback.cloth, snapshot.clone());
        }
        if drafts.iter().all(|it| !it.is_asked_for) {
            drafts.clear();
        }
        if is_owed {
            taken.write(ClothSnapshotTaken { cloth: entity, step: readback.stamp.step, snapshot });
        }
    }
}

/// Joins a draft with the particles of its frame.
fn complete(draft: SavedCloth, readback: &StateReadback, packed: &PackedCloth) -> ClothSnapshot {
    // The particles that tears add keep their own order in the solver, whatever has torn since.
    let whole_count = draft.mesh.particles as usize;
    let places = packed.solver_index_of[..whole_count].iter().map(|&it| it as usize);
    let places = places.chain(whole_count..readback.particles.len());
    ClothSnapshot(Arc::new(SavedCloth {
        origin: readback.state.origin.into(),
        next_origin: readback.state.next_origin.into(),
        summary: readback.state.summary.into(),
        pace: readback.state.pace.into(),
        particles: places.map(|it| readback.particles[it].into()).collect(),
        ..draft
    }))
}
