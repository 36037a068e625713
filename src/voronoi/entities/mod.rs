//! Holds the simulation, and copies bodies into it from their entities and back.

mod placements;
mod read;
mod segments;
mod slots;
mod smoothing;
mod step;
mod world;
mod write;

pub(super) use placements::Placements;
pub(super) use smoothing::{Smoothed, smooth, undo_smoothing};
pub(super) use step::{restore_velocities, step};
pub use world::{CellEdge, CircleWorld};
