//! A collider as the solvers see it. `gpu/types.wgsl` explains the fields.

use bevy_math::prelude::*;
use bytemuck::{Pod, Zeroable};

use super::records::Layers;

/// `near.wgsl` has a bit for each of this many.
pub const MOST_COLLIDERS: usize = 4096;
/// The kinds of [`SweptCollider`].
pub const PLANE: u32 = 0;
pub const ROUNDED_BOX: u32 = 1;
pub const TAPERED: u32 = 2;
pub const SHELL: u32 = 3;
pub const SOLID: u32 = 4;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SweptCollider {
    pub rotation: [f32; 4],
    pub origin: IVec3,
    pub kind: u32,
    pub offset: Vec3,
    pub friction: f32,
    pub travel: Vec3,
    pub radius: f32,
    pub turn: Vec3,
    pub finest_edge_cell: f32,
    pub scale: Vec3,
    pub first_entry: u32,
    pub low: Vec3,
    /// How far any point of the surface moves, in m. For a plane, the point at its centre.
    pub sweep: f32,
    pub high: Vec3,
    pub slope: f32,
    pub layers: Layers,
    pub body: u32,
    pub arm: f32,
    pub lever: Vec3,
    pub impulse_unit: f32,
}
