//! One contact: its geometry, and what it carries from step to step.

use bevy_math::{DVec2, prelude::*};

use super::{
    body::Body,
    step::Step,
    walls::{WALLS, Walls},
};
use crate::voronoi::primitives::Disc;

/// Circles that pressed on each other stay a contact up to this gap, in the smaller one's radius.
/// Detection sees only overlaps, and a pile that lost its loads at every tremor would cave in.
const REMEMBERED_GAP: f32 = 0.2;
/// Such a contact is forgotten after this many steps without a load.
const REMEMBERED_STEPS: u8 = 30;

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
    /// The slots of the two bodies. The lower is first, so a wall is always first.
    pub bodies: [u32; 2],
    pub point: Vec2,
    pub restitution: f32,
    /// The normal impulse of this step's bounces.
    pub bounce: f32,
    /// Whether the bodies overlap or bounce in this step, and so count as a contact for users.
    pub is_touching: bool,
    pub was_touching: bool,
    /// The steps in a row for which the bodies have been apart and borne no load.
    pub(super) idle_steps: u8,
    /// The steps that the contact has lasted before this one, remembered ones too.
    pub age: u8,
    /// Whether the contact takes part in the substeps. Perfectly elastic bounces do not.
    pub is_pressing: bool,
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
        is_touching: true,
        was_touching: false,
        idle_steps: 0,
        age: 0,
        is_pressing: true,
    };

    pub(super) fn is_with_wall(&self) -> bool {
        self.bodies[0] < WALLS
    }

    /// The speed at which the two bodies come closer.
    #[inline]
    pub(super) fn approach(&self, [a, b]: [&Body; 2]) -> f32 {
        (a.velocity - b.velocity).dot(self.normal)
    }

    /// Any slower, and a lasting contact is at rest, or too far apart to meet in this step.
    #[inline]
    pub(super) fn least_bouncing_speed(&self, step: &Step) -> f32 {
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

    /// The normal and depth come from the edge between the two cells.
    #[inline(always)]
    pub(super) fn between(
        [first, second]: [u32; 2],
        discs: &[Disc],
        bodies: &[Body],
        walls: &Walls,
    ) -> Self {
        let (a, b) = (&discs[first as usize], &discs[second as usize]);
        let (own, other) = (&bodies[second as usize], &bodies[first as usize]);
        let (normal, depth, reach, arms, other) = if first < WALLS {
            let distance = walls.distances(b)[first as usize];
            (Walls::normal(first).as_dvec2(), b.radius - distance, distance, [0.0, 1.0], own)
        } else {
            // The golden angle sends circles that share a centre apart in all directions.
            let axis =
                a.radical_axis(b, || DVec2::from_angle(2.399_963 * f64::from(first + second)));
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
            (axis.normal, depth, reach, arms, other)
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
