//! Finds the discs that overlap, by any of three methods.

mod disc;
mod grid;
pub(super) mod site;

use bevy::prelude::*;

use super::diagram::Diagram;
pub use disc::Disc;
pub(super) use disc::LARGEST;
use grid::Grid;
use site::Site;

/// How to find overlapping circles. All three find the same pairs, and so give the same motion.
#[derive(Reflect, Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[reflect(Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub enum CircleDetector {
    /// The power diagram, kept between steps and repaired.
    #[default]
    Diagram,
    /// A hashed grid with a level for each size of circle, filled anew in each step.
    Grid,
    /// Every pair. The time grows with the square of the count.
    BruteForce,
}

/// The collision detection of [`VoronoiCirclesPlugin`](super::VoronoiCirclesPlugin), without an
/// `App`.
///
/// ```
/// use bevy::math::DVec2;
/// use bevy_drape::voronoi::{CircleDetector, Disc, OverlapFinder};
///
/// let discs = [0.0, 5.0, 1.5].map(|x| Disc { center: DVec2::new(x, 0.0), radius: 1.0 });
/// let mut finder = OverlapFinder::default();
/// assert_eq!(finder.find(&discs, CircleDetector::Diagram), [[0, 2]]);
/// ```
#[derive(Default)]
pub struct OverlapFinder {
    pub(super) diagram: Diagram,
    grid: Grid,
    pairs: Vec<[u32; 2]>,
}

impl OverlapFinder {
    /// Each overlapping pair once, as indices with the lower first. The pairs have no set order.
    /// Discs that are not [valid](Disc::is_valid) overlap nothing.
    ///
    /// It is fastest when most discs have the index, and nearly the place, that they had last time.
    pub fn find(&mut self, discs: &[Disc], detector: CircleDetector) -> &[[u32; 2]] {
        self.pairs.clear();
        let mut pairs = Pairs { discs, found: &mut self.pairs };
        match detector {
            CircleDetector::Diagram => {
                self.diagram.update(discs, None);
                self.diagram.find_overlaps(&mut pairs);
            }
            CircleDetector::Grid => self.grid.find_overlaps(discs, &mut pairs),
            CircleDetector::BruteForce => try_every_pair(discs, &mut pairs),
        }
        &self.pairs
    }

    /// Makes the next search build its diagram anew, which otherwise happens when it is cheaper.
    pub fn forget_diagram(&mut self) {
        self.diagram.forget();
    }

    /// How many times the diagram has been built anew.
    pub fn rebuilds(&self) -> u64 {
        self.diagram.rebuilds()
    }
}

/// Takes pairs that may overlap, and keeps those that do.
pub(super) struct Pairs<'a> {
    discs: &'a [Disc],
    found: &'a mut Vec<[u32; 2]>,
}

impl Pairs<'_> {
    /// Takes two sites with their discs. The discs lie all over memory, and are seldom needed.
    #[inline(always)]
    pub fn offer(&mut self, (first, a): (Site, u32), (second, b): (Site, u32)) {
        if first.surely_overlaps(second) || self.discs[a as usize].overlaps(&self.discs[b as usize])
        {
            self.accept(a, b);
        }
    }

    /// Takes two discs that are known to overlap.
    #[inline(always)]
    pub fn accept(&mut self, a: u32, b: u32) {
        self.found.push([a.min(b), a.max(b)]);
    }
}

fn try_every_pair(discs: &[Disc], pairs: &mut Pairs) {
    for (second, disc) in discs.iter().enumerate().filter(|(_, it)| it.is_valid()) {
        for (first, other) in discs[..second].iter().enumerate() {
            if disc.overlaps(other) && other.is_valid() {
                pairs.found.push([first as u32, second as u32]);
            }
        }
    }
}
