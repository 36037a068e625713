//! Tears and cuts: where a baked cloth parts, and what it is afterwards.

mod blade;
mod fairing;
mod find_tears;
mod lips;
mod open_slits;
mod retether;
mod split;
mod tension;

pub use lips::Slide;
pub use tension::{Load, TensionGauge};
