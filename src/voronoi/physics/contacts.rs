//! The step's contacts, each matched with the one that it continues.

use bevy::{math::DVec2, prelude::*};

use super::{
    Body, Disc, Step,
    walls::{WALLS, Walls},
};
use crate::simd::{
    lanes::{three, two},
    prefetch::prefetch_item,
};

/// How many contacts ahead to ask for memory.
const AHEAD: usize = 12;
/// Circles that pressed on each other stay a contact up to this gap, in the smaller one's radius.
/// Detection sees only overlaps, and a pile that lost its loads at every tremor would cave in.
const REMEMBERED_GAP: f32 = 0.2;
/// A load is heavy at this many times the weight of a circle that bears it.
const HEAVY_LOAD: f32 = 10.0;
/// They are forgotten after this many steps without a load.
const REMEMBERED_STEPS: u8 = 30;
/// Perfectly elastic contacts stay out of the substeps, which take some energy, for this many steps.
/// One that lasts longer bears a load, and from about 10 on a heap of such circles caves in.
const ELASTIC_STEPS: u8 = 4;

/// The order of the fields lets a batch load them four at a time.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Contact {
    /// From the first body towards the second.
    pub normal: Vec2,
    /// Negative for circles that are apart.
    pub depth: f32,
    /// That of the smaller circle: zero at a wall, where circles rest without overlap.
    pub radius: f32,
    /// The distances at which friction turns each body, in its radii. Both end at `point`, so that
    /// angular momentum is conserved.
    pub arms: [f32; 2],
    pub friction: f32,
    pub memory: Memory,
    /// The lower first, so a wall is always first.
    pub bodies: [u32; 2],
    pub point: Vec2,
    pub restitution: f32,
    /// The normal impulse of this step's bounces.
    pub bounce: f32,
    /// Whether they overlap or bounce in this step, and so count as a contact for users.
    pub is_touching: bool,
    pub was_touching: bool,
    /// The steps in a row for which they have been apart and borne no load.
    idle_steps: u8,
    /// The steps that it has lasted before this one, remembered ones too.
    pub age: u8,
    /// Whether it takes part in the substeps. Perfectly elastic bounces do not.
    pub is_pressing: bool,
}

/// What the next step starts from.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Memory {
    /// The shift that parted the two, times the mass that resisted it.
    pub parting: f32,
    /// The normal and the tangential force, and then their running means.
    pub loads: [f32; 4],
}

impl Memory {
    pub const NONE: Self = Self { parting: 0.0, loads: [0.0; 4] };
}

impl Contact {
    pub const NONE: Self = Self {
        normal: Vec2::ZERO,
        depth: 0.0,
        radius: 0.0,
        arms: [0.0; 2],
        friction: 0.0,
        memory: Memory::NONE,
        bodies: [0; 2],
        point: Vec2::ZERO,
        restitution: 0.0,
        bounce: 0.0,
        is_touching: true,
        was_touching: false,
        idle_steps: 0,
        age: 0,
        is_pressing: true,
    };

    pub fn is_with_wall(&self) -> bool {
        self.bodies[0] < WALLS
    }

    /// The speed at which the two come closer.
    #[inline]
    pub(super) fn approach(&self, bodies: &[Body]) -> f32 {
        let [a, b] = self.bodies.map(|it| bodies[it as usize].velocity);
        (a - b).dot(self.normal)
    }

    /// Any slower, and a lasting contact is at rest, or too far apart to meet in this step.
    #[inline]
    pub(super) fn least_bouncing_speed(&self, step: &Step) -> f32 {
        if self.age == 0 { 0.0 } else { step.resting_speed.max(-self.depth * step.rate) }
    }

    fn is_worth_remembering(&self) -> bool {
        self.is_pressing && self.idle_steps < REMEMBERED_STEPS
    }

    fn is_within_reach(&self, discs: &[Disc]) -> bool {
        let radius = if self.is_with_wall() {
            discs[self.bodies[1] as usize].radius as f32
        } else {
            self.radius
        };
        radius > 0.0 && -self.depth < REMEMBERED_GAP * radius
    }

    /// The normal and depth come from the edge between the two cells.
    #[inline(always)]
    fn between([first, second]: [u32; 2], discs: &[Disc], bodies: &[Body], walls: &Walls) -> Self {
        let (a, b) = (&discs[first as usize], &discs[second as usize]);
        let (own, other) = (&bodies[second as usize], &bodies[first as usize]);
        let (normal, depth, reach, arms, other) = if first < WALLS {
            let distance = walls.distances(b)[first as usize];
            (Walls::normal(first).as_dvec2(), b.radius - distance, distance, [0.0, 1.0], own)
        } else {
            // The golden angle sends circles that share a centre apart in all directions.
            let border = a.border(b, || DVec2::from_angle(2.399_963 * f64::from(first + second)));
            let [to_first, to_second] = border.distances;
            let depth = (a.radius - to_first) + (b.radius - to_second);
            // The edge of a deep overlap can lie beyond both centres.
            let apart = to_first + to_second;
            let is_between = to_first >= 0.0 && to_second >= 0.0;
            let reach =
                if is_between { to_second } else { apart * b.radius / (a.radius + b.radius) };
            let arms = [
                (apart - reach) as f32 * (a.radius as f32).recip(),
                reach as f32 * (b.radius as f32).recip(),
            ];
            (border.normal, depth, reach, arms, other)
        };
        Self {
            bodies: [first, second],
            normal: normal.as_vec2(),
            point: (b.center - normal * reach).as_vec2(),
            depth: depth as f32,
            arms,
            restitution: 0.5 * (own.restitution + other.restitution),
            friction: 0.5 * (own.friction + other.friction),
            radius: a.radius.min(b.radius) as f32,
            ..Self::NONE
        }
    }
}

#[derive(Default)]
pub(crate) struct Contacts {
    /// In order of bodies, so that the motion does not depend on the detector.
    pub current: Vec<Contact>,
    /// The bodies of those that touched in the last step, and are not among them.
    dropped: Vec<[u32; 2]>,
    /// The indices of those that touched in the last step, and are now only remembered.
    parted: Vec<u32>,
    /// The indices of those that did not touch in the last step, and do in this one.
    pub started: Vec<u32>,
    /// The indices of those that stay out of the substeps.
    pub elastic: Vec<u32>,
    /// Whether any is closing fast enough to bounce.
    pub has_impacts: bool,
    /// Whether one has ended under a heavy load, as when a circle is taken off a pile.
    pub has_lost_load: bool,
    previous: Vec<Contact>,
    sorted: Vec<[u32; 2]>,
    half_sorted: Vec<[u32; 2]>,
    starts: Vec<[u32; 2]>,
}

impl Contacts {
    /// `pairs` are the bodies that touch now, in two lists.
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
            let can_move = bodies[pair[0] as usize].is_free() | bodies[pair[1] as usize].is_free();
            let may_last =
                can_move && (is_found || last.is_some_and(Contact::is_worth_remembering));
            let index = current.len();
            let contact = current.push_mut(Contact::between(pair, discs, bodies, &step.walls));
            if !(may_last && (is_found || contact.is_within_reach(discs))) {
                current.pop();
                dropped.extend(was_touching.then_some(pair));
                let load = last.map_or(0.0, |it| it.memory.loads[0]);
                self.has_lost_load |= pair.iter().any(|&it| {
                    load * bodies[it as usize].inverse_mass > HEAVY_LOAD * step.gravity.length()
                });
                continue;
            }
            if let Some(last) = last {
                (contact.memory, contact.age) = (last.memory, last.age.saturating_add(1));
                let is_idle = !is_found && last.memory.loads[0] == 0.0;
                contact.idle_steps = if is_idle { last.idle_steps + 1 } else { 0 };
            }
            has_impacts |= contact.approach(bodies) > contact.least_bouncing_speed(step);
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
