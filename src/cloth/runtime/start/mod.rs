//! Builds each cloth once its mesh is there, and again when what it was built from changes.

mod authored;
mod bake_job;
mod baking;
mod build_state;
mod changes;

pub(crate) use authored::{Authored, AuthoredItem, BakeSources};
pub(crate) use bake_job::background_pool;
pub(crate) use build_state::{BuildStage, BuildState};

use baking::bake_cloths;
use bevy::prelude::*;
use changes::{detect_changes, forget_former_cloths, stop_restarting_cloths};

use crate::cloth::runtime::resources::{AddToStage, BuildSystems};

pub(super) fn plugin(app: &mut App) {
    app.add_to_stage(BuildSystems::Detect, (forget_former_cloths, detect_changes))
        .add_to_stage(BuildSystems::Stop, stop_restarting_cloths)
        .add_to_stage(BuildSystems::Bake, bake_cloths);
}
