//! The step's contacts, each matched with the one that it continues.

use super::{body::Body, contact::Contact, step::Step};
use crate::{
    simd::{
        lanes::{three, two},
        prefetch::prefetch_item,
    },
    voronoi::primitives::Disc,
};

/// How many contacts ahead to ask for memory.
const AHEAD: usize = 12;
/// A load is heavy at this many times the weight of a circle that bears it.
const HEAVY_LOAD: f32 = 10.0;
/// Perfectly elastic contacts stay out of the substeps, which take some energy, for this many steps.
/// One that lasts longer bears a load, and from about 10 on a heap of such circles caves in.
const ELASTIC_STEPS: u8 = 4;

#[derive(Default)]
pub struct Contacts {
    /// This step's contacts, in order of bodies, so that the motion does not depend on the detector.
    pub current: Vec<Contact>,
    /// The bodies of the contacts that touched in the last step, and are not in `current`.
    dropped: Vec<[u32; 2]>,
    /// The indices of the contacts that touched in the last step, and are now only remembered.
    parted: Vec<u32>,
    /// The indices of the contacts that did not touch in the last step, and do in this one.
    pub started: Vec<u32>,
    /// The indices of the contacts that stay out of the substeps.
    pub(super) elastic: Vec<u32>,
    /// Whether any contact is closing fast enough to bounce.
    pub(super) has_impacts: bool,
    /// Whether a contact has ended under a heavy load, as when a circle is taken off a pile.
    pub(super) has_lost_load: bool,
    previous: Vec<Contact>,
    sorted: Vec<[u32; 2]>,
    half_sorted: Vec<[u32; 2]>,
    starts: Vec<[u32; 2]>,
}

impl Contacts {
    /// Merges last step's contacts with `pairs`, which are the bodies that touch now, in two lists.
    pub(super) fn renew(
        &mut self,
        pairs: [&[[u32; 2]]; 2],
        discs: &[Disc],
        bodies: &[Body],
        step: &Step,
    ) {
        self.sort(pairs, bodies.len());
        let Self { current, dropped, parted, started, elastic, previous, sorted, .. } = self;
        std::mem::swap(current, previous);
        current.clear();
        dropped.clear();
        parted.clear();
        started.clear();
        elastic.clear();
        self.has_lost_load = false;
        let (mut found, mut previous, mut has_impacts) = (&sorted[..], &previous[..], false);
        while !found.is_empty() || !previous.is_empty() {
            for body in found.get(AHEAD).into_iter().flatten().map(|&it| it as usize) {
                prefetch_item(discs, body);
                prefetch_item(bodies, body);
            }
            prefetch_item(previous, AHEAD);
            prefetch_item(current, current.len() + AHEAD);
            let found_key = found.first().map_or(u64::MAX, |&it| key(it));
            let last_key = previous.first().map_or(u64::MAX, |it| key(it.bodies));
            let (is_found, least) = (found_key <= last_key, found_key.min(last_key));
            let (pair, last) = (
                [(least >> 32) as u32, least as u32],
                previous.first().filter(|_| last_key == least),
            );
            found = &found[usize::from(is_found)..];
            previous = &previous[usize::from(last.is_some())..];

            let was_touching = last.is_some_and(|it| it.is_touching);
            let both = pair.map(|it| &bodies[it as usize]);
            let can_move = both[0].is_free() | both[1].is_free();
            let may_last =
                can_move && (is_found || last.is_some_and(Contact::is_worth_remembering));
            let index = current.len();
            let contact = current.push_mut(Contact::between(pair, discs, bodies, &step.walls));
            if !(may_last && (is_found || contact.is_within_reach(discs))) {
                current.pop();
                dropped.extend(was_touching.then_some(pair));
                let load = last.map_or(0.0, |it| it.warm_start.loads[0]);
                self.has_lost_load |= both
                    .iter()
                    .any(|it| load * it.inverse_mass > HEAVY_LOAD * step.gravity.length());
                continue;
            }
            if let Some(last) = last {
                (contact.warm_start, contact.age) = (last.warm_start, last.age.saturating_add(1));
                let is_idle = !is_found && last.warm_start.loads[0] == 0.0;
                contact.idle_steps = if is_idle { last.idle_steps + 1 } else { 0 };
            }
            has_impacts |= contact.approach(both) > contact.least_bouncing_speed(step);
            (contact.is_touching, contact.was_touching) = (is_found, was_touching);
            contact.is_pressing = contact.restitution < 1.0 || contact.age >= ELASTIC_STEPS;
            match (was_touching, is_found) {
                (false, true) => started.push(index as u32),
                (true, false) => parted.push(index as u32),
                _ => {}
            }
            if !contact.is_pressing {
                elastic.push(index as u32);
            }
        }
        self.has_impacts = has_impacts;
    }

    /// The bodies of the contacts that touched in the last step, and do not in this one.
    #[inline]
    pub fn ended(&self) -> impl Iterator<Item = [u32; 2]> {
        let parted = self.parted.iter().map(|&it| &self.current[it as usize]);
        parted.filter(|it| !it.is_touching).map(|it| it.bodies).chain(self.dropped.iter().copied())
    }

    /// Sorts by counting: by the second body, and then by the first.
    fn sort(&mut self, lists: [&[[u32; 2]]; 2], body_count: usize) {
        let Self { sorted, half_sorted, starts, .. } = self;
        starts.clear();
        starts.resize(body_count, [0; 2]);
        for list in lists {
            list.iter().for_each(|pair| _ = two!(k => starts[pair[k] as usize][k] += 1));
        }
        let mut totals = [0; 2];
        for start in starts.iter_mut() {
            two!(k => totals[k] += std::mem::replace(&mut start[k], totals[k]));
        }
        let mut deal = |from: &[[u32; 2]], to: &mut Vec<[u32; 2]>, side: usize| {
            to.resize(totals[0] as usize, [0; 2]);
            for &pair in from {
                let at = &mut starts[pair[side] as usize][side];
                to[*at as usize] = pair;
                *at += 1;
            }
        };
        lists.into_iter().for_each(|list| deal(list, half_sorted, 1));
        deal(half_sorted, sorted, 0);
    }
}

fn key([first, second]: [u32; 2]) -> u64 {
    u64::from(first) << 32 | u64::from(second)
}
