//! The usual method, to compare the diagram with: a grid for each size of circle, counting-sorted.

mod layer;
mod search;

use bevy_math::DVec2;
use fearless_simd::Level;
use layer::Layer;
use search::Search;

use crate::{
    simd::lanes::*,
    voronoi::primitives::{
        Collector, Disc, Sweep, TooManyPairs,
        site::{MedianDisc, Site},
    },
};

/// The radii of one layer differ by at most 2 to this power.
const OCTAVES_PER_LAYER: u32 = 2;
/// What doubling an `f32` adds to its bits.
const OCTAVE: u32 = 1 << 23;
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
                    let mut is_full = Search::new(simd, layer, pairs).for_own(sites.clone());
                    for coarser in layers().take(index) {
                        is_full = is_full || Search::new(simd, coarser, pairs).for_smaller(&layer.sorted[sites.clone()]);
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
