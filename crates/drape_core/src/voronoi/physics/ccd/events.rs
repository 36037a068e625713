//! Resolves the movers' impacts one by one, the earliest first.

use std::{cmp::Reverse, collections::BinaryHeap};

use bevy_math::{DVec2, Vec2};

use super::{
    movers::{Mover, Movers},
    search::{Scene, Search},
};
use crate::voronoi::{
    physics::{
        contacts::Contact,
        solver::{apply_impact, approach},
        state::{Circles, Step},
    },
    primitives::{PathSearch, rows::Row},
};

/// A circle bounces freely off this many bodies that are no lighter. For the rest of the step it then goes along with
/// what it strikes, and after this many more it halts. Its velocity is kept, so it loses only time.
const FREE_BOUNCES: u32 = 16;
const FOLLOWINGS: u32 = 4;
/// When one circle in this many is a mover, one tree of all is quicker than the detector's cells.
const CIRCLES_PER_MOVER: usize = 4;
const LEAST_MOVERS_PER_JOB: usize = 32;
const MOST_JOBS: usize = 64;

/// An impact that holds for as long as both bodies stay on their legs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Event {
    /// The bits of the time, which rise with it.
    time: u64,
    slots: [u32; 2],
    legs: [u32; 2],
}

/// One job's memory.
#[derive(Default)]
struct Scout {
    cells: PathSearch,
    findings: Findings,
}

#[derive(Default)]
struct Findings {
    events: Vec<Reverse<Event>>,
    sensed: Vec<Contact>,
}

#[derive(Default)]
pub struct Sweeps {
    /// The bounces of this step.
    pub impacts: Vec<Contact>,
    /// The sensors that were passed.
    pub sensed: Vec<Contact>,
    movers: Movers,
    queue: BinaryHeap<Reverse<Event>>,
    scouts: Vec<Scout>,
    cells: PathSearch,
    order: Vec<u32>,
}

impl Sweeps {
    /// Follows the circles in `slots`, and all that they strike, to the end of the step.
    pub fn run(&mut self, slots: impl Iterator<Item = u32>, scene: Scene) {
        let Scene { circles, step, broad_phase, .. } = scene;
        self.movers.start(slots, circles, step);
        if self.movers.list.is_empty() {
            return;
        }
        self.movers.holds_all = !broad_phase.can_search()
            || self.movers.list.len() * CIRCLES_PER_MOVER > circles.discs.len();
        self.movers.build_tree(0.0, circles, step);
        self.scout(scene, |search, mover, found| found.events.extend(predict(search, mover, 0.0)));
        self.queue.extend(self.scouts.iter_mut().flat_map(|it| it.findings.events.drain(..)));

        while let Some(Reverse(Event { time, slots, legs })) = self.queue.pop() {
            let (now, holds) =
                (f64::from_bits(time), [0, 1].map(|it| self.movers.legs_of(slots[it]) == legs[it]));
            match holds {
                [true, true] => self.resolve(slots, now, scene),
                [true, false] => self.predict(slots[0], now, scene),
                _ => {}
            }
        }
        if scene.fixtures.has_sensors() {
            self.scout(scene, |search, mover, found| search.sense(mover, 1.0, &mut found.sensed));
            self.sensed.extend(self.scouts.iter_mut().flat_map(|it| it.findings.sensed.drain(..)));
        }
    }

    /// Runs `job` for every mover, neighbours together.
    fn scout(&mut self, scene: Scene, job: impl Fn(&mut Search, &Mover, &mut Findings) + Sync) {
        let Self { movers, scouts, order, .. } = self;
        movers.list_in_order(order);
        scouts.resize_with(MOST_JOBS, Scout::default);
        let chunks = order.chunks(order.len().div_ceil(MOST_JOBS).max(LEAST_MOVERS_PER_JOB));
        scene.step.jobs.each(chunks.zip(scouts), |(indices, Scout { cells, findings })| {
            let mut search = Search { scene, movers, cells };
            indices.iter().for_each(|&it| job(&mut search, &movers.list[it as usize], findings));
        });
    }

    fn predict(&mut self, slot: u32, now: f64, scene: Scene) {
        let mover = self.movers.get(slot, scene.circles, scene.step);
        let mut search = Search { scene, movers: &self.movers, cells: &mut self.cells };
        self.queue.extend(predict(&mut search, &mover, now));
    }

    /// Bounces a mover off the body in the second of `slots`, and starts both on new legs.
    fn resolve(&mut self, slots: [u32; 2], now: f64, scene: Scene) {
        let Scene { circles, step, .. } = scene;
        let leaf = self.movers.get(slots[0], circles, step).leaf;
        let pair = circles.ordered(slots[0], slots[1]);
        let before = pair.map(|it| self.movers.get(it, circles, step));
        let discs = before.map(|it| it.course_at(now).disc);
        let mut contact = Contact::at(pair, discs, now, circles, &step.walls);
        let mut motions = before.map(|it| it.motion_at(now, step));
        let mut rates = before.map(|it| it.course_at(now).rate);
        if let Some(segment) = circles.segments.get(&pair[0]) {
            rates[0] = segment.at(now).move_near(discs[1].center);
            (rates[0].as_vec2() * step.rate).write_to_slice(&mut motions[0]);
        }
        let has_bounced = approach(&contact, &motions) > 0.0;
        if has_bounced {
            apply_impact(&mut contact, &mut motions);
            self.impacts.push(Contact { is_pressing: false, ..contact });
        }

        let after = next_legs(before, motions, rates, has_bounced, now, step);
        let changed = || (0..2).filter(|&it| after[it].legs > before[it].legs);
        for side in changed() {
            let mut search = Search { scene, movers: &self.movers, cells: &mut self.cells };
            search.sense(&before[side], now, &mut self.sensed);
        }
        changed().for_each(|side| self.movers.update(after[side], leaf, circles));
        if self.movers.tree.is_worn() {
            self.movers.build_tree(now, circles, step);
        }
        for side in (0..2).filter(|&it| after[it].legs > before[it].legs || pair[it] == slots[0]) {
            self.predict(pair[side], now, scene);
        }
    }

    /// Gives the circles that took new legs their travels and velocities. Lists them, since some may have slept.
    pub fn finish(&self, circles: &mut Circles, step: &Step) -> Vec<u32> {
        let struck = || self.movers.list.iter().filter(|it| it.legs > 0);
        for mover in struck() {
            let (slot, end) = (mover.slot as usize, mover.course_at(1.0).disc.center);
            let (motion, travel) = (mover.motion_at(1.0, step), &mut circles.travels[slot]);
            (travel.shift, travel.turn) =
                ((end - circles.discs[slot].center).as_vec2(), mover.turn_at(1.0));
            travel.rested = 0.0;
            // The shift is rounded, and the end must not be.
            circles.discs[slot].center = end - travel.shift.as_dvec2();
            (circles.bodies[slot].velocity, circles.bodies[slot].rim_speed) =
                (Vec2::from_slice(&motion), motion[2]);
        }
        struck().map(|it| it.slot).collect()
    }
}

fn predict(search: &mut Search, mover: &Mover, now: f64) -> Option<Reverse<Event>> {
    let (time, other) = search.next_impact(mover, now)?;
    let legs = [mover.legs, search.movers.legs_of(other)];
    Some(Reverse(Event { time: time.abs().to_bits(), slots: [mover.slot, other], legs }))
}

/// The two bodies of an impact after it. Each impact counts against the lighter one, and so the step ends.
fn next_legs(
    mut movers: [Mover; 2],
    motions: [Row; 2],
    rates: [DVec2; 2],
    has_bounced: bool,
    now: f64,
    step: &Step,
) -> [Mover; 2] {
    if let Some(side) =
        (0..2).find(|&it| movers[it].is_halted && movers[1 - it].inverse_mass() == 0.0)
    {
        movers[side].shoves += 1;
        // Caught between two, it stays with the slower. In a turning drum's corner both go much the same way.
        let is_slower = rates[side].length_squared() < rates[1 - side].length_squared();
        let rate = rates[if movers[side].is_crushed() && is_slower { side } else { 1 - side }];
        movers[side].follow(now, motions[side], rate, step);
        return movers;
    }
    let lightness = movers.map(|it| if it.is_halted { 0.0 } else { it.inverse_mass() });
    let light = usize::from(lightness[1] >= lightness[0]);
    let heavy = 1 - light;
    movers[light].impacts += 1;
    // Paths can meet where velocities do not, since a first leg includes shifts. Flying on without those mends that.
    let is_shifted = movers.iter().any(|it| it.legs == 0 && it.inverse_mass() > 0.0);
    let flies_on = (has_bounced || is_shifted)
        && movers[light].impacts <= FREE_BOUNCES
        && !movers[heavy].is_halted;

    let mut lead = rates[heavy];
    if movers[heavy].is_halted {
        movers[heavy].follow(now, motions[heavy], DVec2::ZERO, step);
    } else if lightness[heavy] > 0.0 && (has_bounced || flies_on) {
        movers[heavy].relaunch(now, motions[heavy], step);
        lead = movers[heavy].course_at(now).rate;
    }
    if flies_on {
        movers[light].relaunch(now, motions[light], step);
    } else {
        movers[light].is_halted = movers[light].impacts > FREE_BOUNCES + FOLLOWINGS;
        let rate = if movers[light].is_halted { DVec2::ZERO } else { lead };
        movers[light].follow(now, motions[light], rate, step);
    }
    movers
}
