//! The data that the detectors and the physics share.

mod disc;
mod pairs;
pub(super) mod rows;
pub(super) mod site;

pub use disc::{Disc, LARGEST};
pub(super) use pairs::{Candidate, Pairs};
