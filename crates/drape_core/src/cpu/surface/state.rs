//! What a cloth keeps in `SelfCollision::Surface` alone.

use std::sync::{Mutex, RwLock};

use bevy_math::prelude::*;

use super::{
    clusters::{Cluster, EdgeWings, cluster},
    pair_cache::PairCache,
    primitives::Primitives,
    trajectories::Trajectories,
};
use crate::{
    abi::PATCH_CAPACITY,
    cpu::cloth::{CpuCloth, Tile},
    sync::{lock, own, read},
};

/// What a surface keeps of its island's last step.
#[derive(Clone, Copy, Default)]
pub(super) struct History {
    /// A hash of the indices of the island's surfaces, by which lists of pairs name them. `None` outdates those lists.
    pub company: Option<u64>,
    /// The substeps so far. A gap in the count outdates every list of pairs.
    pub substeps: u64,
    /// The steps until the next search for intersections.
    pub calm_steps: u32,
    /// `ClusterHash::version`.
    pub version: u64,
}

pub(super) struct Surface {
    pub history: Mutex<History>,
    pub clusters: Vec<Cluster>,
    is_scattered: bool,
    /// For each cluster, the near pairs that it leads.
    pub caches: Vec<Mutex<PairCache>>,
    pub wings: EdgeWings,
    pub trajectories: RwLock<Trajectories>,
    /// Each particle's corrections as in `ContactSums`, until they are handed to its tile.
    pub sums: Mutex<Vec<[i32; 4]>>,
}

impl Surface {
    pub fn new(tiles: &[Tile]) -> Self {
        let rows = tiles.len() * PATCH_CAPACITY;
        let (clusters, wings) = cluster(tiles, false);
        let trajectories = RwLock::new(Trajectories::new(rows, clusters.len()));
        let caches = clusters.iter().map(|_| Mutex::default()).collect();
        let sums = Mutex::new(vec![[0; 4]; rows]);
        Self {
            history: Mutex::default(),
            clusters,
            is_scattered: false,
            caches,
            wings,
            trajectories,
            sums,
        }
    }

    /// Before each step: clusters the triangles anew while the cloth's pieces are scattered, and once they no longer are.
    /// That costs less than a substep.
    pub fn follow_pieces(&mut self, tiles: &[Tile]) {
        let is_scattered = tiles.iter().any(Tile::is_scattered);
        if std::mem::replace(&mut self.is_scattered, is_scattered) || is_scattered {
            (self.clusters, self.wings) = cluster(tiles, is_scattered);
            lock(&self.history).company = None;
        }
    }

    /// Forgets what the last step marked, and which clusters overflowed.
    pub fn forget_history(&mut self) {
        let trajectories = own(&mut self.trajectories);
        trajectories.marks.fill(0);
        trajectories.is_pressed.fill(false);
        trajectories.is_marked = false;
        self.caches.iter().for_each(|cache| lock(cache).resumes_at = 0);
    }

    /// Moves the corrections to the contact sums of the cloth's tiles.
    pub fn hand_over_sums(&self, cloth: &CpuCloth) {
        let mut sums = lock(&self.sums);
        for (tile, own) in cloth.tiles.iter().zip(sums.chunks_mut(PATCH_CAPACITY)) {
            let mut sums = lock(&tile.sums);
            for (sum, own) in sums.of_packs.as_flattened_mut().iter_mut().zip(own) {
                *sum = IVec4::from(*sum).wrapping_add(std::mem::take(own).into()).into();
            }
        }
    }

    /// An estimate of the surface's memory, without the lists of pairs, which come and go.
    pub fn bytes(&self) -> usize {
        let clusters = self.clusters.iter().flat_map(|it| &it.primitives).map(Primitives::bytes);
        clusters.sum::<usize>()
            + 24 * self.wings.capacity()
            + 83 * read(&self.trajectories).paths.len()
    }
}

/// The solver's cloths, and the surface of each that has one.
#[derive(Clone, Copy)]
pub(super) struct SurfaceCloths<'a> {
    pub cloths: &'a [CpuCloth],
    pub surfaces: &'a [Option<Surface>],
}

impl<'a> SurfaceCloths<'a> {
    pub fn cloth(self, index: u32) -> &'a CpuCloth {
        &self.cloths[index as usize]
    }

    pub fn surface(self, index: u32) -> &'a Surface {
        self.surfaces[index as usize].as_ref().expect("only cloths with a surface are listed")
    }

    /// Sets bits of a cloth's `Summary::shortfalls`.
    pub fn report(self, index: u32, shortfalls: u32) {
        lock(&self.cloth(index).tiles[0].sums).shortfalls |= shortfalls;
    }
}
