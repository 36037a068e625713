//! Turns a collider's mesh into the BVHs that a solver searches.
//!
//! Particles collide with the mesh's *faces*. The cloth between them collides with its *feature edges*: the
//! edges where the surface ends or turns away.

use std::f32::consts::PI;

use bevy_math::prelude::*;

use super::{
    bvh::{BvhQuery, BvhTraversal, Leaf, push_bvh, refit_bvh},
    csr::Csr,
    triangles::bounding_box,
    volume::enclosed_volume,
};
use crate::abi::{BvhEntry, KEY_SHAPES};

/// In radians. An edge that turns less lies in a flat face.
const LEAST_TURN: f32 = 1e-3;

/// A collider's shape, in its own space and before its scale.
pub struct ColliderMesh {
    /// The BVH of feature edges, then that of faces. A feature edge is its two ends, and the far corner
    /// of the face on each side.
    pub entries: Vec<BvhEntry>,
    /// Whether the mesh is closed and faces outwards.
    pub is_solid: bool,
    /// The least corner of the mesh's bounding box.
    pub low: Vec3,
    /// The greatest corner of that box.
    pub high: Vec3,
}

impl ColliderMesh {
    /// The mesh must be welded, or its seams count as borders.
    pub fn new(points: &[Vec3], triangles: &[[u32; 3]]) -> Self {
        let fans = Csr::fans(points.len(), triangles);
        let is_solid = enclosed_volume(points, &fans).is_some_and(|volume| volume > 0.0);
        let faces: Vec<Leaf<3>> = (triangles.iter())
            .map(|corners| corners.map(|it| points[it as usize]))
            .map(|points| Leaf { points, bounds: bounds_of(&points), sharpness: Vec2::ZERO })
            .collect();

        let mut entries = Vec::new();
        push_bvh(&mut entries, &find_feature_edges(points, triangles, is_solid));
        push_bvh(&mut entries, &faces);
        let [low, high] = bounds_of(points);
        Self { entries, is_solid, low, high }
    }

    /// A mesh whose points will move. It has only a BVH of faces, in which a leaf's one point holds the indices of the
    /// three corners. Then come the points: each one's place in the first key shape, its way to the second, and its
    /// way on to the third.
    pub fn deforming(points: &[Vec3A], triangles: &[[u32; 3]]) -> Self {
        let leaf = |corners: &[u32; 3]| Leaf {
            points: [UVec3::from(*corners).as_vec3()],
            bounds: bounds_of(&corners.map(|it| points[it as usize].into())),
            sharpness: Vec2::ZERO,
        };
        let mut entries = Vec::new();
        push_bvh(&mut entries, &Vec::from_iter(triangles.iter().map(leaf)));
        Self { entries, is_solid: false, low: Vec3::ZERO, high: Vec3::ZERO }
            .refitted([points; KEY_SHAPES], false)
    }

    /// A [`deforming`](Self::deforming) mesh with these key shapes, and with its faces turned round if `is_mirrored`.
    pub fn refitted(&self, keys: [&[Vec3A]; KEY_SHAPES], is_mirrored: bool) -> Self {
        let [first, second, third] = keys;
        let mut entries = Vec::with_capacity(self.entries.len());
        entries.extend_from_slice(&self.entries[..self.entries[0].word as usize]);
        refit_bvh(&mut entries, |leaf| {
            let indices = &mut leaf[0].point;
            if is_mirrored {
                *indices = indices.xzy();
            }
            let (mut low, mut high) = (Vec3A::MAX, Vec3A::MIN);
            for index in indices.to_array().map(|it| it as usize) {
                let [a, b, c] = [first[index], second[index], third[index]];
                (low, high) = (low.min(a).min(b).min(c), high.max(a).max(b).max(c));
            }
            [low, high]
        });
        for ((&a, &b), &c) in first.iter().zip(second).zip(third) {
            entries.extend([a, b - a, c - b].map(|it| BvhEntry { point: it.into(), word: 0 }));
        }
        let [center, half_size] = [entries[0].point, entries[1].point];
        Self { entries, is_solid: false, low: center - half_size, high: center + half_size }
    }

    /// The corners of each face of a [`deforming`](Self::deforming) mesh.
    pub fn deforming_triangles(&self) -> impl Iterator<Item = [u32; 3]> {
        let all = BvhQuery { center: Vec3A::ZERO, half_size: Vec3A::MAX, sharpness: Vec2::NEG_ONE };
        let (mut walk, _) = BvhTraversal::new(&self.entries, Vec3::ONE);
        std::iter::from_fn(move || walk.next_leaf(&all)).map(|(_, [it])| it.as_uvec3().into())
    }

    /// One feature edge from -Y to +Y, with no face. With a radius it is a capsule or a sphere.
    pub fn rod() -> Self {
        let points = [Vec3::NEG_Y, Vec3::Y, Vec3::Y, Vec3::Y];
        let feature_edge =
            Leaf { points, bounds: bounds_of(&points), sharpness: Vec2::new(1e9, 0.0) };
        let mut entries = Vec::new();
        push_bvh(&mut entries, &[feature_edge]);
        Self { entries, is_solid: true, low: Vec3::NEG_Y, high: Vec3::Y }
    }

    /// The feature edges of the cube from -1 to 1.
    pub fn cube() -> Self {
        let feature_edges: Vec<Leaf<4>> = (0..12)
            .map(|index| {
                let [along, first, second] =
                    [0, 1, 2].map(|turn| Vec3::AXES[(index / 4 + turn) % 3]);
                let [first, second] = [(first, 1), (second, 2)]
                    .map(|(it, bit)| if index & bit == 0 { it } else { -it });
                let middle = first + second;
                let points = [middle - along, middle + along, first - second, second - first];
                Leaf {
                    points,
                    bounds: bounds_of(&points[..2]),
                    sharpness: Vec2::new(0.5 * PI, 0.0),
                }
            })
            .collect();
        let mut entries = Vec::new();
        push_bvh(&mut entries, &feature_edges);
        Self { entries, is_solid: true, low: Vec3::NEG_ONE, high: Vec3::ONE }
    }
}

fn bounds_of(points: &[Vec3]) -> [Vec3; 2] {
    bounding_box(points.iter().copied())
}

fn find_feature_edges(points: &[Vec3], triangles: &[[u32; 3]], is_solid: bool) -> Vec<Leaf<4>> {
    // Each half-edge: its ends in rising order, whether its face runs them so, and the wing.
    let mut half_edges: Vec<([u32; 2], bool, u32)> = (triangles.iter())
        .flat_map(|&[a, b, c]| [[a, b, c], [b, c, a], [c, a, b]])
        .map(|[start, end, wing]| ([start.min(end), start.max(end)], start < end, wing))
        .collect();
    half_edges.sort_unstable();
    let feature_edge = |half_edges: &[([u32; 2], bool, u32)]| {
        let (([start, end], _, backward), (.., forward)) =
            (half_edges[0], half_edges[half_edges.len() - 1]);
        let points = [start, end, forward, backward].map(|it| points[it as usize]);
        let along = (points[1] - points[0]).normalize();
        let [first, second] =
            [2, 3].map(|it| (points[it] - points[0]).reject_from_normalized(along));
        let turn = first.cross(second).length().atan2(-first.dot(second));
        let is_concave = is_solid && half_edges.len() == 2 && along.cross(first).dot(second) > 0.0;
        // A border turns once. A fold may be one of many that round a corner.
        let width = 0.5 * (first.length() + second.length());
        let per_metre = if forward == backward { 0.0 } else { turn / width };
        (turn > LEAST_TURN && !is_concave).then(|| Leaf {
            points,
            bounds: bounds_of(&points[..2]),
            sharpness: Vec2::new(turn, per_metre),
        })
    };
    half_edges.chunk_by(|a, b| a.0 == b.0).filter_map(feature_edge).collect()
}
