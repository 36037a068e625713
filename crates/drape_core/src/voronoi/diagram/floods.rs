//! Finds the pairs that are not neighbours. Each shares a point with a third disc, and a *flood* fill finds it: the
//! discs with cells that overlap any one disc are connected in the triangulation.

use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use bevy_platform::collections::HashSet;

use super::{
    elements::{FRAME, Vertex},
    predicates::power,
    triangulation::{Detached, Triangulation},
};
use crate::voronoi::primitives::{Pairs, site::Site};

/// A flood looks through this many of the vertices that it has reached, and hashes the rest.
const LISTED: usize = 16;
/// What each crowded or buried site is charged ahead, so that a hopeless search ends before its floods begin.
const STEPS_PER_FLOOD: usize = 64;
/// A job takes this many steps from the budget at a time.
const STEPS_PER_TALLY: usize = 4096;

/// How many more steps from a vertex to a neighbour the floods of a search may take.
pub(super) struct Budget(AtomicIsize);

impl Budget {
    pub fn new(steps: usize) -> Self {
        Self(AtomicIsize::new(steps as isize))
    }

    pub fn spend(&self, steps: usize) {
        self.0.fetch_sub(steps as isize, Relaxed);
    }

    /// Charges for floods that are still to come.
    pub fn spend_ahead(&self, floods: usize) {
        self.spend(STEPS_PER_FLOOD * floods);
    }

    pub fn is_spent(&self) -> bool {
        self.0.load(Relaxed) < 0
    }
}

/// One job's memory for floods. Aligned so that no two threads write to one cache line.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Floods {
    /// The vertices that this flood has reached, in order.
    reached: Vec<Vertex>,
    /// Those past the first [`LISTED`].
    hashed: HashSet<Vertex>,
    /// Steps not yet taken from the budget.
    steps: usize,
}

impl Floods {
    /// Offers the pairs of each of `own` that are not neighbours. They are a part of `sources`, which is sorted.
    pub fn around_crowded(
        &mut self,
        layer: &Triangulation,
        own: &[Vertex],
        sources: &[Vertex],
        budget: &Budget,
        pairs: &mut Pairs,
    ) {
        for &source in own {
            if self.must_stop(budget, pairs) {
                break;
            }
            let site = layer.site(source);
            self.start(source);
            // Neighbours are all different, and need no look at what was reached.
            for neighbor in layer.mesh.neighbors(source) {
                self.steps += 1;
                if layer.site(neighbor).is_near(site) {
                    self.add(neighbor);
                }
            }
            let neighbors = self.reached.len();
            self.spread(layer, site, 1);
            for &found in &self.reached[neighbors..] {
                if source < found || sources.binary_search(&found).is_err() {
                    pairs.offer(site, layer.site(found));
                }
            }
        }
        budget.spend(std::mem::take(&mut self.steps));
    }

    /// A corner of the triangle around a buried disc's centre covers it. The flood starts there.
    pub fn around_buried(
        &mut self,
        layer: &Triangulation,
        buried: &[Detached],
        budget: &Budget,
        pairs: &mut Pairs,
    ) {
        let mut owner = 0;
        for &Detached { vertex, hint } in buried {
            if self.must_stop(budget, pairs) {
                break;
            }
            let site = layer.site(vertex);
            owner = if layer.mesh.contains(hint) { hint } else { owner };
            if owner < FRAME || power(layer.site(owner), site) >= 0.0 {
                let place = layer.locate(site, owner);
                owner = layer.strongest_corner(place.half, site);
                self.steps += place.steps;
            }
            self.start(owner);
            self.spread(layer, site, 0);
            self.reached.iter().for_each(|&found| pairs.offer(site, layer.site(found)));
        }
        budget.spend(std::mem::take(&mut self.steps));
    }

    fn must_stop(&mut self, budget: &Budget, pairs: &mut Pairs) -> bool {
        if self.steps >= STEPS_PER_TALLY {
            budget.spend(std::mem::take(&mut self.steps));
        }
        budget.is_spent() || pairs.is_full()
    }

    fn start(&mut self, first: Vertex) {
        // Clearing the set would take time by its capacity.
        self.reached.iter().skip(LISTED).for_each(|it| _ = self.hashed.remove(it));
        self.reached.clear();
        self.reached.push(first);
    }

    #[inline(always)]
    fn add(&mut self, vertex: Vertex) {
        if self.reached.len() >= LISTED {
            self.hashed.insert(vertex);
        }
        self.reached.push(vertex);
    }

    #[inline(always)]
    fn has_reached(&self, vertex: Vertex) -> bool {
        let (listed, rest) = self.reached.split_at(self.reached.len().min(LISTED));
        listed.contains(&vertex) || (!rest.is_empty() && self.hashed.contains(&vertex))
    }

    /// Goes on through the vertices near `site`, from those reached at index `next` and after.
    fn spread(&mut self, layer: &Triangulation, site: Site, mut next: usize) {
        while let Some(&vertex) = self.reached.get(next) {
            for neighbor in layer.mesh.neighbors(vertex) {
                self.steps += 1;
                if layer.site(neighbor).is_near(site) && !self.has_reached(neighbor) {
                    self.add(neighbor);
                }
            }
            next += 1;
        }
    }
}
