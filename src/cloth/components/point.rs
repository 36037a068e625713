//! Places on a cloth's fabric.

use bevy::prelude::*;

use super::problem::{ClothProblem, check_finite, check_not_negative};
use crate::util::builders::builders;

/// A place on a cloth's fabric. It stays the same place however the cloth moves or tears.
#[derive(Reflect, Debug, Clone, Copy, Default, PartialEq)]
#[reflect(Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct ClothPoint {
    /// The point's centre.
    pub place: ClothPlace,
    /// A pull on it spreads over the fabric within this distance, in m, as that of a hand does.
    pub radius: f32,
}

builders!(ClothPoint { with_radius(radius: f32) });

/// The centre of a [`ClothPoint`].
#[derive(Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub enum ClothPlace {
    /// A vertex of the mesh, or a particle of a cloth filled by hand.
    Vertex(u32),
    /// One of [`ClothInfo::triangles`](crate::ClothInfo::triangles), and the barycentric weights of its corners.
    Triangle(u32, Vec3),
}

impl Default for ClothPlace {
    fn default() -> Self {
        Self::Vertex(0)
    }
}

impl ClothPoint {
    /// A [`ClothPlace::Vertex`], with no radius.
    pub fn vertex(index: u32) -> Self {
        Self { place: ClothPlace::Vertex(index), radius: 0.0 }
    }

    /// A [`ClothPlace::Triangle`], with no radius.
    pub fn on_triangle(index: u32, shares: Vec3) -> Self {
        Self { place: ClothPlace::Triangle(index, shares), radius: 0.0 }
    }

    pub(crate) fn check(&self) -> Result<(), ClothProblem> {
        if let ClothPlace::Triangle(_, shares) = self.place {
            check_finite("ClothPlace::Triangle", shares)?;
        }
        check_not_negative("ClothPoint::radius", self.radius)
    }
}
