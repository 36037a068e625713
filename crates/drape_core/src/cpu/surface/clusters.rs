//! A cloth's vertices, edges and triangles, in *clusters* of neighbours. Each lies in one cluster.

use std::sync::{Mutex, RwLock};

use bevy_math::{Vec3A, bounding::Aabb3d};
use bevy_platform::collections::HashMap;
use fearless_simd::prelude::*;

use super::{
    boxes::PrimitiveBoxes,
    primitives::{Primitives, ROW},
    trajectories::Trajectories,
};
use crate::{
    abi::PATCH_CAPACITY,
    cpu::cloth::Tile,
    geometry::BoxTree,
    simd::lanes::LANES,
    sync::{lock, read, write},
};

/// Smaller clusters outdate their lists less often, and meet more others.
const TRIANGLES_PER_CLUSTER: usize = 512;

/// For each edge, lower end first, the far corners of its first two triangles.
pub(super) type EdgeWings = HashMap<[u32; 2], [Option<u32>; 2]>;

pub(super) struct Cluster {
    /// The vertices, edges and triangles: each kind at the index of its corners less one.
    pub primitives: [Primitives; 3],
    /// Every particle of the primitives, once.
    pub particles: Vec<u32>,
    /// The version of the trajectories that `boxes` hold. Whoever has this lock may renew them.
    boxed_for: Mutex<u64>,
    /// For each kind of primitive.
    pub boxes: RwLock<[PrimitiveBoxes; 3]>,
}

/// Clusters the triangles of each tile. In a cloth that `is_scattered` those would all overlap, so as many are made of
/// triangles that are near each other now.
pub(super) fn cluster(tiles: &[Tile], is_scattered: bool) -> (Vec<Cluster>, EdgeWings) {
    let (mut triangles, mut ranges) = (Vec::new(), Vec::new());
    for (index, tile) in tiles.iter().enumerate() {
        let first = triangles.len();
        let all = tile.facets.iter().map(|facet| facet.corners.map(|it| it.index()));
        let own = all
            .filter(|it| it[1] != it[2] && it[0].min(it[1]).min(it[2]) / PATCH_CAPACITY == index);
        triangles.extend(own.map(|corners| corners.map(|it| it as u32 * ROW)));
        let count = triangles.len() - first;
        let size = count.div_ceil(count.div_ceil(TRIANGLES_PER_CLUSTER).max(1)).max(1);
        ranges.extend(
            (first..first + count).step_by(size).map(|it| it..(it + size).min(first + count)),
        );
    }
    if is_scattered {
        triangles = by_position(tiles, &triangles);
    }
    let (mut wings, mut is_taken) =
        (EdgeWings::default(), vec![false; tiles.len() * PATCH_CAPACITY]);
    let clusters =
        ranges.into_iter().map(|it| Cluster::new(&triangles[it], &mut wings, &mut is_taken));
    (clusters.collect(), wings)
}

fn by_position(tiles: &[Tile], triangles: &[[u32; 3]]) -> Vec<[u32; 3]> {
    let particles: Vec<_> = tiles.iter().map(|it| read(&it.particles)).collect();
    let point = |corners: &[u32; 3]| {
        let index = (corners[0] / ROW) as usize;
        let pack = &particles[index / PATCH_CAPACITY][index % PATCH_CAPACITY / LANES];
        let position = Vec3A::from_slice(&pack.0[index % LANES]);
        Aabb3d { min: position, max: position }
    };
    let mut tree = BoxTree::default();
    tree.fill(triangles.iter().map(point).zip(0..));
    tree.ids().map(|it| triangles[it]).collect()
}

impl Cluster {
    /// A cluster of `triangles`, with those of their edges and vertices that no earlier cluster has.
    fn new(triangles: &[[u32; 3]], wings: &mut EdgeWings, is_taken: &mut [bool]) -> Self {
        let mut particles = triangles.as_flattened().to_vec();
        particles.sort_unstable();
        particles.dedup();
        let is_new = |it: &&u32| !std::mem::replace(&mut is_taken[(**it / ROW) as usize], true);
        let vertices: Vec<[u32; 1]> = particles.iter().filter(is_new).map(|&it| [it]).collect();
        let mut edges = Vec::new();
        for [a, b, c] in triangles.iter().flat_map(|&[a, b, c]| [[a, b, c], [b, c, a], [c, a, b]]) {
            let edge = [a.min(b), a.max(b)];
            match wings.entry(edge).or_default() {
                [first @ None, _] => {
                    *first = Some(c);
                    edges.push(edge);
                }
                [_, second] => _ = second.get_or_insert(c),
            }
        }
        Self {
            primitives: [
                Primitives::new(&vertices),
                Primitives::new(&edges),
                Primitives::new(triangles),
            ],
            particles,
            boxed_for: Default::default(),
            boxes: Default::default(),
        }
    }

    /// Brings the boxes up to this `version` of the trajectories. No thread reads them until they are.
    pub fn renew_boxes<S: Simd>(&self, simd: S, trajectories: &Trajectories, version: u64) {
        let mut boxed_for = lock(&self.boxed_for);
        if std::mem::replace(&mut *boxed_for, version) != version {
            for (boxes, primitives) in write(&self.boxes).iter_mut().zip(&self.primitives) {
                boxes.fill(simd, primitives, trajectories);
            }
        }
    }
}
