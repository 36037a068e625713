//! An entity that goes with a point of a cloth.

use bevy::prelude::*;

use super::{
    point::ClothPoint,
    problem::{ClothProblem, check_finite, check_value},
};
use crate::util::builders::builders;

/// Keeps this entity on a point of a cloth, as that is drawn: a brooch, or a lantern on a line. It weighs nothing. To hang a
/// load, put a [`ClothGrab`](crate::ClothGrab) on a rigid body.
///
/// The plugin writes the entity's `Transform`, but for its scale, and removes this once the cloth is gone.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[require(Transform)]
#[non_exhaustive]
pub struct ClothAttachment {
    /// The cloth's entity.
    #[entities]
    pub cloth: Entity,
    /// The place on it. Its radius does not count.
    pub point: ClothPoint,
    /// In m: the way from there to the entity. It is in the axes of the cloth's mesh at rest and turns with the fabric, or else
    /// in the world's.
    pub offset: Vec3,
    /// The entity's rotation, in those same axes.
    pub rotation: Quat,
    /// Whether the entity turns with the fabric. On a link it never does.
    pub turns: bool,
}

builders!(ClothAttachment {
    with_offset(offset: Vec3),
    with_rotation(rotation: Quat),
    with_turning(turns: bool),
});

impl Default for ClothAttachment {
    fn default() -> Self {
        Self::new(Entity::PLACEHOLDER, default())
    }
}

impl ClothAttachment {
    /// On the `point` itself, and turning with it.
    pub fn new(cloth: Entity, point: ClothPoint) -> Self {
        Self { cloth, point, offset: Vec3::ZERO, rotation: Quat::IDENTITY, turns: true }
    }

    pub(crate) fn check(&self) -> Result<(), ClothProblem> {
        check_finite("ClothAttachment::offset", self.offset)?;
        let length = self.rotation.length();
        check_value(
            "ClothAttachment::rotation",
            length,
            length.is_normal(),
            "a quaternion of length 1",
        )
    }
}
