//! Shows the solver's results: to the renderer as vertices and bounds, and to gameplay as
//! positions.

mod binder;
mod bounds;
mod cpu_vertices;
mod drawing;
#[cfg(feature = "gpu")]
mod gpu;
mod moment;
mod readback;
mod riders;
mod sighting;
mod torn;

pub(crate) use bounds::{Measurement, Stamp, world_bounds};
pub(crate) use cpu_vertices::Shown;
pub(crate) use drawing::{Drawing, drawn_copy, mesh_by_hand};
#[cfg(feature = "gpu")]
pub(crate) use gpu::*;
pub(crate) use moment::Moment;
pub use readback::ClothReadback;
pub(crate) use sighting::Sighting;
