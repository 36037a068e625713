//! Reads the overlapping pairs off the diagram. `docs/circles.md` has the proofs.
//!
//! Most are neighbours. Any other pair shares a point with a third disc, and a *flood* finds it:
//! the discs with cells that overlap any one disc are connected in the triangulation.

use super::{
    Diagram,
    mesh::{FRAME, Vertex},
    predicates::power,
    scan::for_each_edge,
    triangulation::{Outsider, Triangulation},
};
use crate::{
    simd::{lanes::LANES, prefetch::prefetch_item},
    voronoi::detect::{Pairs, site::Site},
};

const MASKS_PER_RUN: usize = 64;

#[derive(Default)]
pub(super) struct Flood {
    /// The buried discs' own diagram.
    underlayer: Triangulation,
    buried: Vec<(Site, u32)>,
    search: Search,
}

#[derive(Default)]
struct Search {
    /// Edges whose ends may overlap.
    near: Vec<usize>,
    /// The vertices to flood from.
    sources: Vec<Vertex>,
    /// The number of the last flood that reached each vertex.
    visits: Vec<u32>,
    flood: u32,
    stack: Vec<Vertex>,
}

impl Diagram {
    pub fn find_overlaps(&mut self, pairs: &mut Pairs) {
        let Flood { underlayer, buried, search } = &mut self.flood;
        let reach = self.triangulation.reach;
        let mut layer = &mut self.triangulation;
        // Pairs of buried discs come from a diagram of those alone, which may bury some in turn.
        loop {
            search.among_cells(layer, pairs);
            search.around_buried(layer, pairs);
            if layer.buried.len() < 2 {
                return;
            }
            buried.clear();
            buried.extend(layer.buried.iter().map(|it| layer.item(it.vertex)));
            underlayer.build(buried, reach);
            layer = &mut *underlayer;
        }
    }
}

impl Search {
    fn among_cells(&mut self, layer: &Triangulation, pairs: &mut Pairs) {
        self.sources.clear();
        let (quads, mut near) = (layer.mesh.quads(), std::mem::take(&mut self.near));
        // A run of edges at a time, whose records are on their way while the run is listed.
        for (masks, run) in layer.mesh.near.chunks(MASKS_PER_RUN).zip(0..) {
            let first = run * MASKS_PER_RUN * LANES;
            for_each_edge(masks, |half| {
                prefetch_item(quads, first + half as usize / 2);
                near.push(first + half as usize / 2);
            });
            for [a, c, b, d] in
                near.drain(..).map(|it| quads[it]).filter(|it| it[0].min(it[2]) >= FRAME)
            {
                let (first, second) = (layer.item(a), layer.item(b));
                if first.0.is_near(second.0) {
                    pairs.offer(first, second);
                    // Three discs through one point have two centres within 120° as seen from it.
                    if is_deep(first.0, second.0, 1.1) {
                        self.note_crowding(layer, [a, b], [c, d]);
                    }
                }
            }
        }
        self.near = near;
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
                    pairs.offer(layer.item(source), layer.item(found));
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
        // Circles that cross at over a right angle can hide an overlap behind each other.
        if self.sources.len() > before || is_deep(a, b, 0.1) {
            self.sources.extend(ends);
        }
    }

    /// A corner of the triangle around a buried disc's centre covers it. The flood starts there.
    fn around_buried(&mut self, layer: &mut Triangulation, pairs: &mut Pairs) {
        let mut owner = 0;
        for index in 0..layer.buried.len() {
            let Outsider { vertex, hint } = layer.buried[index];
            let item @ (site, _) = layer.item(vertex);
            owner = if layer.mesh.contains(hint) { hint } else { owner };
            if owner < FRAME || power(layer.site(owner), site) >= 0.0 {
                let (half, _) = layer.locate(site, layer.mesh.spoke(owner));
                owner = layer.strongest_corner(half, site);
            }
            pairs.offer(item, layer.item(owner));
            self.start(layer, owner);
            self.stack.push(owner);
            self.spread(layer, site, |found| pairs.offer(item, layer.item(found)));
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

/// Whether the radii to a point where the circles cross meet at less than `acos(-factor / 2)`.
#[inline(always)]
fn is_deep(a: Site, b: Site, factor: f32) -> bool {
    let squares = (a.radius * a.radius + b.radius * b.radius) * (1.0 + 8.0 * f32::EPSILON);
    a.distance_squared(b) < squares + factor * a.radius * b.radius
}
