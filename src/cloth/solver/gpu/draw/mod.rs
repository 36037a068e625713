//! Draws cloth on the GPU, and the meshes that are attached to it.

mod copier;
#[cfg(feature = "pbr")]
mod placing;
mod writer;

#[cfg(feature = "pbr")]
pub(super) use placing::{MeshPlacer, place_meshes, upload_placements};
pub(super) use writer::{VertexKernels, VertexWriter};
