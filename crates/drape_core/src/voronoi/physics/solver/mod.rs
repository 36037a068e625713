//! Bounces the circles that touch, and gives substeps to those that press on each other.

mod barrier;
mod batch;
mod coloring;
mod impacts;
mod part;
mod rolling;
mod rows;
mod schedule;

pub(super) use impacts::{apply_impact, approach};
pub(super) use schedule::Solver;
