//! The coupling to a rigid body: its mass going in, and the cloth's push coming out.

use bevy::prelude::*;

use super::problem::{ClothProblem, check_finite, check_not_negative};
use crate::util::builders::builders;

/// Lets cloth push a rigid body, through the colliders and grabs on and under this entity.
///
/// The feature `avian` keeps this for you. For another engine, fill it in each tick, and apply the
/// entity's [`ClothPush`].
#[derive(Component, Debug, Clone, Copy, PartialEq)]
#[require(Transform, ClothPush)]
#[non_exhaustive]
pub struct ClothBody {
    /// In 1/kg, along each of the world's axes. Zero locks one.
    pub inverse_mass: Vec3,
    /// In 1/(kg·m²), in the world's axes.
    pub inverse_inertia: Mat3,
    /// In m from the entity, along its own axes.
    pub center_of_mass: Vec3,
    /// Whether contacts or joints take up some of any push. It is then pushed more gently, or it would
    /// shake.
    pub is_hindered: bool,
}

builders!(ClothBody {
    with_inverse_mass(inverse_mass: Vec3),
    with_inverse_inertia(inverse_inertia: Mat3),
    with_center_of_mass(center_of_mass: Vec3),
    with_hindered(is_hindered: bool),
});

impl ClothBody {
    /// A body of this many kg that does not turn.
    pub fn new(mass: f32) -> Self {
        Self {
            inverse_mass: Vec3::splat(mass.recip()),
            inverse_inertia: Mat3::ZERO,
            center_of_mass: Vec3::ZERO,
            is_hindered: false,
        }
    }

    pub(crate) fn check(&self) -> Result<(), ClothProblem> {
        for axis in 0..3 {
            check_not_negative("ClothBody::inverse_mass", self.inverse_mass[axis])?;
            check_finite("ClothBody::inverse_inertia", self.inverse_inertia.col(axis))?;
        }
        check_finite("ClothBody::center_of_mass", self.center_of_mass)
    }
}

/// What cloth does to a [`ClothBody`] in this tick, in the world's axes. It is set in `FixedFirst`.
#[derive(Component, Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct ClothPush {
    /// In m/s². Times the mass, it is the cloth's force.
    pub acceleration: Vec3,
    /// In rad/s².
    pub angular_acceleration: Vec3,
    /// How far to move the body outright, in m, which makes up for the push being late.
    pub shift: Vec3,
    /// How far to turn it about its centre of mass, as axis times radians.
    pub turn: Vec3,
}
