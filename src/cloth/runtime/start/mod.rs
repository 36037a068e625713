//! Builds each cloth once its mesh is there, and again when what it was built from changes.

mod authored;
mod bake_job;
mod baking;
mod build_state;
mod changes;

pub(crate) use authored::{Authored, AuthoredItem};
pub(crate) use bake_job::background_pool;
pub(crate) use build_state::{BuildStage, BuildState};

use baking::bake_cloths;
use bevy::prelude::*;
use changes::{detect_changes, forget_former_cloths, stop_restarting_cloths};

use crate::cloth::runtime::resources::{BuildSchedule, BuildSystems};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        BuildSchedule,
        (
            (forget_former_cloths, detect_changes).in_set(BuildSystems::Detect),
            stop_restarting_cloths.in_set(BuildSystems::Stop),
            bake_cloths.in_set(BuildSystems::Bake),
        ),
    );
}
