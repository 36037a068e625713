//! Continuous collision. Fast circles are swept along their paths, and their impacts are resolved in order of time.

mod events;
mod movers;
mod search;

pub(super) use events::Sweeps;
pub(super) use search::{Scene, SlowBound};
