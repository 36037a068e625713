//! Copies bodies from their entities into the simulation, and back.

mod placements;
mod read;
mod segments;
mod smoothing;
mod step;
mod write;

pub(super) use placements::Placements;
pub(super) use smoothing::{Smoothed, smooth, undo_smoothing};
pub(super) use step::{restore_velocities, step};
