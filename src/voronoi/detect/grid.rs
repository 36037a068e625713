//! The usual method, to compare the diagram with: a grid for each size of circle, counting-sorted.
//!
//! Cells are numbered row after row, wrapping round the table. So empty space costs no memory, and
//! the three cells of a row are one run of sites, tested sixteen at a time.

use std::ops::Range;

use bevy::math::{IVec2, Vec2};
use fearless_simd::{Level, prelude::*};

use super::{
    Disc, Pairs,
    site::{Crowd, NEAR, Site},
};
use crate::simd::lanes::*;

/// The radii of one layer differ by at most 2 to this power.
const OCTAVES_PER_LAYER: u32 = 2;
/// A cell's side, in its layer's greatest radii. Above 2 it covers the rounding of cell numbers.
const CELL_SIDE: f64 = 2.001;
/// Slots for each site of a layer, before rounding up to a power of two.
const SLOTS_PER_SITE: usize = 1;
/// Three rows of three cells must fit the table without sharing a slot.
const LEAST_SLOTS: usize = 16;

#[derive(Default)]
pub(super) struct Grid {
    /// From the largest circles to the smallest.
    layers: Vec<Layer>,
}

#[derive(Default)]
struct Layer {
    unsorted: Vec<(Site, u32)>,
    cells_per_unit: f64,
    /// Slots from a cell to the one above it.
    pitch: u32,
    /// The number of slots, less one.
    slot_mask: u32,
    /// Where each slot's sites start, and then their count.
    starts: Vec<u32>,
    slots: Vec<u32>,
    /// In order of slot, and padded so that lanes can be loaded from any site.
    x: Vec<f32>,
    y: Vec<f32>,
    radii: Vec<f32>,
    discs: Vec<u32>,
}

impl Grid {
    pub fn find_overlaps(&mut self, discs: &[Disc], pairs: &mut Pairs) {
        self.share_out(discs);
        in_lanes!(Level::new(), simd => {
            for layer in &mut self.layers {
                layer.sort();
            }
            for (index, layer) in self.layers.iter().enumerate() {
                layer.search_within(simd, pairs);
                for coarser in self.layers[..index].iter().filter(|it| !it.unsorted.is_empty()) {
                    layer.search_in(simd, coarser, pairs);
                }
            }
        });
    }

    fn share_out(&mut self, discs: &[Disc]) {
        self.layers.iter_mut().for_each(|it| it.unsorted.clear());
        let origin = Crowd::of(discs).center;
        let valid = || discs.iter().zip(0..).filter(|(it, _)| it.is_valid());
        let greatest = valid().map(|(it, _)| (it.radius as f32).to_bits()).max().unwrap_or(0);
        for (disc, index) in valid() {
            let site = Site::new(disc, index, origin);
            // The bits of a positive float rise with its logarithm.
            let octaves = greatest.saturating_sub(site.radius.to_bits()) >> 23;
            let layer = (octaves / OCTAVES_PER_LAYER) as usize;
            if layer >= self.layers.len() {
                self.layers.resize_with(layer + 1, Layer::default);
            }
            self.layers[layer].unsorted.push((site, index));
        }
    }
}

impl Layer {
    /// A site is at least 2⁻²² of its coordinates wide, so these fit an `i32` with room to spare.
    #[inline(always)]
    fn cell(&self, x: f32, y: f32) -> IVec2 {
        // Adding 1.5 × 2⁵² leaves the nearest whole number in the low bits.
        let round = |it: f32| {
            (f64::from(it) * self.cells_per_unit + 6_755_399_441_055_744.0).to_bits() as i32
        };
        IVec2::new(round(x), round(y))
    }

    #[inline(always)]
    fn slot(&self, x: f32, y: f32) -> u32 {
        let cell = self.cell(x, y).as_uvec2();
        cell.y.wrapping_mul(self.pitch).wrapping_add(cell.x) & self.slot_mask
    }

    #[inline(always)]
    fn sort(&mut self) {
        let count = self.unsorted.len();
        if count == 0 {
            return;
        }
        let (mut left, mut greatest) = (f32::MAX, Vec2::MIN);
        for (site, _) in &self.unsorted {
            left = if site.x < left { site.x } else { left };
            greatest = greatest.max(Vec2::new(site.x, site.radius));
        }
        self.cells_per_unit = 1.0 / (CELL_SIDE * f64::from(greatest.y));
        let slot_count = (SLOTS_PER_SITE * count).next_power_of_two().max(LEAST_SLOTS);
        self.slot_mask = slot_count as u32 - 1;
        // Rows much wider than the table's square root are mostly empty, and may overlap.
        let width = self.cell(greatest.x, 0.0).x - self.cell(left, 0.0).x;
        let widest = (4 * slot_count.isqrt()).min(slot_count / 3 - 1);
        self.pitch = (width as usize + 2).clamp(3, widest) as u32 | 1;

        let mut slots = std::mem::take(&mut self.slots);
        slots.clear();
        slots.extend(self.unsorted.iter().map(|(it, _)| self.slot(it.x, it.y)));
        self.starts.clear();
        self.starts.resize(slot_count + 1, 0);
        slots.iter().for_each(|&slot| self.starts[slot as usize] += 1);
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        for column in [&mut self.x, &mut self.y, &mut self.radii] {
            column.resize(count + LANES, 0.0);
        }
        self.discs.resize(count, 0);
        for (&(site, disc), &slot) in self.unsorted.iter().zip(&slots) {
            self.starts[slot as usize] -= 1;
            let at = self.starts[slot as usize] as usize;
            (self.x[at], self.y[at], self.radii[at]) = (site.x, site.y, site.radius);
            self.discs[at] = disc;
        }
        self.slots = slots;
    }

    /// Each site looks at the rest of its cell, the cell to its right and the three above.
    #[inline(always)]
    fn search_within<S: Simd>(&self, simd: S, pairs: &mut Pairs) {
        for at in 0..self.unsorted.len() {
            let (probe, slot) = (self.probe(simd, at), self.slot(self.x[at], self.y[at]));
            self.test_slots(&probe, slot..slot + 2, at + 1, pairs);
            let above = (slot + self.pitch - 1) & self.slot_mask;
            self.test_slots(&probe, above..above + 3, 0, pairs);
        }
    }

    /// Each site looks at the nine cells around it in a layer of larger circles.
    #[inline(always)]
    fn search_in<S: Simd>(&self, simd: S, coarser: &Self, pairs: &mut Pairs) {
        for at in 0..self.unsorted.len() {
            let (probe, slot) = (self.probe(simd, at), coarser.slot(self.x[at], self.y[at]));
            for row in [coarser.pitch.wrapping_neg(), 0, coarser.pitch] {
                let left = slot.wrapping_add(row).wrapping_sub(1) & coarser.slot_mask;
                coarser.test_slots(&probe, left..left + 3, 0, pairs);
            }
        }
    }

    #[inline(always)]
    fn probe<S: Simd>(&self, simd: S, at: usize) -> Probe<S> {
        let [x, y, radius] =
            three!(k => Floats::splat(simd, [&self.x, &self.y, &self.radii][k][at]));
        Probe { x, y, radius, disc: self.discs[at] }
    }

    /// Leaves out the sites before `least`, unless they lie past the wrap of the table.
    #[inline(always)]
    fn test_slots<S: Simd>(
        &self,
        probe: &Probe<S>,
        slots: Range<u32>,
        least: usize,
        pairs: &mut Pairs,
    ) {
        let (start, slot_count) =
            (|slot: u32| self.starts[slot as usize] as usize, self.slot_mask + 1);
        self.test_sites(
            probe,
            start(slots.start).max(least)..start(slots.end.min(slot_count)),
            pairs,
        );
        if slots.end > slot_count {
            self.test_sites(probe, 0..start(slots.end - slot_count), pairs);
        }
    }

    #[inline(always)]
    fn test_sites<S: Simd>(&self, probe: &Probe<S>, mut sites: Range<usize>, pairs: &mut Pairs) {
        loop {
            let at = sites.start;
            let [x, y, radius] = three!(k => {
                Floats::from_slice(probe.x.simd, &[&self.x, &self.y, &self.radii][k][at..at + LANES])
            });
            let (x, y, reach) = (x - probe.x, y - probe.y, radius + probe.radius);
            let near = (x * x + y * y).simd_lt(reach * reach * NEAR).to_bitmask();
            for lane in set_bits(near & ((1 << (sites.end - at).min(LANES)) - 1)) {
                pairs.offer(probe.disc, self.discs[at + lane]);
            }
            sites.start += LANES;
            if sites.is_empty() {
                return;
            }
        }
    }
}

/// One site, in every lane.
struct Probe<S: Simd> {
    x: Floats<S>,
    y: Floats<S>,
    radius: Floats<S>,
    disc: u32,
}
