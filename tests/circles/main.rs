//! The integration tests of `VoronoiCirclesPlugin`. Only those of the example need an adapter.

mod bursts;
mod cells;
mod entities;
mod example;
mod level;
mod pairs;
mod physics;
mod rig;
mod sleep;
mod smoothing;
mod threads;
mod tunnelling;

#[path = "../common/mod.rs"]
mod common;
