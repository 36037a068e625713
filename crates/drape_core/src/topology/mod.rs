//! Tears and cuts: where a baked cloth parts, and what it is afterwards.

mod blade;
mod find_tears;
mod open_slits;
mod retether;
mod split;
mod tension;

pub use tension::{Load, TensionGauge};
