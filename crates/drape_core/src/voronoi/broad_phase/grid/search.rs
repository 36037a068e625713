//! Tests sites against those of one layer, eight at a time.

use std::ops::Range;

use fearless_simd::{f32x8, prelude::*};

use super::layer::{Layer, WIDTH};
use crate::{
    simd::lanes::*,
    voronoi::primitives::{
        Pairs,
        site::{NEAR, Site},
    },
};

/// Each search gives whether it stopped because the list of pairs is full.
pub(super) struct Search<'a, 'b, S: Simd> {
    simd: S,
    layer: &'a Layer,
    starts: &'a [u32],
    columns: [&'a [f32]; 3],
    sorted: &'a [Site],
    pairs: &'a mut Pairs<'b>,
}

impl<'a, 'b, S: Simd> Search<'a, 'b, S> {
    #[inline(always)]
    pub fn new(simd: S, layer: &'a Layer, pairs: &'a mut Pairs<'b>) -> Self {
        let columns = three!(k => &layer.columns[k][..layer.sorted.len() + WIDTH]);
        Self { simd, layer, starts: &layer.starts, columns, sorted: &layer.sorted, pairs }
    }

    /// Each of these sites of the layer looks at the rest of its cell, the cell to its right and the three above.
    #[inline(always)]
    pub fn for_own(mut self, sites: Range<usize>) -> bool {
        let Layer { pitch, slot_mask, .. } = *self.layer;
        for (site, at) in self.sorted[sites.clone()].iter().zip(sites) {
            let slot = self.layer.slot(site.x, site.y);
            let above = (slot + pitch - 1) & slot_mask;
            if self.slots(site, slot..slot + 2, at + 1) || self.slots(site, above..above + 3, 0) {
                return true;
            }
        }
        false
    }

    /// Each site of a layer of smaller circles looks at the three rows of cells that it reaches.
    #[inline(always)]
    pub fn for_smaller(mut self, sites: &[Site]) -> bool {
        let Layer { pitch, slot_mask, .. } = *self.layer;
        for site in sites {
            let slot = self.layer.slot(site.x, site.y);
            for offset in [pitch.wrapping_neg(), 0, pitch] {
                let left = slot.wrapping_add(offset).wrapping_sub(1) & slot_mask;
                if self.slots(site, left..left + 3, 0) {
                    return true;
                }
            }
        }
        false
    }

    /// Leaves out the sites before `least`, unless they lie past the wrap of the table.
    #[inline(always)]
    fn slots(&mut self, site: &Site, slots: Range<u32>, least: usize) -> bool {
        let (starts, end) = (self.starts, slots.end as usize);
        let first = (starts[slots.start as usize] as usize).max(least);
        if let Some(&last) = starts.get(end) {
            self.sites(site, first..last as usize)
        } else {
            self.sites(site, first..self.sorted.len())
                || self.sites(site, 0..starts[end + 1 - starts.len()] as usize)
        }
    }

    /// Only a run of more than one test asks whether the list is full: the others find a few pairs for each site.
    #[inline(always)]
    fn sites(&mut self, site: &Site, mut sites: Range<usize>) -> bool {
        loop {
            let at = sites.start;
            let [x, y, radius] =
                three!(k => f32x8::from_slice(self.simd, &self.columns[k][at..][..WIDTH]));
            let (x, y, reach) = (x - site.x, y - site.y, radius + site.radius);
            let near = x.mul_add(x, y * y).simd_lt(reach * reach * NEAR).to_bitmask();
            for lane in set_bits(near & ((1 << (sites.end - at).min(WIDTH)) - 1)) {
                self.pairs.offer(*site, self.sorted[at + lane]);
            }
            sites.start += WIDTH;
            if sites.is_empty() {
                return false;
            } else if self.pairs.is_full() {
                return true;
            }
        }
    }
}
