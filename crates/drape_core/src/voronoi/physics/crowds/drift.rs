//! Shifts the members of crowds to their places. They gain no speed, and glance off whatever is fixed.

use bevy_math::DVec2;

use super::layout::{Placing, find_room};
use crate::voronoi::{
    physics::{
        contacts::Contact,
        state::{
            Activity, Body, Circles, Course, Extent, Fixtures, Shape, Step, Tree, Walls, earlier,
            kinds,
        },
    },
    primitives::Disc,
};

/// A crowd spreads in about this many steps, whatever its size. Those who are still crowded then form a new one.
const STEPS: u8 = 16;
/// Fewer jammed circles than this part by themselves.
const LEAST_JAM: usize = 64;
/// A drift ends for the step at this many glances.
const MOST_GLANCES: u32 = 8;
const MEMBERS_PER_JOB: usize = 512;

#[derive(Default)]
pub struct Crowds {
    members: Vec<Member>,
    /// The steps since crowds last ended. They all end together: crowds that took turns in one place would each find
    /// room enough there, and never spread.
    age: u8,
    /// The fixed circles and the segments.
    fixed: Tree,
}

struct Member {
    slot: u32,
    steps_left: u8,
    /// In lengths a step.
    drift: DVec2,
    /// What the last step made of that.
    shift: DVec2,
}

impl Crowds {
    pub fn admit_crowded(
        &mut self,
        crowded: &[u32],
        circles: &mut Circles,
        fixtures: &Fixtures,
        step: &Step,
    ) {
        self.admit(crowded, 0, circles, fixtures, step);
    }

    /// Parting works inwards from the rim, and so is slow in a large jam. Those of the circles that form one are spread.
    pub fn admit_jammed(
        &mut self,
        jammed: impl Iterator<Item = u32>,
        circles: &mut Circles,
        fixtures: &Fixtures,
        step: &Step,
    ) {
        let may_join = |body: &Body| body.kind() == kinds::FREE && body.is_awake();
        let mut jammed: Vec<_> =
            jammed.filter(|&it| may_join(&circles.bodies[it as usize])).collect();
        jammed.sort_unstable();
        jammed.dedup();
        self.admit(&jammed, LEAST_JAM, circles, fixtures, step);
    }

    /// Plans for where the circles' own velocities will take them, so an explosion that is fast enough gets no help.
    fn admit(
        &mut self,
        slots: &[u32],
        least_group: usize,
        circles: &mut Circles,
        fixtures: &Fixtures,
        step: &Step,
    ) {
        let steps_left = if self.age <= STEPS / 2 { STEPS } else { 2 * STEPS } - self.age;
        let duration = f64::from(steps_left) * f64::from(step.seconds);
        let placing = |&slot: &u32| {
            let (disc, body) = (circles.discs[slot as usize], &circles.bodies[slot as usize]);
            let center = disc.center + body.velocity.as_dvec2() * duration;
            Placing { slot, disc: Disc { center, ..disc }, shift: DVec2::ZERO, group: 0 }
        };
        let mut placings: Vec<_> = slots.iter().map(placing).collect();
        find_room(&mut placings, &|group| room_around(group, circles, fixtures, step));
        for Placing { slot, shift, .. } in placings.into_iter().filter(|it| it.group >= least_group)
        {
            circles.bodies[slot as usize].activity = Activity::Crowded;
            let drift = shift / f64::from(steps_left);
            self.members.push(Member { slot, steps_left, drift, shift: DVec2::ZERO });
        }
    }

    pub fn drift(&mut self, circles: &mut Circles, step: &Step) {
        let Self { members, fixed, age } = self;
        members.retain(|it| circles.bodies[it.slot as usize].activity == Activity::Crowded);
        *age = if members.is_empty() { 0 } else { (*age + 1) % STEPS };
        if members.is_empty() {
            return;
        }
        let slots = circles
            .bodies
            .iter()
            .zip(0..)
            .filter(|it| it.0.kind() & (kinds::FIXED | kinds::SEGMENT) != 0);
        fixed.build(
            slots.map(|(_, it)| (it, Extent::of_segment(circles, it, &circles.outline(it)))),
            step.jobs,
        );
        step.jobs.each(members.chunks_mut(MEMBERS_PER_JOB), |members| {
            members.iter_mut().for_each(|it| it.advance(fixed, circles, step));
        });
        members.retain_mut(|member| {
            let slot = member.slot as usize;
            circles.discs[slot].center += member.shift;
            step.walls.confine(&mut circles.discs[slot]);
            circles.travels[slot].shift += member.shift.as_vec2();
            circles.travels[slot].rested = 0.0;
            member.steps_left -= 1;
            if member.steps_left == 0 {
                circles.bodies[slot].activity = Activity::Awake;
            }
            member.steps_left > 0
        });
    }

    pub fn renumber(&mut self, moves: &[Option<u32>]) {
        self.members.retain_mut(|it| moves[it.slot as usize].map(|slot| it.slot = slot).is_some());
    }
}

/// The lowest and the highest corner of the box that walls and segments leave a group, as seen from its middle.
fn room_around(
    group: &[Placing],
    circles: &Circles,
    fixtures: &Fixtures,
    step: &Step,
) -> [DVec2; 2] {
    let (slot, count) = (group[0].slot, group.len() as f64);
    let center =
        group.iter().map(|it| circles.discs[it.slot as usize].center).sum::<DVec2>() / count;
    let disc = Disc { center, radius: circles.discs[slot as usize].radius };
    // No group needs more room than its circles would in a row.
    let reach: f64 = group.iter().map(|it| 2.0 * it.disc.radius).sum();
    let mut distances = step.walls.distances(&disc);
    for (distance, wall) in distances.iter_mut().zip(0..) {
        let course = Course { disc, rate: -reach * Walls::normal(wall).as_dvec2() };
        let (probe, mut first) = (Extent::of_disc(circles, slot, disc, course.rate), 1.0f64);
        fixtures.tree.search(
            first,
            |it, horizon| it.entry_of(&probe, 0.0..horizon),
            |other| {
                let segment = circles.segments.get(&other).filter(|_| circles.collide(other, slot));
                if let Some(time) = segment.and_then(|it| course.strikes_segment(it, first)) {
                    (first, *distance) = (time, distance.min(time * reach + disc.radius));
                }
                first
            },
        );
    }
    let [left, bottom, right, top] = distances;
    [center - DVec2::new(left, bottom), center + DVec2::new(right, top)]
}

impl Member {
    fn advance(&mut self, fixed: &Tree, circles: &Circles, step: &Step) {
        let start = circles.discs[self.slot as usize];
        let (mut course, mut left) = (Course { disc: start, rate: self.drift }, 1.0);
        for _ in 0..MOST_GLANCES {
            let strike = self.next_strike(&course, left, fixed, circles, step);
            let time = strike.map_or(left, |it| it.0);
            (course.disc, left) = (course.disc_after(time), left - time);
            let Some((_, other)) = strike else { break };
            let discs = [circles.discs[other as usize], course.disc];
            let normal = Contact::at([other, self.slot], discs, 0.0, circles, &step.walls).normal;
            course.rate = course.rate.reflect(normal.as_dvec2().normalize());
        }
        (self.drift, self.shift) = (course.rate, course.disc.center - start.center);
    }

    fn next_strike(
        &self,
        course: &Course,
        left: f64,
        fixed: &Tree,
        circles: &Circles,
        step: &Step,
    ) -> Option<(f64, u32)> {
        let mut first = course.strikes_wall(&step.walls, left);
        let probe = Extent::of_disc(circles, self.slot, course.disc, course.rate);
        fixed.search(
            first.map_or(left, |it| it.0),
            |it, horizon| it.entry_of(&probe, 0.0..horizon),
            |other| {
                let time = if !circles.share_a_layer(other, self.slot) {
                    None
                } else if circles.bodies[other as usize].shape == Shape::Segment {
                    course.strikes_segment(&circles.segments[&other], left)
                } else {
                    course.strikes_circle(
                        &Course { disc: circles.discs[other as usize], rate: DVec2::ZERO },
                        left,
                    )
                };
                first = earlier(first, time, other);
                first.map_or(left, |it| it.0)
            },
        );
        first
    }
}
