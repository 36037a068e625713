//! Colliders that follow a skin and morph targets.
//!
//! Each has a rigid frame, that of its first joint, which is swept like any collider. Within that frame it has three
//! *key shapes*: as the frame's steps begin, as they end, and as it is drawn. Its own BVH is refitted around all three
//! whenever one changes, and a step names its place among them by a *phase*.

mod body;
mod morphs;
mod shape;
mod source;
mod systems;

pub(crate) use systems::DeformingMeshes;
pub(super) use systems::{deform_meshes, read_deforming_meshes};
