//! A BVH of boxes that move at a steady rate. Each node bounds its boxes' rates as well as their places, so bodies
//! that fly together stay as cheap to search as bodies at rest.

use std::ops::Range;

use arrayvec::ArrayVec;
use bevy_math::Vec4;

use super::extent::Extent;
use crate::{
    simd::lanes::{three, two},
    voronoi::primitives::{Disc, Jobs},
};

/// A leaf holds between half this many items and this many.
const LEAF_ITEMS: usize = 8;
/// Fewer items than this are sorted in one job.
const ITEMS_PER_JOB: usize = 2048;
const NO_ITEM: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Item {
    extent: Extent,
    slot: u32,
    /// The next item that was added to the same leaf after the build.
    next: u32,
}

/// A complete binary tree. The root is node 1, and node `i` has the children `2i` and `2i + 1`.
#[derive(Default)]
pub struct Tree {
    nodes: Vec<Extent>,
    /// Those of the build in the order of their leaves, and then those added since.
    items: Vec<Item>,
    built: usize,
    /// The last item that was added to each leaf.
    added: Vec<u32>,
    unsorted: Vec<Item>,
    keys: Vec<([f32; 4], u32)>,
}

impl Tree {
    pub fn build(&mut self, items: impl Iterator<Item = (u32, Extent)>, jobs: Jobs) {
        self.unsorted.clear();
        self.unsorted.extend(items.map(|(slot, extent)| Item { extent, slot, next: NO_ITEM }));
        self.keys.clear();
        self.keys
            .extend(self.unsorted.iter().zip(0..).map(|(it, at)| (it.extent.key().into(), at)));
        self.built = self.keys.len();
        let leaves = self.built.div_ceil(LEAF_ITEMS).next_power_of_two();
        self.added.clear();
        self.added.resize(leaves, NO_ITEM);
        let built = self.built;
        split(&mut self.keys, 0..leaves, &|leaf| first_item(leaf, leaves, built), jobs);
        self.items.clear();
        self.items.extend(self.keys.iter().map(|it| self.unsorted[it.1 as usize]));

        self.nodes.resize(2 * leaves, Extent::EMPTY);
        for leaf in 0..leaves {
            let items = self.items[self.built_in(leaf)].iter();
            self.nodes[leaves + leaf] = items.fold(Extent::EMPTY, |all, it| all.union(&it.extent));
        }
        for node in (1..leaves).rev() {
            self.nodes[node] = self.nodes[2 * node].union(&self.nodes[2 * node + 1]);
        }
    }

    #[inline]
    fn built_in(&self, leaf: usize) -> Range<usize> {
        let first = |leaf: usize| first_item(leaf, self.added.len(), self.built);
        first(leaf)..first(leaf + 1)
    }

    /// The union of the items' kinds.
    pub fn kinds(&self) -> u8 {
        self.nodes.get(1).map_or(0, |it| it.kinds)
    }

    /// The slots of the build with their leaves, in an order that keeps neighbours together.
    pub fn slots(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..self.added.len()).flat_map(|leaf| {
            self.items[self.built_in(leaf)].iter().map(move |it| (it.slot, leaf as u32))
        })
    }

    /// Adds an item to a leaf, which should be near it. The tree gets worse by it.
    pub fn add(&mut self, leaf: u32, slot: u32, extent: Extent) {
        let next = std::mem::replace(&mut self.added[leaf as usize], self.items.len() as u32);
        self.items.push(Item { extent, slot, next });
        let mut node = self.added.len() + leaf as usize;
        while node > 0 {
            self.nodes[node] = self.nodes[node].union(&extent);
            node /= 2;
        }
    }

    /// Whether so many items have been added that building anew pays.
    pub fn is_worn(&self) -> bool {
        self.items.len() > 2 * self.built + 4 * LEAF_ITEMS
    }

    /// Visits the items that `entry` gives a time for, roughly the earliest first. `entry` also gets the latest time
    /// that still matters, which starts as `horizon` and is then what `visit` last gave.
    #[inline]
    pub fn search(
        &self,
        mut horizon: f64,
        entry: impl Fn(&Extent, f64) -> Option<f64>,
        mut visit: impl FnMut(u32) -> f64,
    ) {
        let mut stack = ArrayVec::<(usize, f64), { u32::BITS as usize }>::new();
        let root = self.nodes.get(1).filter(|it| it.kinds != 0);
        stack.extend(root.and_then(|it| entry(it, horizon)).map(|time| (1, time)));
        while let Some((node, time)) = stack.pop() {
            if time > horizon {
                continue;
            }
            let Some(leaf) = node.checked_sub(self.added.len()) else {
                let [low, high] = two!(k => entry(&self.nodes[2 * node + k], horizon).map(|time| (2 * node + k, time)));
                let is_low_first = low.zip(high).is_some_and(|(low, high)| low.1 <= high.1);
                let [later, sooner] = if is_low_first { [high, low] } else { [low, high] };
                two!(k => if let Some(child) = [later, sooner][k] { stack.push(child) });
                continue;
            };
            let added = std::iter::successors(self.items.get(self.added[leaf] as usize), |it| {
                self.items.get(it.next as usize)
            });
            for item in self.items[self.built_in(leaf)].iter().chain(added) {
                if entry(&item.extent, horizon).is_some_and(|it| it <= horizon) {
                    horizon = visit(item.slot);
                }
            }
        }
    }

    /// Visits the wanted items whose boxes overlap that of `disc` at time zero, for as long as `visit` says so.
    #[inline]
    pub fn around(
        &self,
        disc: &Disc,
        is_wanted: impl Fn(&Extent) -> bool,
        mut visit: impl FnMut(u32) -> bool,
    ) {
        let probe = Extent::probe(disc);
        let entry = |it: &Extent, _| (it.overlaps(&probe) && is_wanted(it)).then_some(0.0);
        self.search(0.0, entry, |slot| if visit(slot) { 0.0 } else { -1.0 });
    }
}

#[inline]
fn first_item(leaf: usize, leaves: usize, items: usize) -> usize {
    ((leaf as u64 * items as u64) >> leaves.trailing_zeros()) as usize
}

/// Halves the keys of `leaves` at the median of their widest coordinate, again and again.
fn split(
    keys: &mut [([f32; 4], u32)],
    leaves: Range<usize>,
    first_item: &(impl Fn(usize) -> usize + Sync),
    jobs: Jobs,
) {
    if leaves.len() < 2 {
        return;
    }
    let (least, greatest) = keys
        .iter()
        .fold((Vec4::MAX, Vec4::MIN), |all, it| (all.0.min(it.0.into()), all.1.max(it.0.into())));
    let (axis, middle) = ((greatest - least).max_position() % 4, leaves.start.midpoint(leaves.end));
    let cut = first_item(middle) - first_item(leaves.start);
    keys.select_nth_unstable_by(cut, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let jobs = if keys.len() < ITEMS_PER_JOB { Jobs::ALONE } else { jobs };
    let (low, high) = keys.split_at_mut(cut);
    jobs.both(
        || split(low, leaves.start..middle, first_item, jobs),
        || split(high, middle..leaves.end, first_item, jobs),
    );
}
