//! The main world's systems: they start cloths, queue their steps, and take in what comes back.

mod arena;
mod clock;
mod instance;
mod poses;
mod report;
mod results;
mod start;
mod status;
mod steps;

pub(crate) use arena::Arenas;
pub use clock::ClothClock;
pub(crate) use clock::tick_clock;
pub(crate) use poses::{Poses, note_poses_after_tick, note_poses_before_ticks};
pub(crate) use report::{OngoingProblems, forget_ended_problems};
pub(crate) use results::{queue_drawing, receive_snapshots};
pub(crate) use start::{start_cloths, stop_cloths};
pub use status::{ClothInfo, ClothStats, ClothStatus};
pub(crate) use status::{SolverLink, update_stats};
pub(crate) use steps::{LastValidSettings, queue_steps};
