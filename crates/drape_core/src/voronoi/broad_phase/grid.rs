//! The usual method, to compare the diagram with: a grid for each size of circle, counting-sorted.
//!
//! Cells are numbered row after row, wrapping round the table. So empty space costs no memory, and
//! the three cells of a row are one run of sites, tested eight at a time.

use std::ops::Range;

use bevy_math::{IVec2, Vec4};
use fearless_simd::{Level, f32x8, prelude::*};

use crate::{
    simd::{lanes::*, prefetch::prefetch_item},
    voronoi::primitives::{
        Candidate, Disc, Pairs,
        site::{MedianDisc, NEAR, Site},
    },
};

/// The radii of one layer differ by at most 2 to this power.
const OCTAVES_PER_LAYER: u32 = 2;
/// What doubling an `f32` adds to its bits.
const OCTAVE: u32 = 1 << 23;
/// A cell's side, in its layer's greatest radii. Above 2 it covers the rounding of cell numbers.
const CELL_SIDE: f64 = 2.001;
/// Three rows of three cells must fit the table without sharing a slot.
const LEAST_SLOTS: usize = 16;
/// Sites in one test.
const WIDTH: usize = 8;
/// How many sites ahead to ask for memory.
const SITES_AHEAD: usize = 32;

#[derive(Default)]
pub(super) struct Grid {
    /// From the largest circles to the smallest.
    layers: Vec<Layer>,
    /// The bits of the greatest radius.
    greatest: u32,
}

#[derive(Default)]
struct Layer {
    /// The sites' centres and radii, with the bits of their discs' indices.
    unsorted: Vec<[f32; 4]>,
    sorted: Vec<[f32; 4]>,
    cells_per_unit: f64,
    /// Slots from a cell to the one above it.
    pitch: u32,
    /// The number of slots, less one.
    slot_mask: u32,
    /// Where each slot's sites start, and then their count.
    starts: Vec<u32>,
    slots: Vec<u32>,
    /// The sorted centres and radii, padded so that lanes can be loaded from any site.
    columns: [Vec<f32>; 3],
}

impl Grid {
    pub fn find_overlaps(&mut self, discs: &[Disc], pairs: &mut Pairs) {
        self.assign_layers(discs);
        in_lanes!(Level::new(), simd => {
            for layer in &mut self.layers {
                layer.sort();
            }
            let layers = || self.layers.iter().filter(|it| !it.sorted.is_empty());
            for (index, layer) in layers().enumerate() {
                layer.search_within(simd, pairs);
                for coarser in layers().take(index) {
                    layer.search_in(simd, coarser, pairs);
                }
            }
        });
    }

    /// Puts each disc in the layer for its size. Layers count down from the greatest radius, which is seldom
    /// far from last time's.
    fn assign_layers(&mut self, discs: &[Disc]) {
        let origin = MedianDisc::of(discs).center;
        loop {
            self.layers.iter_mut().for_each(|it| it.unsorted.clear());
            let mut greatest = 0;
            for (disc, index) in discs.iter().zip(0..).filter(|(it, _)| it.is_valid()) {
                let site = Site::new(disc, index, origin);
                // The bits of a positive float rise with its logarithm.
                let bits = site.radius.to_bits();
                greatest = greatest.max(bits);
                let layer =
                    (self.greatest.saturating_sub(bits) / (OCTAVES_PER_LAYER * OCTAVE)) as usize;
                if layer >= self.layers.len() {
                    self.layers.resize_with(layer + 1, Layer::default);
                }
                self.layers[layer].unsorted.push([
                    site.x,
                    site.y,
                    site.radius,
                    f32::from_bits(index),
                ]);
            }
            if std::mem::replace(&mut self.greatest, greatest).abs_diff(greatest) < OCTAVE / 2 {
                return;
            }
        }
    }
}

impl Layer {
    /// A site is at least 2⁻²² of its coordinates wide, so cell numbers fit an `i32` with room to spare.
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
            self.sorted.clear();
            return;
        }
        let (least, greatest) =
            self.unsorted.iter().fold((Vec4::MAX, Vec4::MIN), |bounds, &row| {
                (bounds.0.min(row.into()), bounds.1.max(row.into()))
            });
        self.cells_per_unit = 1.0 / (CELL_SIDE * f64::from(greatest.z));
        let slot_count = count.next_power_of_two().max(LEAST_SLOTS);
        self.slot_mask = slot_count as u32 - 1;
        // Rows much wider than the table's square root are mostly empty, and may overlap.
        let width = self.cell(greatest.x, 0.0).x - self.cell(least.x, 0.0).x;
        let widest = (4 * slot_count.isqrt()).min(slot_count / 3 - 1);
        self.pitch = (width as usize + 2).clamp(3, widest) as u32 | 1;

        let mut slots = std::mem::take(&mut self.slots);
        slots.clear();
        slots.extend(self.unsorted.iter().map(|it| self.slot(it[0], it[1])));
        self.starts.clear();
        self.starts.resize(slot_count + 1, 0);
        slots.iter().for_each(|&slot| self.starts[slot as usize] += 1);
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        for slot in &mut slots {
            self.starts[*slot as usize] -= 1;
            *slot = self.starts[*slot as usize];
        }
        self.sorted.resize(count, [0.0; 4]);
        for (index, (&row, &at)) in self.unsorted.iter().zip(&slots).enumerate() {
            prefetch_item(
                &self.sorted,
                slots.get(index + SITES_AHEAD).map_or(0, |&it| it as usize),
            );
            self.sorted[at as usize] = row;
        }
        self.columns.iter_mut().for_each(|it| it.resize(count + WIDTH, 0.0));
        let [xs, ys, radii] = &mut self.columns;
        for (((row, x), y), radius) in self.sorted.iter().zip(xs).zip(ys).zip(radii) {
            (*x, *y, *radius) = (row[0], row[1], row[2]);
        }
        self.slots = slots;
    }

    /// Each site looks at the rest of its cell, the cell to its right and the three above.
    #[inline(always)]
    fn search_within<S: Simd>(&self, simd: S, pairs: &mut Pairs) {
        let (mut search, mask) = (Search::new(simd, self, pairs), self.slot_mask);
        for (at, row) in self.sorted.iter().enumerate() {
            let slot = self.slot(row[0], row[1]);
            search.slots(row, slot..slot + 2, at + 1);
            let above = (slot + self.pitch - 1) & mask;
            search.slots(row, above..above + 3, 0);
        }
    }

    /// Each site looks at the rows of cells that it reaches in a layer of larger circles.
    #[inline(always)]
    fn search_in<S: Simd>(&self, simd: S, coarser: &Self, pairs: &mut Pairs) {
        let mut search = Search::new(simd, coarser, pairs);
        for row in &self.sorted {
            let slot = coarser.slot(row[0], row[1]);
            for offset in [coarser.pitch.wrapping_neg(), 0, coarser.pitch] {
                let left = slot.wrapping_add(offset).wrapping_sub(1) & coarser.slot_mask;
                search.slots(row, left..left + 3, 0);
            }
        }
    }
}

/// Tests sites against those of one layer.
struct Search<'a, 'b, S: Simd> {
    simd: S,
    starts: &'a [u32],
    columns: [&'a [f32]; 3],
    sorted: &'a [[f32; 4]],
    pairs: &'a mut Pairs<'b>,
}

impl<'a, 'b, S: Simd> Search<'a, 'b, S> {
    #[inline(always)]
    fn new(simd: S, layer: &'a Layer, pairs: &'a mut Pairs<'b>) -> Self {
        let columns = three!(k => &layer.columns[k][..layer.sorted.len() + WIDTH]);
        Self { simd, starts: &layer.starts, columns, sorted: &layer.sorted, pairs }
    }

    /// Leaves out the sites before `least`, unless they lie past the wrap of the table.
    #[inline(always)]
    fn slots(&mut self, row: &[f32; 4], slots: Range<u32>, least: usize) {
        let (starts, end) = (self.starts, slots.end as usize);
        let first = (starts[slots.start as usize] as usize).max(least);
        if let Some(&last) = starts.get(end) {
            self.sites(row, first..last as usize);
        } else {
            self.sites(row, first..self.sorted.len());
            self.sites(row, 0..starts[end + 1 - starts.len()] as usize);
        }
    }

    #[inline(always)]
    fn sites(&mut self, row: &[f32; 4], mut sites: Range<usize>) {
        let candidate = |&[x, y, radius, disc]: &[f32; 4]| Candidate {
            site: Site { x, y, radius, tie_break: 0.0 },
            disc: disc.to_bits(),
        };
        loop {
            let at = sites.start;
            let [x, y, radius] =
                three!(k => f32x8::from_slice(self.simd, &self.columns[k][at..][..WIDTH]));
            let (x, y, reach) = (x - row[0], y - row[1], radius + row[2]);
            let near = x.mul_add(x, y * y).simd_lt(reach * reach * NEAR).to_bitmask();
            for lane in set_bits(near & ((1 << (sites.end - at).min(WIDTH)) - 1)) {
                self.pairs.offer(candidate(row), candidate(&self.sorted[at + lane]));
            }
            sites.start += WIDTH;
            if sites.is_empty() {
                return;
            }
        }
    }
}
