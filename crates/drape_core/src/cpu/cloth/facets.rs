//! Triangles and links by tile, for the stages that change no particle while they read them.

use std::ops::Range;

use crate::abi::PATCH_CAPACITY;

/// A particle's tile times the most that a tile holds, plus its place there.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Corner(u32);

impl Corner {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn tile(self) -> usize {
        self.0 as usize / PATCH_CAPACITY
    }

    pub fn place(self) -> usize {
        self.0 as usize % PATCH_CAPACITY
    }
}

/// A triangle, or a link with its second end twice.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Facet {
    pub corners: [Corner; 3],
    /// The facet's index in the cloth, which is the order that the GPU meets them in.
    pub rank: u32,
}

/// For each tile, the facets that have a corner in it, with neighbours side by side.
pub(crate) fn facets_by_tile(
    tiles: &[Range<u32>],
    facets: impl Iterator<Item = [u32; 3]>,
) -> Vec<Vec<Facet>> {
    let corners: Vec<Corner> = (tiles.iter().enumerate())
        .flat_map(|(tile, range)| {
            (0..range.len()).map(move |it| Corner((tile * PATCH_CAPACITY + it) as u32))
        })
        .collect();
    let mut by_tile = vec![Vec::new(); tiles.len()];
    for (rank, facet) in (0..).zip(facets.map(|facet| facet.map(|it| corners[it as usize]))) {
        for (k, corner) in facet.iter().enumerate() {
            if facet[..k].iter().all(|it| it.tile() != corner.tile()) {
                by_tile[corner.tile()].push(Facet { corners: facet, rank });
            }
        }
    }
    for (tile, facets) in by_tile.iter_mut().enumerate() {
        facets.shrink_to_fit();
        facets.sort_by_key(|it| it.corners.iter().find(|it| it.tile() == tile).map(|it| it.0));
    }
    by_tile
}
