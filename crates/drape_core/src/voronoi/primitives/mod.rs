//! The data that the detectors and the physics share.

mod disc;
mod pairs;
mod path;
pub(super) mod rows;
pub(super) mod site;
mod threads;

pub use disc::{Disc, LARGEST};
pub use pairs::TooManyPairs;
pub(super) use pairs::{Collector, PairLists, Pairs};
pub(super) use path::Sweep;
pub use path::{Path, PathSearch};
pub use threads::{Jobs, Threads};
