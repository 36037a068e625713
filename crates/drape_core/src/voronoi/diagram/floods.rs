//! Finds the pairs that are not neighbours. Each shares a point with a third disc, and a *flood* fill finds it: the
//! discs with cells that overlap any one disc are connected in the triangulation.

use super::{
    mesh::{FRAME, Vertex},
    predicates::power,
    triangulation::{Detached, Triangulation},
};
use crate::voronoi::primitives::{Pairs, site::Site};

#[derive(Default)]
pub(super) struct Floods {
    /// The vertices to flood from.
    pub sources: Vec<Vertex>,
    /// How many more steps from a vertex to a neighbour the floods may take. They stop short at zero.
    pub steps_left: usize,
    /// The number of the last flood that reached each vertex.
    visits: Vec<u32>,
    flood: u32,
    stack: Vec<Vertex>,
}

impl Floods {
    /// Floods from the crowded discs, and from the neighbours that overlap them.
    pub fn around_crowded(&mut self, layer: &Triangulation, pairs: &mut Pairs) {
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
            if self.steps_left == 0 || pairs.is_full() {
                break;
            }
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

    /// A corner of the triangle around a buried disc's centre covers it. The flood starts there.
    pub fn around_buried(&mut self, layer: &mut Triangulation, pairs: &mut Pairs) {
        let mut owner = 0;
        for index in 0..layer.buried.len() {
            if self.steps_left == 0 || pairs.is_full() {
                break;
            }
            let Detached { vertex, hint } = layer.buried[index];
            let (candidate, site) = (layer.candidate(vertex), layer.site(vertex));
            owner = if layer.mesh.contains(hint) { hint } else { owner };
            if owner < FRAME || power(layer.site(owner), site) >= 0.0 {
                let before = layer.work;
                let (half, _) = layer.locate(site, layer.mesh.spoke(owner));
                self.steps_left = self.steps_left.saturating_sub(layer.work - before);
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
        self.steps_left = self.steps_left.saturating_sub(1);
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
