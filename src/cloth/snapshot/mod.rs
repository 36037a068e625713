//! Takes snapshots of running cloths, and restores them.
//!
//! This folder sees to the particles and the tears. Any other subject adds its part to a draft in `FrameSystems::Save`,
//! and takes it back from [`Restored`].

mod conversion;
mod exiting;
mod format;
mod handover;
mod place;
mod restoring;
mod saved;
mod taking;
mod version_1;

pub(crate) use restoring::Restored;
pub(crate) use saved::{
    SavedAffine, SavedAnchor, SavedAnchors, SavedSleep, SavedVelocities, SavedWaking, SavedWeather,
};
pub(crate) use taking::SnapshotDrafts;

pub use format::ClothSnapshot;
pub use restoring::RestoreClothSnapshot;
pub use taking::{ClothSnapshotTaken, TakeClothSnapshot};

use bevy::prelude::*;
use handover::hand_over_cloths;
use restoring::{end_rewind, make_room_for_snapshots, restore_snapshots};
use taking::{OrphanedDrafts, draft_snapshots, finish_snapshots, hurry_cuts, keep_orphaned_drafts};

use crate::cloth::{
    runtime::{AddToStage, BuildSystems, FrameSystems, ResultSystems, SolverCloth},
    solver::BackendSystems,
};

pub(super) fn plugin(app: &mut App) {
    app.add_message::<ClothSnapshotTaken>()
        .init_resource::<Restored>()
        .init_resource::<OrphanedDrafts>()
        .add_observer(keep_orphaned_drafts)
        .add_observer(place::note_teleport)
        .add_systems(PreUpdate, hand_over_cloths.in_set(BackendSystems::HandOver))
        .add_to_stage(BuildSystems::RequestRestarts, make_room_for_snapshots)
        .add_to_stage(BuildSystems::Restore, (restore_snapshots, hurry_cuts))
        .add_to_stage(FrameSystems::Finish, end_rewind)
        .add_to_stage(FrameSystems::Draft, draft_snapshots)
        .add_to_stage(ResultSystems::Read, finish_snapshots)
        .add_plugins(exiting::plugin)
        .register_required_components::<SolverCloth, SnapshotDrafts>();
}
