//! Meshes as plain triangles: welding, subdivision, curves, volumes, BVHs and closest points.

mod box_tree;
mod bvh;
mod capsules;
mod closest_point;
mod collider_mesh;
mod cover;
mod csr;
mod curves;
mod disjoint_sets;
mod fan;
mod garment;
mod solid;
mod stencil;
mod subdivision;
mod triangles;
mod volume;
mod wave;
mod weld;

pub use box_tree::{BoxTree, EMPTY_BOX, TreePlace, box_around, grown};
pub use bvh::{BvhNode, BvhQuery, BvhTraversal};
pub use capsules::FittedCapsule;
pub use closest_point::{ClosestPointSearch, closest_barycentric};
pub use collider_mesh::ColliderMesh;
pub use cover::cover_with_capsules;
pub use csr::Csr;
pub use curves::{Curves, Features};
pub use disjoint_sets::DisjointSets;
pub(crate) use fan::{CORNER_TURN, Fan};
pub use garment::{Garment, Host};
pub use solid::way_out_of_solid;
pub use stencil::{Stencil, reach_among};
pub use subdivision::{Subdivision, extend_between};
pub use triangles::{TriangleSoup, area_of, bounding_box, has_area, spread_points};
pub(crate) use volume::enclosed_volume;
pub use wave::wave;
pub use weld::{Welded, weld};
