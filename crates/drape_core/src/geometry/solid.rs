//! Finds the way out of a closed mesh.

use bevy_math::prelude::*;

use super::{
    bvh::{BvhQuery, BvhTraversal},
    closest_point::closest_barycentric,
};
use crate::abi::BvhEntry;

/// In m: longer than any mesh.
const FAR: f32 = 1e9;
/// In barycentric weight: how far past its edges a face stops a ray, so that rounding lets none between two.
const EDGE_OVERLAP: f32 = 1e-5;

/// The way from `point` to the nearest face of a solid, if the point is inside. `bvhs` start with the solid's own, and
/// `point` is in its space, after its `scale`.
pub fn way_out_of_solid(bvhs: &[BvhEntry], scale: Vec3, point: Vec3) -> Option<Vec3> {
    let (_, faces) = BvhTraversal::new(bvhs, scale);
    let faces_within = |center: Vec3, half_size: Vec3| {
        let wanted = BvhQuery {
            center: center.into(),
            half_size: half_size.into(),
            sharpness: Vec2::NEG_ONE,
        };
        let (mut walk, _) = BvhTraversal::new(faces, scale);
        std::iter::from_fn(move || walk.next_leaf::<3>(&wanted))
            .map(move |it| it.1.map(|it| it - point))
    };

    // A point is inside if the first face above it looks away.
    let above = faces_within(point, Vec3::Y * FAR).filter_map(|[a, b, c]| {
        let areas = Vec3::new(b.cross(c).y, c.cross(a).y, a.cross(b).y);
        let weights = areas / areas.element_sum();
        let height = weights.dot(Vec3::new(a.y, b.y, c.y));
        let is_hit = weights.is_finite() && weights.min_element() >= -EDGE_OVERLAP && height >= 0.0;
        is_hit.then_some((height, areas.element_sum() * scale.element_product() > 0.0))
    });
    let (depth, _) = above.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|it| it.1)?;
    let ways = faces_within(point, Vec3::splat(depth)).map(|[a, b, c]| {
        let corners = Mat3::from_cols(a, b, c);
        corners * closest_barycentric(corners)
    });
    let shortest =
        ways.filter(|it| it.is_finite()).min_by(|a, b| a.length().total_cmp(&b.length()));
    Some(shortest.unwrap_or(Vec3::Y * depth))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::ColliderMesh;

    #[test]
    fn the_way_out_of_an_octahedron_is_that_of_its_planes() {
        let points = [Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z];
        let triangles: Vec<[u32; 3]> = (0..8_u32)
            .map(|it| ([0, 1, 2].map(|axis| axis + 3 * (it >> axis & 1)), it.count_ones() % 2 == 0))
            .map(|([a, b, c], is_even)| if is_even { [a, b, c] } else { [a, c, b] })
            .collect();
        let mesh = ColliderMesh::new(&points, &triangles);
        assert!(mesh.is_solid);
        // A grid puts many points right under edges and corners.
        let grid = (0..11 * 11 * 11)
            .map(|it| 0.23 * (IVec3::new(it % 11, it / 11 % 11, it / 121) - 5).as_vec3());
        for (point, scale) in grid.zip([Vec3::ONE, Vec3::new(-1.0, 1.0, 1.0)].into_iter().cycle()) {
            let depth = (1.0 - point.abs().element_sum()) / 3.0_f32.sqrt();
            let found = way_out_of_solid(&mesh.entries, scale, point).map(Vec3::length);
            assert_eq!(found.is_some(), depth > 0.0, "{point}");
            assert!(found.is_none_or(|it| (it - depth).abs() < 1e-5), "{point}");
        }
    }
}
