//! Tells each job where the next one's data lies, so that it can prefetch that while it computes.

use super::{
    batches::CpuPatch,
    boxes::GROUPS,
    cloth::{RestPack, Tile},
    lanes::{Column, LANES},
    prefetch::{Address, lines_under},
    rows::{Row, Rows},
};
use crate::sync::{lock, read};

/// How far ahead batches are prefetched: about half a microsecond.
pub(super) const BATCHES_AHEAD: usize = 4;

/// The arrays of a tile that have an item for each pack.
#[derive(Default)]
pub(super) struct TileAddresses {
    pub particles: Address<Rows>,
    pub air: Address<Rows>,
    pub rests: Address<RestPack>,
    pub histories: Address<Rows>,
    pub spheres: Address<[Column; 4]>,
    pub margins: Address<[Column; GROUPS]>,
    pub sums: Address<[[i32; 4]; LANES]>,
}

/// The last tile looks to the first, with which the next stage starts.
pub(super) fn look_ahead(tiles: &mut [Tile], phases: &mut [Vec<CpuPatch>]) {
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
    let carry = read(&tile.carry);
    TileAddresses {
        particles: Address::of(&read(&tile.particles)),
        air: Address::of(&read(&tile.air)),
        rests: Address::of(&tile.rests),
        histories: Address::of(&carry.histories),
        spheres: Address::of(&carry.boxes.spheres),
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
