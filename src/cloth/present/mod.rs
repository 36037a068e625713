//! Shows the solver's results.

mod bounds;
#[cfg(feature = "gpu")]
mod gpu;
mod sighting;

pub(crate) use bounds::{Measurement, Stamp, world_bounds};
#[cfg(feature = "gpu")]
pub(crate) use gpu::*;
pub(crate) use sighting::Sighting;
