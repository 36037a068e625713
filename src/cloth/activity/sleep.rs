//! What a cloth remembers towards falling asleep.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use crate::cloth::{
    runtime::{ClothClock, Progress, Waking},
    snapshot::{Restored, SavedSleep, SavedWaking, SnapshotDrafts},
};

/// The checksum of all that acted on the cloth in its last frame with steps, while it is slow.
#[derive(Component, Default)]
pub(super) struct Surroundings(pub u32);

pub(super) fn save_sleep(
    mut cloths: Query<(&Progress, &Surroundings, &mut SnapshotDrafts), Allow<Disabled>>,
    clock: Res<ClothClock>,
) {
    for (progress, surroundings, mut drafts) in &mut cloths {
        if let Some(draft) = drafts.open_draft() {
            let calm_steps =
                (clock.now.step as i64 - progress.calm_since).clamp(0, u32::MAX.into()) as u32;
            draft.sleep = SavedSleep { calm_steps, surroundings: surroundings.0 };
            draft.waking = SavedWaking { steps: progress.waking.steps, need: progress.waking.need };
        }
    }
}

pub(super) fn restore_sleep(
    mut cloths: Query<(&mut Progress, &mut Surroundings)>,
    restored: Res<Restored>,
) {
    for (entity, saved) in &restored.cloths {
        if let Ok((mut progress, mut surroundings)) = cloths.get_mut(*entity) {
            progress.calm_since -= i64::from(saved.sleep.calm_steps);
            progress.waking = Waking { steps: saved.waking.steps, need: saved.waking.need };
            surroundings.0 = saved.sleep.surroundings;
        }
    }
}
