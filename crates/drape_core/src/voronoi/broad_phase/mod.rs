//! Finds the discs that overlap, by any of three methods.

mod crowding;
mod grid;
mod lazy_grid;

use grid::Grid;
use lazy_grid::LazyGrid;

use super::{
    diagram::{Diagram, Unfinished},
    primitives::{Collector, Disc, Jobs, PairLists, Pairs, Path, PathSearch, Sweep, TooManyPairs},
};

/// Past this many pairs for each disc, the grid makes sure that the rest are worth listing.
const PAIRS_BEFORE_COUNTING: usize = 32;
/// After a crowd that was too deep for the diagram, the grid takes this many searches in its place,
const LEAST_STAND_INS: u32 = 4;
/// and twice as many each time that the diagram fails again, up to this.
const MOST_STAND_INS: u32 = 128;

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
    lists: PairLists,
    pairs: Vec<[u32; 2]>,
    /// The detector that listed the last search's pairs, unless that was refused.
    used: Option<Detector>,
    /// How many discs it had.
    count: usize,
    /// How many more searches the grid takes in the diagram's place.
    stand_ins: u32,
    /// How many it was given when the diagram last failed. Zero once that has succeeded.
    last_stand_ins: u32,
    /// The diagram's sites that a walk may miss.
    outliers: LazyGrid,
    /// All its sites, for the paths on which a walk gives up.
    fallback: LazyGrid,
}

impl BroadPhase {
    /// Each overlapping pair once, as indices with the lower first. Their order does not depend on `jobs`.
    ///
    /// It refuses exactly when there are more than `most_pairs`.
    pub fn find(
        &mut self,
        discs: &[Disc],
        detector: Detector,
        most_pairs: usize,
        jobs: Jobs,
    ) -> Result<&[[u32; 2]], TooManyPairs> {
        (self.used, self.count) = (None, discs.len());
        self.outliers.clear();
        self.fallback.clear();
        let used = self.list(discs, detector, most_pairs, jobs);
        self.used =
            Some(used.inspect_err(|_| self.stand_ins = self.stand_ins.max(LEAST_STAND_INS))?);
        std::mem::swap(&mut self.pairs, &mut self.lists.all);
        Ok(&self.pairs)
    }

    /// The pairs of the last search that was not refused.
    pub fn pairs(&self) -> &[[u32; 2]] {
        &self.pairs
    }

    /// Whether [`Self::along`] may be called: the last search gave pairs, and what it used has not changed since.
    pub fn can_search(&self) -> bool {
        self.used.is_some_and(|it| !matches!(it, Detector::Diagram) || self.diagram.is_as_searched)
    }

    /// Calls `visit` for each disc that overlaps `path`, as the discs were in the last search. It may repeat a disc,
    /// or add others: brute force visits all, valid or not.
    ///
    /// `visit` gives the share of the path, from 0 to 1, that still matters. `near` is a disc to start from, and
    /// only affects the time.
    ///
    /// # Panics
    /// Unless it [can search](Self::can_search).
    pub fn along(
        &self,
        path: &Path,
        near: u32,
        search: &mut PathSearch,
        mut visit: impl FnMut(u32) -> f64,
    ) {
        self.search_along(path, near, search, &mut visit);
    }

    /// Not generic, so that it is compiled once.
    fn search_along(
        &self,
        path: &Path,
        near: u32,
        search: &mut PathSearch,
        visit: &mut dyn FnMut(u32) -> f64,
    ) {
        match self.used.filter(|_| self.can_search()).expect("a search for pairs comes first") {
            Detector::Diagram => {
                let (diagram, origin) = (&self.diagram, self.diagram.origin());
                let mut sweep = Sweep::new(path, origin, visit);
                let rest = if diagram.walk(&mut sweep, near, search).is_ok() {
                    self.outliers.get_or_fill(|it| it.fill(origin, || diagram.outliers()))
                } else {
                    self.fallback.get_or_fill(|it| it.fill(origin, || diagram.sites()))
                };
                rest.along(&mut sweep);
            }
            Detector::Grid => self.grid.along(&mut Sweep::new(path, self.grid.origin, visit)),
            Detector::BruteForce => (0..self.count as u32).for_each(|it| _ = visit(it)),
        }
    }

    /// Gives the detector that did the work.
    fn list(
        &mut self,
        discs: &[Disc],
        detector: Detector,
        most_pairs: usize,
        jobs: Jobs,
    ) -> Result<Detector, TooManyPairs> {
        let is_after_crowd = self.stand_ins > 0;
        self.stand_ins = self.stand_ins.saturating_sub(1);
        if matches!(detector, Detector::Diagram) && !is_after_crowd {
            let mut collector = Collector::new(discs, &mut self.lists, most_pairs, jobs);
            let Err(unfinished) = self.diagram.find_overlaps(discs, &mut collector, jobs) else {
                self.last_stand_ins = 0;
                return Ok(Detector::Diagram);
            };
            self.stand_ins = (2 * self.last_stand_ins).clamp(LEAST_STAND_INS, MOST_STAND_INS);
            self.last_stand_ins = self.stand_ins;
            if let Unfinished::TooManyPairs(error) = unfinished {
                return Err(error);
            }
        }
        let is_hopeless = || crowding::least_pairs(discs) > most_pairs as u64;
        let few = PAIRS_BEFORE_COUNTING * discs.len();
        if matches!(detector, Detector::BruteForce) {
            if most_pairs > few && discs.len().saturating_pow(2) / 2 > most_pairs && is_hopeless() {
                return Err(TooManyPairs { most_pairs });
            }
            let mut collector = Collector::new(discs, &mut self.lists, most_pairs, jobs);
            collector.each(std::iter::once(discs), try_every_pair)?;
            return Ok(detector);
        }
        self.grid.fill_with_discs(discs);
        let mut list =
            |most| self.grid.find_overlaps(&mut Collector::new(discs, &mut self.lists, most, jobs));
        if list(most_pairs.min(few)).is_err() {
            if most_pairs <= few || is_hopeless() {
                return Err(TooManyPairs { most_pairs });
            }
            list(most_pairs)?;
        }
        Ok(Detector::Grid)
    }
}

fn try_every_pair(discs: &[Disc], pairs: &mut Pairs) {
    for (second, disc) in discs.iter().enumerate().filter(|(_, it)| it.is_valid()) {
        for (first, other) in discs[..second].iter().enumerate() {
            if disc.overlaps(other) && other.is_valid() {
                pairs.accept(first as u32, second as u32);
            }
        }
        if pairs.is_full() {
            return;
        }
    }
}

#[cfg(test)]
mod tests;
