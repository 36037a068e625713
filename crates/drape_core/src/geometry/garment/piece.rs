//! A connected piece of a mesh, and how its triangles meet.

use bevy_math::prelude::*;
use bevy_platform::collections::HashSet;

use crate::geometry::{csr::Csr, triangles::bounding_box};

/// Its lists have an entry for each triangle.
pub(super) struct Piece {
    /// The triangle's index in the whole mesh.
    pub faces: Vec<usize>,
    pub corners: Vec<[u32; 3]>,
    /// The triangle's normal times its area.
    pub area_normals: Vec<Vec3>,
    /// In m², and in m across the piece's box.
    pub area: f32,
    pub diagonal: f32,
}

/// How a piece's triangles meet. The back of a two-sided mesh meets nothing.
pub(super) struct Adjacency {
    /// For each triangle, those across its edges.
    pub neighbors: Csr<u32>,
    /// Each edge with one triangle: its two ends, and that triangle's third corner.
    pub border: Vec<[u32; 3]>,
}

impl Piece {
    pub fn new(faces: Vec<usize>, triangles: &[[u32; 3]], positions: &[Vec3]) -> Self {
        let corners: Vec<[u32; 3]> = faces.iter().map(|&it| triangles[it]).collect();
        let area_normals: Vec<Vec3> = (corners.iter())
            .map(|it| it.map(|it| positions[it as usize]))
            .map(|[a, b, c]| 0.5 * (b - a).cross(c - a))
            .collect();
        let [low, high] =
            bounding_box(corners.as_flattened().iter().map(|&it| positions[it as usize]));
        let area = area_normals.iter().map(|it| it.length()).sum();
        Self { faces, corners, area_normals, area, diagonal: low.distance(high) }
    }

    /// Each vertex, as often as triangles have it.
    pub fn vertices(&self) -> impl Iterator<Item = u32> + Clone {
        self.corners.as_flattened().iter().copied()
    }

    pub fn normal(&self, triangle: usize) -> Vec3 {
        self.area_normals[triangle].normalize_or_zero()
    }

    pub fn adjacency(&self) -> Adjacency {
        let mut seen = HashSet::new();
        let mut half_edges: Vec<([u32; 2], u32, u32)> = Vec::new();
        for (triangle, &[a, b, c]) in (0..).zip(&self.corners) {
            let mut sorted = [a, b, c];
            sorted.sort_unstable();
            if seen.insert(sorted) {
                let turns = [[a, b, c], [b, c, a], [c, a, b]];
                half_edges.extend(turns.map(|[a, b, far]| ([a.min(b), a.max(b)], far, triangle)));
            }
        }
        half_edges.sort_unstable();
        let pairs = half_edges.windows(2).filter(|it| it[0].0 == it[1].0);
        let pairs = pairs.flat_map(|it| [(it[0].2, it[1].2), (it[1].2, it[0].2)]);
        let alone = half_edges.chunk_by(|a, b| a.0 == b.0).filter(|it| it.len() == 1);
        Adjacency {
            neighbors: Csr::new(self.corners.len(), pairs),
            border: alone.map(|it| [it[0].0[0], it[0].0[1], it[0].1]).collect(),
        }
    }
}

impl Adjacency {
    /// The groups of triangles that meet, one to the next, where `joins` lets them.
    pub fn regions(&self, count: usize, joins: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
        let mut is_taken = vec![false; count];
        let grow = |seed: usize| {
            let mut region = (!std::mem::replace(&mut is_taken[seed], true)).then(|| vec![seed])?;
            let mut next = 0;
            while let Some(&from) = region.get(next) {
                for to in self.neighbors.of(from as u32).iter().map(|&it| it as usize) {
                    if joins(from, to) && !std::mem::replace(&mut is_taken[to], true) {
                        region.push(to);
                    }
                }
                next += 1;
            }
            Some(region)
        };
        (0..count).filter_map(grow).collect()
    }
}
