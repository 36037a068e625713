//! Reads the overlapping pairs off the diagram. `docs/circles-design.md` has the proofs.
//!
//! Most are neighbours, and are found here. The floods find the rest.

use fearless_simd::{Level, prelude::*};

use super::{
    floods::Floods,
    mesh::{FRAME, Vertex},
    scan::for_each_edge,
    triangulation::Triangulation,
};
use crate::{
    simd::{lanes::*, prefetch::prefetch_item},
    voronoi::primitives::{
        Collector, Pairs, TooManyPairs,
        rows::gather,
        site::{self, NEAR, Site},
    },
};

const MASKS_PER_RUN: usize = 64;
const MASKS_PER_JOB: usize = 16 * MASKS_PER_RUN;
/// The floods may take this many steps for each site, about twice the time of a search with the grid,
const STEPS_PER_SITE: usize = 32;
/// and so many in any case.
const LEAST_STEPS: usize = 100_000;
/// What each site of a new layer counts as.
const STEPS_PER_BUILT_SITE: usize = 64;
/// For [`is_deep`]: of three discs through one point, two have centres within 120° as seen from it.
const TRIPLE_DEPTH: f32 = 1.1;
/// Circles that cross at over a right angle can hide an overlap behind each other.
const HIDING_DEPTH: f32 = 0.1;
/// Covers the rounding of a sum of squared radii.
const ROUNDED_UP: f32 = 1.0 + 8.0 * f32::EPSILON;

/// Why a search stopped short.
pub(crate) enum Unfinished {
    TooManyPairs(TooManyPairs),
    /// The discs overlap so deeply that floods would cost far more than the pairs that they find.
    TooCrowded,
}

impl From<TooManyPairs> for Unfinished {
    fn from(error: TooManyPairs) -> Self {
        Self::TooManyPairs(error)
    }
}

/// The memory that the search for overlaps keeps from one step to the next.
#[derive(Default)]
pub(super) struct OverlapSearch {
    /// The buried discs' own diagram.
    underlayer: Triangulation,
    buried: Vec<(Site, u32)>,
    /// One for each job.
    edge_searches: Vec<EdgeSearch>,
    floods: Floods,
}

/// Aligned so that no two threads write to one cache line.
#[derive(Default)]
#[repr(align(128))]
struct EdgeSearch {
    /// Edges whose ends may overlap.
    near: Vec<usize>,
    /// The vertices that may share a point with two others.
    crowded: Vec<Vertex>,
}

impl OverlapSearch {
    pub fn run(
        &mut self,
        triangulation: &mut Triangulation,
        collector: &mut Collector,
    ) -> Result<(), Unfinished> {
        let Self { underlayer, buried, edge_searches, floods } = self;
        let reach = triangulation.reach;
        floods.steps_left = STEPS_PER_SITE * triangulation.sites.len() + LEAST_STEPS;
        let mut layer = triangulation;
        // Pairs of buried discs come from a diagram of those alone, which may bury some in turn.
        loop {
            let count = layer.mesh.near.len().div_ceil(MASKS_PER_JOB);
            edge_searches.resize_with(count.max(edge_searches.len()), EdgeSearch::default);
            collector.each(edge_searches[..count].iter_mut().enumerate(), |(job, search), pairs| {
                in_lanes!(Level::new(), simd => search.run(simd, layer, job * MASKS_PER_JOB, pairs));
            })?;
            floods.sources.clear();
            floods.sources.extend(edge_searches[..count].iter().flat_map(|it| &it.crowded));
            floods.steps_left =
                floods.steps_left.saturating_sub(STEPS_PER_BUILT_SITE * layer.buried.len());
            collector.alone(|pairs| {
                floods.around_crowded(layer, pairs);
                floods.around_buried(layer, pairs);
            })?;
            if floods.steps_left == 0 {
                return Err(Unfinished::TooCrowded);
            } else if layer.buried.len() < 2 {
                return Ok(());
            }
            buried.clear();
            let candidates = layer.buried.iter().map(|it| layer.candidate(it.vertex));
            buried.extend(candidates.map(|it| (it.site, it.disc)));
            underlayer.build(buried, reach);
            layer = &mut *underlayer;
        }
    }
}

impl EdgeSearch {
    /// Takes a run of edges at a time, whose records are on their way while the run is listed.
    #[inline(always)]
    fn run<S: Simd>(
        &mut self,
        simd: S,
        layer: &Triangulation,
        first_mask: usize,
        pairs: &mut Pairs,
    ) {
        self.crowded.clear();
        let (quads, mut near) = (layer.mesh.quads(), std::mem::take(&mut self.near));
        let runs =
            layer.mesh.near[first_mask..].chunks(MASKS_PER_RUN).take(MASKS_PER_JOB / MASKS_PER_RUN);
        for (masks, first) in runs.zip((first_mask * LANES..).step_by(MASKS_PER_RUN * LANES)) {
            near.clear();
            for_each_edge(masks, |half| {
                prefetch_item(quads, first + half as usize / 2);
                near.push(first + half as usize / 2);
            });
            // Zero is an edge of the frame, whose ends are near nothing.
            near.resize(near.len().next_multiple_of(LANES), 0);
            for edges in near.as_chunks::<LANES>().0 {
                let quads = edges.map(|it| quads[it]);
                let (plain, doubtful) = sift_overlaps(simd, &layer.sites, &quads);
                for [a, _, b, _] in set_bits(plain).map(|it| quads[it % LANES]) {
                    pairs.accept(layer.discs[a as usize], layer.discs[b as usize]);
                }
                for [a, c, b, d] in set_bits(doubtful).map(|it| quads[it]) {
                    pairs.offer(layer.candidate(a), layer.candidate(b));
                    if is_deep(layer.site(a), layer.site(b), TRIPLE_DEPTH) {
                        self.note_crowding(layer, [a, b], [c, d]);
                    }
                }
            }
        }
        self.near = near;
    }

    /// Notes the discs at a deep overlap that may share a point with two others.
    fn note_crowding(&mut self, layer: &Triangulation, ends: [Vertex; 2], apexes: [Vertex; 2]) {
        let [a, b] = ends.map(|it| layer.site(it));
        let closes =
            |&it: &Vertex| it >= FRAME && layer.site(it).is_near(a) && layer.site(it).is_near(b);
        let before = self.crowded.len();
        self.crowded.extend(apexes.into_iter().filter(closes));
        if self.crowded.len() > before || is_deep(a, b, HIDING_DEPTH) {
            self.crowded.extend(ends);
        }
    }
}

/// The edges whose ends surely overlap and not deeply, and the others whose ends are near.
#[inline(always)]
fn sift_overlaps<S: Simd>(simd: S, sites: &[Site], quads: &[[Vertex; 4]; LANES]) -> (u64, u64) {
    let [a, b] = two!(end => gather(simd, bytemuck::cast_slice(sites), #[inline(always)] |lane| quads[lane][2 * end]));
    let (x, y, reach) = (b[0] - a[0], b[1] - a[1], a[2] + b[2]);
    let square = x * x + y * y;
    let least_reach = site::least_reach(a[0].abs() + a[1].abs(), reach);
    let deep = (a[2] * a[2] + b[2] * b[2]) * ROUNDED_UP + a[2] * b[2] * TRIPLE_DEPTH;
    let plain =
        (square.simd_lt(least_reach * least_reach.abs()) & square.simd_ge(deep)).to_bitmask();
    (plain, square.simd_lt(reach * reach * NEAR).to_bitmask() & !plain)
}

/// Whether the radii to a point where the circles cross meet at less than `acos(-factor / 2)`.
#[inline(always)]
fn is_deep(a: Site, b: Site, factor: f32) -> bool {
    let squares = (a.radius * a.radius + b.radius * b.radius) * ROUNDED_UP;
    a.distance_squared(b) < squares + factor * a.radius * b.radius
}
