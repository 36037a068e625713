//! Sleep and level of detail: decides which cloths sleep, pause or take fewer substeps in this frame.
//!
//! A slow cloth keeps a checksum of all that acts on it, and sleeps once that has not changed for long enough. So
//! anything that comes, goes, moves or is edited wakes it before the frame's steps. It reads the steps' records, and so
//! needs to know none of the subjects that wrote them.

mod choice;
mod islands;
mod lod;
mod sleep;
mod sweep_and_prune;

pub(crate) use lod::LevelOfDetail;
pub(crate) use sweep_and_prune::SweepAndPrune;

use bevy::prelude::*;
use choice::choose_activities;
use lod::{choose_detail, note_visibility};
use sleep::{Surroundings, restore_sleep, save_sleep};

use crate::cloth::{
    components::{ClothSleep, ClothSystems},
    runtime::{AddToStage, BuildSystems, FrameSystems, SolverCloth},
    solver::BackendSystems,
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<ClothSleep>()
        .add_systems(
            PreUpdate,
            note_visibility.in_set(ClothSystems::Receive).after(BackendSystems::Choose),
        )
        .add_to_stage(BuildSystems::RestoreSubjects, restore_sleep)
        .add_to_stage(FrameSystems::Parameters, choose_detail)
        .add_to_stage(FrameSystems::Activity, choose_activities)
        .add_to_stage(FrameSystems::Save, save_sleep);
    app.register_required_components::<SolverCloth, LevelOfDetail>()
        .register_required_components::<SolverCloth, Surroundings>();
}
