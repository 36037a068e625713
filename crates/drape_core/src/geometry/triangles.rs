//! Triangles, and the boxes around points.

use bevy_math::prelude::*;

/// A triangle lower than this share of its longest edge is a rounding error, not fabric.
const LEAST_HEIGHT: f32 = 1e-4;

/// Triangles over vertices that are not welded yet. Every index is in range, and names a finite position.
pub struct TriangleSoup<'a> {
    pub positions: &'a [Vec3],
    /// For each vertex. Empty when the mesh has no UVs.
    pub uvs: &'a [[f32; 2]],
    pub faces: Vec<[u32; 3]>,
}

/// Whether a triangle is not degenerate.
pub fn has_area([a, b, c]: [Vec3; 3]) -> bool {
    let longest_squared =
        a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
    (b - a).cross(c - a).length() > LEAST_HEIGHT * longest_squared
}

/// The least and the greatest corner of the box around `points`.
pub fn bounding_box(points: impl Iterator<Item = Vec3>) -> [Vec3; 2] {
    points.fold([Vec3::MAX, Vec3::MIN], |[low, high], it| [low.min(it), high.max(it)])
}
