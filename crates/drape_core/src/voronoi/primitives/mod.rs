//! The data that the detectors and the physics share.

mod disc;
mod pairs;
pub(super) mod rows;
pub(super) mod site;
mod threads;

pub use disc::{Disc, LARGEST};
pub(super) use pairs::{Candidate, Pairs};
pub use threads::{Jobs, Threads};
