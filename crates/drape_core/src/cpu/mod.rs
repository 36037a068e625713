//! The CPU backend: runs the steps of a [`SolverFrame`](crate::frame::SolverFrame), sixteen particles or
//! elements at a time. A stage's file has the name of its shader in `bevy_drape`'s `solver/gpu/step/`, which
//! explains the mathematics.
//!
//! Each row uses only those below it.
//!
//! | Files | Job |
//! |---|---|
//! | `solver`, `step`, `jobs`, `islands` | Keeps the cloths, finds their islands, and runs the stages of a step in order |
//! | `chains/` | Bone chains, which have a solver of their own |
//! | `begin`, `advance`, `measure` | The two ends of a step, and those of a substep |
//! | `patches`, `stretch`, `bending`, `held_bending`, `links` | The fabric's constraints |
//! | `wind`, `wind_drag`, `gas` | The wind, its drag and lift, and pressure |
//! | `pins`, `pin_pulls`, `tethers`, `guides`, `attachments`, `bodies` | What holds cloth, and the rigid bodies that it pushes |
//! | `surface/` | Self-collision between triangles: contacts, CCD, impact zones and untangling |
//! | `contacts/` | Self-collision between particles |
//! | `colliders/` | The colliders' broad phase, convex shapes, meshes and feature edges |
//! | `cloth/` | The data of one cloth |
//! | `support/` | Maths in lanes, the hash of boxes, and the worker pool |

mod advance;
mod attachments;
mod begin;
mod bending;
mod bodies;
pub mod chains;
mod cloth;
mod colliders;
mod contacts;
mod gas;
mod guides;
mod held_bending;
mod islands;
mod jobs;
mod links;
mod measure;
mod patches;
mod pin_pulls;
mod pins;
mod solver;
mod step;
mod stretch;
mod support;
mod surface;
mod tethers;
mod wind;
mod wind_drag;

pub use cloth::CpuCloth;
pub use solver::CpuSolver;

/// False if this crate was compiled at `opt-level = 0`, where the solver is far too slow to use.
pub const IS_OPTIMIZED: bool = !cfg!(unoptimized);
