//! A cloth's vertices, edges and triangles, in *clusters* of neighbours. Each lies in one cluster.

use std::sync::{Mutex, RwLock};

use bevy_platform::collections::HashMap;
use fearless_simd::prelude::*;

use super::{
    boxes::PrimitiveBoxes,
    primitives::{Primitives, ROW},
    trajectories::Trajectories,
};
use crate::sync::{lock, write};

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

impl Cluster {
    /// A cluster of `triangles`, with those of their edges and vertices that no earlier cluster has.
    pub fn new(triangles: &[[u32; 3]], wings: &mut EdgeWings, is_taken: &mut [bool]) -> Self {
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
