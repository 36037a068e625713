//! Triangles and links by tile, for the stages that change no particle while they read them.

use std::ops::Range;

use super::{
    cloth::CpuCloth,
    rows::{Row, Rows},
};
use crate::{bake::PATCH_CAPACITY, sync::read};

/// A particle's tile times the most that a tile holds, plus its place there.
#[derive(Clone, Copy)]
pub(super) struct Corner(u32);

impl Corner {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    fn tile(self) -> usize {
        self.0 as usize / PATCH_CAPACITY
    }

    fn place(self) -> usize {
        self.0 as usize % PATCH_CAPACITY
    }
}

/// A triangle, or a link with its second end twice.
#[derive(Clone, Copy)]
pub(super) struct Facet {
    pub corners: [Corner; 3],
    /// Its place among the cloth's, which is the order that the GPU meets them in.
    pub rank: u32,
}

/// For each tile, the facets that have a corner in it, with neighbours side by side.
pub(super) fn facets_by_tile(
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

/// Reads the corners of one tile's facets, in a stage that writes no particle.
pub(super) struct Corners<'a> {
    cloth: &'a CpuCloth,
    tile: usize,
    own: &'a [Row],
}

impl<'a> Corners<'a> {
    pub fn new(cloth: &'a CpuCloth, tile: usize, own: &'a [Rows]) -> Self {
        Self { cloth, tile, own: bytemuck::cast_slice(own) }
    }

    #[inline]
    pub fn own_place(&self, corner: Corner) -> Option<usize> {
        (corner.tile() == self.tile).then_some(corner.place())
    }

    #[inline(always)]
    pub fn row(&self, corner: Corner) -> Row {
        match self.own_place(corner) {
            Some(place) => self.own[place],
            None => bytemuck::cast_slice(&read(&self.cloth.tiles[corner.tile()].particles))
                [corner.place()],
        }
    }
}
