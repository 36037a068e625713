//! The two passes over all circles that move them: one works out each path, and the other takes it.

use bevy_math::Vec2;

use super::{
    ccd::SlowBound,
    contacts::Zone,
    sleep::{has_rested, is_resting},
    solver::Solver,
    state::{Body, Circles, Extent, Fixtures, SLOTS_PER_JOB, Step, Travel, kinds},
};
use crate::voronoi::primitives::Disc;

#[derive(Default)]
pub struct Flight {
    tallies: Vec<Tally>,
}

/// What one job found.
#[derive(Default)]
struct Tally {
    /// The circles to sweep.
    fast: Vec<u32>,
    has_awake: bool,
    has_rested: bool,
}

impl Flight {
    /// Gives every circle its velocity at the end of the step, and its travel.
    pub fn launch(
        &mut self,
        circles: &mut Circles,
        solver: &Solver,
        zones: &[Zone],
        slow: SlowBound,
        step: &Step,
    ) {
        let Circles { discs, bodies, travels, carried, .. } = circles;
        self.tallies.resize_with(discs.len().div_ceil(SLOTS_PER_JOB), Tally::default);
        let chunks = bodies.chunks_mut(SLOTS_PER_JOB).zip(travels.chunks_mut(SLOTS_PER_JOB));
        step.jobs.each(
            chunks.zip(&mut self.tallies).enumerate(),
            |(job, ((bodies, travels), tally))| {
                let first = job * SLOTS_PER_JOB;
                tally.fast.clear();
                for (((body, travel), disc), slot) in
                    bodies.iter_mut().zip(travels).zip(&discs[first..]).zip(first..)
                {
                    if !body.is_awake() {
                        (travel.shift, travel.turn) = (Vec2::ZERO, 0.0);
                        continue;
                    }
                    let radius = disc.radius as f32;
                    if let Some(outcome) = solver.take_outcome(slot, zones[slot]) {
                        (body.velocity, body.rim_speed) =
                            (Vec2::from_slice(&outcome.motion), outcome.motion[2]);
                        (travel.shift, travel.turn) =
                            (Vec2::from_slice(&outcome.shift), outcome.shift[2] / radius);
                        body.is_pressed = outcome.is_pressed;
                    } else {
                        [body.velocity, travel.shift] = step.fly(body.velocity);
                        (travel.turn, body.is_pressed) =
                            (body.rim_speed * step.seconds / radius, false);
                    }
                    if travel.shift.length_squared() > slow.of(radius).powi(2) {
                        tally.fast.push(slot as u32);
                    }
                }
            },
        );
        carried.iter().for_each(|&(slot, travel, _)| travels[slot as usize] = travel);
    }

    /// The circles to sweep, in any order and some twice: the fast ones, the carried ones, and those that a moving
    /// segment may reach.
    pub fn swept(
        &mut self,
        circles: &Circles,
        fixtures: &Fixtures,
        step: &Step,
    ) -> impl Iterator<Item = u32> {
        if fixtures.tree.kinds() & kinds::MOVING != 0 {
            step.jobs.each(self.tallies.iter_mut().enumerate(), |(job, tally)| {
                let slots = (job * SLOTS_PER_JOB..circles.discs.len()).take(SLOTS_PER_JOB);
                tally.fast.extend(
                    slots.map(|it| it as u32).filter(|&it| is_in_the_way(it, circles, fixtures)),
                );
            });
        }
        let carried = circles.carried.iter().filter(|it| it.1.shift != Vec2::ZERO).map(|it| it.0);
        let carried = carried.filter(|it| !circles.segments.contains_key(it));
        self.tallies.iter().flat_map(|it| it.fast.iter().copied()).chain(carried)
    }

    /// Moves the awake circles by their travels.
    pub fn land(&mut self, circles: &mut Circles, step: &Step) {
        let Circles { discs, bodies, travels, .. } = circles;
        let chunks = discs.chunks_mut(SLOTS_PER_JOB).zip(bodies.chunks_mut(SLOTS_PER_JOB));
        let chunks = chunks.zip(travels.chunks_mut(SLOTS_PER_JOB)).zip(&mut self.tallies);
        step.jobs.each(chunks, |(((discs, bodies), travels), tally)| {
            let (mut has_awake, mut has_any_rested) = (false, false);
            for ((disc, body), travel) in discs.iter_mut().zip(bodies).zip(travels) {
                if body.is_awake() {
                    land(disc, body, travel, step);
                    has_awake = true;
                    has_any_rested |= has_rested(travel, disc.radius as f32, step);
                }
            }
            (tally.has_awake, tally.has_rested) = (has_awake, has_any_rested);
        });
    }

    /// Whether any circle was awake in the last step.
    pub fn has_awake(&self) -> bool {
        self.tallies.iter().any(|it| it.has_awake)
    }

    /// Whether any awake circle is ready to sleep.
    pub fn has_rested(&self) -> bool {
        self.tallies.iter().any(|it| it.has_rested)
    }
}

#[inline]
fn land(disc: &mut Disc, body: &mut Body, travel: &mut Travel, step: &Step) {
    disc.center += travel.shift.as_dvec2();
    if step.walls.is_near(disc) {
        let beyond = disc.center;
        step.walls.stop(disc, body, step.gravity);
        travel.shift += (disc.center - beyond).as_vec2();
    }
    let is_resting = is_resting(body, travel, disc.radius as f32, step);
    travel.rested = if is_resting { travel.rested + step.seconds } else { 0.0 };
}

fn is_in_the_way(slot: u32, circles: &Circles, fixtures: &Fixtures) -> bool {
    if !circles.bodies[slot as usize].is_free() {
        return false;
    }
    let rate = circles.travels[slot as usize].shift.as_dvec2();
    let (probe, mut is_met) =
        (Extent::of_disc(circles, slot, circles.discs[slot as usize], rate), false);
    fixtures.tree.search(
        1.0,
        |it, horizon| (it.kinds & kinds::MOVING != 0).then(|| it.entry_of(&probe, 0.0..horizon))?,
        |_| {
            is_met = true;
            -1.0
        },
    );
    is_met
}
