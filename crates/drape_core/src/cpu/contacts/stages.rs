//! Once a substep: the stages of `SelfCollision::Particles`, as each worker walks through them.

use std::sync::RwLock;

use fearless_simd::{Level, prelude::*};

use super::{
    boxes::box_tile,
    broad_phase::{NeighborCounts, collide_fragments, collide_tiles},
    narrow_phase::ParticlePairs,
    scattered::{FragmentPairs, ScatteredTiles},
    tile_pair::TilePair,
};
use crate::{
    abi::SHORTFALL_CROWDED,
    cpu::{
        cloth::{CpuCloth, PartId},
        support::{BoxHash, HashedBox, Substep, Worker},
    },
    simd::{
        lanes::*,
        prefetch::{lines_under, prefetch},
    },
    sync::{lock, read, write},
};

/// One worker's own memory for contacts between particles.
#[derive(Default)]
pub(crate) struct ContactMemory {
    /// The jobs of the tiles that the hash paired with the tile in hand.
    neighbors: Vec<usize>,
    fragments: FragmentPairs,
    pairs: ParticlePairs,
}

/// What an island's tiles search for each other.
#[derive(Default)]
pub(crate) struct ContactSearch {
    hash: BoxHash,
    scattered: ScatteredTiles,
}

pub(crate) struct ContactStages<'a> {
    pub level: Level,
    pub cloths: &'a [CpuCloth],
    /// The tiles of the island's cloths that collide. A tile's job is its index here.
    pub tiles: &'a [PartId],
    pub search: &'a RwLock<ContactSearch>,
    pub substep: Substep<'a>,
}

impl ContactStages<'_> {
    /// Renews the tiles' boxes, and hashes them.
    pub fn hash_tiles(&self, worker: &mut Worker) {
        worker.share(self.tiles.len(), |job| {
            let (_, tile) = self.tiles[job].tile(self.cloths);
            in_lanes!(self.level, simd => box_tile(simd, tile));
        });
        worker.share(1, |_| {
            let ContactSearch { hash, scattered } = &mut *write(self.search);
            scattered.renew(self.cloths, self.tiles, self.substep);
            hash.create(self.tiles.iter().enumerate().map(|(job, id)| {
                let (cloth, tile) = id.tile(self.cloths);
                let corners = read(&tile.scratch).boxes.whole.swept(self.substep.seconds());
                match scattered.holds(job) {
                    true => HashedBox::NOTHING,
                    false => HashedBox::new(cloth.state.next_origin, corners),
                }
            }));
        });
    }

    /// Adds to the tiles' contact sums.
    pub fn solve_contacts(&self, worker: &mut Worker, memory: &mut ContactMemory) {
        worker.share(self.tiles.len(), |job| {
            let search = read(self.search);
            search.hash.query(job, &mut memory.neighbors);
            in_lanes!(self.level, simd => self.collide_tile(simd, job, memory));

            let (tile, seconds) = (self.tiles[job].tile(self.cloths).1, self.substep.seconds());
            if search.scattered.find_pairs(job, tile, seconds, &mut memory.fragments) {
                lock(&tile.sums).shortfalls |= SHORTFALL_CROWDED;
            }
            for (other, fragments) in search.scattered.by_tile(&memory.fragments) {
                if let Some(tiles) = self.pair([job, other]) {
                    in_lanes!(self.level, simd => collide_fragments(simd, &tiles, fragments, &mut memory.pairs));
                }
            }
        });
    }

    /// The tiles of two jobs, if their particles collide.
    fn pair(&self, jobs: [usize; 2]) -> Option<TilePair<'_>> {
        let [(cloth, tile), (other, other_tile)] = jobs.map(|it| self.tiles[it].tile(self.cloths));
        let collides = !(cloth.params.has_surface() && other.params.has_surface())
            && (cloth.id == other.id || cloth.params.touches(&other.params));
        collides.then(|| TilePair::new([cloth, other], [tile, other_tile], self.substep.seconds()))
    }

    #[inline(always)]
    fn collide_tile<S: Simd>(&self, simd: S, job: usize, memory: &mut ContactMemory) {
        let ContactMemory { neighbors, pairs, .. } = memory;
        let (_, tile) = self.tiles[job].tile(self.cloths);
        for &neighbor in neighbors.iter().filter(|&&it| it != job) {
            for line in lines_under(&self.tiles[neighbor].tile(self.cloths).1.scratch) {
                prefetch(simd, line);
            }
        }
        let mut neighbor_counts = NeighborCounts::default();
        let mut margins = lock(&tile.margins);
        if self.substep.index == 0 {
            margins.forget(job);
        }
        for &neighbor in neighbors.iter() {
            let Some(tiles) = self.pair([job, neighbor]) else { continue };
            let page = margins.page(neighbor, self.substep.index);
            collide_tiles(simd, &tiles, page, &mut neighbor_counts, pairs);
        }
        if neighbor_counts.has_cut() {
            lock(&tile.sums).shortfalls |= SHORTFALL_CROWDED;
        }
    }
}
