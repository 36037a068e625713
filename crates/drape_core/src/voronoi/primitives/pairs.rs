//! The narrow phase: confirms the pairs that a detector finds, and lists them.

use super::{disc::Disc, site::Site};

/// A site, with the index of its disc.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub site: Site,
    pub disc: u32,
}

/// Takes pairs that may overlap, and keeps those that do.
pub(crate) struct Pairs<'a> {
    discs: &'a [Disc],
    found: &'a mut Vec<[u32; 2]>,
}

impl<'a> Pairs<'a> {
    pub fn new(discs: &'a [Disc], found: &'a mut Vec<[u32; 2]>) -> Self {
        Self { discs, found }
    }

    /// Keeps a pair if its discs overlap. Those lie all over memory, so the sites decide where they can.
    #[inline(always)]
    pub fn offer(&mut self, a: Candidate, b: Candidate) {
        if a.site.surely_overlaps(b.site)
            || self.discs[a.disc as usize].overlaps(&self.discs[b.disc as usize])
        {
            self.accept(a.disc, b.disc);
        }
    }

    /// Takes two discs that are known to overlap.
    #[inline(always)]
    pub fn accept(&mut self, a: u32, b: u32) {
        self.found.push([a.min(b), a.max(b)]);
    }
}
