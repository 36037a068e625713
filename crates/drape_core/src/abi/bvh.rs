//! What a collider's bounding volume hierarchy (BVH) is made of. `geometry/bvh.rs` gives the layout.

use bevy_math::prelude::*;
use bytemuck::{Pod, Zeroable};

use super::declare::shared;

shared! {
    /// The entries that a BVH's node takes.
    pub const BVH_NODE_LENGTH: usize = 2;
    /// The entries of a node and a feature edge's four points. A node with children is longer.
    pub const BVH_LONGEST_LEAF: usize = BVH_NODE_LENGTH + 4;
    /// The shapes that a deforming mesh has in a frame: as the steps begin, as they end, and as it is drawn.
    pub const KEY_SHAPES: usize = 3;
}

/// Half a node, or a point of a leaf. Shaders read it as a `vec4u`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BvhEntry {
    pub point: Vec3,
    pub word: u32,
}
