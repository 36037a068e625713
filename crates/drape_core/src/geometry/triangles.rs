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

pub fn area_of(triangles: &[[Vec3; 3]]) -> f32 {
    triangles.iter().map(|&[a, b, c]| 0.5 * (b - a).cross(c - a).length()).sum()
}

/// The least and the greatest corner of the box around `points`.
pub fn bounding_box(points: impl Iterator<Item = Vec3>) -> [Vec3; 2] {
    points.fold([Vec3::MAX, Vec3::MIN], |[low, high], it| [low.min(it), high.max(it)])
}

/// `count` points with their normals, spread evenly by area and at low-discrepancy places within their triangles.
pub fn spread_points(triangles: &[[Vec3; 3]], count: usize) -> Vec<[Vec3; 2]> {
    let area_normal = |&[a, b, c]: &[Vec3; 3]| (b - a).cross(c - a);
    let stride = triangles.iter().map(|it| area_normal(it).length()).sum::<f32>() / count as f32;
    let (mut points, mut covered) = (Vec::new(), 0.0);
    for triangle @ &[a, b, c] in triangles {
        covered += area_normal(triangle).length();
        while points.len() < count && (points.len() as f32 + 0.5) * stride < covered {
            let place = (points.len() as f32 * Vec2::new(0.754_877_7, 0.569_840_3) + 0.3).fract();
            let place = if place.element_sum() > 1.0 { 1.0 - place } else { place };
            points.push([
                a + place.x * (b - a) + place.y * (c - a),
                area_normal(triangle).normalize_or_zero(),
            ]);
        }
    }
    points
}
