//! Finds the discs that overlap, by any of three methods.

mod disc;
mod grid;
pub(super) mod site;

use grid::Grid;
use site::Site;

use super::diagram::Diagram;

pub use disc::Disc;
pub use disc::LARGEST;

/// How to find the discs that overlap. All three find the same pairs.
#[derive(Clone, Copy)]
pub enum Detector {
    Diagram,
    Grid,
    BruteForce,
}

/// What the detectors keep from one search to the next.
#[derive(Default)]
pub struct BroadPhase {
    pub diagram: Diagram,
    grid: Grid,
    pairs: Vec<[u32; 2]>,
}

impl BroadPhase {
    /// Each overlapping pair once, as indices with the lower first.
    pub fn find(&mut self, discs: &[Disc], detector: Detector) -> &[[u32; 2]] {
        self.pairs.clear();
        let mut pairs = Pairs { discs, found: &mut self.pairs };
        match detector {
            Detector::Diagram => {
                self.diagram.update(discs, None);
                self.diagram.find_overlaps(&mut pairs);
            }
            Detector::Grid => self.grid.find_overlaps(discs, &mut pairs),
            Detector::BruteForce => try_every_pair(discs, &mut pairs),
        }
        &self.pairs
    }
}

/// Takes pairs that may overlap, and keeps those that do.
pub(crate) struct Pairs<'a> {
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
