//! Holds the sleeping circles and their contacts, and wakes them.

use std::collections::BTreeSet;

use bevy_math::Vec2;

use super::islands::choose_sleepers;
use crate::voronoi::physics::{
    contacts::{Contact, Contacts, Zone},
    state::{Activity, Circles, Step},
};

const STEPS_BETWEEN_CHECKS: u32 = 8;
const NO_PATCH: u32 = u32::MAX;

#[derive(Default)]
pub struct Patches {
    /// The number of circles that sleep.
    pub asleep: usize,
    /// Those that woke are empty.
    list: Vec<Patch>,
    vacant: Vec<u32>,
    of_slot: Vec<u32>,
    /// Each fixed body, with each patch that lies on it.
    supports: BTreeSet<[u32; 2]>,
    steps: u32,
}

#[derive(Default)]
struct Patch {
    members: Vec<u32>,
    /// They keep their loads, so that a pile wakes without a tremor. One between two patches is in either.
    contacts: Vec<Contact>,
    /// The patches that it has contacts with.
    neighbors: BTreeSet<u32>,
}

impl Patches {
    pub fn contacts(&self) -> impl Iterator<Item = &Contact> {
        self.list.iter().flat_map(|it| &it.contacts)
    }

    /// Now and then, puts to sleep the circles that are ready.
    pub fn settle(&mut self, circles: &mut Circles, contacts: &mut Contacts, step: &Step) {
        self.steps = (self.steps + 1) % STEPS_BETWEEN_CHECKS;
        let sleepers =
            if self.steps == 0 { choose_sleepers(circles, contacts, step) } else { Vec::new() };
        if sleepers.is_empty() {
            return;
        }
        self.of_slot.resize(circles.bodies.len(), NO_PATCH);
        for members in sleepers {
            let patch = self.vacant.pop().unwrap_or(self.list.len() as u32);
            for &slot in &members {
                let body = &mut circles.bodies[slot as usize];
                (body.activity, body.velocity, body.rim_speed) =
                    (Activity::Asleep, Vec2::ZERO, 0.0);
                self.of_slot[slot as usize] = patch;
            }
            self.asleep += members.len();
            self.list.resize_with(self.list.len().max(patch as usize + 1), Patch::default);
            self.list[patch as usize].members = members;
        }

        let sleeps = |it: &mut Contact| {
            let [a, b] = it.bodies.map(|it| &circles.bodies[it as usize]);
            !a.is_awake() && !b.is_awake() && (a.is_asleep() || b.is_asleep())
        };
        for list in contacts.lists.iter_mut().map(|it| &mut it.current).chain([&mut contacts.loose])
        {
            list.extract_if(.., sleeps).for_each(|it| self.keep(it));
        }
    }

    fn keep(&mut self, contact: Contact) {
        let [a, b] = contact.bodies.map(|it| self.of_slot[it as usize]);
        if let Some(support) = self.support_of(&contact) {
            self.supports.insert([support, a.min(b)]);
        } else if a != b {
            self.list[a as usize].neighbors.insert(b);
            self.list[b as usize].neighbors.insert(a);
        }
        let kept = Contact { was_touching: contact.is_touching, bounce: 0.0, ..contact };
        self.list[a.min(b) as usize].contacts.push(kept);
    }

    /// The fixed body of a sleeping contact.
    fn support_of(&self, contact: &Contact) -> Option<u32> {
        contact.bodies.into_iter().find(|&it| self.of_slot[it as usize] == NO_PATCH)
    }

    /// Wakes the patch of a circle, if it sleeps.
    pub fn wake(&mut self, slot: u32, circles: &mut Circles, contacts: &mut Contacts) {
        if let Some(&patch) = self.of_slot.get(slot as usize).filter(|&&it| it != NO_PATCH) {
            self.wake_around(patch, circles, contacts);
        }
    }

    /// The neighbours wake too, so that what stays fixed is some way off. If that is not enough, the circles next to it
    /// move, and wake more.
    fn wake_around(&mut self, patch: u32, circles: &mut Circles, contacts: &mut Contacts) {
        for patch in self.list[patch as usize].neighbors.clone().into_iter().chain([patch]) {
            let Patch { members, contacts: mut kept, neighbors } =
                std::mem::take(&mut self.list[patch as usize]);
            for contact in &kept {
                if let Some(support) = self.support_of(contact) {
                    self.supports.remove(&[support, patch]);
                }
            }
            contacts.loose.append(&mut kept);
            for neighbor in neighbors {
                let neighbor = &mut self.list[neighbor as usize];
                let is_shared = |it: &mut Contact| {
                    it.bodies.into_iter().any(|it| self.of_slot[it as usize] == patch)
                };
                contacts.loose.extend(neighbor.contacts.extract_if(.., is_shared));
                neighbor.neighbors.remove(&patch);
            }
            for slot in members.iter().map(|&it| it as usize) {
                (self.of_slot[slot], circles.bodies[slot].activity) = (NO_PATCH, Activity::Awake);
                // It must rest anew, but has not moved.
                circles.travels[slot].rested = circles.travels[slot].rested.min(f32::MIN_POSITIVE);
            }
            self.asleep -= members.len();
            self.vacant.push(patch);
        }
    }

    pub fn wake_all(&mut self, circles: &mut Circles, contacts: &mut Contacts) {
        (0..self.of_slot.len() as u32).for_each(|it| self.wake(it, circles, contacts));
        circles.travels.iter_mut().for_each(|it| it.rested = 0.0);
        *self = Self::default();
    }

    /// Wakes the circles that the game has changed, and those that lie on a body that it has changed.
    pub fn wake_changed(&mut self, circles: &mut Circles, contacts: &mut Contacts) {
        for index in 0..if self.asleep > 0 { circles.changed.len() } else { 0 } {
            let slot = circles.changed[index];
            self.wake(slot, circles, contacts);
            while let Some(&[_, patch]) = self.supports.range([slot, 0]..=[slot, NO_PATCH]).next() {
                self.wake_around(patch, circles, contacts);
            }
        }
    }

    /// Wakes the circles that a moving or changed body overlaps, or had a contact with.
    pub fn wake_touched<'a>(
        &mut self,
        overlaps: impl Iterator<Item = &'a [[u32; 2]]>,
        circles: &mut Circles,
        contacts: &mut Contacts,
    ) {
        if self.asleep == 0 {
            return;
        }
        let sleeper_of = |pair: [u32; 2]| {
            let zones = pair.map(|it| contacts.zones[it as usize]);
            let side = usize::from(zones[1] == Zone::ASLEEP);
            let stirs = || {
                zones[1 - side] != Zone::STILL
                    && circles.travels[pair[1 - side] as usize].rested == 0.0
            };
            (zones[side] == Zone::ASLEEP && zones[0] != zones[1] && stirs()).then_some(pair[side])
        };
        let overlaps = overlaps
            .flatten()
            .filter_map(|&it| sleeper_of(it).filter(|_| circles.collide(it[0], it[1])));
        let mut sleepers: Vec<_> =
            overlaps.chain(contacts.all().filter_map(|it| sleeper_of(it.bodies))).collect();
        // Which neighbours wake depends on the order, and that must not depend on the detector.
        sleepers.sort_unstable();
        sleepers.into_iter().for_each(|it| self.wake(it, circles, contacts));
    }
}
