//! The part of a snapshot that says how near to sleep a cloth and its pieces are.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::{
    pieces::Pieces,
    sleep::{Calm, Surroundings},
};
use crate::cloth::{
    runtime::{ClothClock, Progress, Waking},
    snapshot::{Restored, SavedWaking, SnapshotDrafts},
};

pub(super) fn save_sleep(
    mut cloths: Query<(&Progress, &Surroundings, &Pieces, &mut SnapshotDrafts), Allow<Disabled>>,
    clock: Res<ClothClock>,
) {
    for (progress, surroundings, pieces, mut drafts) in &mut cloths {
        if let Some(draft) = drafts.open_draft() {
            draft.sleep = Calm {
                since: progress.calm_since,
                surroundings: surroundings.0,
                layout: surroundings.1,
            }
            .saved(clock.now.step);
            draft.pieces = pieces.calms.iter().map(|it| it.saved(clock.now.step)).collect();
            draft.waking = SavedWaking { steps: progress.waking.steps, need: progress.waking.need };
        }
    }
}

pub(super) fn restore_sleep(
    mut cloths: Query<(&mut Progress, &mut Surroundings, &mut Pieces)>,
    restored: Res<Restored>,
) {
    for (entity, saved, _) in &restored.cloths {
        if let Ok((mut progress, mut surroundings, mut pieces)) = cloths.get_mut(*entity) {
            let now = progress.calm_since;
            Calm {
                since: progress.calm_since,
                surroundings: surroundings.0,
                layout: surroundings.1,
            } = Calm::restored(saved.sleep, now);
            pieces.calms = saved.pieces.iter().map(|&it| Calm::restored(it, now)).collect();
            progress.waking = Waking { steps: saved.waking.steps, need: saved.waking.need };
        }
    }
}
