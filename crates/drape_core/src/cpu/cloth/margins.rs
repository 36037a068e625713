//! Remembers, for the rest of a step, how far two packs were from touching.
//!
//! Most packs whose boxes meet are neighbours in smooth cloth. Until they have moved by their
//! margin, the search can pass them by and still miss nothing.

use fearless_simd::prelude::*;

use super::boxes::GROUPS;
use crate::simd::{lanes::*, prefetch::Address};

/// Pages that a tile keeps: one for itself, and one each for the first others that it meets.
pub(crate) const PAGES: usize = 8;

/// The margins between the packs of a tile and those of the tiles that it meets.
pub(crate) struct Margins {
    /// The job of each page's other tile.
    others: [Option<usize>; PAGES],
    /// For each page and pack, its margins to the other tile's packs, in m.
    lines: Vec<[Column; GROUPS]>,
    /// For each line, the substep after the one that wrote it.
    stamps: Vec<[u32; GROUPS]>,
}

/// The margins between two tiles. A page without lines remembers nothing.
pub(crate) struct MarginPage<'a> {
    lines: &'a mut [[Column; GROUPS]],
    stamps: &'a mut [[u32; GROUPS]],
    substep: u32,
}

impl Margins {
    pub fn new(pack_count: usize) -> Self {
        Self {
            others: [None; PAGES],
            lines: vec![Default::default(); PAGES * pack_count],
            stamps: vec![Default::default(); PAGES * pack_count],
        }
    }

    /// Where the tile's own page lies.
    pub fn address(&self) -> Address<[Column; GROUPS]> {
        Address::of(&self.lines)
    }

    /// Forgets every margin, since sizes and origins may change between steps.
    pub fn forget(&mut self, own_job: usize) {
        self.others = [None; PAGES];
        self.others[0] = Some(own_job);
        self.stamps.fill([u32::MAX; GROUPS]);
    }

    pub fn page(&mut self, other_job: usize, substep: u32) -> MarginPage<'_> {
        let length = self.lines.len() / PAGES;
        let index = self.others.iter_mut().position(|it| *it.get_or_insert(other_job) == other_job);
        let range = index.map_or(0..0, |index| index * length..(index + 1) * length);
        MarginPage {
            lines: &mut self.lines[range.clone()],
            stamps: &mut self.stamps[range],
            substep,
        }
    }
}

impl MarginPage<'_> {
    pub fn is_fresh(&self) -> bool {
        self.substep == 0
    }

    /// The margins that are left after each pair has moved by `wear` since the last substep. Zero if unknown.
    #[inline(always)]
    pub fn recall<S: Simd>(&self, pack: usize, group: usize, wear: Floats<S>) -> Floats<S> {
        match self.stamps.get(pack).is_some_and(|stamps| stamps[group] == self.substep) {
            true => self.lines[pack][group].load(wear.simd) - wear,
            false => Floats::splat(wear.simd, 0.0),
        }
    }

    #[inline(always)]
    pub fn note(&mut self, pack: usize, group: usize, margins: Column) {
        if let (Some(lines), Some(stamps)) = (self.lines.get_mut(pack), self.stamps.get_mut(pack)) {
            (lines[group], stamps[group]) = (margins, self.substep + 1);
        }
    }
}
