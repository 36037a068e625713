//! The step's contacts, each matched with the one that it continues.

use bevy::{math::DVec2, prelude::*};

use super::{
    Body, Disc,
    walls::{WALLS, Walls},
};

#[derive(Clone, Copy)]
pub(crate) struct Contact {
    /// The lower first, so a wall is always first.
    pub bodies: [u32; 2],
    /// From the first body towards the second.
    pub normal: Vec2,
    pub point: Vec2,
    pub depth: f32,
    /// The distances at which friction turns each body, in its radii. Both end at `point`, so that
    /// angular momentum is conserved.
    pub arms: [f32; 2],
    pub restitution: f32,
    pub friction: f32,
    /// The normal impulse of this step's bounces.
    pub bounce: f32,
    /// The normal and tangential force at the end of the step, from which the next one starts.
    pub load: [f32; 2],
    pub is_new: bool,
    /// Whether it takes part in the substeps. Perfectly elastic bounces do not.
    pub is_pressing: bool,
}

impl Contact {
    pub fn is_with_wall(&self) -> bool {
        self.bodies[0] < WALLS
    }

    /// How far the two bodies give way to a unit impulse along the normal and along the tangent.
    pub fn compliances(&self, [a, b]: [f32; 2]) -> [f32; 2] {
        [a + b, a * (1.0 + 2.0 * self.arms[0].powi(2)) + b * (1.0 + 2.0 * self.arms[1].powi(2))]
    }

    /// Applies a normal and a tangential impulse to the second body, and the opposite to the first.
    /// A change is to the velocity and the rim's speed, for each unit of inverse mass.
    pub fn changes(&self, [push, drag]: [f32; 2]) -> [Vec3; 2] {
        let impulse = self.normal * push + self.normal.perp() * drag;
        [(-impulse).extend(-2.0 * self.arms[0] * drag), impulse.extend(-2.0 * self.arms[1] * drag)]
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
            let reach = to_second.max(apart - a.radius).min(b.radius).min(apart).max(0.0);
            let arms = [(apart - reach) as f32 / a.radius as f32, reach as f32 / b.radius as f32];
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
            bounce: 0.0,
            load: [0.0; 2],
            is_new: true,
            is_pressing: true,
        }
    }
}

#[derive(Default)]
pub(crate) struct Contacts {
    /// In order of bodies, so that the motion does not depend on the detector.
    pub current: Vec<Contact>,
    /// The bodies of the last step's contacts that did not go on.
    pub ended: Vec<[u32; 2]>,
    previous: Vec<Contact>,
    sorted: Vec<[u32; 2]>,
    starts: Vec<u32>,
}

impl Contacts {
    pub(super) fn renew(
        &mut self,
        pairs: [&[[u32; 2]]; 2],
        discs: &[Disc],
        bodies: &[Body],
        walls: &Walls,
    ) {
        self.sort(pairs, bodies.len());
        std::mem::swap(&mut self.current, &mut self.previous);
        self.current.clear();
        self.ended.clear();
        let mut previous = self.previous.iter().peekable();
        for &pair in &self.sorted {
            if !bodies[pair[0] as usize].is_free() && !bodies[pair[1] as usize].is_free() {
                continue;
            }
            while let Some(gone) = previous.next_if(|it| key(it.bodies) < key(pair)) {
                self.ended.push(gone.bodies);
            }
            let mut contact = Contact::between(pair, discs, bodies, walls);
            if let Some(last) = previous.next_if(|it| it.bodies == pair) {
                (contact.load, contact.is_new) = (last.load, false);
            }
            self.current.push(contact);
        }
        self.ended.extend(previous.map(|it| it.bodies));
    }

    /// Counts by the first body, which leaves only short runs to sort.
    fn sort(&mut self, lists: [&[[u32; 2]]; 2], body_count: usize) {
        let Self { sorted, starts, .. } = self;
        starts.clear();
        starts.resize(body_count, 0);
        lists.into_iter().flatten().for_each(|it| starts[it[0] as usize] += 1);
        let mut total = 0;
        for start in starts.iter_mut() {
            total += std::mem::replace(start, total);
        }
        sorted.resize(total as usize, [0; 2]);
        for &pair in lists.into_iter().flatten() {
            let at = &mut starts[pair[0] as usize];
            sorted[*at as usize] = pair;
            *at += 1;
        }
        sorted
            .chunk_by_mut(|a, b| a[0] == b[0])
            .for_each(|run| run.sort_unstable_by_key(|it| it[1]));
    }
}

fn key([first, second]: [u32; 2]) -> u64 {
    u64::from(first) << 32 | u64::from(second)
}
