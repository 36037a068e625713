//! Reads the overlapping pairs off the diagram. `docs/circles-design.md` has the proofs.
//!
//! Most are neighbours. Any other pair shares a point with a third disc, and a *flood* fill finds it:
//! the discs with cells that overlap any one disc are connected in the triangulation.

use fearless_simd::{Level, prelude::*};

use super::{
    mesh::{FRAME, Vertex},
    predicates::power,
    scan::for_each_edge,
    triangulation::{Detached, Triangulation},
};
use crate::{
    simd::{lanes::*, prefetch::prefetch_item},
    voronoi::primitives::{
        Pairs,
        rows::gather,
        site::{self, NEAR, Site},
    },
};

const MASKS_PER_RUN: usize = 64;
/// For [`is_deep`]: of three discs through one point, two have centres within 120° as seen from it.
const TRIPLE_DEPTH: f32 = 1.1;
/// Circles that cross at over a right angle can hide an overlap behind each other.
const HIDING_DEPTH: f32 = 0.1;
/// Covers the rounding of a sum of squared radii.
const ROUNDED_UP: f32 = 1.0 + 8.0 * f32::EPSILON;

/// The memory that the search for overlaps keeps from one step to the next.
#[derive(Default)]
pub(super) struct OverlapSearch {
    /// The buried discs' own diagram.
    underlayer: Triangulation,
    buried: Vec<(Site, u32)>,
    search: LayerSearch,
}

#[derive(Default)]
struct LayerSearch {
    /// Edges whose ends may overlap.
    near: Vec<usize>,
    /// The vertices to flood from.
    sources: Vec<Vertex>,
    /// The number of the last flood that reached each vertex.
    visits: Vec<u32>,
    flood: u32,
    stack: Vec<Vertex>,
}

impl OverlapSearch {
    pub fn run(&mut self, triangulation: &mut Triangulation, pairs: &mut Pairs) {
        let Self { underlayer, buried, search } = self;
        let reach = triangulation.reach;
        let mut layer = triangulation;
        // Pairs of buried discs come from a diagram of those alone, which may bury some in turn.
        loop {
            in_lanes!(Level::new(), simd => search.along_edges(simd, layer, pairs));
            search.around_crowded(layer, pairs);
            search.around_buried(layer, pairs);
            if layer.buried.len() < 2 {
                return;
            }
            buried.clear();
            buried.extend(
                layer
                    .buried
                    .iter()
                    .map(|it| layer.candidate(it.vertex))
                    .map(|it| (it.site, it.disc)),
            );
            underlayer.build(buried, reach);
            layer = &mut *underlayer;
        }
    }
}

impl LayerSearch {
    /// Takes a run of edges at a time, whose records are on their way while the run is listed.
    #[inline(always)]
    fn along_edges<S: Simd>(&mut self, simd: S, layer: &Triangulation, pairs: &mut Pairs) {
        self.sources.clear();
        let (quads, mut near) = (layer.mesh.quads(), std::mem::take(&mut self.near));
        for (masks, first) in
            layer.mesh.near.chunks(MASKS_PER_RUN).zip((0..).step_by(MASKS_PER_RUN * LANES))
        {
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

    /// Floods from the crowded discs, and from the neighbours that overlap them.
    fn around_crowded(&mut self, layer: &Triangulation, pairs: &mut Pairs) {
        self.sources.sort_unstable();
        self.sources.dedup();
        for index in 0..self.sources.len() {
            let crowded = self.sources[index];
            let is_near = |it: &Vertex| layer.site(*it).is_near(layer.site(crowded));
            self.sources.extend(layer.mesh.neighbors(crowded).filter(is_near));
        }
        self.sources.sort_unstable();
        self.sources.dedup();

        let sources = std::mem::take(&mut self.sources);
        for &source in &sources {
            self.start(layer, source);
            for neighbor in layer.mesh.neighbors(source) {
                self.reach(layer, neighbor, layer.site(source));
            }
            self.spread(layer, layer.site(source), |found| {
                if source < found || sources.binary_search(&found).is_err() {
                    pairs.offer(layer.candidate(source), layer.candidate(found));
                }
            });
        }
        self.sources = sources;
    }

    /// Notes the discs at a deep overlap that may share a point with two others.
    fn note_crowding(&mut self, layer: &Triangulation, ends: [Vertex; 2], apexes: [Vertex; 2]) {
        let [a, b] = ends.map(|it| layer.site(it));
        let closes =
            |&it: &Vertex| it >= FRAME && layer.site(it).is_near(a) && layer.site(it).is_near(b);
        let before = self.sources.len();
        self.sources.extend(apexes.into_iter().filter(closes));
        if self.sources.len() > before || is_deep(a, b, HIDING_DEPTH) {
            self.sources.extend(ends);
        }
    }

    /// A corner of the triangle around a buried disc's centre covers it. The flood starts there.
    fn around_buried(&mut self, layer: &mut Triangulation, pairs: &mut Pairs) {
        let mut owner = 0;
        for index in 0..layer.buried.len() {
            let Detached { vertex, hint } = layer.buried[index];
            let (candidate, site) = (layer.candidate(vertex), layer.site(vertex));
            owner = if layer.mesh.contains(hint) { hint } else { owner };
            if owner < FRAME || power(layer.site(owner), site) >= 0.0 {
                let (half, _) = layer.locate(site, layer.mesh.spoke(owner));
                owner = layer.strongest_corner(half, site);
            }
            pairs.offer(candidate, layer.candidate(owner));
            self.start(layer, owner);
            self.stack.push(owner);
            self.spread(layer, site, |found| pairs.offer(candidate, layer.candidate(found)));
        }
    }

    fn start(&mut self, layer: &Triangulation, first: Vertex) {
        if self.flood == u32::MAX {
            (self.visits, self.flood) = (Vec::new(), 0);
        }
        self.visits.resize(layer.sites.len().max(self.visits.len()), 0);
        self.flood += 1;
        self.visits[first as usize] = self.flood;
    }

    /// Whether `vertex` is new to this flood and near `site`. The flood then goes on from it.
    #[inline(always)]
    fn reach(&mut self, layer: &Triangulation, vertex: Vertex, site: Site) -> bool {
        let is_new = std::mem::replace(&mut self.visits[vertex as usize], self.flood) != self.flood;
        let is_reached = is_new && layer.site(vertex).is_near(site);
        if is_reached {
            self.stack.push(vertex);
        }
        is_reached
    }

    fn spread(&mut self, layer: &Triangulation, site: Site, mut on_found: impl FnMut(Vertex)) {
        while let Some(vertex) = self.stack.pop() {
            for neighbor in layer.mesh.neighbors(vertex) {
                if self.reach(layer, neighbor, site) {
                    on_found(neighbor);
                }
            }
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
