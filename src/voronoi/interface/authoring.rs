//! The components that users set.

use std::f32::consts::PI;

use bevy::prelude::*;
use drape_core::voronoi::{LARGEST, Layers};

use super::problem::{CircleProblem, check_bounded, check_positive, check_range};
use crate::util::builders::builders;

/// A circle that collides, in the world's XY plane. Any field may change at any time.
///
/// Each step moves and turns its `Transform`; set that to put it somewhere else. Its Z is kept, and
/// its scale does not change the radius. Its `GlobalTransform` lies between the last two steps, for drawing.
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
    /// The slope, as rise over run, on which the circle no longer starts to roll. Two circles use their mean.
    pub rolling_resistance: f32,
}

builders!(CircleBody {
    with_radius(radius: f32),
    with_restitution(restitution: f32),
    with_friction(friction: f32),
    with_rolling_resistance(rolling_resistance: f32);
    with_mass(mass: f32),
});

impl CircleBody {
    /// A circle with the default mass, restitution and friction.
    pub fn new(radius: f32) -> Self {
        Self { radius, ..default() }
    }

    /// A circle whose bounces off others like it, and off walls and segments, lose no energy.
    pub fn elastic(radius: f32) -> Self {
        Self { radius, restitution: 1.0, friction: 0.0, ..default() }
    }

    /// The mass that it has, whether given or not.
    pub fn mass(&self) -> f32 {
        self.mass.unwrap_or(PI * self.radius * self.radius)
    }

    #[inline]
    pub(crate) fn check(&self) -> Result<(), CircleProblem> {
        check_positive("CircleBody::radius", self.radius)?;
        check_positive("CircleBody::mass", self.mass.unwrap_or(1.0))?;
        check_restitution("CircleBody::restitution", self.restitution)?;
        check_coefficient("CircleBody::friction", self.friction)?;
        check_coefficient("CircleBody::rolling_resistance", self.rolling_resistance)
    }
}

impl Default for CircleBody {
    fn default() -> Self {
        Self { radius: 0.5, mass: None, restitution: 0.3, friction: 0.3, rolling_resistance: 0.0 }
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
    pub(crate) fn check(&self) -> Result<(), CircleProblem> {
        check_bounded("CircleVelocity::linear", self.linear)?;
        check_bounded("CircleVelocity::angular", Vec2::splat(self.angular))
    }
}

/// Makes a [`CircleBody`] stay where it is put, whatever its velocity, the gravity and the walls.
///
/// Moved or turned through its `Transform`, it strikes and drags other circles at the speed of that change since the
/// last step, so make it in `FixedUpdate`. A move of more than its diameter is a jump, and has no speed, unless it
/// continues the last step's move or matches the circle's [`CircleVelocity`].
#[derive(Component, Reflect, Debug, Clone, Copy, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
pub struct FixedCircle;

/// A straight piece of a level, such as a ramp, that circles bounce off from both sides. It has no cell.
///
/// Its `Transform` places, turns and scales the two ends. Like a [`FixedCircle`] it may be moved in `FixedUpdate`, and
/// a sudden move of more than its length is a jump. Circles roll smoothly over segments that share an end.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[require(Transform)]
#[non_exhaustive]
pub struct FixedSegment {
    /// One end, in the entity's own XY plane.
    pub start: Vec2,
    /// The other end.
    pub end: Vec2,
    /// Half its thickness, in world units. Nothing passes through it even at zero.
    pub radius: f32,
    /// A contact takes the mean of this and the circle's. With `None` it takes the circle's, as at a wall.
    pub restitution: Option<f32>,
    /// Likewise for friction.
    pub friction: Option<f32>,
}

builders!(FixedSegment {
    with_radius(radius: f32);
    with_restitution(restitution: f32),
    with_friction(friction: f32),
});

impl FixedSegment {
    /// A segment without thickness.
    pub const fn new(start: Vec2, end: Vec2) -> Self {
        Self { start, end, radius: 0.0, restitution: None, friction: None }
    }

    pub(crate) fn check(&self) -> Result<(), CircleProblem> {
        check_bounded("FixedSegment::start", self.start)?;
        check_bounded("FixedSegment::end", self.end)?;
        check_range("FixedSegment::radius", self.radius, 0.0..=LARGEST, "between 0 and 1e15")?;
        check_restitution("FixedSegment::restitution", self.restitution.unwrap_or_default())?;
        check_coefficient("FixedSegment::friction", self.friction.unwrap_or_default())
    }
}

impl Default for FixedSegment {
    fn default() -> Self {
        Self::new(Vec2::new(-0.5, 0.0), Vec2::new(0.5, 0.0))
    }
}

/// Chooses what a circle or a segment meets. Two meet if each is a member of a layer in the other's filters. Walls
/// hold every circle.
///
/// A body without it is a member of the first layer, and meets all.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq, Eq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
pub struct CircleLayers {
    /// A bit for each layer that the body is in.
    pub memberships: u32,
    /// A bit for each layer that it meets.
    pub filters: u32,
}

impl CircleLayers {
    /// A body in the layers of `memberships` that meets those of `filters`.
    pub const fn new(memberships: u32, filters: u32) -> Self {
        Self { memberships, filters }
    }

    #[inline]
    pub(crate) fn or_default(layers: Option<&Self>) -> Layers {
        layers.map_or(Layers::DEFAULT, |it| Layers {
            memberships: it.memberships,
            filters: it.filters,
        })
    }
}

impl Default for CircleLayers {
    fn default() -> Self {
        Self::new(Layers::DEFAULT.memberships, Layers::DEFAULT.filters)
    }
}

/// Makes a circle or a segment report contacts and push nothing. Even a circle that crosses it within one step is
/// reported.
///
/// A sensor has no cell, and does not sense other sensors. One that is not fixed still falls, and the walls hold it.
#[derive(Component, Reflect, Debug, Clone, Copy, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
pub struct CircleSensor;

#[inline]
fn check_restitution(field: &'static str, value: f32) -> Result<(), CircleProblem> {
    check_range(field, value, 0.0..=1.0, "between 0 and 1")
}

#[inline]
fn check_coefficient(field: &'static str, value: f32) -> Result<(), CircleProblem> {
    check_range(field, value, 0.0..=1000.0, "between 0 and 1,000")
}
