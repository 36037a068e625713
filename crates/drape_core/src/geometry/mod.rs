//! Meshes as plain triangles: welding, subdivision, volumes, BVHs and closest points.

mod bvh;
mod capsules;
mod closest_point;
mod collider_mesh;
mod csr;
mod subdivision;
mod triangles;
mod volume;
mod weld;

pub use bvh::{Node, Walk, Wanted};
pub use capsules::{FittedCapsule, fit_capsule};
pub use closest_point::{SurfaceSearch, nearest_to_origin};
pub use collider_mesh::ColliderMesh;
pub use csr::Csr;
pub use subdivision::{Subdivision, extend_between};
pub use triangles::{TriangleSoup, corners, has_area};
pub(crate) use volume::enclosed_volume;
pub use weld::{Welded, weld};
