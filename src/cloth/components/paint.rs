//! Paint other than pins.

use bevy::prelude::*;

/// Factors for each vertex of a cloth's mesh. An empty list stands for 1 all over. Changing it restarts the cloth.
#[derive(Component, Reflect, Debug, Clone, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct ClothPaint {
    /// On [`ClothGuide::max_distance`](super::ClothGuide::max_distance).
    pub max_distance: Vec<f32>,
    /// On the fabric's stiffness.
    pub stiffness: Vec<f32>,
    /// On the fabric's density.
    pub mass: Vec<f32>,
}
