//! One contact: its geometry, and what it carries from step to step.

use bevy_math::{DVec2, prelude::*};

use crate::voronoi::{
    physics::state::{Circles, Shape, Step, WALLS, Walls},
    primitives::Disc,
};

/// Circles that pressed on each other stay a contact up to this gap, in the smaller one's radius.
/// Detection sees only overlaps, and a pile that lost its loads at every tremor would cave in.
const REMEMBERED_GAP: f32 = 0.2;
/// Such a contact is forgotten after this many steps without a load.
const REMEMBERED_STEPS: u8 = 30;
/// In radians. It sends the circles that share a centre apart in all directions.
pub const GOLDEN_ANGLE: f64 = 2.399_963;

/// Two bodies that touch, or did a moment ago. The order of the fields lets a batch load them
/// four at a time.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Contact {
    /// The unit vector from the first body towards the second.
    pub normal: Vec2,
    /// The overlap, negative for circles that are apart.
    pub depth: f32,
    /// The radius of the smaller circle: zero at a wall, where circles rest without overlap.
    pub radius: f32,
    /// The distances at which friction turns each body, in its radii. Both end at `point`, so that
    /// angular momentum is conserved.
    pub arms: [f32; 2],
    pub friction: f32,
    pub warm_start: WarmStart,
    /// The slots of the two bodies. A wall or a segment is first, and otherwise the lower.
    pub bodies: [u32; 2],
    pub point: Vec2,
    pub restitution: f32,
    /// The normal impulse of this step's bounces.
    pub bounce: f32,
    /// The force that resisted rolling in the last step, at the smaller circle's rim.
    pub rolling_load: f32,
    /// Whether the bodies overlap or bounce in this step, and so count as a contact for users.
    pub is_touching: bool,
    pub was_touching: bool,
    /// The steps in a row for which the bodies have been apart and borne no load.
    pub idle_steps: u8,
    /// The steps that the contact has lasted before this one, remembered ones too.
    pub age: u8,
    /// Whether the contact takes part in the substeps. Perfectly elastic bounces do not.
    pub is_pressing: bool,
    /// Whether one body is a sensor, so that the contact only reports.
    pub is_sensed: bool,
}

/// What a contact's next step starts from.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct WarmStart {
    /// The position correction that parted the two bodies, times the mass that resisted it.
    pub parting: f32,
    /// The normal and the tangential force, and then their running means.
    pub loads: [f32; 4],
}

impl WarmStart {
    pub const NONE: Self = Self { parting: 0.0, loads: [0.0; 4] };
}

impl Contact {
    pub const NONE: Self = Self {
        normal: Vec2::ZERO,
        depth: 0.0,
        radius: 0.0,
        arms: [0.0; 2],
        friction: 0.0,
        warm_start: WarmStart::NONE,
        bodies: [0; 2],
        point: Vec2::ZERO,
        restitution: 0.0,
        bounce: 0.0,
        rolling_load: 0.0,
        is_touching: true,
        was_touching: false,
        idle_steps: 0,
        age: 0,
        is_pressing: true,
        is_sensed: false,
    };

    pub fn is_with_wall(&self) -> bool {
        self.bodies[0] < WALLS
    }

    /// What lists of contacts are sorted by.
    #[inline]
    pub fn key(&self) -> u64 {
        key_of(self.bodies)
    }

    /// Any slower, and a lasting contact is at rest, or too far apart to meet in this step.
    #[inline]
    pub fn least_bouncing_speed(&self, step: &Step) -> f32 {
        if self.age == 0 { 0.0 } else { step.resting_speed.max(-self.depth * step.rate) }
    }

    pub(super) fn is_worth_remembering(&self) -> bool {
        self.is_pressing && self.idle_steps < REMEMBERED_STEPS
    }

    pub(super) fn is_within_reach(&self, discs: &[Disc]) -> bool {
        let radius = if self.is_with_wall() {
            discs[self.bodies[1] as usize].radius as f32
        } else {
            self.radius
        };
        radius > 0.0 && -self.depth < REMEMBERED_GAP * radius
    }

    /// Whether the bodies are apart, by more than counts as touching.
    pub(super) fn is_open(&self, discs: &[Disc]) -> bool {
        let radius = discs[self.bodies[1] as usize].radius;
        self.depth < 0.0 && !(self.is_with_wall() && Walls::is_touched(-self.depth, radius))
    }

    /// The contact of two bodies where they stand at the start of the step.
    #[inline(always)]
    pub fn between(pair: [u32; 2], circles: &Circles, walls: &Walls) -> Self {
        Self::at(pair, pair.map(|it| circles.discs[it as usize]), 0.0, circles, walls)
    }

    /// The contact `time` steps into the step, when the circles are at `discs`. For two circles, the normal and depth
    /// come from the edge between their cells.
    #[inline(always)]
    pub fn at(
        pair: [u32; 2],
        discs: [Disc; 2],
        time: f64,
        circles: &Circles,
        walls: &Walls,
    ) -> Self {
        let ([first, second], [a, b]) = (pair, discs);
        let (own, other) = (&circles.bodies[second as usize], &circles.bodies[first as usize]);
        let mut material = [other.restitution, other.friction];
        let mut radius = a.radius.min(b.radius);
        let (normal, depth, reach, arms) = if first < WALLS {
            let distance = walls.distances(&b)[first as usize];
            material = [own.restitution, own.friction];
            (Walls::normal(first).as_dvec2(), b.radius - distance, distance, [0.0, 1.0])
        } else if other.shape == Shape::Segment {
            let segment = circles.segments[&first].at(time);
            let offset = segment.offset_of(b.center);
            let across = || (segment.ends[1] - segment.ends[0]).perp().normalize_or(DVec2::Y);
            let distance = offset.length() - segment.radius;
            material = [
                segment.restitution.unwrap_or(own.restitution),
                segment.friction.unwrap_or(own.friction),
            ];
            radius = b.radius;
            let normal = offset.try_normalize().unwrap_or_else(across);
            (normal, b.radius - distance, distance.max(0.0), [0.0, 1.0])
        } else {
            let axis =
                a.radical_axis(&b, || DVec2::from_angle(GOLDEN_ANGLE * f64::from(first + second)));
            let [to_first, to_second] = axis.distances;
            let depth = (a.radius - to_first) + (b.radius - to_second);
            // The edge of a deep overlap can lie beyond both centres.
            let apart = to_first + to_second;
            let is_between = to_first >= 0.0 && to_second >= 0.0;
            let reach = if is_between {
                to_second
            } else {
                std::hint::cold_path();
                apart * b.radius / (a.radius + b.radius)
            };
            let arms = [
                (apart - reach) as f32 * (a.radius as f32).recip(),
                reach as f32 * (b.radius as f32).recip(),
            ];
            (axis.normal, depth, reach, arms)
        };
        Self {
            bodies: pair,
            normal: normal.as_vec2(),
            point: (b.center - normal * reach).as_vec2(),
            depth: depth as f32,
            arms,
            restitution: 0.5 * (own.restitution + material[0]),
            friction: 0.5 * (own.friction + material[1]),
            radius: radius as f32,
            ..Self::NONE
        }
    }
}

#[inline]
pub fn key_of(pair: [u32; 2]) -> u64 {
    u64::from(pair[0]) << 32 | u64::from(pair[1])
}

#[inline]
pub fn pair_of(key: u64) -> [u32; 2] {
    [(key >> 32) as u32, key as u32]
}
