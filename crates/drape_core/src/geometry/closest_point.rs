//! Finds the point of a surface that is nearest to another.

use bevy_math::prelude::*;

use super::{
    bvh::{BvhQuery, BvhTraversal, Leaf, push_bvh},
    triangles::bounding_box,
};
use crate::abi::BvhEntry;

/// Closest-point queries against a triangle mesh, through a BVH.
pub struct ClosestPointSearch<'a> {
    positions: &'a [Vec3],
    triangles: &'a [[u32; 3]],
    /// A leaf's points hold the index of its triangle, as two exact halves.
    bvh: Vec<BvhEntry>,
    /// The radius of the first search, which doubles until it holds a triangle.
    first_reach: f32,
}

impl<'a> ClosestPointSearch<'a> {
    /// There must be a triangle, and each must have area.
    pub fn new(positions: &'a [Vec3], triangles: &'a [[u32; 3]]) -> Self {
        let leaf = |(index, triangle): (u32, &[u32; 3])| Leaf {
            points: [Vec3::new((index >> 16) as f32, (index & 0xffff) as f32, 0.0); 3],
            bounds: bounding_box(triangle.iter().map(|&it| positions[it as usize])),
            sharpness: Vec2::ZERO,
        };
        let leaves: Vec<Leaf<3>> = (0..).zip(triangles).map(leaf).collect();
        let first_reach = 0.1 * leaves[0].bounds[0].distance(leaves[0].bounds[1]);
        let mut bvh = Vec::new();
        push_bvh(&mut bvh, &leaves);
        Self { positions, triangles, bvh, first_reach }
    }

    /// The index of the triangle nearest to `point`. `None` if `point` is out of all range.
    pub fn nearest(&self, point: Vec3) -> Option<u32> {
        let reaches = std::iter::successors(Some(self.first_reach), |it| Some(2.0 * it));
        reaches.take_while(|&it| it < 1e9).find_map(|reach| {
            let wanted = BvhQuery {
                center: point.into(),
                half_size: Vec3A::splat(reach),
                sharpness: Vec2::NEG_ONE,
            };
            let (mut walk, _) = BvhTraversal::new(&self.bvh, Vec3::ONE);
            let found = std::iter::from_fn(|| walk.next_leaf(&wanted)).map(|(_, [index])| {
                let index = (index.x as u32) << 16 | index.y as u32;
                let triangle = self.triangles[index as usize];
                let corners = Mat3::from_cols_array_2d(
                    &triangle.map(|it| (self.positions[it as usize] - point).into()),
                );
                ((corners * closest_barycentric(corners)).length(), index)
            });
            found.filter(|it| it.0 <= reach).min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
        })
    }

    /// The corner of that triangle which is nearest to the closest point, and the distance to that point.
    pub fn nearest_vertex(&self, point: Vec3) -> Option<(u32, f32)> {
        let triangle = self.triangles[self.nearest(point)? as usize];
        let corners = Mat3::from_cols_array_2d(
            &triangle.map(|it| (self.positions[it as usize] - point).into()),
        );
        let barycentric = closest_barycentric(corners);
        Some((triangle[barycentric.max_position()], (corners * barycentric).length()))
    }
}

/// The barycentric weights of the point of a triangle that is nearest to the origin.
pub fn closest_barycentric(corners: Mat3) -> Vec3 {
    let [a, b, c] = [corners.x_axis, corners.y_axis, corners.z_axis];
    let normal = (b - a).cross(c - a);
    let areas = Vec3::new(b.cross(c).dot(normal), c.cross(a).dot(normal), a.cross(b).dot(normal));
    if areas.min_element() >= 0.0 && areas.element_sum() > 0.0 {
        return areas / areas.element_sum();
    }
    let on_edges = [0, 1, 2].map(|k| {
        let (start, edge) = (corners.col(k), corners.col((k + 1) % 3) - corners.col(k));
        Vec3::AXES[k].lerp(
            Vec3::AXES[(k + 1) % 3],
            (-start.dot(edge) / edge.length_squared()).clamp(0.0, 1.0),
        )
    });
    let distance = |barycentric: &Vec3| (corners * *barycentric).length_squared();
    on_edges.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(Vec3::X)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_points(count: usize, rng: &mut fastrand::Rng) -> Vec<Vec3> {
        (0..count).map(|_| Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0).collect()
    }

    #[test]
    fn no_corner_of_a_triangle_lies_behind_its_closest_point() {
        for &[a, b, c] in random_points(3000, &mut fastrand::Rng::with_seed(1)).as_chunks().0 {
            let barycentric = closest_barycentric(Mat3::from_cols(a, b, c));
            assert!(
                barycentric.min_element() >= 0.0 && (barycentric.element_sum() - 1.0).abs() < 1e-5
            );
            // In a convex set, only the closest point has all the others beyond it.
            let closest = Mat3::from_cols(a, b, c) * barycentric;
            assert!([a, b, c].iter().all(|&it| (it - closest).dot(closest) > -1e-4));
        }
    }

    #[test]
    fn the_search_finds_the_triangle_that_brute_force_does() {
        let mut rng = fastrand::Rng::with_seed(2);
        let (centers, arms) = (random_points(100, &mut rng), random_points(300, &mut rng));
        let positions: Vec<Vec3> = (0..300).map(|it| centers[it / 3] + 0.2 * arms[it]).collect();
        let triangles: Vec<[u32; 3]> = (0..100).map(|it| [0, 1, 2].map(|k| 3 * it + k)).collect();
        let search = ClosestPointSearch::new(&positions, &triangles);
        for point in random_points(100, &mut rng).into_iter().map(|it| 2.0 * it) {
            let distance = |triangle: u32| {
                let [a, b, c] =
                    triangles[triangle as usize].map(|it| positions[it as usize] - point);
                (Mat3::from_cols(a, b, c) * closest_barycentric(Mat3::from_cols(a, b, c))).length()
            };
            assert_eq!(
                search.nearest(point).map(distance),
                (0..100).map(distance).reduce(f32::min)
            );
        }
        assert_eq!(search.nearest(Vec3::splat(1e12)), None);
    }
}
