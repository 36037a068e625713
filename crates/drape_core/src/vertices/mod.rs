//! Turns the CPU solver's particles into the vertices that a frame draws.

mod interpolation;
mod writer;

pub use interpolation::Interpolator;
pub use writer::{CpuVertexWriter, DrawingLayout, VertexAttributes, frame_at};
