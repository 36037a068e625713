//! Circles that touch form an *island*, which sleeps when all of them have rested, and wakes as one.

use std::collections::BTreeSet;

use bevy_math::Vec2;

use super::{
    contacts::{Contact, Contacts, Zone},
    state::{Activity, Body, Circles, Step, Travel},
};

/// A circle rests below this share of √(gravity × radius), which is 2 cm/s for 10 cm on Earth,
const RESTING_SPEED: f32 = 0.02;
/// once that has lasted for this many times √(radius / gravity). One that starts down a slope of 0.4° is faster by then.
const RESTING_TIME: f32 = 5.0;
const LEAST_RESTING_SECONDS: f32 = 0.5;
const STEPS_BETWEEN_CHECKS: u32 = 8;
const NO_ISLAND: u32 = u32::MAX;

#[derive(Default)]
pub struct Islands {
    /// The number of circles that sleep.
    pub asleep: usize,
    /// The sleeping islands. Those that woke are empty.
    list: Vec<Island>,
    vacant: Vec<u32>,
    of_slot: Vec<u32>,
    /// Each fixed body, with each island that lies on it.
    supports: BTreeSet<[u32; 2]>,
    steps: u32,
}

#[derive(Default)]
struct Island {
    members: Vec<u32>,
    /// They keep their loads, so that a pile wakes without a tremor.
    contacts: Vec<Contact>,
}

/// Whether a circle was slow enough to sleep in this step. Without gravity, only one that stands still is.
#[inline]
pub fn is_resting(body: &Body, travel: &Travel, radius: f32, step: &Step) -> bool {
    let speeds =
        [body.velocity.length_squared(), travel.shift.length_squared() * step.rate * step.rate];
    speeds[0].max(speeds[1]).max(body.rim_speed.powi(2))
        <= RESTING_SPEED.powi(2) * step.weight * radius
}

#[inline]
pub fn has_rested(travel: &Travel, radius: f32, step: &Step) -> bool {
    travel.rested >= LEAST_RESTING_SECONDS
        && (step.weight == 0.0
            || travel.rested.powi(2) * step.weight >= RESTING_TIME.powi(2) * radius)
}

impl Islands {
    pub fn contacts(&self) -> impl Iterator<Item = &Contact> {
        self.list.iter().flat_map(|it| &it.contacts)
    }

    /// Now and then, puts to sleep the islands whose circles have all rested.
    pub fn settle(&mut self, circles: &mut Circles, contacts: &mut Contacts, step: &Step) {
        self.steps += 1;
        if self.steps < STEPS_BETWEEN_CHECKS {
            return;
        }
        self.steps = 0;
        let (mut roots, is_restless) = find_islands(circles, contacts, step);
        self.of_slot.resize(circles.bodies.len(), NO_ISLAND);
        let before = self.asleep;
        for (body, slot) in circles.bodies.iter_mut().zip(0..).filter(|it| it.0.is_awake()) {
            let root = root_of(&mut roots, slot);
            if is_restless[root as usize] {
                continue;
            }
            // A root is its island's lowest slot, and so comes first.
            let island =
                if root == slot { self.found_island() } else { self.of_slot[root as usize] };
            self.of_slot[slot as usize] = island;
            self.list[island as usize].members.push(slot);
            (body.activity, body.velocity, body.rim_speed) = (Activity::Asleep, Vec2::ZERO, 0.0);
            self.asleep += 1;
        }
        if self.asleep == before {
            return;
        }
        let island_of =
            |it: &Contact| it.bodies.map(|it| self.of_slot[it as usize]).into_iter().min();
        for list in &mut contacts.lists {
            for contact in list.current.extract_if(.., |it| island_of(it) != Some(NO_ISLAND)) {
                let island = island_of(&contact).unwrap_or_default();
                self.supports.extend(support_of(&contact, &self.of_slot).map(|it| [it, island]));
                let was_touching = contact.is_touching;
                self.list[island as usize].contacts.push(Contact {
                    was_touching,
                    bounce: 0.0,
                    ..contact
                });
            }
        }
    }

    fn found_island(&mut self) -> u32 {
        self.vacant.pop().unwrap_or_else(|| {
            self.list.push(Island::default());
            self.list.len() as u32 - 1
        })
    }

    /// Wakes the island of a circle, if it sleeps.
    pub fn wake(&mut self, slot: u32, circles: &mut Circles, contacts: &mut Contacts) {
        if let Some(&island) = self.of_slot.get(slot as usize).filter(|&&it| it != NO_ISLAND) {
            self.wake_island(island, circles, contacts);
        }
    }

    fn wake_island(&mut self, island: u32, circles: &mut Circles, contacts: &mut Contacts) {
        let Island { members, contacts: mut kept } =
            std::mem::take(&mut self.list[island as usize]);
        for support in kept.iter().filter_map(|it| support_of(it, &self.of_slot)) {
            self.supports.remove(&[support, island]);
        }
        contacts.loose.append(&mut kept);
        for slot in members.iter().map(|&it| it as usize) {
            self.of_slot[slot] = NO_ISLAND;
            (circles.bodies[slot].activity, circles.travels[slot].rested) = (Activity::Awake, 0.0);
        }
        self.asleep -= members.len();
        self.vacant.push(island);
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
            while let Some(&[_, island]) = self.supports.range([slot, 0]..=[slot, NO_ISLAND]).next()
            {
                self.wake_island(island, circles, contacts);
            }
        }
    }

    /// Wakes the circles that overlap an awake circle or a changed body.
    pub fn wake_touched(
        &mut self,
        pairs: &[[u32; 2]],
        circles: &mut Circles,
        contacts: &mut Contacts,
    ) {
        for &pair in if self.asleep > 0 { pairs } else { &[] } {
            let [a, b] = pair.map(|it| contacts.zones[it as usize]);
            let is_touched =
                (a == Zone::ASLEEP) != (b == Zone::ASLEEP) && a != Zone::STILL && b != Zone::STILL;
            if is_touched && circles.collide(pair[0], pair[1]) {
                self.wake(pair[usize::from(b == Zone::ASLEEP)], circles, contacts);
            }
        }
    }
}

/// The fixed body of a sleeping contact.
fn support_of(contact: &Contact, islands: &[u32]) -> Option<u32> {
    contact.bodies.into_iter().find(|&it| islands[it as usize] == NO_ISLAND)
}

/// Joins the awake circles that touch, by union-find. Gives the parents, and which roots' islands must stay awake.
fn find_islands(circles: &Circles, contacts: &Contacts, step: &Step) -> (Vec<u32>, Vec<bool>) {
    let all = circles.bodies.iter().zip(&circles.travels).zip(&circles.discs);
    let mut is_restless: Vec<bool> = all
        .map(|((body, travel), disc)| {
            body.is_free() && !has_rested(travel, disc.radius as f32, step)
        })
        .collect();
    circles.changed.iter().for_each(|&it| is_restless[it as usize] = true);
    let mut parents: Vec<u32> = (0..circles.bodies.len() as u32).collect();
    for contact in contacts.all() {
        let [a, b] = contact.bodies.map(|it| root_of(&mut parents, it) as usize);
        let is_either_restless = is_restless[a] | is_restless[b];
        let is_free = contact.bodies.map(|it| circles.bodies[it as usize].is_free());
        if is_free == [true; 2] {
            parents[a.max(b)] = a.min(b) as u32;
        }
        is_restless[a] |= is_free[0] & is_either_restless;
        is_restless[b] |= is_free[1] & is_either_restless;
    }
    (parents, is_restless)
}

fn root_of(parents: &mut [u32], mut slot: u32) -> u32 {
    while parents[slot as usize] != slot {
        parents[slot as usize] = parents[parents[slot as usize] as usize];
        slot = parents[slot as usize];
    }
    slot
}
