//! The mathematics of recorded cloth: even frames from uneven samples, a seamless loop, prediction for size, and normals.
//!
//! A *point* is the track of one or more vertices that always coincide. A *frame* is the position of every point.

mod blending;
mod frames;
mod looping;
mod prediction;
mod resampling;
mod shading;
mod welding;

pub use frames::Frames;
pub use looping::Loop;
pub use prediction::{NEIGHBOURS, Predicted, Predictor, TERMS};
pub use resampling::resample;
pub use shading::{Shading, ShadingSample, VertexShading};
pub use welding::{edges_between, weld_tracks};
