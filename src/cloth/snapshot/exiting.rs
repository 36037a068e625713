//! Puts off the app's exit until the GPU has answered the snapshots that were asked for, so that a game can save and quit.

use bevy::{
    ecs::entity_disabling::Disabled,
    platform::time::Instant,
    prelude::*,
    window::{ExitSystems, exit_on_all_closed, exit_on_primary_closed},
};

use super::taking::{OrphanedDrafts, PATIENCE, SnapshotDrafts};
use crate::cloth::runtime::{AddToStage, DrawSystems};

/// Bevy exits in `Last` once the windows have closed. Within its set, a system that follows the set never sees an early exit.
pub(super) fn plugin(app: &mut App) {
    let on_closing = put_off_exit.after(exit_on_all_closed).after(exit_on_primary_closed);
    app.init_resource::<PutOffAt>()
        .add_to_stage(DrawSystems::Finish, put_off_exit)
        .add_systems(Last, on_closing.in_set(ExitSystems));
}

#[derive(Resource, Default)]
struct PutOffAt(Option<Instant>);

/// Systems in `Last` thus see the exit in the frame of the snapshots, as they do on the CPU. An error exits at once.
fn put_off_exit(
    mut exits: ResMut<Messages<AppExit>>,
    cloths: Query<&SnapshotDrafts, Allow<Disabled>>,
    orphans: Res<OrphanedDrafts>,
    mut put_off_at: ResMut<PutOffAt>,
) {
    if exits.is_empty() && put_off_at.0.is_none() {
        return;
    }
    let is_owed = !orphans.is_empty() || cloths.iter().any(SnapshotDrafts::is_owed);
    let can_wait = exits.get_cursor().read(&exits).all(AppExit::is_success)
        && put_off_at.0.is_none_or(|it| it.elapsed() < PATIENCE);
    if is_owed && can_wait {
        exits.clear();
        put_off_at.0.get_or_insert_with(Instant::now);
    } else if exits.is_empty() {
        exits.write(AppExit::Success);
    }
    // A wait that ran out stays on record, or the frame's second call would begin another.
    put_off_at.0.take_if(|_| !is_owed);
}
