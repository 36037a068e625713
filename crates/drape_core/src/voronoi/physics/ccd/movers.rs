//! The circles that are swept, each on the present *leg* of its path. Times are in steps, from 0 to 1.

use bevy_math::{DVec2, Vec2};

use crate::voronoi::{
    physics::state::{Circles, Course, Extent, Step, Tree},
    primitives::rows::Row,
};

const NO_MOVER: u32 = u32::MAX;
/// A halted circle goes along with this many fixed bodies that run into it. After that they are crushing it.
const MOST_SHOVES: u32 = 8;

#[derive(Clone, Copy)]
pub(super) struct Mover {
    pub slot: u32,
    /// When the leg starts, and its course from then to the end of the step.
    pub start: f64,
    course: Course,
    /// The velocity at that time, the rim's speed and the inverse mass.
    motion: Row,
    /// The turn in radians at that time, and its rate.
    turn: [f32; 2],
    /// Whether the leg is the chord of a parabola.
    falls: bool,
    /// Twice the work that gravity does on the shift out of an overlap that a first leg includes, for each unit of mass.
    shift_gain: f32,
    /// The legs before this one.
    pub legs: u32,
    /// The impacts in which it was the lighter body.
    pub impacts: u32,
    /// Whether no free circle moves it for the rest of the step.
    pub is_halted: bool,
    /// Its impacts with fixed bodies since then.
    pub shoves: u32,
    /// Its leaf in the movers' tree.
    pub leaf: u32,
}

impl Mover {
    /// A circle on the path that the solver gave it.
    #[inline]
    fn of(slot: u32, circles: &Circles, step: &Step) -> Self {
        let (body, travel) = (&circles.bodies[slot as usize], &circles.travels[slot as usize]);
        let (falls, mut motion) = (body.is_awake() && !body.is_pressed, body.motion());
        let mut shift_gain = 0.0;
        if falls {
            let velocity = body.velocity - step.gravity * step.seconds;
            velocity.write_to_slice(&mut motion);
            shift_gain = 2.0 * step.gravity.dot(travel.shift - step.fly(velocity)[1]);
        }
        let course = Course { disc: circles.discs[slot as usize], rate: travel.shift.as_dvec2() };
        let turn = [0.0, travel.turn];
        Self {
            slot,
            start: 0.0,
            course,
            motion,
            turn,
            falls,
            shift_gain,
            legs: 0,
            impacts: 0,
            is_halted: false,
            shoves: 0,
            leaf: 0,
        }
    }

    #[inline]
    pub fn inverse_mass(&self) -> f32 {
        self.motion[3]
    }

    #[inline]
    pub fn is_crushed(&self) -> bool {
        self.shoves > MOST_SHOVES
    }

    #[inline]
    pub fn course_at(&self, time: f64) -> Course {
        Course { disc: self.course.disc_after(time - self.start), ..self.course }
    }

    #[inline]
    pub fn motion_at(&self, time: f64, step: &Step) -> Row {
        let (mut motion, flown) = (self.motion, (time - self.start) as f32);
        if self.falls && step.gravity_strength > 0.0 {
            let velocity = Vec2::from_slice(&motion) + step.gravity * (flown * step.seconds);
            // The chord runs under the parabola, so the circle is faster there by the energy of that height.
            let sag = (step.gravity_strength * step.seconds).powi(2) * flown;
            // The rest of its shift was to balance another circle's, so its speed makes up for that.
            let gain = (sag - self.shift_gain) * (1.0 - time) as f32;
            let factor = (1.0 + gain / velocity.length_squared()).sqrt();
            (if factor.is_finite() { velocity * factor } else { velocity })
                .write_to_slice(&mut motion);
        }
        motion
    }

    pub fn turn_at(&self, time: f64) -> f32 {
        self.turn[0] + self.turn[1] * (time - self.start) as f32
    }

    /// Starts a leg along its `motion`.
    pub fn relaunch(&mut self, time: f64, motion: Row, step: &Step) {
        let fall = if self.falls {
            step.gravity * (0.5 * step.seconds * (1.0 - time) as f32)
        } else {
            Vec2::ZERO
        };
        let rate = (Vec2::from_slice(&motion) + fall).as_dvec2() * f64::from(step.seconds);
        self.start_leg(time, motion, rate, step);
    }

    /// Starts a leg at another's `rate`, and keeps its `motion` for the next step.
    pub fn follow(&mut self, time: f64, motion: Row, rate: DVec2, step: &Step) {
        self.start_leg(time, motion, rate, step);
        self.falls = false;
    }

    fn start_leg(&mut self, time: f64, motion: Row, rate: DVec2, step: &Step) {
        let disc = self.course_at(time).disc;
        self.turn = [self.turn_at(time), motion[2] * step.seconds / disc.radius as f32];
        (self.start, self.course, self.motion) = (time, Course { disc, rate }, motion);
        (self.shift_gain, self.legs) = (0.0, self.legs + 1);
    }

    /// Its extent in a tree whose time zero is `epoch`.
    #[inline]
    pub fn extent(&self, epoch: f64, circles: &Circles) -> Extent {
        Extent::of_disc(circles, self.slot, self.course_at(epoch).disc, self.course.rate)
    }
}

#[derive(Default)]
pub(super) struct Movers {
    pub list: Vec<Mover>,
    /// The movers' present legs, and some past ones.
    pub tree: Tree,
    /// The tree's time zero.
    pub epoch: f64,
    /// Whether the tree holds the slow circles too.
    pub holds_all: bool,
    index_of: Vec<u32>,
}

impl Movers {
    pub fn start(&mut self, slots: impl Iterator<Item = u32>, circles: &Circles, step: &Step) {
        self.list.drain(..).for_each(|it| self.index_of[it.slot as usize] = NO_MOVER);
        self.index_of.resize(circles.discs.len(), NO_MOVER);
        slots.for_each(|slot| self.store(Mover::of(slot, circles, step)));
    }

    #[inline]
    pub fn contains(&self, slot: u32) -> bool {
        self.index_of[slot as usize] != NO_MOVER
    }

    /// Any circle as a mover, whether it is swept or not.
    #[inline]
    pub fn get(&self, slot: u32, circles: &Circles, step: &Step) -> Mover {
        let listed = self.list.get(self.index_of[slot as usize] as usize);
        listed.copied().unwrap_or_else(|| Mover::of(slot, circles, step))
    }

    pub fn legs_of(&self, slot: u32) -> u32 {
        self.list.get(self.index_of[slot as usize] as usize).map_or(0, |it| it.legs)
    }

    fn store(&mut self, mover: Mover) {
        let index = &mut self.index_of[mover.slot as usize];
        if let Some(listed) = self.list.get_mut(*index as usize) {
            *listed = mover;
        } else {
            *index = self.list.len() as u32;
            self.list.push(mover);
        }
    }

    /// Takes a mover's new leg. It joins the tree in `leaf` if it is new to it.
    pub fn update(&mut self, mut mover: Mover, leaf: u32, circles: &Circles) {
        if !self.contains(mover.slot) {
            mover.leaf = leaf;
        }
        self.tree.add(mover.leaf, mover.slot, mover.extent(self.epoch, circles));
        self.store(mover);
    }

    /// Lists the indices of all movers, neighbours together.
    pub fn list_in_order(&self, order: &mut Vec<u32>) {
        order.clear();
        order.extend(0..self.list.len() as u32);
        order.sort_unstable_by_key(|&it| (self.list[it as usize].leaf, it));
    }

    pub fn build_tree(&mut self, epoch: f64, circles: &Circles, step: &Step) {
        let mut tree = std::mem::take(&mut self.tree);
        let all = (0..if self.holds_all { circles.discs.len() as u32 } else { 0 })
            .filter(|&it| !self.contains(it) && circles.discs[it as usize].radius > 0.0);
        let movers = all.map(|it| Mover::of(it, circles, step)).chain(self.list.iter().copied());
        tree.build(movers.map(|it| (it.slot, it.extent(epoch, circles))), step.jobs);
        for (slot, leaf) in tree.slots() {
            if let Some(mover) = self.list.get_mut(self.index_of[slot as usize] as usize) {
                mover.leaf = leaf;
            }
        }
        (self.tree, self.epoch) = (tree, epoch);
    }
}
