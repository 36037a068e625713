//! Puts off the app's exit until the GPU has answered the snapshots that were asked for, so that a game can save and quit.

use bevy::{ecs::entity_disabling::Disabled, platform::time::Instant, prelude::*};

use super::taking::{OrphanedDrafts, PATIENCE, SnapshotDrafts};

/// Systems in `Last` thus see the exit once, in the frame of the snapshots, as they do on the CPU. An error exits at once.
pub(super) fn put_off_exit(
    mut exits: ResMut<Messages<AppExit>>,
    cloths: Query<&SnapshotDrafts, Allow<Disabled>>,
    orphans: Res<OrphanedDrafts>,
    mut put_off_at: Local<Option<Instant>>,
) {
    if exits.is_empty() && put_off_at.is_none() {
        return;
    }
    let is_owed = !orphans.is_empty() || cloths.iter().any(SnapshotDrafts::is_owed);
    let can_wait = exits.get_cursor().read(&exits).all(AppExit::is_success)
        && put_off_at.is_none_or(|it| it.elapsed() < PATIENCE);
    if is_owed && can_wait {
        exits.clear();
        put_off_at.get_or_insert_with(Instant::now);
    } else if put_off_at.take().is_some() {
        exits.write(AppExit::Success);
    }
}
