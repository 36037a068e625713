//! From meshes and components to rest data, and to the binding of a mesh's vertices to particles. All of it is pure, so
//! any thread can run it.

mod attributes;
mod bake_input;
mod binder;
mod drawing;
mod drawn_mesh;
mod embedding;
mod factors;
mod geometry;
mod merging;
#[cfg(feature = "gpu")]
mod morphing;
mod paint;
mod particle_mesh;
mod pinning;
mod reduction;
mod rest_data;
mod seams;
mod shared_bake;
mod skin;
mod smoothing;
mod source;
mod subdivide;
mod tessellation;
mod torn;

pub(crate) use bake_input::{BakeInput, ShapeSource};
pub(crate) use drawing::Drawing;
pub(crate) use drawn_mesh::DrawnMesh;
pub(crate) use merging::SourceMesh;
#[cfg(any(feature = "gltf", feature = "inspector"))]
pub(crate) use paint::WHITE;
pub(crate) use particle_mesh::{ParticleMesh, VertexHost};
#[cfg(feature = "inspector")]
pub(crate) use pinning::select_pins;
pub(crate) use rest_data::{Fingerprint, RestData, rotation_of};
pub(crate) use skin::read_influences;
pub(crate) use smoothing::smooth;
pub(crate) use source::read_surface;
