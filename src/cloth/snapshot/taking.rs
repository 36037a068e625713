//! Takes snapshots: a draft has the main world's part, until the particles of the same frame arrive.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData},
    platform::time::Instant,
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

/// How long a snapshot is waited for once its cloth has stopped, or the app is to exit. A lost device never answers.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);

/// Insert this on a cloth to get a [`ClothSnapshotTaken`], of its state after this frame's steps. The
/// plugin removes it once the cloth runs.
#[derive(Component, Debug, Clone, Copy, Default)]
pub struct TakeClothSnapshot;

/// The answer to a [`TakeClothSnapshot`].
///
/// The CPU writes it in the same frame. From the GPU it comes a few frames late, even if the cloth has been despawned or
/// has restarted since. An [`AppExit`] that is written before `PostUpdate`, or by closing the window, is put off until the
/// frame in which it comes.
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
    /// A frame's copy fails if the device is lost. So while a snapshot is owed, each frame leaves a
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

    pub(super) fn is_owed(&self) -> bool {
        self.drafts.iter().any(|it| it.is_asked_for)
    }

    /// Completes the draft of a readback's frame, and writes it if that or an earlier one was asked for.
    fn answer(
        &mut self,
        readback: &StateReadback,
        packed: &PackedCloth,
        taken: &mut MessageWriter<ClothSnapshotTaken>,
    ) -> Option<ClothSnapshot> {
        let answered = self.drafts.partition_point(|it| it.ticket <= readback.ticket);
        let is_due = self.drafts.range(..answered).any(|it| it.is_asked_for);
        let snapshot = complete(self.drafts.drain(..answered).next_back()?.saved, readback, packed);
        if !self.is_owed() {
            self.drafts.clear();
        }
        if is_due {
            let (cloth, step) = (readback.cloth.entity, readback.stamp.step);
            taken.write(ClothSnapshotTaken { cloth, step, snapshot: snapshot.clone() });
        }
        Some(snapshot)
    }
}

/// The drafts of cloths that have stopped while their particles were on their way back.
#[derive(Resource, Default)]
pub(super) struct OrphanedDrafts(Vec<Orphan>);

struct Orphan {
    /// `SolverCloth::id`.
    id: u64,
    packed: Arc<PackedCloth>,
    drafts: SnapshotDrafts,
    since: Instant,
}

impl OrphanedDrafts {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

pub(super) fn keep_orphaned_drafts(
    removal: On<Remove, SolverCloth>,
    mut cloths: Query<(&SolverCloth, &mut SnapshotDrafts), Allow<Disabled>>,
    mut orphans: ResMut<OrphanedDrafts>,
) {
    if let Ok((cloth, mut drafts)) = cloths.get_mut(removal.entity)
        && drafts.is_owed()
    {
        let (packed, drafts) = (cloth.packed.clone(), std::mem::take(&mut *drafts));
        orphans.0.push(Orphan { id: cloth.id, packed, drafts, since: Instant::now() });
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
        (readbacks.is_awaited, readbacks.is_saved, readbacks.is_urgent) =
            (true, true, is_asked_for);
    }
}

pub(super) fn finish_snapshots(
    mut cloths: Query<(&SolverCloth, &mut SnapshotDrafts), Allow<Disabled>>,
    mut orphans: ResMut<OrphanedDrafts>,
    deliveries: Res<Deliveries>,
    mut taken: MessageWriter<ClothSnapshotTaken>,
) {
    for readback in deliveries.cloths.iter().filter(|it| !it.particles.is_empty()) {
        let ClothVersion { entity, id, .. } = readback.cloth;
        if let Some(orphan) = orphans.0.iter_mut().find(|it| it.id == id) {
            orphan.drafts.answer(readback, &orphan.packed, &mut taken);
        } else if let Ok((cloth, mut drafts)) = cloths.get_mut(entity)
            && cloth.id == id
            && let Some(snapshot) = drafts.answer(readback, &cloth.packed, &mut taken)
            && matches!(drafts.handover, Handover::Wanted)
            && cloth.is_shown_by(readback)
            && !readback.state.summary.has_blown_up()
        {
            drafts.handover = Handover::Taken(readback.cloth, snapshot);
        }
    }
    orphans.0.retain(|it| it.drafts.is_owed() && it.since.elapsed() < PATIENCE);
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
