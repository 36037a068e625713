//! Tells each job where the next one's data lies, so that it can prefetch that while it computes.

use fearless_simd::Simd;

use super::{
    patch::CpuPatch,
    tile::{Tile, TileAddresses},
    wave::Wave,
};
use crate::{
    cpu::support::Row,
    simd::prefetch::{Address, lines_under, prefetch},
    sync::{lock, read},
};

/// How far ahead batches are prefetched: about half a microsecond.
const BATCHES_AHEAD: usize = 4;
/// How many of the next patch's cache lines each batch prefetches.
const LINES_PER_BATCH: usize = 12;
/// The patches of a cloth with no more tiles stay in a second cache of 512 KiB from one substep to the next.
const MOST_CACHED_TILES: usize = 4;

impl CpuPatch {
    /// Prefetches the first `bytes` of the batches that follow a `wave`, and its share of the next patch.
    #[inline(always)]
    pub fn prefetch_after<S: Simd>(&self, simd: S, wave: Wave, bytes: usize) {
        if !self.prefetches {
            return;
        }
        for index in wave.first..wave.first + wave.batches.len() {
            Address::of(&self.batches).prefetch_part(simd, index + BATCHES_AHEAD, 0..bytes);
            if let Some(lines) = self.next_lines.as_chunks::<LINES_PER_BATCH>().0.get(index) {
                for &line in lines {
                    prefetch(simd, line);
                }
            }
        }
    }
}

/// The last tile looks to the first, with which the next stage starts.
pub(crate) fn look_ahead(tiles: &mut [Tile], phases: &mut [Vec<CpuPatch>]) {
    for index in 0..tiles.len() {
        tiles[index].next = addresses_of(&tiles[(index + 1) % tiles.len()]);
    }
    for patches in phases.iter_mut().filter(|_| tiles.len() > MOST_CACHED_TILES) {
        patches.iter_mut().for_each(|it| it.prefetches = true);
        for index in 1..patches.len() {
            patches[index - 1].next_lines = first_lines_of(&patches[index], tiles);
        }
    }
}

fn addresses_of(tile: &Tile) -> TileAddresses {
    let scratch = read(&tile.scratch);
    TileAddresses {
        particles: Address::of(&read(&tile.particles)),
        drag: Address::of(&read(&tile.drag)),
        rests: Address::of(&tile.rests),
        tether_lengths: Address::of(&tile.tether_lengths),
        histories: Address::of(&scratch.histories),
        spheres: Address::of(&scratch.boxes.spheres),
        margins: lock(&tile.margins).address(),
        sums: Address::of(&lock(&tile.sums).of_packs),
    }
}

/// The cache lines that a patch needs before it can prefetch for itself.
fn first_lines_of(patch: &CpuPatch, tiles: &[Tile]) -> Box<[usize]> {
    let mut lines: Vec<usize> = lines_under(&patch.runs[..]).collect();
    for run in &patch.runs {
        let particles = &tiles[run.tile].particles;
        let rows: Address<Row> = Address::of(bytemuck::cast_slice(&read(particles)));
        lines.extend(lines_under(particles).chain(lines_under(&run.places[..])));
        lines.extend(run.places.iter().flat_map(|&place| rows.lines(place.into())));
    }
    lines.dedup();
    lines.extend(lines_under(&patch.waves[..]));
    lines.extend(patch.batches.iter().take(BATCHES_AHEAD).flat_map(lines_under));
    lines.into()
}
