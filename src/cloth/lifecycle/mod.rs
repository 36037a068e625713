//! The main world's systems: they start cloths, queue their steps, and take in what comes back.

#[cfg(feature = "inspector")]
mod anatomy;
mod arena;
mod authored;
mod backend;
mod bodies;
mod clock;
mod collider_meshes;
mod coupling;
mod cpu;
#[cfg(feature = "gpu")]
pub(crate) mod fallback;
mod fitting;
mod following;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
mod inertia;
mod instance;
mod kernel_needs;
mod life;
mod listing;
mod meshes;
#[cfg(feature = "gpu")]
pub(crate) mod motion_vectors;
mod movers;
mod order;
mod overlaps;
mod pace;
mod pacing;
mod params;
mod pattern;
mod poses;
mod ray_cast;
#[cfg(feature = "gpu")]
pub(crate) mod recovery;
mod repinning;
mod report;
mod results;
mod runner;
mod saving;
mod settling;
mod shape;
mod shoves;
mod showing;
mod start;
mod status;
mod step_inputs;
mod steps;
mod stitching;
mod tearing;
mod tying;
mod workshop;

#[cfg(feature = "gpu")]
pub(crate) use backend::SolverLink;
pub(crate) use backend::{Backend, choose_backend};
pub(crate) use bodies::{Bodies, plan_pushes};
pub use clock::ClothClock;
pub(crate) use clock::tick_clock;
pub(crate) use collider_meshes::{ColliderMeshes, read_collider_meshes};
pub(crate) use cpu::{draw_on_cpu, step_on_cpu};
pub(crate) use fitting::fit_colliders;
pub(crate) use life::stop_cloths;
pub use pace::ClothActivity;
pub(crate) use pace::note_visibility;
pub(crate) use poses::{Poses, note_poses_after_tick, note_poses_before_ticks, take_teleports};
pub use ray_cast::{ClothHit, ClothRayCast};
pub(crate) use repinning::repin_cloths;
pub(crate) use report::{OngoingProblems, forget_ended_problems};
pub(crate) use results::update_bounds;
pub(crate) use saving::{Rewind, finish_rewind, restore_snapshots, take_snapshots};
pub(crate) use settling::hold_sewn_cloths;
pub(crate) use shoves::stamp_shoves;
pub(crate) use start::start_cloths;
pub use status::{ClothInfo, ClothStats, ClothStatus};
pub(crate) use steps::{LastValidSettings, queue_steps};
pub(crate) use tearing::tear_cloths;
#[cfg(feature = "inspector")]
pub(crate) use {anatomy::Anatomy, life::Life};
