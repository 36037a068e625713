//! Sleep, level of detail and overload: decides which cloths sleep, pause, lag or take fewer substeps in this frame.
//!
//! A slow cloth keeps a checksum of all that acts on it, and sleeps once that has not changed for long enough. So
//! anything that comes, goes, moves or is edited wakes it before the frame's steps. It reads the steps' records, and so
//! needs to know none of the subjects that wrote them.

mod choice;
mod cost;
mod fallen;
mod islands;
mod lod;
mod node;
mod overload;
mod pieces;
mod saving;
mod shedding;
mod sleep;

pub(crate) use fallen::UnlistedGround;
pub(crate) use lod::LevelOfDetail;

use bevy::{camera::visibility::VisibilityPlugin, prelude::*};
use choice::choose_activities;
use lod::{ComputesVisibility, choose_detail, note_visibility};
use overload::{Governor, begin_ticks, end_ticks, judge_frame, note_work};
use pieces::{Pieces, measure_pieces, read_pieces, watch_pieces};
use saving::{restore_sleep, save_sleep};
use sleep::Surroundings;

use crate::cloth::{
    components::{ClothSleep, ClothSystems},
    runtime::{AddToStage, BuildSystems, FrameSystems, ResultSystems, SolverCloth},
    solver::BackendSystems,
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<ClothSleep>()
        .init_resource::<Governor>()
        .init_resource::<UnlistedGround>()
        .add_systems(
            PreUpdate,
            note_visibility.in_set(ClothSystems::Receive).after(BackendSystems::Choose),
        )
        .add_systems(
            RunFixedMainLoop,
            (
                begin_ticks.in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop),
                end_ticks.in_set(RunFixedMainLoopSystems::AfterFixedMainLoop),
            ),
        )
        .add_to_stage(BuildSystems::RestoreSubjects, restore_sleep)
        .add_to_stage(FrameSystems::Parameters, choose_detail)
        .add_to_stage(FrameSystems::Activity, (measure_pieces, judge_frame, choose_activities))
        .add_to_stage(FrameSystems::Finish, (note_work, watch_pieces))
        .add_to_stage(FrameSystems::Save, save_sleep)
        .add_to_stage(ResultSystems::Read, read_pieces);
    app.register_required_components::<SolverCloth, LevelOfDetail>()
        .register_required_components::<SolverCloth, Surroundings>()
        .register_required_components::<SolverCloth, Pieces>();
}

/// Runs once all plugins are added.
pub(super) fn finish(app: &mut App) {
    if app.is_plugin_added::<VisibilityPlugin>() {
        app.insert_resource(ComputesVisibility);
    }
}
