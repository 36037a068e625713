//! Colliders.

mod mesh_source;
mod swept;

pub(crate) use mesh_source::build_collider_mesh;
pub(crate) use swept::{PlacedBvh, sweep_collider};
