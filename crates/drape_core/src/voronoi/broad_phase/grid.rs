//! The usual method, to compare the diagram with: a grid for each size of circle, counting-sorted.
//!
//! Cells are numbered row after row, wrapping round the table. So empty space costs no memory, and
//! the three cells of a row are one run of sites, tested eight at a time.

use std::ops::Range;

use bevy_math::{DVec2, IVec2, Vec4, Vec4Swizzles};
use fearless_simd::{Level, f32x8, prelude::*};

use crate::{
    simd::{lanes::*, prefetch::prefetch_item},
    voronoi::primitives::{
        Collector, Disc, Pairs, Sweep, TooManyPairs,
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
const SITES_PER_JOB: usize = 4096;

#[derive(Default)]
pub(super) struct Grid {
    /// From the largest circles to the smallest.
    layers: Vec<Layer>,
    /// The bits of the greatest radius.
    greatest: u32,
    /// The point of the world that sites are measured from.
    pub origin: DVec2,
}

#[derive(Default)]
struct Layer {
    unsorted: Vec<Site>,
    sorted: Vec<Site>,
    /// The least and the greatest of the centres and radii.
    bounds: [Vec4; 2],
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
    pub fn fill_with_discs(&mut self, discs: &[Disc]) {
        let origin = MedianDisc::of(discs).center;
        self.fill(origin, || {
            let valid = discs.iter().zip(0..).filter(|(it, _)| it.is_valid());
            valid.map(|(it, disc)| Site::new(it, disc, origin))
        });
    }

    /// Puts each site in the layer for its size. Layers count down from the greatest radius, which is seldom
    /// far from last time's.
    pub fn fill<I: Iterator<Item = Site>>(&mut self, origin: DVec2, sites: impl Fn() -> I) {
        self.origin = origin;
        loop {
            self.layers.iter_mut().for_each(|it| it.unsorted.clear());
            let mut greatest = 0;
            for site in sites() {
                // The bits of a positive float rise with its logarithm.
                let bits = site.radius.to_bits();
                greatest = greatest.max(bits);
                let layer =
                    (self.greatest.saturating_sub(bits) / (OCTAVES_PER_LAYER * OCTAVE)) as usize;
                if layer >= self.layers.len() {
                    self.layers.resize_with(layer + 1, Layer::default);
                }
                self.layers[layer].unsorted.push(site);
            }
            if std::mem::replace(&mut self.greatest, greatest).abs_diff(greatest) < OCTAVE / 2 {
                return self.sort();
            }
        }
    }

    /// Makes the next filling independent of the last.
    pub fn forget_sizes(&mut self) {
        self.greatest = 0;
    }

    fn sort(&mut self) {
        in_lanes!(Level::new(), _simd => {
            for layer in &mut self.layers {
                layer.sort();
            }
        });
    }

    pub fn find_overlaps(&self, collector: &mut Collector) -> Result<(), TooManyPairs> {
        let layers = || self.layers.iter().filter(|it| !it.sorted.is_empty());
        for (index, layer) in layers().enumerate() {
            collector.each((0..layer.sorted.len()).step_by(SITES_PER_JOB), |first, pairs| {
                let sites = first..layer.sorted.len().min(first + SITES_PER_JOB);
                in_lanes!(Level::new(), simd => {
                    let mut is_full = layer.search_within(simd, sites.clone(), pairs);
                    for coarser in layers().take(index) {
                        is_full = is_full || layer.search_in(simd, sites.clone(), coarser, pairs);
                    }
                });
            })?;
        }
        Ok(())
    }

    /// Visits the sites that touch `sweep`.
    pub fn along(&self, sweep: &mut Sweep) {
        self.layers.iter().filter(|it| !it.sorted.is_empty()).for_each(|it| it.along(sweep));
    }
}

impl Layer {
    /// A site is at least 2⁻²² of its coordinates wide, so cell numbers fit an `i32` with room to spare.
    #[inline(always)]
    fn cell(&self, x: impl Into<f64>, y: impl Into<f64>) -> IVec2 {
        // Adding 1.5 × 2⁵² leaves the nearest whole number in the low bits.
        let round = |it: f64| (it * self.cells_per_unit + 6_755_399_441_055_744.0).to_bits() as i32;
        IVec2::new(round(x.into()), round(y.into()))
    }

    #[inline(always)]
    fn slot(&self, x: f32, y: f32) -> u32 {
        self.slot_of(self.cell(x, y))
    }

    #[inline(always)]
    fn slot_of(&self, cell: IVec2) -> u32 {
        let cell = cell.as_uvec2();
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
            self.unsorted.iter().fold((Vec4::MAX, Vec4::MIN), |bounds, &site| {
                // As a float, a disc's index is subnormal, which comparing alone does not slow down.
                let fields = Vec4::from_array(bytemuck::cast(site));
                (bounds.0.min(fields), bounds.1.max(fields))
            });
        self.bounds = [least, greatest];
        self.cells_per_unit = 1.0 / (CELL_SIDE * f64::from(greatest.z));
        let slot_count = count.next_power_of_two().max(LEAST_SLOTS);
        self.slot_mask = slot_count as u32 - 1;
        // Rows much wider than the table's square root are mostly empty, and may overlap.
        let width = self.cell(greatest.x, 0.0).x - self.cell(least.x, 0.0).x;
        let widest = (4 * slot_count.isqrt()).min(slot_count / 3 - 1);
        self.pitch = (width as usize + 2).clamp(3, widest) as u32 | 1;

        let mut slots = std::mem::take(&mut self.slots);
        slots.clear();
        slots.extend(self.unsorted.iter().map(|it| self.slot(it.x, it.y)));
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
        self.sorted.resize(count, Site::default());
        for (index, (&site, &at)) in self.unsorted.iter().zip(&slots).enumerate() {
            prefetch_item(
                &self.sorted,
                slots.get(index + SITES_AHEAD).map_or(0, |&it| it as usize),
            );
            self.sorted[at as usize] = site;
        }
        self.columns.iter_mut().for_each(|it| it.resize(count + WIDTH, 0.0));
        let [xs, ys, radii] = &mut self.columns;
        for (((site, x), y), radius) in self.sorted.iter().zip(xs).zip(ys).zip(radii) {
            (*x, *y, *radius) = (site.x, site.y, site.radius);
        }
        self.slots = slots;
    }

    /// Each site looks at the rest of its cell, the cell to its right and the three above. Gives whether the list
    /// of pairs is full.
    #[inline(always)]
    fn search_within<S: Simd>(&self, simd: S, sites: Range<usize>, pairs: &mut Pairs) -> bool {
        let (mut search, mask) = (Search::new(simd, self, pairs), self.slot_mask);
        for (site, at) in self.sorted[sites.clone()].iter().zip(sites) {
            let slot = self.slot(site.x, site.y);
            let above = (slot + self.pitch - 1) & mask;
            if search.slots(site, slot..slot + 2, at + 1) || search.slots(site, above..above + 3, 0)
            {
                return true;
            }
        }
        false
    }

    /// Each site looks at the rows of cells that it reaches in a layer of larger circles. Gives whether the list of
    /// pairs is full.
    #[inline(always)]
    fn search_in<S: Simd>(
        &self,
        simd: S,
        sites: Range<usize>,
        coarser: &Self,
        pairs: &mut Pairs,
    ) -> bool {
        let mut search = Search::new(simd, coarser, pairs);
        for site in &self.sorted[sites] {
            let slot = coarser.slot(site.x, site.y);
            for offset in [coarser.pitch.wrapping_neg(), 0, coarser.pitch] {
                let left = slot.wrapping_add(offset).wrapping_sub(1) & coarser.slot_mask;
                if search.slots(site, left..left + 3, 0) {
                    return true;
                }
            }
        }
        false
    }

    /// Scans the rows of cells that `sweep` covers from its start on, or all sites if those are fewer.
    fn along(&self, sweep: &mut Sweep) {
        let [min, max] = self.bounds.map(|it| it.xy().as_dvec2());
        let reach = sweep.radius + f64::from(self.bounds[1].z);
        let [entry, exit] = sweep.span_within(min - reach, max + reach);
        if entry > exit {
            return;
        }
        // Clamped to the sites' box, cell numbers fit an `i32`.
        let cell_at = |point: DVec2| {
            let point = point.max(min).min(max);
            self.cell(point.x, point.y)
        };
        let (from, to) = (sweep.point_at(entry), sweep.point_at(exit));
        let (low, high) = (cell_at(from.min(to) - reach), cell_at(from.max(to) + reach));
        if (high.y - low.y) as usize >= self.sorted.len() {
            return self.offer_sites(0..self.sorted.len(), sweep);
        }
        let (side, mut scanned) = (self.cells_per_unit.recip(), 0);
        for index in 0..=high.y - low.y {
            let y = if sweep.direction.y < 0.0 { high.y - index } else { low.y + index };
            let (middle, half) = (f64::from(y) * side, 0.501 * side + reach);
            let [entry, exit] = sweep.span_within(
                DVec2::new(min.x - reach, middle - half),
                DVec2::new(max.x + reach, middle + half),
            );
            if entry > exit {
                continue;
            }
            let (from, to) = (sweep.point_at(entry), sweep.point_at(exit));
            let (left, right) = (cell_at(from.min(to) - reach).x, cell_at(from.max(to) + reach).x);
            let (first, width) =
                (self.slot_of(IVec2::new(left, y)) as usize, (right - left) as usize + 1);
            let slot_count = self.starts.len() - 1;
            scanned += width;
            if scanned >= slot_count {
                return self.offer_sites(0..self.sorted.len(), sweep);
            }
            for slots in [
                first..(first + width).min(slot_count),
                0..(first + width).saturating_sub(slot_count),
            ] {
                self.offer_sites(
                    self.starts[slots.start] as usize..self.starts[slots.end] as usize,
                    sweep,
                );
            }
        }
    }

    fn offer_sites(&self, sites: Range<usize>, sweep: &mut Sweep) {
        self.sorted[sites].iter().for_each(|&it| sweep.offer(it));
    }
}

/// Tests sites against those of one layer.
struct Search<'a, 'b, S: Simd> {
    simd: S,
    starts: &'a [u32],
    columns: [&'a [f32]; 3],
    sorted: &'a [Site],
    pairs: &'a mut Pairs<'b>,
}

impl<'a, 'b, S: Simd> Search<'a, 'b, S> {
    #[inline(always)]
    fn new(simd: S, layer: &'a Layer, pairs: &'a mut Pairs<'b>) -> Self {
        let columns = three!(k => &layer.columns[k][..layer.sorted.len() + WIDTH]);
        Self { simd, starts: &layer.starts, columns, sorted: &layer.sorted, pairs }
    }

    /// Leaves out the sites before `least`, unless they lie past the wrap of the table. Gives whether the list of
    /// pairs is full.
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
