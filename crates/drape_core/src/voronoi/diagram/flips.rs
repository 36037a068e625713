//! Flips the irregular edges of a mesh, in regions side by side.
//!
//! An edge that borders another region waits for a pass with larger ones. The last pass has the whole mesh.

use fearless_simd::{Level, prelude::*};

use super::{
    elements::{FRAME, HalfEdge, Vertex},
    masks::{list_edges, mark},
    predicates::{EdgeTest, classify},
    region::Region,
    scan::Quads,
    triangulation::Triangulation,
};
use crate::{
    simd::{lanes::*, prefetch::prefetch_item},
    voronoi::primitives::{Jobs, site::Site},
};

/// The first pass has regions of at least this many masks of edges. Smaller ones have too much border.
const LEAST_MASKS_PER_REGION: usize = 2048;
/// Each pass joins this many regions of the last.
const REGIONS_JOINED: usize = 4;
/// Each wave takes this many listed suspects, besides those that the last wave left.
const LISTED_PER_WAVE: usize = 64;

#[derive(Default)]
pub(super) struct Flips {
    /// One for each region.
    waves: Vec<Waves>,
}

/// Aligned so that no two threads write to one cache line.
#[derive(Default)]
#[repr(align(128))]
struct Waves {
    /// The region's suspects at the start.
    listed: Vec<HalfEdge>,
    /// The edges to test next.
    suspects: Vec<HalfEdge>,
    irregular: Vec<Irregular>,
    flips: usize,
}

/// An edge that is to flip, as it was when tested.
struct Irregular {
    quad: [Vertex; 4],
    half: HalfEdge,
    are_apexes_near: bool,
}

impl Flips {
    /// Flips the edges whose bits are set in `suspects`, and those that this makes irregular. It leaves the bits set
    /// of those that bury a site, and of any that remain when the work passes `work_limit`.
    pub fn run(
        &mut self,
        triangulation: &mut Triangulation,
        suspects: &mut [u16],
        work_limit: usize,
        jobs: Jobs,
    ) {
        let Triangulation { mesh, sites, work, .. } = triangulation;
        // Sites are ordered by halving, so a power of two of regions have short borders.
        let mut count = 1 << (suspects.len() / LEAST_MASKS_PER_REGION).max(1).ilog2();
        self.waves.resize_with(count, Waves::default);
        loop {
            let (masks, most_flips) =
                (suspects.len().div_ceil(count), work_limit.saturating_sub(*work) / count);
            let parts = mesh.regions(masks).zip(suspects.chunks_mut(masks)).zip(&mut self.waves);
            jobs.each(parts, |((mut region, suspects), waves)| {
                in_lanes!(Level::new(), simd => waves.run(simd, &mut region, sites, suspects, most_flips));
            });
            *work += self.waves.iter_mut().map(|it| std::mem::take(&mut it.flips)).sum::<usize>();
            if count == 1 {
                return;
            }
            count = if count > 2 { (count / REGIONS_JOINED).max(2) } else { 1 };
        }
    }
}

impl Waves {
    #[inline(always)]
    fn run<S: Simd>(
        &mut self,
        simd: S,
        region: &mut Region,
        sites: &[Site],
        masks: &mut [u16],
        most_flips: usize,
    ) {
        let mut listed = std::mem::take(&mut self.listed);
        list_edges(masks, region.first, &mut listed);
        masks.fill(0);
        let mut rest = &listed[..];
        while self.flips <= most_flips && !(rest.is_empty() && self.suspects.is_empty()) {
            let taken;
            (taken, rest) = rest.split_at(rest.len().min(LISTED_PER_WAVE));
            self.suspects.extend_from_slice(taken);
            self.sift(simd, region, sites, masks);
            self.flip(region, sites, masks, rest);
        }
        self.suspects
            .drain(..)
            .chain(rest.iter().copied())
            .for_each(|it| mark(masks, region.index(it)));
        self.listed = listed;
    }

    /// Takes the suspects, and keeps the irregular ones.
    #[inline(always)]
    fn sift<S: Simd>(&mut self, simd: S, region: &Region, sites: &[Site], masks: &mut [u16]) {
        let count = self.suspects.len();
        self.suspects.resize(count.next_multiple_of(LANES), region.first);
        for (block, halves) in self.suspects.as_chunks::<LANES>().0.iter().enumerate() {
            let mut quads = [[0; 4]; LANES];
            for (quad, &half) in quads.iter_mut().zip(halves) {
                *quad = region.quad(half);
            }
            let lanes = Quads::gather(simd, sites, &quads);
            let (flips, near) = (lanes.surely_flip(), lanes.have_near_apexes());
            let in_use = (1 << (count - block * LANES).min(LANES)) - 1;
            for lane in set_bits(u64::from(lanes.may_be_irregular()) & in_use) {
                let (quad, half) = (quads[lane % LANES], halves[lane % LANES] & !1);
                if half < 2 * FRAME {
                    continue;
                }
                let is_sure = flips >> lane & 1 == 1;
                let test = if is_sure { EdgeTest::Flip } else { test_exactly(sites, quad) };
                match test {
                    EdgeTest::Regular => {}
                    EdgeTest::Flip => {
                        let are_apexes_near = near >> lane & 1 == 1;
                        self.irregular.push(Irregular { quad, half, are_apexes_near });
                    }
                    EdgeTest::Bury(_) => mark(masks, region.index(half)),
                }
            }
        }
        self.suspects.clear();
    }

    /// Flips the irregular edges. Between flips it asks for the memory of the waves to come, which `listed` starts.
    #[inline(always)]
    fn flip(
        &mut self,
        region: &mut Region,
        sites: &[Site],
        masks: &mut [u16],
        listed: &[HalfEdge],
    ) {
        for index in 0..self.irregular.len().max(LISTED_PER_WAVE.min(listed.len())) {
            if let Some(&next) = listed.get(index).filter(|_| index < LISTED_PER_WAVE) {
                region.prefetch_edge(listed.get(index + LISTED_PER_WAVE).map_or(next, |&it| it));
                region.prefetch_around(next);
                region.quad(next).into_iter().for_each(|it| prefetch_item(sites, it as usize));
            }
            let Some(&Irregular { quad, half, are_apexes_near }) = self.irregular.get(index) else {
                continue;
            };
            // A flip that has changed it since has made it a suspect again.
            if region.quad(half) != quad {
                continue;
            }
            if let Some(around) = region.flip(half, are_apexes_near) {
                self.suspects.extend(around);
                self.flips += 1;
            } else {
                mark(masks, region.index(half));
            }
        }
        self.irregular.clear();
    }
}

/// Kept out of the kernel, which is compiled for each instruction set.
#[inline(never)]
fn test_exactly(sites: &[Site], quad: [Vertex; 4]) -> EdgeTest {
    classify(sites, quad)
}
