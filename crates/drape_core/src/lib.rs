//! The parts of [`bevy_drape`](https://docs.rs/bevy_drape) that need neither Bevy's ECS nor its renderer, and so compile
//! beside them. Depend on `bevy_drape`: what it does not export from here may change in any release.
//!
//! Each module uses only those above it.
//!
//! | Module | Job |
//! |---|---|
//! | [`abi`] | The records and constants that both backends read |
//! | [`sharing`] | Holds equal rest data once |
//! | [`spatial_hash`] | Finds the points near a point |
//! | [`geometry`] | Welding, subdivision, BVHs and closest points |
//! | [`bake`] | From particles and pins to rest data: masses, elements, tethers and patches |
//! | [`topology`] | Tears and cuts |
//! | [`frame`] | What a backend is given: packed cloths, and one frame's steps |
//! | [`cpu`] | The SIMD solver |
//! | [`vertices`] | Positions, normals and tangents from the CPU's particles |
//! | [`recording`] | Loops, prediction and normals for recorded cloth |
//! | `voronoi` | The circles' diagram and physics, with the feature `circles` |

pub mod abi;
pub mod bake;
pub mod cpu;
pub mod frame;
pub mod geometry;
pub mod recording;
pub mod sharing;
mod simd;
pub mod spatial_hash;
pub mod sync;
pub mod topology;
pub mod vertices;
#[cfg(feature = "circles")]
pub mod voronoi;
