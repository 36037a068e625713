//! The narrow phase: confirms the pairs that a detector finds, and lists them up to a limit.

use std::sync::{
    Mutex,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use fearless_simd::{prelude::*, u32x16};
use thiserror::Error;

use super::{disc::Disc, site::Site, threads::Jobs};
use crate::{simd::lanes::*, sync::lock};

/// A job adds this many pairs at a time to the count that all jobs share.
const PAIRS_PER_TALLY: usize = 1024;

/// More circles overlap than a search may list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Error)]
#[error(
    "more than {most_pairs} pairs of circles overlap; spread the circles out, or raise the limit with \
     `OverlapFinder::with_most_pairs`"
)]
#[non_exhaustive]
pub struct TooManyPairs {
    /// The limit that was passed.
    pub most_pairs: usize,
}

/// The memory of a [`Collector`].
#[derive(Default)]
pub(crate) struct PairLists {
    pub all: Vec<[u32; 2]>,
    /// The pairs of each job that began before the one ahead of it had ended.
    parts: Vec<Vec<[u32; 2]>>,
}

/// Runs the jobs of a search, and joins their pairs in the order of the jobs.
pub(crate) struct Collector<'a> {
    discs: &'a [Disc],
    lists: &'a mut PairLists,
    most_pairs: usize,
    jobs: Jobs,
}

impl<'a> Collector<'a> {
    pub fn new(discs: &'a [Disc], lists: &'a mut PairLists, most_pairs: usize, jobs: Jobs) -> Self {
        lists.all.clear();
        Self { discs, lists, most_pairs, jobs }
    }

    /// Runs `job` for each item. A job that can find many pairs must stop once [`Pairs::is_full`].
    pub fn each<T: Send>(
        &mut self,
        items: impl ExactSizeIterator<Item = T>,
        job: impl Fn(T, &mut Pairs) + Sync,
    ) -> Result<(), TooManyPairs> {
        let (discs, most_pairs, PairLists { all, parts }) =
            (self.discs, self.most_pairs, &mut *self.lists);
        parts.resize_with(parts.len().max(items.len()), Vec::new);
        let count = AtomicUsize::new(all.len());
        // The job whose turn it is writes to the joined list itself, so one thread copies nothing.
        let turn = Mutex::new((0, &mut *all));
        self.jobs.each(items.zip(parts.iter_mut()).enumerate(), |(index, (item, part))| {
            let joined =
                Some(lock(&turn)).filter(|it| it.0 == index).map(|mut it| std::mem::take(it.1));
            let has_turn = joined.is_some();
            let found = joined.unwrap_or_else(|| std::mem::take(part));
            let mut pairs = Pairs { discs, tallied: found.len(), found, count: &count, most_pairs };
            if pairs.tally() <= most_pairs {
                job(item, &mut pairs);
                pairs.tally();
            }
            if has_turn {
                let mut turn = lock(&turn);
                (turn.0, *turn.1) = (index + 1, pairs.found);
            } else {
                *part = pairs.found;
            }
        });
        if count.into_inner() > most_pairs {
            // Each refusal may fill other parts, whose capacities would add up.
            parts.clear();
            return Err(TooManyPairs { most_pairs });
        }
        parts.iter_mut().for_each(|it| all.append(it));
        Ok(())
    }
}

/// Takes one job's pairs that may overlap, and keeps those that do.
pub(crate) struct Pairs<'a> {
    discs: &'a [Disc],
    found: Vec<[u32; 2]>,
    /// How many of `found` are in `count`.
    tallied: usize,
    /// The pairs of all jobs.
    count: &'a AtomicUsize,
    most_pairs: usize,
}

impl Pairs<'_> {
    /// Keeps a pair if its discs overlap. Those lie all over memory, so the sites decide where they can.
    #[inline(always)]
    pub fn offer(&mut self, a: Site, b: Site) {
        if a.surely_overlaps(b)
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

    /// As [`Self::accept`], for the lanes whose bits are set.
    #[inline(always)]
    pub fn accept_lanes<S: Simd>(&mut self, [a, b]: [u32x16<S>; 2], lanes: u64) {
        let (mask, end) =
            (Mask::from_bitmask(a.simd, lanes), self.found.len() + lanes.count_ones() as usize);
        let (low, high) = a.min(b).compress(mask).interleave(a.max(b).compress(mask));
        let pairs: [[u32; 2]; LANES] = bytemuck::cast([low.to_array(), high.to_array()]);
        self.found.extend_from_slice(&pairs);
        self.found.truncate(end);
    }

    /// Whether the search has passed its limit, so that this job should stop. It may notice late.
    #[inline(always)]
    pub fn is_full(&mut self) -> bool {
        self.found.len() >= self.tallied + PAIRS_PER_TALLY && self.tally() > self.most_pairs
    }

    /// Adds the new pairs to the shared count, and gives that.
    #[cold]
    fn tally(&mut self) -> usize {
        let new = self.found.len() - std::mem::replace(&mut self.tallied, self.found.len());
        self.count.fetch_add(new, Relaxed) + new
    }
}
