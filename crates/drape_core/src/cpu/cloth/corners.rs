//! Reads the particles of a tile's facets, some of which lie in other tiles.

use super::{cpu_cloth::CpuCloth, facets::Corner};
use crate::{
    cpu::support::{Row, Rows},
    sync::read,
};

/// Reads the corners of one tile's facets, in a stage that writes no particle.
pub(crate) struct CornerReader<'a> {
    cloth: &'a CpuCloth,
    tile: usize,
    own: &'a [Row],
}

impl<'a> CornerReader<'a> {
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
