//! The sites of one range of sizes, sorted by cell.
//!
//! Cells are numbered row after row, wrapping round the table. So empty space costs no memory, and
//! the cells of a row are one run of sites.

use std::ops::Range;

use bevy_math::{DVec2, IVec2, Vec4, Vec4Swizzles};

use crate::{
    simd::prefetch::prefetch_item,
    voronoi::primitives::{Sweep, site::Site},
};

/// A cell's side, in its layer's greatest radii. Above 2 it covers the rounding of cell numbers.
const CELL_SIDE: f64 = 2.001;
/// Three rows of three cells must fit the table without sharing a slot.
const LEAST_SLOTS: usize = 16;
/// Sites in one test.
pub(super) const WIDTH: usize = 8;
/// How many sites ahead to ask for memory.
const SITES_AHEAD: usize = 32;

#[derive(Default)]
pub(super) struct Layer {
    pub unsorted: Vec<Site>,
    pub sorted: Vec<Site>,
    /// The least and the greatest of the centres and radii.
    bounds: [Vec4; 2],
    cells_per_unit: f64,
    /// Slots from a cell to the one above it.
    pub pitch: u32,
    /// The number of slots, less one.
    pub slot_mask: u32,
    /// Where each slot's sites start, and then their count.
    pub starts: Vec<u32>,
    slots: Vec<u32>,
    /// The sorted centres and radii, padded so that lanes can be loaded from any site.
    pub columns: [Vec<f32>; 3],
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
    pub fn slot(&self, x: f32, y: f32) -> u32 {
        self.slot_of(self.cell(x, y))
    }

    #[inline(always)]
    fn slot_of(&self, cell: IVec2) -> u32 {
        let cell = cell.as_uvec2();
        cell.y.wrapping_mul(self.pitch).wrapping_add(cell.x) & self.slot_mask
    }

    #[inline(always)]
    pub fn sort(&mut self) {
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
        let width = self.cell(greatest.x, 0.0).x - self.cell(least.x, 0.0).x;
        // Rows much wider than the table's square root are mostly empty, and may overlap. The pitch then keeps
        // clear of the multiples of 64, near which a diagonal line of discs would fall in few slots.
        let widest = ((4 * slot_count.isqrt()) & !63 | 27).min(slot_count / 3 - 1);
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

    /// Scans the rows of cells that `sweep` covers from its start on, or all sites if those are fewer.
    pub fn along(&self, sweep: &mut Sweep) {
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
            let start_of = |slot: usize| self.starts[slot.min(slot_count)] as usize;
            self.offer_sites(start_of(first)..start_of(first + width), sweep);
            // The row may go on past the wrap of the table.
            self.offer_sites(0..start_of((first + width).saturating_sub(slot_count)), sweep);
        }
    }

    fn offer_sites(&self, sites: Range<usize>, sweep: &mut Sweep) {
        self.sorted[sites].iter().for_each(|&it| sweep.offer(it));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_in_any_direction_spreads_over_the_slots() {
        for [x, y] in [[3.0, 0.0], [0.0, 3.0], [2.0, 2.0], [2.0, -2.0], [6.0, -2.0]] {
            let site = |it: u32| Site { x: x * it as f32, y: y * it as f32, radius: 1.0, disc: it };
            let mut layer = Layer { unsorted: (0..10_000).map(site).collect(), ..Layer::default() };
            layer.sort();
            let fullest = layer.starts.windows(2).map(|it| it[1] - it[0]).max().unwrap();
            assert!(fullest <= 8, "{fullest} sites in one slot along {x}, {y}");
        }
    }
}
