//! The records of colliders that stand still.

use bevy_math::prelude::*;
use bytemuck::Zeroable;
use drape_core::abi::{Layers, PLANE, ROUNDED_BOX, SweptCollider, TAPERED};

pub const ALL_LAYERS: Layers = Layers([!0; 2]);

/// It lies within `reach` of `center`. Its BVH is the buffer's first, which is that of a rod.
pub fn collider(kind: u32, center: Vec3, reach: f32) -> SweptCollider {
    SweptCollider {
        kind,
        rotation: Quat::IDENTITY.to_array(),
        offset: center,
        friction: 0.5,
        low: center - reach,
        high: center + reach,
        arm: reach,
        layers: ALL_LAYERS,
        ..Zeroable::zeroed()
    }
}

/// The plane y = 0.
pub fn floor() -> SweptCollider {
    SweptCollider { finest_edge_cell: 1e30, ..collider(PLANE, Vec3::ZERO, 1e30) }
}

pub fn sphere(center: Vec3, radius: f32) -> SweptCollider {
    SweptCollider {
        radius,
        finest_edge_cell: 0.5 * radius,
        ..collider(ROUNDED_BOX, center, radius)
    }
}

/// An upright tapered capsule. `radius` is that of its thin end.
pub fn limb(center: Vec3, radius: f32, length: f32) -> SweptCollider {
    SweptCollider {
        radius,
        slope: 0.1,
        scale: 0.5 * length * Vec3::Y,
        finest_edge_cell: 0.5 * radius,
        ..collider(TAPERED, center, radius + length)
    }
}
