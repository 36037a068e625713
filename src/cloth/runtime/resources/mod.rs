//! What all cloths and subjects share: the schedules, the clock, the settings, entities' poses and the reporter.

mod clock;
mod meshes;
mod pose_track;
mod poses;
mod report;
mod schedule;
mod settings;
mod shear;
mod spaces;
mod stages;

pub(crate) use meshes::MeshSource;
pub(crate) use pose_track::{PoseTrack, precise, rigid_motion};
pub(crate) use poses::{PoseTracker, Poses, current_pose, is_usable};
pub(crate) use report::Reporter;
pub(crate) use schedule::{BuildSystems, DrawSystems, FrameSystems, ResultSystems, TickSystems};
pub(crate) use settings::ValidSettings;
pub(crate) use shear::{LEAST_SHEAR, ShearedPose, is_sheared};
pub(crate) use spaces::{GREATEST_JOLT, Space, SpaceMotion, SpaceView};
pub(crate) use stages::AddToStage;

pub(super) use schedule::FrameSchedule;

pub use clock::ClothClock;

use bevy::prelude::*;
use clock::tick_clock;
use poses::{
    forget_untracked_poses, note_poses_after_tick, note_poses_before_ticks, take_teleports,
    time_steps,
};
use report::{OngoingProblems, forget_ended_problems};
use schedule::add_schedules;
use settings::validate_settings;

use crate::cloth::components::{ClothError, ClothSettings, ClothStats};

pub(super) fn plugin(app: &mut App) {
    add_schedules(app);
    app.add_message::<ClothError>()
        .init_resource::<ClothSettings>()
        .init_resource::<ValidSettings>()
        .init_resource::<ClothClock>()
        .init_resource::<ClothStats>()
        .init_resource::<OngoingProblems>()
        .init_resource::<Poses>()
        .add_systems(
            RunFixedMainLoop,
            note_poses_before_ticks.in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop),
        )
        .add_systems(
            FixedLast,
            (tick_clock, note_poses_after_tick).chain().in_set(TickSystems::Count),
        )
        .add_to_stage(BuildSystems::Detect, take_teleports)
        .add_to_stage(FrameSystems::Time, (validate_settings, time_steps))
        .add_to_stage(FrameSystems::Finish, forget_untracked_poses)
        .add_to_stage(DrawSystems::Finish, forget_ended_problems);
}
