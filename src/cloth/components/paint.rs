//! Paint other than pins.

use std::ops::RangeInclusive;

use bevy::prelude::*;

use super::problem::ClothProblem;

/// Values that vary over a cloth. Each list has one for each vertex of its mesh, or is empty. Changing it restarts the cloth.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_drape::prelude::*;
/// // The last row of a sheet's 16×16 vertices is a weighted hem.
/// let hem = ClothPaint::default().with_mass((0..256).map(|it| if it < 240 { 1.0 } else { 8.0 }));
/// let curtain = (Cloth::sheet(Vec2::ONE, UVec2::splat(16)), Pins::edge(Vec3::Y), hem);
/// ```
#[derive(Component, Reflect, Debug, Clone, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct ClothPaint {
    /// How far each vertex may leave its animated pose, in m, or `f32::INFINITY`. It needs no
    /// [`ClothGuide`](super::ClothGuide), and with one the tighter limit holds.
    pub max_distance: Vec<f32>,
    /// The factor on the fabric's bending, stretch and shear, and on links that stretch: from 0.001 to 1,000.
    pub stiffness: Vec<f32>,
    /// The factor on each vertex's mass: from 0.01 to 100.
    pub mass: Vec<f32>,
}

impl ClothPaint {
    /// Sets [`max_distance`](field@Self::max_distance).
    #[must_use]
    pub fn with_max_distance(self, metres: impl IntoIterator<Item = f32>) -> Self {
        Self { max_distance: metres.into_iter().collect(), ..self }
    }

    /// Sets [`stiffness`](field@Self::stiffness).
    #[must_use]
    pub fn with_stiffness(self, factors: impl IntoIterator<Item = f32>) -> Self {
        Self { stiffness: factors.into_iter().collect(), ..self }
    }

    /// Sets [`mass`](field@Self::mass).
    #[must_use]
    pub fn with_mass(self, factors: impl IntoIterator<Item = f32>) -> Self {
        Self { mass: factors.into_iter().collect(), ..self }
    }
}

/// One of the lists of a [`ClothPaint`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum PaintLayer {
    MaxDistance,
    Stiffness,
    Mass,
}

impl PaintLayer {
    pub const ALL: [Self; 3] = [Self::MaxDistance, Self::Stiffness, Self::Mass];

    pub fn of(self, paint: &ClothPaint) -> &[f32] {
        [&paint.max_distance, &paint.stiffness, &paint.mass][self as usize]
    }

    #[cfg(any(feature = "gltf", feature = "inspector"))]
    pub fn of_mut(self, paint: &mut ClothPaint) -> &mut Vec<f32> {
        match self {
            Self::MaxDistance => &mut paint.max_distance,
            Self::Stiffness => &mut paint.stiffness,
            Self::Mass => &mut paint.mass,
        }
    }

    /// The value that changes nothing.
    pub fn unpainted(self) -> f32 {
        if self == Self::MaxDistance { f32::INFINITY } else { 1.0 }
    }

    /// The least and the greatest value. Further apart, one sweep could not hold the cloth together.
    pub fn range(self) -> RangeInclusive<f32> {
        match self {
            Self::MaxDistance => 0.0..=f32::INFINITY,
            Self::Stiffness => 0.001..=1000.0,
            Self::Mass => 0.01..=100.0,
        }
    }

    pub fn check(self, values: &[f32]) -> Result<(), ClothProblem> {
        let Some(&value) = values.iter().find(|it| !self.range().contains(it)) else {
            return Ok(());
        };
        let (field, expected) = match self {
            Self::MaxDistance => ("ClothPaint::max_distance", "zero or more metres"),
            Self::Stiffness => (
                "ClothPaint::stiffness",
                "a factor from 0.001 to 1,000, or paint `_STIFFNESS` from 0 to 1",
            ),
            Self::Mass => {
                ("ClothPaint::mass", "a factor from 0.01 to 100, or paint `_MASS` from 0 to 1")
            }
        };
        Err(ClothProblem::InvalidValue { field, value, expected })
    }
}
