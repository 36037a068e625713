//! What a mover meets on its leg. Slow circles come from the detector's cells, other movers from their tree, and
//! segments and sensors from theirs.

use std::ops::Range;

use bevy_math::DVec2;

use super::movers::{Mover, Movers};
use crate::voronoi::{
    broad_phase::BroadPhase,
    physics::{
        contacts::Contact,
        state::{Circles, Extent, Fixtures, SLOW, Segment, Shape, Step, earlier, kinds},
    },
    primitives::{Path, PathSearch},
};

/// Free circles that close by less than this share of the slow bound are left to the solver, whatever their overlap.
const CREEP: f32 = 0.1;

/// How far a circle may move in a step and still be slow. A large circle is held to the median radius, so that a search
/// knows how far any slow circle can be from its cell.
#[derive(Clone, Copy)]
pub struct SlowBound {
    pub median_radius: f32,
}

impl SlowBound {
    #[inline]
    pub fn of(self, radius: f32) -> f32 {
        SLOW * radius.min(self.median_radius)
    }
}

/// What stays the same while the movers are swept.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub circles: &'a Circles,
    pub fixtures: &'a Fixtures,
    pub broad_phase: &'a BroadPhase,
    pub slow: SlowBound,
    pub step: &'a Step,
}

pub(super) struct Search<'a> {
    pub scene: Scene<'a>,
    pub movers: &'a Movers,
    pub cells: &'a mut PathSearch,
}

impl Search<'_> {
    /// The time of a mover's first impact from `now` on, and with what.
    pub fn next_impact(&mut self, mover: &Mover, now: f64) -> Option<(f64, u32)> {
        let (scene @ Scene { circles, step, slow, .. }, movers) = (self.scene, self.movers);
        let (body, course) = (&circles.bodies[mover.slot as usize], mover.course_at(now));
        let mut first =
            body.is_free().then(|| course.strikes_wall(&step.walls, 1.0 - now)).flatten();
        // The margin keeps rounding from hiding an impact at the same time.
        let horizon =
            |first: Option<(f64, u32)>| first.map_or(1.0, |it| (now + it.0 + 1e-9).min(1.0));
        // Free circles that fly together are slow for each other.
        let may_strike = |it: &Extent, probe: &Extent| {
            let bound = 0.999 * CREEP * slow.of(it.least_radius.min(probe.least_radius));
            (it.kinds | probe.kinds) & !(kinds::FREE | kinds::CROWDED) != 0
                || it.squared_rate_from(probe) > bound * bound
        };
        self.for_each_near(mover, now..horizon(first), body.struck_kinds(), may_strike, |other| {
            let time = time_of_impact(mover, other, now, movers, scene);
            first = earlier(first, time, other);
            horizon(first)
        });
        first.map(|(time, other)| ((now + time).min(1.0), other))
    }

    /// Adds the sensors' contacts of a mover's leg, which ends at the time `end`.
    pub fn sense(&mut self, mover: &Mover, end: f64, sensed: &mut Vec<Contact>) {
        let (Scene { circles, step, fixtures, .. }, movers) = (self.scene, self.movers);
        if !fixtures.has_sensors() {
            return;
        }
        let wanted = if circles.bodies[mover.slot as usize].is_sensor {
            kinds::SOLID
        } else {
            kinds::SENSOR
        };
        self.for_each_near(
            mover,
            mover.start..end,
            wanted,
            |_, _| true,
            |slot| {
                if !circles.sense(mover.slot, slot) {
                    return end;
                }
                // The other's earlier legs have sensed this one already.
                let other = movers.get(slot, circles, step);
                let from = mover.start.max(other.start);
                let outline =
                    circles.segments.get(&slot).map(|it| it.at(from)).unwrap_or_else(|| {
                        let course = other.course_at(from);
                        Segment { moves: [course.rate; 2], ..Segment::of_disc(&course.disc) }
                    });
                if let Some(time) =
                    mover.course_at(from).touches(&outline, end - from).map(|it| from + it)
                {
                    let pair = circles.ordered(mover.slot, slot);
                    let discs =
                        pair.map(|it| if it == slot { &other } else { mover }.course_at(time).disc);
                    sensed.push(Contact::at(pair, discs, time, circles, &step.walls));
                }
                end
            },
        );
    }

    /// Visits at least the bodies of the `wanted` kinds that the mover meets within `times`. `visit` gives the latest
    /// time that still matters. `matters` may rule out a branch of movers, given the mover's own extent.
    #[inline]
    fn for_each_near(
        &mut self,
        mover: &Mover,
        times: Range<f64>,
        wanted: u8,
        matters: impl Fn(&Extent, &Extent) -> bool,
        mut visit: impl FnMut(u32) -> f64,
    ) {
        let (Scene { circles, fixtures, broad_phase, slow, .. }, movers) =
            (self.scene, self.movers);
        let (now, mut horizon) = (times.start, times.end);
        let filters = circles.layers[mover.slot as usize].filters;
        for (tree, epoch) in [(&fixtures.tree, 0.0), (&movers.tree, movers.epoch)] {
            let probe = mover.extent(epoch, circles);
            let entry = |it: &Extent, horizon: f64| {
                let is_wanted = it.kinds & wanted != 0 && it.memberships & filters != 0;
                let time = is_wanted.then(|| it.entry_of(&probe, now - epoch..horizon))?;
                time.filter(|_| matters(it, &probe))
            };
            tree.search(horizon - epoch, entry, |slot| {
                horizon = visit(slot);
                horizon - epoch
            });
        }
        if movers.holds_all || wanted & kinds::SOLID == 0 {
            return;
        }
        let [from, to] = [now, horizon].map(|it| mover.course_at(it).disc);
        let radius = 1.001 * (from.radius + f64::from(slow.of(f32::MAX)));
        let (path, span) = (Path { from: from.center, to: to.center, radius }, horizon - now);
        broad_phase.along(&path, mover.slot, self.cells, |slot| {
            // Brute force also lists the slots of segments.
            if !movers.contains(slot) && circles.bodies[slot as usize].shape == Shape::Circle {
                horizon = visit(slot);
            }
            if span > 0.0 { (horizon - now) / span } else { 1.0 }
        });
    }
}

/// From `now`.
#[inline]
fn time_of_impact(
    mover: &Mover,
    slot: u32,
    now: f64,
    movers: &Movers,
    scene: Scene,
) -> Option<f64> {
    let Scene { circles, step, slow, .. } = scene;
    if slot == mover.slot || !circles.collide(mover.slot, slot) {
        return None;
    }
    let course = mover.course_at(now);
    // A crushed circle passes through a body that moves, and is still held by one that stands.
    if circles.bodies[slot as usize].shape == Shape::Segment {
        let segment = circles.segments[&slot].at(now);
        return course
            .strikes_segment(&segment, 1.0 - now)
            .filter(|_| !(mover.is_crushed() && segment.is_moving()));
    }
    let other = movers.get(slot, circles, step);
    let theirs = other.course_at(now);
    let time = course.strikes_circle(&theirs, 1.0 - now)?;
    if mover.inverse_mass() == 0.0 || other.inverse_mass() == 0.0 {
        let rate = if mover.inverse_mass() == 0.0 { course.rate } else { theirs.rate };
        return Some(time)
            .filter(|_| rate == DVec2::ZERO || !(mover.is_crushed() || other.is_crushed()));
    }
    // A circle that has no impacts left had better overlap free circles than be left behind a fixed body.
    if mover.shoves > 0 || other.shoves > 0 {
        return None;
    }
    let bound = f64::from(slow.of(course.disc.radius.min(theirs.disc.radius) as f32));
    // An overlap uses the bound up, or else circles that are pushed together would pass by degrees.
    let depth =
        course.disc.radius + theirs.disc.radius - course.disc.center.distance(theirs.disc.center);
    // Between circles of one velocity only shifts are at work. Those part a jam, though they bring some pairs closer.
    let is_sinking = || mover.motion_at(now, step)[..2] != other.motion_at(now, step)[..2];
    let bound = if depth > 0.0 && is_sinking() {
        (bound - depth).max(f64::from(CREEP) * bound)
    } else {
        bound
    };
    ((course.rate - theirs.rate).length_squared() > bound * bound).then_some(time)
}
