//! Local wind, and shelter from the global wind.

use bevy::prelude::*;
use bytemuck::Zeroable;
use drape_core::abi::{Zone, split_metres};

use super::problem::{ClothProblem, check_finite, check_not_negative, check_positive, check_share};
use crate::util::builders::builders;

/// A place with a wind of its own, such as a fan's or a vent's, or with shelter from the wind of
/// [`ClothSettings`](super::ClothSettings). It follows the entity's global transform.
///
/// The winds of zones add to each other and to the global one.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[require(Transform)]
#[non_exhaustive]
pub struct WindZone {
    /// The shape, centred on the entity.
    pub shape: WindZoneShape,
    /// In m/s. It turns with the entity.
    pub wind: Vec3,
    /// The share of the global wind that it keeps out, from 0 to 1.
    pub shelter: f32,
    /// How far inside the shape it reaches full strength, in m.
    pub fade: f32,
}

builders!(WindZone {
    with_shelter(shelter: f32),
    with_fade(fade: f32),
});

/// The shape of a [`WindZone`], in m. Under uneven scale a radius takes the largest factor.
///
/// In a scene file a radius or a size that is left out is 1 m.
#[derive(bevy::ecs::VariantDefaults, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub enum WindZoneShape {
    /// A ball.
    Sphere {
        /// The radius, in m.
        #[reflect(default = "default_radius")]
        radius: f32,
    },
    /// A box.
    Cuboid {
        /// The full width, height and depth, in m.
        #[reflect(default = "default_size")]
        size: Vec3,
    },
}

fn default_radius() -> f32 {
    1.0
}

fn default_size() -> Vec3 {
    Vec3::ONE
}

impl WindZone {
    /// A ball of `wind`, which fades over the outer fifth of its radius.
    pub fn sphere(radius: f32, wind: Vec3) -> Self {
        Self { shape: WindZoneShape::Sphere { radius }, wind, shelter: 0.0, fade: 0.2 * radius }
    }

    /// A box of `wind`, which fades over a tenth of its shortest side.
    pub fn cuboid(size: Vec3, wind: Vec3) -> Self {
        let fade = 0.1 * size.min_element();
        Self { shape: WindZoneShape::Cuboid { size }, wind, shelter: 0.0, fade }
    }

    /// The zone as the solvers see it, standing still in the world.
    pub(crate) fn record(&self, pose: Transform) -> Zone {
        let (half_size, radius) = match self.shape {
            WindZoneShape::Sphere { radius } => {
                (Vec3::ZERO, radius * pose.scale.abs().max_element())
            }
            WindZoneShape::Cuboid { size } => (0.5 * size * pose.scale.abs(), 0.0),
        };
        let (origin, offset) = split_metres(pose.translation.as_dvec3());
        Zone {
            rotation: pose.rotation.normalize().to_array(),
            origin,
            shelter: self.shelter,
            offset,
            per_fade: (self.fade * pose.scale.abs().min_element()).max(1e-6).recip(),
            half_size,
            radius,
            wind: pose.rotation * (pose.scale.signum() * self.wind),
            ..Zeroable::zeroed()
        }
    }

    pub(crate) fn check(&self) -> Result<(), ClothProblem> {
        match self.shape {
            WindZoneShape::Sphere { radius } => check_positive("Sphere::radius", radius)?,
            WindZoneShape::Cuboid { size } => {
                size.to_array().into_iter().try_for_each(|it| check_positive("Cuboid::size", it))?
            }
        }
        check_finite("WindZone::wind", self.wind)?;
        check_share("WindZone::shelter", self.shelter)?;
        check_not_negative("WindZone::fade", self.fade)
    }
}

impl Default for WindZone {
    fn default() -> Self {
        Self::sphere(1.0, Vec3::ZERO)
    }
}
