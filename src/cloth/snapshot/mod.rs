//! Takes snapshots of running cloths, and restores them.
//!
//! This folder sees to the particles and the tears. Any other subject adds its part to a draft in `FrameSystems::Save`,
//! and takes it back from [`Restored`].

mod conversion;
mod format;
mod handover;
mod restoring;
mod saved;
mod taking;

pub(crate) use restoring::Restored;
pub(crate) use saved::{
    SavedAffine, SavedAnchor, SavedAnchors, SavedSleep, SavedVelocities, SavedWeather,
};
pub(crate) use taking::SnapshotDrafts;

pub use format::ClothSnapshot;
pub use restoring::RestoreClothSnapshot;
pub use taking::{ClothSnapshotTaken, TakeClothSnapshot};

use bevy::prelude::*;
use handover::hand_over_cloths;
use restoring::{end_rewind, restore_snapshots};
use taking::{draft_snapshots, finish_snapshots};

use crate::cloth::{
    runtime::{
        BuildSchedule, BuildSystems, FrameSchedule, FrameSystems, ResultSchedule, ResultSystems,
        SolverCloth,
    },
    solver::BackendSystems,
};

pub(super) fn plugin(app: &mut App) {
    app.add_message::<ClothSnapshotTaken>()
        .init_resource::<Restored>()
        .add_systems(PreUpdate, hand_over_cloths.in_set(BackendSystems::HandOver))
        .add_systems(BuildSchedule, restore_snapshots.in_set(BuildSystems::Restore))
        .add_systems(
            FrameSchedule,
            (end_rewind.in_set(FrameSystems::Finish), draft_snapshots.in_set(FrameSystems::Draft)),
        )
        .add_systems(ResultSchedule, finish_snapshots.in_set(ResultSystems::Read))
        .register_required_components::<SolverCloth, SnapshotDrafts>();
}
