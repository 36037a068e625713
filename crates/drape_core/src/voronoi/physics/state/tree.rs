//! A BVH of boxes that move at a steady rate. Each node bounds its boxes' rates as well as their places, so bodies
//! that fly together stay as cheap to search as bodies at rest.

use std::ops::Range;

use arrayvec::ArrayVec;
use bevy_math::{DVec2, DVec4, Vec4};

use super::{body::kinds, circles::Circles, segment::Segment};
use crate::voronoi::primitives::{Disc, Jobs};

/// A leaf holds between half this many items and this many.
const LEAF_ITEMS: usize = 8;
/// Fewer items than this are sorted in one job.
const ITEMS_PER_JOB: usize = 2048;
const NO_ITEM: u32 = u32::MAX;

/// Bounds some bodies from the tree's time zero on. Rates are in lengths a step.
#[derive(Clone, Copy)]
pub struct Extent {
    /// The least x and y, and the greatest negated, so that all four merge and compare alike.
    sides: DVec4,
    /// How fast each of those changes, at the least.
    rates: DVec4,
    pub least_radius: f32,
    pub greatest_radius: f32,
    /// The union of the bodies' layers, and of their [`kinds`].
    pub memberships: u32,
    pub kinds: u8,
}

fn sides_of(min: DVec2, max: DVec2) -> DVec4 {
    DVec4::new(min.x, min.y, -max.x, -max.y)
}

impl Extent {
    const EMPTY: Self = Self {
        sides: DVec4::MAX,
        rates: DVec4::MAX,
        least_radius: f32::MAX,
        greatest_radius: 0.0,
        memberships: 0,
        kinds: 0,
    };

    /// The body in `slot`, as a `disc` that moves at `rate`.
    #[inline]
    pub fn of_disc(circles: &Circles, slot: u32, disc: Disc, rate: DVec2) -> Self {
        // Tracing a fast body back to time zero rounds its place.
        let reach = disc.radius + 8.0 * f64::EPSILON * rate.abs().max_element();
        Self {
            sides: sides_of(disc.center - reach, disc.center + reach),
            rates: sides_of(rate, rate),
            least_radius: disc.radius as f32,
            greatest_radius: disc.radius as f32,
            memberships: circles.layers[slot as usize].memberships,
            kinds: circles.bodies[slot as usize].kind(),
        }
    }

    pub fn of_segment(circles: &Circles, slot: u32, segment: &Segment) -> Self {
        let [start, end] = [0, 1].map(|it| {
            let disc = Disc { center: segment.ends[it], radius: segment.radius };
            Self::of_disc(circles, slot, disc, segment.moves[it])
        });
        let moving = if segment.is_moving() { kinds::MOVING } else { 0 };
        Self { kinds: start.kinds | moving, ..start.union(&end) }
    }

    #[inline]
    fn union(&self, other: &Self) -> Self {
        Self {
            sides: self.sides.min(other.sides),
            rates: self.rates.min(other.rates),
            least_radius: self.least_radius.min(other.least_radius),
            greatest_radius: self.greatest_radius.max(other.greatest_radius),
            memberships: self.memberships | other.memberships,
            kinds: self.kinds | other.kinds,
        }
    }

    /// How far each side is from the opposite one of `probe`, and how fast that changes.
    #[inline]
    fn gaps_to(&self, probe: &Self) -> [DVec4; 2] {
        let opposite = |it: DVec4| DVec4::new(it.z, it.w, it.x, it.y);
        [self.sides + opposite(probe.sides), self.rates + opposite(probe.rates)]
    }

    /// The first time within `times` at which the two may overlap.
    #[inline]
    pub fn entry_of(&self, probe: &Self, times: Range<f64>) -> Option<f64> {
        let [gaps, rates] = self.gaps_to(probe);
        let least = (gaps + rates * times.start).min(gaps + rates * times.end);
        if least.cmpgt(DVec4::ZERO).any() {
            return None;
        }
        let closed = -gaps / rates;
        let entry = DVec4::select(rates.cmplt(DVec4::ZERO), closed, DVec4::splat(times.start));
        let exit = DVec4::select(rates.cmpgt(DVec4::ZERO), closed, DVec4::splat(times.end));
        Some(entry.max_element().max(times.start)).filter(|&it| it <= exit.min_element())
    }

    /// The square of the most that any of the bodies moves in a step, as seen from `probe`.
    #[inline]
    pub fn squared_rate_from(&self, probe: &Self) -> f64 {
        let rates = self.gaps_to(probe)[1];
        rates.x.min(rates.z).powi(2) + rates.y.min(rates.w).powi(2)
    }

    /// The centre, and half the rate: where the body is, and how far from there it will be on average.
    fn key(&self) -> Vec4 {
        let [center, rate] =
            [self.sides, self.rates].map(|it| DVec2::new(it.x - it.z, it.y - it.w));
        DVec4::new(center.x, center.y, 0.5 * rate.x, 0.5 * rate.y).as_vec4()
    }
}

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
                let [low, high] = [2 * node, 2 * node + 1]
                    .map(|child| entry(&self.nodes[child], horizon).map(|time| (child, time)));
                let is_low_first = low.zip(high).is_some_and(|(low, high)| low.1 <= high.1);
                stack.extend(
                    if is_low_first { [high, low] } else { [low, high] }.into_iter().flatten(),
                );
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
        let reach = sides_of(disc.center + disc.radius, disc.center - disc.radius);
        let entry = |it: &Extent, _| (it.sides.cmple(reach).all() && is_wanted(it)).then_some(0.0);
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
