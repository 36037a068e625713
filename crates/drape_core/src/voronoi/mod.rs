//! The circles' power diagram, their other detectors, and their physics.

mod detect;
mod diagram;
mod physics;
mod rows;

pub use detect::{BroadPhase, Detector, Disc, LARGEST};
pub use diagram::Diagram;
pub use physics::{Body, Contact, Physics, Step, WALLS, keep_moved};
