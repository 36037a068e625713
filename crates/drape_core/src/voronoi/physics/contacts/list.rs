//! The contacts of one strip, renewed from the last step's.

use bevy_math::Vec2;

use super::contact::{Contact, GOLDEN_ANGLE, pair_of};
use crate::{
    simd::prefetch::prefetch_item,
    voronoi::physics::state::{Circles, Shape, Step},
};

/// How many contacts ahead to ask for memory.
const AHEAD: usize = 12;
/// A load is heavy at this many times the weight of a circle that bears it.
const HEAVY_LOAD: f32 = 10.0;
/// Perfectly elastic contacts stay out of the substeps, which take some energy, for this many steps.
/// One that lasts longer bears a load, and from about 10 on a heap of such circles caves in.
const ELASTIC_STEPS: u8 = 4;
/// Two circles that overlap by this share of a radius, after this many steps of parting, may be jammed in an
/// exact row. Their normal then turns by up to this many radians, and the row buckles.
const JAMMED_DEPTH: f32 = 0.1;
const JAMMED_STEPS: u8 = 30;
const BUCKLING: f32 = 0.02;
/// In a stack, weight may explain an overlap of up to this, and the stack should stand.
const STACKED_DEPTH: f32 = 0.5;

#[derive(Default)]
pub struct ContactList {
    /// This step's contacts, in order of bodies, so that the motion does not depend on the detector.
    pub current: Vec<Contact>,
    /// The indices of the contacts that did not touch in the last step, and do in this one.
    pub started: Vec<u32>,
    /// Whether a contact has ended under a heavy load, as when a circle is taken off a pile.
    pub has_lost_load: bool,
    /// The bodies of the contacts that parting has long failed to open, some several times.
    pub jammed: Vec<u32>,
    /// The keys of the bodies that overlap now, in any order.
    pub(super) found: Vec<u64>,
    /// Last step's contacts that have come from other lists, in any order.
    pub(super) arrivals: Vec<Contact>,
    /// Last step's contacts that now belong to other lists.
    pub(super) leavers: Vec<Contact>,
    /// The bodies of the contacts that touched in the last step, and are not in `current`.
    pub(super) dropped: Vec<[u32; 2]>,
    /// The indices of the contacts that touched in the last step, and are now only remembered.
    parted: Vec<u32>,
    previous: Vec<Contact>,
}

impl ContactList {
    pub(super) fn forget_changes(&mut self) {
        self.dropped.clear();
        self.parted.clear();
        self.started.clear();
        self.has_lost_load = false;
    }

    /// Merges last step's contacts with the pairs that were found.
    pub fn renew(&mut self, circles: &Circles, step: &Step) {
        let (mut found, mut previous) =
            (std::mem::take(&mut self.found), std::mem::take(&mut self.previous));
        let mut arrivals = std::mem::take(&mut self.arrivals);
        found.sort_unstable();
        found.dedup();
        arrivals.sort_unstable_by_key(Contact::key);
        std::mem::swap(&mut self.current, &mut previous);
        self.current.clear();
        self.jammed.clear();

        let (mut keys, mut histories) = (&found[..], [&previous[..], &arrivals[..]]);
        loop {
            for slot in keys.get(AHEAD).into_iter().flat_map(|&it| pair_of(it)) {
                prefetch_item(&circles.discs, slot as usize);
                prefetch_item(&circles.bodies, slot as usize);
            }
            let last_keys = histories.map(|it| it.first().map_or(u64::MAX, Contact::key));
            let source = usize::from(last_keys[1] < last_keys[0]);
            let found_key = keys.first().copied().unwrap_or(u64::MAX);
            let key = found_key.min(last_keys[source]);
            if key == u64::MAX {
                break;
            }
            let last = histories[source].first().filter(|_| last_keys[source] == key);
            keys = &keys[usize::from(found_key == key)..];
            histories[source] = &histories[source][usize::from(last.is_some())..];
            self.follow(pair_of(key), found_key == key, last, circles, step);
        }
        found.clear();
        arrivals.clear();
        (self.found, self.previous, self.arrivals) = (found, previous, arrivals);
    }

    /// Adds the contact of a pair that overlaps now or had one in the `last` step, unless it has ended.
    #[inline(always)]
    fn follow(
        &mut self,
        pair: [u32; 2],
        is_found: bool,
        last: Option<&Contact>,
        circles: &Circles,
        step: &Step,
    ) {
        let was_touching = last.is_some_and(|it| it.is_touching);
        // A body that changes its shape may change the order, and the pair is then found under another key.
        let is_remembered = || {
            last.is_some_and(Contact::is_worth_remembering)
                && circles.ordered(pair[0], pair[1]) == pair
        };
        let may_last = (is_found || is_remembered()) && circles.collide(pair[0], pair[1]);
        let index = self.current.len() as u32;
        if !may_last {
            return self.end(last, circles, step);
        }
        let contact = self.current.push_mut(Contact::between(pair, circles, &step.walls));
        if !is_found && !contact.is_within_reach(&circles.discs) {
            self.current.pop();
            return self.end(last, circles, step);
        }
        let is_open = is_found && circles.landings.are_on() && contact.is_open(&circles.discs);
        if is_open && last.is_none() {
            if is_plain_impact(contact, circles, step) {
                self.current.pop();
                return;
            }
            // It bounces as a remembered contact does, only if it closes within the step.
            contact.age = 1;
        }
        let is_found = is_found && !is_open;
        if let Some(last) = last {
            (contact.warm_start, contact.rolling_load) = (last.warm_start, last.rolling_load);
            contact.age = last.age.saturating_add(1);
            let is_idle = !is_found && last.warm_start.loads[0] == 0.0;
            contact.idle_steps = if is_idle { last.idle_steps.saturating_add(1) } else { 0 };
        }
        if contact.age >= JAMMED_STEPS && contact.depth > JAMMED_DEPTH * contact.radius {
            buckle(contact, circles, step);
            self.jammed.extend(pair);
        }
        (contact.is_touching, contact.was_touching) = (is_found, was_touching);
        contact.is_pressing = contact.restitution < 1.0 || contact.age >= ELASTIC_STEPS;
        match (was_touching, is_found) {
            (false, true) => self.started.push(index),
            (true, false) => self.parted.push(index),
            _ => {}
        }
    }

    #[inline(always)]
    fn end(&mut self, last: Option<&Contact>, circles: &Circles, step: &Step) {
        let Some(last) = last else { return };
        self.dropped.extend(last.is_touching.then_some(last.bodies));
        let load = last.warm_start.loads[0];
        let is_heavy = |slot: u32| {
            load * circles.bodies[slot as usize].inverse_mass > HEAVY_LOAD * step.gravity_strength
        };
        self.has_lost_load |= load > 0.0 && last.bodies.into_iter().any(is_heavy);
    }

    /// Counts a contact as touching, since it has bounced. Users should hear of that even across a gap.
    #[inline]
    pub fn touch(&mut self, index: usize) {
        let contact = &mut self.current[index];
        if !std::mem::replace(&mut contact.is_touching, true) && !contact.was_touching {
            self.started.push(index as u32);
        }
    }

    /// The bodies of the contacts that touched in the last step, and do not in this one.
    pub(super) fn ended(&self) -> impl Iterator<Item = [u32; 2]> {
        let parted = self.parted.iter().map(|&it| &self.current[it as usize]);
        parted.filter(|it| !it.is_touching).map(|it| it.bodies).chain(self.dropped.iter().copied())
    }
}

/// Whether an open contact closes in this step between bodies that press on nothing. It then bounces when they meet.
fn is_plain_impact(contact: &Contact, circles: &Circles, step: &Step) -> bool {
    let [a, b] = contact.bodies.map(|it| &circles.bodies[it as usize]);
    let closing = (a.velocity - b.velocity).dot(contact.normal) * step.seconds;
    closing > -contact.depth && !a.is_pressed && !b.is_pressed
}

#[cold]
fn buckle(contact: &mut Contact, circles: &Circles, step: &Step) {
    let [first, second] = contact.bodies;
    let is_stack = contact.normal.dot(step.gravity).abs() > 0.5 * step.gravity_strength
        && contact.depth < STACKED_DEPTH * contact.radius;
    if circles.bodies[first as usize].shape == Shape::Circle && !is_stack {
        let share = (f64::from(first + second) * GOLDEN_ANGLE).fract() as f32;
        let tilt = BUCKLING * (2.0 * share - 1.0);
        contact.normal = Vec2::new(1.0, tilt).normalize().rotate(contact.normal);
    }
}
