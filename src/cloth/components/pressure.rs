//! The gas in a closed cloth.

use bevy::prelude::*;

use super::problem::{ClothProblem, check_not_negative};
use crate::util::builders::builders;

/// Fills a closed cloth with gas, as a balloon or a cushion is. Changes apply at once.
///
/// The gas follows Boyle's law: its pressure falls as the cloth swells, and rises as it is squeezed.
#[derive(Component, Reflect, Debug, Clone, Copy, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct Pressure {
    /// How far the pressure inside exceeds that outside at the mesh's own volume, in Pa.
    pub gauge: f32,
    /// The pressure outside, in Pa. At zero the cloth swells and gives like a cushion. At sea
    /// level's 101,325 it holds its volume like a ball.
    pub ambient: f32,
}

builders!(Pressure { with_ambient(ambient: f32) });

impl Pressure {
    /// A soft filling of `gauge` Pa, with no pressure outside.
    pub const fn new(gauge: f32) -> Self {
        Self { gauge, ambient: 0.0 }
    }

    pub(crate) fn check(&self) -> Result<(), ClothProblem> {
        check_not_negative("Pressure::gauge", self.gauge)?;
        check_not_negative("Pressure::ambient", self.ambient)
    }
}
