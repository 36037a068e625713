//! Starts and stops cloths, builds each frame's steps, and takes in the results. It knows no subject: those add their
//! systems to the stages in `resources/schedule.rs`.

mod frame;
mod resources;
mod results;
mod start;
mod state;

pub(crate) use frame::{FrameBuilder, StandIn, StepBuilder, Wearers};
pub(crate) use resources::{
    AddToStage, BuildSystems, DrawSystems, FrameSystems, GREATEST_JOLT, LEAST_SHEAR, MeshSource,
    PoseTrack, PoseTracker, Poses, Reporter, ResultSystems, ShearedPose, Space, SpaceView,
    TickSystems, ValidSettings, current_pose, is_sheared, is_usable, precise, rigid_motion,
};
pub(crate) use start::{
    Authored, AuthoredItem, BakeSources, BuildStage, BuildState, background_pool,
};
pub(crate) use state::{
    FinishedMesh, FrameEntry, Jump, Jumps, Measurement, Progress, SolverCloth, StartCause,
    StateReadbacks, StepNeeds, VertexBinding, Waking, Warnings, WholeMesh, publish_readback,
};

pub use resources::ClothClock;

use bevy::prelude::*;

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((resources::plugin, start::plugin, frame::plugin, results::plugin));
}
