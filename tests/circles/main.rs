//! The integration tests of `VoronoiCirclesPlugin`. Only those of the example need an adapter.

mod cells;
mod entities;
mod example;
mod pairs;
mod physics;
mod rig;

#[path = "../common/mod.rs"]
mod common;
