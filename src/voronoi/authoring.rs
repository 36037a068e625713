//! The components and the resource that users set.

use std::f32::consts::PI;

use bevy::prelude::*;

use super::{
    CircleDetector,
    problem::{CircleProblem, check_bounded, check_positive, check_range},
};
use crate::util::builders::builders;

/// A circle that collides, in the world's XY plane. Any field may change at any time.
///
/// Each step moves and turns its `Transform`; set that to put it somewhere else. Its Z is kept, and
/// its scale does not change the radius. Steps are not interpolated.
///
/// Circles meet only where they overlap at a step, so two that close by more than their radii in one
/// step can pass through each other. A higher rate of `Time<Fixed>` mends that.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[require(Transform, CircleVelocity)]
#[non_exhaustive]
pub struct CircleBody {
    /// In world units.
    pub radius: f32,
    /// In any unit that all circles share. `None` takes the circle's area, so that all such circles are equally dense.
    pub mass: Option<f32>,
    /// The share of its speed that a bounce keeps, from 0 to 1. Two circles use their mean.
    pub restitution: f32,
    /// Coulomb's coefficient. Two circles use their mean.
    pub friction: f32,
}

builders!(CircleBody {
    with_radius(radius: f32),
    with_restitution(restitution: f32),
    with_friction(friction: f32);
    with_mass(mass: f32),
});

impl CircleBody {
    /// A circle with the default mass, restitution and friction.
    pub fn new(radius: f32) -> Self {
        Self { radius, ..default() }
    }

    /// A circle whose bounces off others like it, and off the walls, lose no energy.
    pub fn elastic(radius: f32) -> Self {
        Self { radius, mass: None, restitution: 1.0, friction: 0.0 }
    }

    /// The mass that it has, whether given or not.
    pub fn mass(&self) -> f32 {
        self.mass.unwrap_or(PI * self.radius * self.radius)
    }

    #[inline]
    pub(super) fn check(&self) -> Result<(), CircleProblem> {
        check_positive("CircleBody::radius", self.radius)?;
        check_positive("CircleBody::mass", self.mass.unwrap_or(1.0))?;
        check_range("CircleBody::restitution", self.restitution, 0.0..=1.0, "between 0 and 1")?;
        check_range("CircleBody::friction", self.friction, 0.0..=1000.0, "between 0 and 1,000")
    }
}

impl Default for CircleBody {
    fn default() -> Self {
        Self { radius: 0.5, mass: None, restitution: 0.3, friction: 0.3 }
    }
}

/// How a [`CircleBody`] moves, along the world's axes. Each step reads it and writes it.
#[derive(Component, Reflect, Debug, Clone, Copy, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
pub struct CircleVelocity {
    /// In world units a second.
    pub linear: Vec2,
    /// In radians a second, anticlockwise.
    pub angular: f32,
}

impl CircleVelocity {
    /// A velocity without spin.
    pub fn new(x: f32, y: f32) -> Self {
        Self { linear: Vec2::new(x, y), angular: 0.0 }
    }

    #[inline]
    pub(super) fn check(&self) -> Result<(), CircleProblem> {
        check_bounded("CircleVelocity::linear", self.linear)?;
        check_bounded("CircleVelocity::angular", Vec2::splat(self.angular))
    }
}

/// Makes a [`CircleBody`] stay where it is put, whatever its velocity, the gravity and the walls.
///
/// Moved through its `Transform`, it strikes other circles at the speed of its move since the last
/// step, so move it in `FixedUpdate`. A move of more than its diameter is a jump, and has no speed.
#[derive(Component, Reflect, Debug, Clone, Copy, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
pub struct FixedCircle;

/// The world that all circles share. Changes apply from the next step.
#[derive(Resource, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Resource, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct CircleSettings {
    /// In world units a second squared.
    pub gravity: Vec2,
    /// The box that holds the circles and bounds their cells. A side at infinity is open.
    pub walls: Option<Rect>,
    /// How to find the circles that overlap.
    pub detector: CircleDetector,
    /// Substeps for circles that press on each other, from 1 to 1,000. More make deep piles stiffer,
    /// and cost time in proportion.
    pub substeps: u32,
}

builders!(CircleSettings {
    with_gravity(gravity: Vec2),
    with_detector(detector: CircleDetector),
    with_substeps(substeps: u32);
    with_walls(walls: Rect),
});

impl CircleSettings {
    pub(super) fn check(&self) -> Result<(), CircleProblem> {
        check_bounded("CircleSettings::gravity", self.gravity)?;
        let substeps = self.substeps as f32;
        check_range("CircleSettings::substeps", substeps, 1.0..=1000.0, "between 1 and 1,000")?;
        let Some(walls) = self.walls else { return Ok(()) };
        if !walls.min.cmplt(walls.max).all() {
            return Err(CircleProblem::EmptyWalls(walls));
        }
        [walls.min, walls.max].into_iter().try_for_each(|corner| {
            check_bounded(
                "CircleSettings::walls",
                Vec2::select(corner.is_finite_mask(), corner, Vec2::ZERO),
            )
        })
    }
}

impl Default for CircleSettings {
    fn default() -> Self {
        Self { gravity: Vec2::new(0.0, -9.81), walls: None, detector: default(), substeps: 12 }
    }
}
