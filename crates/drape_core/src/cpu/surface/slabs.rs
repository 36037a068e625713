//! A cloth's vertices, edges and triangles, in *slabs* of neighbours. Each lies in one slab.

use std::sync::{Mutex, RwLock};

use bevy_math::prelude::*;
use bevy_platform::collections::HashMap;

use super::{boxes::SlabBoxes, meetings::Meetings, table::Table};
use crate::{bake::PATCH_CAPACITY, cpu::cloth::Tile, simd::lanes::*};

/// Smaller slabs outdate their lists less often, and meet more others.
const TRIANGLES_PER_SLAB: usize = 512;
/// The numbers in a row of the [`Table`]. A particle goes by the offset of its row.
pub(super) const ROW: u32 = 8;

/// One particle for each lane.
pub(super) type Offsets = [u32; LANES];

/// Vertices, edges or triangles. The last one fills up its pack.
pub(super) struct Primitives {
    /// For each pack, one entry for each corner.
    offsets: Vec<Offsets>,
    pub corners: usize,
    count: usize,
}

pub(super) struct Slab {
    /// Each at the index of its corners less one.
    pub primitives: [Primitives; 3],
    /// Every particle of those, once.
    pub particles: Vec<u32>,
    /// The search that `boxes` are of. Whoever holds it may renew them.
    pub boxed_for: Mutex<u64>,
    pub boxes: RwLock<SlabBoxes>,
    pub meetings: Mutex<Meetings>,
}

/// What a cloth has in `SelfCollision::Surface` alone.
pub(crate) struct Surface {
    pub(super) slabs: Vec<Slab>,
    /// For each edge, lower end first, the far corners of its first two triangles.
    pub(super) wings: HashMap<[u32; 2], [Option<u32>; 2]>,
    pub(super) table: RwLock<Table>,
    /// As in `ContactSums`, for each row of the table.
    pub(super) sums: Mutex<Vec<[i32; 4]>>,
}

impl Primitives {
    fn new<const N: usize>(all: &[[u32; N]]) -> Self {
        let columns = |pack: &[[u32; N]]| -> [Offsets; N] {
            std::array::from_fn(|k| std::array::from_fn(|lane| pack[lane.min(pack.len() - 1)][k]))
        };
        Self {
            offsets: all.chunks(LANES).flat_map(columns).collect(),
            corners: N,
            count: all.len(),
        }
    }

    pub fn pack_count(&self) -> usize {
        self.count.div_ceil(LANES)
    }

    #[inline(always)]
    pub fn pack(&self, pack: usize) -> &[Offsets] {
        &self.offsets[pack * self.corners..][..self.corners]
    }

    #[inline(always)]
    pub fn lanes_of(&self, pack: usize) -> u64 {
        first_lanes(self.count - pack * LANES)
    }
}

#[inline(always)]
pub(super) fn first_lanes(count: usize) -> u64 {
    (1 << count.min(LANES)) - 1
}

impl Surface {
    pub fn new(tiles: &[Tile]) -> Self {
        let rows = tiles.len() * PATCH_CAPACITY;
        let (mut wings, mut slabs) = (HashMap::default(), Vec::new());
        let mut is_taken = vec![false; rows];
        for (index, tile) in tiles.iter().enumerate() {
            let triangles: Vec<[u32; 3]> = (tile.facets.iter())
                .map(|facet| facet.corners.map(|it| it.index()))
                .filter(|it| {
                    it[1] != it[2] && it[0].min(it[1]).min(it[2]) / PATCH_CAPACITY == index
                })
                .map(|corners| corners.map(|it| it as u32 * ROW))
                .collect();
            let slab_count = triangles.len().div_ceil(TRIANGLES_PER_SLAB).max(1);
            for triangles in triangles.chunks(triangles.len().div_ceil(slab_count).max(1)) {
                slabs.push(Slab::new(triangles, &mut wings, &mut is_taken));
            }
        }
        let table = RwLock::new(Table::new(rows, slabs.len()));
        Self { slabs, wings, table, sums: Mutex::new(vec![[0; 4]; rows]) }
    }

    /// Forgets what the last step marked.
    pub fn forget_marks(&mut self) {
        let table = crate::sync::own(&mut self.table);
        table.marks.fill(0);
        table.is_pressed.fill(false);
        table.is_marked = false;
    }

    /// Without the lists, which come and go.
    pub fn bytes(&self) -> usize {
        let packs = |it: &Primitives| size_of_val(&it.offsets[..]) + 12 * 64 * it.pack_count();
        let slabs = self.slabs.iter().flat_map(|it| &it.primitives).map(packs);
        let table = crate::sync::read(&self.table);
        slabs.sum::<usize>() + 24 * self.wings.capacity() + 83 * table.paths.len()
    }
}

impl Slab {
    /// It takes the edges and vertices of `triangles` that no earlier slab has.
    fn new(
        triangles: &[[u32; 3]],
        wings: &mut HashMap<[u32; 2], [Option<u32>; 2]>,
        is_taken: &mut [bool],
    ) -> Self {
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
            meetings: Default::default(),
        }
    }
}
