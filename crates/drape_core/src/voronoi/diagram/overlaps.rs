//! Reads the overlapping pairs off the diagram. `docs/circles-design.md` has the proofs.
//!
//! Most are neighbours, and are found here. The floods find the rest.

use fearless_simd::{Level, prelude::*, u32x16};

use super::{
    floods::{Budget, Floods},
    laps::Laps,
    mesh::FRAME,
    region::{HalfEdge, Vertex},
    scan::{MASKS_PER_JOB, list_edges},
    triangulation::Triangulation,
};
use crate::{
    simd::{lanes::*, prefetch::prefetch_item},
    voronoi::primitives::{
        Collector, Pairs, TooManyPairs,
        rows::gather_wrapping,
        site::{self, NEAR, Site},
    },
};

/// How many blocks of edges ahead to ask for sites. Their records are asked for twice as far ahead.
const BLOCKS_AHEAD: usize = 2;
const FLOODS_PER_JOB: usize = 64;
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
    buried: Vec<Site>,
    /// One for each job.
    edge_searches: Vec<EdgeSearch>,
    floods: Vec<Floods>,
    /// The vertices to flood from, in order.
    sources: Vec<Vertex>,
}

/// Aligned so that no two threads write to one cache line.
#[derive(Default)]
#[repr(align(128))]
struct EdgeSearch {
    /// Edges whose ends may overlap.
    near: Vec<HalfEdge>,
    /// Those that overlap deeply, or by too little to be sure.
    doubtful: Vec<[Vertex; 4]>,
    /// The vertices that may share a point with two others, and at the end the neighbours that overlap them.
    crowded: Vec<Vertex>,
    laps: Laps,
}

impl OverlapSearch {
    pub fn run(
        &mut self,
        triangulation: &Triangulation,
        collector: &mut Collector,
    ) -> Result<(), Unfinished> {
        let Self { underlayer, buried, edge_searches, floods, sources } = self;
        let budget = Budget::new(STEPS_PER_SITE * triangulation.discs.len() + LEAST_STEPS);
        let mut layer = triangulation;
        // Pairs of buried discs come from a diagram of those alone, which may bury some in turn.
        loop {
            let searches = first_of(edge_searches, layer.mesh.near.len().div_ceil(MASKS_PER_JOB));
            collector.each(searches.iter_mut().enumerate(), |(job, search), pairs| {
                in_lanes!(Level::new(), simd => search.run(simd, layer, job * MASKS_PER_JOB, pairs));
                search.add_neighbors(layer, &budget);
            })?;
            budget.spend(STEPS_PER_BUILT_SITE * layer.buried.len());
            if budget.is_spent() {
                return Err(Unfinished::TooCrowded);
            }
            sources.clear();
            sources.extend(searches.iter().flat_map(|it| &it.crowded));
            sources.sort_unstable();
            sources.dedup();

            let parts = sources.chunks(FLOODS_PER_JOB);
            collector.each(
                first_of(floods, parts.len()).iter_mut().zip(parts),
                |(floods, own), pairs| {
                    floods.around_crowded(layer, own, sources, &budget, pairs);
                },
            )?;
            let parts = layer.buried.chunks(FLOODS_PER_JOB);
            collector.each(
                first_of(floods, parts.len()).iter_mut().zip(parts),
                |(floods, own), pairs| {
                    floods.around_buried(layer, own, &budget, pairs);
                },
            )?;
            if budget.is_spent() {
                return Err(Unfinished::TooCrowded);
            } else if layer.buried.len() < 2 {
                return Ok(());
            }
            buried.clear();
            buried.extend(layer.buried.iter().map(|it| layer.site(it.vertex)));
            underlayer.build(buried, triangulation.reach);
            layer = underlayer;
        }
    }
}

/// The memory for `count` jobs.
fn first_of<T: Default>(items: &mut Vec<T>, count: usize) -> &mut [T] {
    items.resize_with(count.max(items.len()), T::default);
    &mut items[..count]
}

impl EdgeSearch {
    #[inline(always)]
    fn run<S: Simd>(
        &mut self,
        simd: S,
        layer: &Triangulation,
        first_mask: usize,
        pairs: &mut Pairs,
    ) {
        let Self { near, doubtful, crowded, .. } = self;
        let (quads, sites, masks) =
            (layer.mesh.quads(), &layer.sites[..], &layer.mesh.near[first_mask..]);
        list_edges(
            &masks[..masks.len().min(MASKS_PER_JOB)],
            (2 * LANES * first_mask) as HalfEdge,
            near,
        );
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
        crowded.clear();
        for &quad in &*doubtful {
            let [a, c, b, d] = quad.map(|it| sites[it as usize]);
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
