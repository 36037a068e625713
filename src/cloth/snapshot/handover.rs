//! Takes cloth along, tears and all, from a backend that has failed to the one that takes over.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::{
    restoring::RestoreClothSnapshot,
    taking::{Handover, SnapshotDrafts},
};
use crate::cloth::{
    rest::RestData,
    runtime::{Progress, SolverCloth},
    solver::Backend,
    topology::{InheritedCuts, Tearing},
};

/// How long to wait for a cloth's particles, which come back in two or three. Without them it starts again.
const TIMEOUT_FRAMES: u32 = 30;

/// The failed backend takes no more steps, so the particles that come back are those of this moment.
pub(super) fn hand_over_cloths(
    mut commands: Commands,
    mut cloths: Query<
        (Entity, &SolverCloth, &RestData, &Progress, &mut SnapshotDrafts),
        Allow<Disabled>,
    >,
    mut cuts: Query<(&Tearing, &mut InheritedCuts), Allow<Disabled>>,
    mut backend: ResMut<Backend>,
    mut frames_waited: Local<u32>,
) {
    if !backend.awaits_handover {
        return;
    }
    let mut is_waiting = false;
    for (entity, cloth, rest, progress, mut drafts) in &mut cloths {
        // A cloth that is restored, repinned or restarted meanwhile outdates its snapshot.
        if matches!(drafts.handover, Handover::Taken(version, _) if version == cloth.version(entity))
        {
            continue;
        }
        let is_wanted = progress.has_history(rest);
        drafts.handover = if is_wanted { Handover::Wanted } else { Handover::NotWanted };
        is_waiting |= is_wanted;
    }
    *frames_waited += 1;
    if is_waiting && *frames_waited < TIMEOUT_FRAMES {
        return;
    }
    for (entity, .., mut drafts) in &mut cloths {
        if let Handover::Taken(_, snapshot) = std::mem::take(&mut drafts.handover) {
            commands.entity(entity).try_insert_if_new(RestoreClothSnapshot(snapshot));
        }
    }
    for (tearing, mut inherited) in &mut cuts {
        inherited.0.extend(tearing.unmade_cuts());
    }
    backend.awaits_handover = false;
}
