//! A cloth's bounds in the world.

use bevy::{camera::primitives::Aabb, math::bounding::Aabb3d, prelude::*};

/// The box along the world's axes around an entity's `bounds`, grown by `margin` metres.
pub(crate) fn world_bounds(bounds: &Aabb, pose: &GlobalTransform, margin: f32) -> Aabb3d {
    let pose = pose.affine();
    Aabb3d::new(
        pose.transform_point3a(bounds.center),
        pose.matrix3.abs() * bounds.half_extents + margin,
    )
}
