//! `SelfCollision::Surface`: contacts between triangles before the particles move, and continuous collision
//! detection (CCD) after, which keeps them from crossing. `stages.rs` has the order of both.

mod boxes;
mod broad_phase;
mod ccd;
mod closest_points;
mod clusters;
mod contacts;
mod impact_zones;
mod intersections;
mod island;
mod pair_cache;
mod pairs;
mod primitives;
mod stages;
mod state;
mod surfaces;
mod trajectories;
mod union_find;
mod untangling;

pub(super) use island::SurfaceIsland;
pub(super) use stages::{SurfaceMemory, SurfaceStages};
pub(super) use surfaces::Surfaces;
