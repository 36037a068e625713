//! Takes cloth along, tears and all, from a backend that has failed to the one that takes over.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::{
    restoring::RestoreClothSnapshot,
    taking::{Handover, SnapshotDrafts},
};
use crate::cloth::{rest::RestData, runtime::Progress, solver::Backend};

/// In frames: how long to wait for a cloth's particles, which come back in two or three. Without them it starts again.
const PATIENCE: u32 = 30;

/// The failed backend takes no more steps, so the particles that come back are those of this moment.
pub(super) fn hand_over_cloths(
    mut commands: Commands,
    mut cloths: Query<(Entity, &RestData, &Progress, &mut SnapshotDrafts), Allow<Disabled>>,
    mut backend: ResMut<Backend>,
    mut frames_waited: Local<u32>,
) {
    if !backend.awaits_handover {
        return;
    }
    let mut is_waiting = false;
    for (_, rest, progress, mut drafts) in &mut cloths {
        if progress.has_history(rest) && !matches!(drafts.handover, Handover::Taken(_)) {
            (drafts.handover, is_waiting) = (Handover::Wanted, true);
        }
    }
    *frames_waited += 1;
    if is_waiting && *frames_waited < PATIENCE {
        return;
    }
    for (entity, _, _, mut drafts) in &mut cloths {
        if let Handover::Taken(snapshot) = std::mem::take(&mut drafts.handover) {
            commands.entity(entity).try_insert_if_new(RestoreClothSnapshot(snapshot));
        }
    }
    backend.awaits_handover = false;
}
