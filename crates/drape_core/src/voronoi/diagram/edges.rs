//! Finds the neighbours that overlap, and those among them that are *crowded* and so may hide other pairs.

use fearless_simd::{Level, prelude::*, u32x16};

use super::{
    elements::{FRAME, HalfEdge, Vertex},
    floods::Budget,
    laps::Laps,
    masks::{MASKS_PER_JOB, list_edges},
    triangulation::Triangulation,
};
use crate::{
    simd::{lanes::*, prefetch::prefetch_item},
    voronoi::primitives::{
        Pairs,
        rows::gather_wrapping,
        site::{self, NEAR, Site},
    },
};

/// How many blocks of edges ahead to ask for sites. Their records are asked for twice as far ahead.
const BLOCKS_AHEAD: usize = 2;
/// For [`is_deep`]: of three discs through one point, two have centres within 120° as seen from it.
const TRIPLE_DEPTH: f32 = 1.1;
/// Circles that cross at over a right angle can hide an overlap behind each other.
const HIDING_DEPTH: f32 = 0.1;
/// Covers the rounding of a sum of squared radii.
const ROUNDED_UP: f32 = 1.0 + 8.0 * f32::EPSILON;

/// One job's memory. Aligned so that no two threads write to one cache line.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct EdgeSearch {
    /// Edges whose ends may overlap.
    near: Vec<HalfEdge>,
    /// Those that overlap deeply, or by too little to be sure.
    doubtful: Vec<[Vertex; 4]>,
    /// The vertices that may share a point with two others, and at the end the neighbours that overlap them.
    pub crowded: Vec<Vertex>,
    laps: Laps,
}

impl EdgeSearch {
    /// Searches one job's edges, which start at the mask `first`.
    pub fn run(&mut self, layer: &Triangulation, first: usize, budget: &Budget, pairs: &mut Pairs) {
        let masks = &layer.mesh.near[first..layer.mesh.near.len().min(first + MASKS_PER_JOB)];
        in_lanes!(Level::new(), simd => {
            list_edges(masks, (2 * LANES * first) as HalfEdge, &mut self.near);
            self.sift(simd, layer, pairs);
        });
        self.settle_doubtful(layer, pairs);
        self.add_neighbors(layer, budget);
    }

    /// Accepts the plain overlaps among the near edges, and keeps the doubtful ones.
    #[inline(always)]
    fn sift<S: Simd>(&mut self, simd: S, layer: &Triangulation, pairs: &mut Pairs) {
        let Self { near, doubtful, .. } = self;
        let (quads, sites) = (layer.mesh.quads(), &layer.sites[..]);
        // Zero is an edge of the frame, whose ends are near nothing.
        near.resize(near.len().next_multiple_of(LANES), 0);
        let blocks = near.as_chunks::<LANES>().0;
        // Where most edges are near, the processor foresees the reads by itself.
        let is_sparse = blocks.len() < MASKS_PER_JOB / 4;
        doubtful.clear();
        for index in 0..blocks.len() + 2 * BLOCKS_AHEAD {
            if let Some(halves) = blocks.get(index).filter(|_| is_sparse) {
                halves.iter().for_each(|&it| prefetch_item(quads, it as usize / 2));
            }
            if let Some(halves) = blocks.get(index.wrapping_sub(BLOCKS_AHEAD)).filter(|_| is_sparse)
            {
                for &half in halves {
                    two!(end => prefetch_item(sites, quads[half as usize / 2][2 * end] as usize));
                }
            }
            let Some(halves) = blocks.get(index.wrapping_sub(2 * BLOCKS_AHEAD)) else { continue };
            let sifted = sift_overlaps(
                simd,
                sites,
                #[inline(always)]
                |lane| &quads[halves[lane] as usize / 2],
            );
            pairs.accept_lanes(sifted.ends, sifted.plain);
            for lane in set_bits(sifted.doubtful) {
                let quad = quads[halves[lane % LANES] as usize / 2];
                two!(side => prefetch_item(sites, quad[2 * side + 1] as usize));
                doubtful.push(quad);
            }
        }
    }

    /// Offers the doubtful pairs, and notes the sites at a deep overlap that may share a point with two others.
    fn settle_doubtful(&mut self, layer: &Triangulation, pairs: &mut Pairs) {
        let Self { doubtful, crowded, .. } = self;
        crowded.clear();
        for &quad in &*doubtful {
            let [a, c, b, d] = quad.map(|it| layer.site(it));
            pairs.offer(a, b);
            let closes = [(c, quad[1]), (d, quad[3])]
                .map(|(apex, vertex)| (vertex >= FRAME) & apex.is_near(a) & apex.is_near(b));
            if is_deep(a, b, TRIPLE_DEPTH) & (closes[0] | closes[1] | is_deep(a, b, HIDING_DEPTH)) {
                let first = crowded.len();
                crowded.extend([quad[0], quad[2]]);
                crowded.extend((0..2).filter(|&it| closes[it]).map(|it| quad[2 * it + 1]));
                crowded[first..].iter().for_each(|&it| layer.mesh.prefetch_spoke(it));
            }
        }
    }

    /// Adds the neighbours that overlap the crowded vertices.
    fn add_neighbors(&mut self, layer: &Triangulation, budget: &Budget) {
        self.crowded.sort_unstable();
        self.crowded.dedup();
        budget.spend_ahead(self.crowded.len());
        if budget.is_spent() {
            return;
        }
        let mut steps = 0;
        self.laps.start(&layer.mesh, &self.crowded);
        self.laps.run(&layer.mesh, &layer.sites, |center, spoke| {
            let neighbor = layer.mesh.target(spoke);
            if neighbor >= FRAME && layer.site(neighbor).is_near(layer.site(center)) {
                self.crowded.push(neighbor);
            }
            steps += 1;
        });
        budget.spend(steps);
        self.crowded.sort_unstable();
        self.crowded.dedup();
    }
}

/// Sixteen edges.
struct Sifted<S: Simd> {
    /// The discs at either end.
    ends: [u32x16<S>; 2],
    /// A bit for each edge whose ends surely overlap, and not deeply.
    plain: u64,
    /// A bit for each other edge whose ends are near.
    doubtful: u64,
}

#[inline(always)]
fn sift_overlaps<'a, S: Simd>(
    simd: S,
    sites: &[Site],
    quad_of_lane: impl Fn(usize) -> &'a [Vertex; 4],
) -> Sifted<S> {
    let [a, b] = two!(end => gather_wrapping(simd, bytemuck::cast_slice(sites), #[inline(always)] |lane| quad_of_lane(lane)[2 * end]));
    let (x, y, reach) = (b[0] - a[0], b[1] - a[1], a[2] + b[2]);
    let square = x * x + y * y;
    let least_reach = site::least_reach(a[0].abs() + a[1].abs(), reach);
    let deep = (a[2] * a[2] + b[2] * b[2]) * ROUNDED_UP + a[2] * b[2] * TRIPLE_DEPTH;
    let plain =
        (square.simd_lt(least_reach * least_reach.abs()) & square.simd_ge(deep)).to_bitmask();
    let doubtful = square.simd_lt(reach * reach * NEAR).to_bitmask() & !plain;
    Sifted { ends: two!(k => [a, b][k][3].bitcast()), plain, doubtful }
}

/// Whether the radii to a point where the circles cross meet at less than `acos(-factor / 2)`.
#[inline(always)]
fn is_deep(a: Site, b: Site, factor: f32) -> bool {
    let squares = (a.radius * a.radius + b.radius * b.radius) * ROUNDED_UP;
    a.distance_squared(b) < squares + factor * a.radius * b.radius
}
