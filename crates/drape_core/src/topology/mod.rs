//! Tears and cuts: where a baked cloth parts, and what it is afterwards.

mod blade;
mod cracks;
mod retether;
mod split;
mod tearing;
mod tension;

pub use tension::{Load, TensionGauge};
