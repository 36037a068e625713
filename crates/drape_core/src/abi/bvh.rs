//! The record that a collider's bounding volume hierarchy is made of. `geometry/bvh.rs` gives the layout.

use bevy_math::prelude::*;
use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BvhEntry {
    pub point: Vec3,
    pub word: u32,
}
