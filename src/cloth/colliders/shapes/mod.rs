//! The BVHs of rigid colliders, and the solvers' record of a shape that moves.

mod bvhs;
mod indexing;
mod mesh_source;
mod sheared;
mod swept;

pub(super) use bvhs::{ColliderMeshes, read_collider_meshes};
#[cfg(feature = "avian")]
pub(crate) use indexing::LARGEST_INDEXED_AT_ONCE;
pub(super) use mesh_source::{in_terms_of_colliders, missing_asset, missing_component};
pub(super) use swept::{FINE_SHARE, PlacedBvh, place_of, sweep_collider};
