//! Once a substep: the stages of `SelfCollision::Particles`, as each worker walks through them.

use std::sync::RwLock;

use fearless_simd::{Level, prelude::*};

use super::{
    boxes::box_tile,
    broad_phase::{NeighborCounts, collide_tiles},
    narrow_phase::ParticlePairs,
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
    pairs: ParticlePairs,
}

pub(crate) struct ContactStages<'a> {
    pub level: Level,
    pub cloths: &'a [CpuCloth],
    /// The tiles of the running cloths that collide. A tile's job is its index here.
    pub tiles: &'a [PartId],
    pub hash: &'a RwLock<BoxHash>,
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
            write(self.hash).create(self.tiles.iter().map(|id| {
                let (cloth, tile) = id.tile(self.cloths);
                let corners = read(&tile.scratch).boxes.whole.swept(self.substep.seconds());
                HashedBox::new(cloth.state.next_origin, corners)
            }));
        });
    }

    /// Adds to the tiles' contact sums.
    pub fn solve_contacts(&self, worker: &mut Worker, memory: &mut ContactMemory) {
        worker.share(self.tiles.len(), |job| {
            read(self.hash).query(job, &mut memory.neighbors);
            in_lanes!(self.level, simd => self.collide_tile(simd, job, memory));
        });
    }

    #[inline(always)]
    fn collide_tile<S: Simd>(&self, simd: S, job: usize, memory: &mut ContactMemory) {
        let ContactMemory { neighbors, pairs } = memory;
        let (cloth, tile) = self.tiles[job].tile(self.cloths);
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
            let (other_cloth, other_tile) = self.tiles[neighbor].tile(self.cloths);
            let params = [&cloth.params, &other_cloth.params];
            if params.iter().all(|it| it.has_surface())
                || (cloth.id != other_cloth.id && !params[0].touches(params[1]))
            {
                continue;
            }
            let tiles =
                TilePair::new([cloth, other_cloth], [tile, other_tile], self.substep.seconds());
            let page = margins.page(neighbor, self.substep.index);
            collide_tiles(simd, &tiles, page, &mut neighbor_counts, pairs);
        }
        if neighbor_counts.has_cut() {
            lock(&tile.sums).shortfalls |= SHORTFALL_CROWDED;
        }
    }
}
