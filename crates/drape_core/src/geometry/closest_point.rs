//! Finds the point of a surface that is nearest to another.

use bevy_math::prelude::*;

use super::{
    bvh::{Leaf, Walk, Wanted, push_tree},
    triangles::corners,
};
use crate::abi::BvhEntry;

pub struct SurfaceSearch<'a> {
    positions: &'a [Vec3],
    triangles: &'a [[u32; 3]],
    /// A leaf's points hold the index of its triangle, as two exact halves.
    tree: Vec<BvhEntry>,
    first_reach: f32,
}

impl<'a> SurfaceSearch<'a> {
    /// There must be a triangle, and each must have area.
    pub fn new(positions: &'a [Vec3], triangles: &'a [[u32; 3]]) -> Self {
        let leaf = |(index, triangle): (u32, &[u32; 3])| Leaf {
            points: [Vec3::new((index >> 16) as f32, (index & 0xffff) as f32, 0.0); 3],
            bounds: corners(triangle.iter().map(|&it| positions[it as usize])),
            sharpness: Vec2::ZERO,
        };
        let leaves: Vec<Leaf<3>> = (0..).zip(triangles).map(leaf).collect();
        let first_reach = 0.1 * leaves[0].bounds[0].distance(leaves[0].bounds[1]);
        let mut tree = Vec::new();
        push_tree(&mut tree, &leaves);
        Self { positions, triangles, tree, first_reach }
    }

    /// The index of its triangle. `None` if `point` is out of all range.
    pub fn nearest(&self, point: Vec3) -> Option<u32> {
        let reaches = std::iter::successors(Some(self.first_reach), |it| Some(2.0 * it));
        reaches.take_while(|&it| it < 1e9).find_map(|reach| {
            let wanted = Wanted {
                center: point.into(),
                half_size: Vec3A::splat(reach),
                sharpness: Vec2::NEG_ONE,
            };
            let (mut walk, _) = Walk::new(&self.tree, Vec3::ONE);
            let found = std::iter::from_fn(|| walk.next_leaf(&wanted)).map(|(_, [index])| {
                let index = (index.x as u32) << 16 | index.y as u32;
                let triangle = self.triangles[index as usize];
                let corners = Mat3::from_cols_array_2d(
                    &triangle.map(|it| (self.positions[it as usize] - point).into()),
                );
                ((corners * nearest_to_origin(corners)).length(), index)
            });
            found.filter(|it| it.0 <= reach).min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
        })
    }
}

/// Each corner's share in the point of a triangle that is nearest to the origin.
pub fn nearest_to_origin(corners: Mat3) -> Vec3 {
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
    let distance = |shares: &Vec3| (corners * *shares).length_squared();
    on_edges.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(Vec3::X)
}
