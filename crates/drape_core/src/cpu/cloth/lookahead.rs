//! Tells each job where the next one's data lies, so that it can prefetch that while it computes.

use super::{
    batches::CpuPatch,
    tile::{Tile, TileAddresses},
};
use crate::{
    cpu::support::Row,
    simd::prefetch::{Address, lines_under},
    sync::{lock, read},
};

/// How far ahead batches are prefetched: about half a microsecond.
pub(crate) const BATCHES_AHEAD: usize = 4;

/// The last tile looks to the first, with which the next stage starts.
pub(crate) fn look_ahead(tiles: &mut [Tile], phases: &mut [Vec<CpuPatch>]) {
    for index in 0..tiles.len() {
        tiles[index].next = addresses_of(&tiles[(index + 1) % tiles.len()]);
    }
    for patches in phases {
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
    lines.extend(lines_under(&patch.plans[..]));
    lines.extend(patch.batches.iter().take(BATCHES_AHEAD).flat_map(lines_under));
    lines.into()
}
