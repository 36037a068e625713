//! Finds the points near a point, on the CPU or the GPU. It knows nothing of cloth.
//!
//! Space is cut into cubic cells, and each cell hashes to a slot of a fixed table. A counting sort
//! (count, prefix sum, scatter) groups the points by slot. Querying all points gives compressed
//! adjacency lists: `first_adjacent[i]..first_adjacent[i + 1]` indexes `adjacent_ids`.

#[cfg(feature = "gpu")]
pub mod gpu;

pub use drape_core::spatial_hash::{SpatialHash, SpatialHashError};
