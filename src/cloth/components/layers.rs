//! Collision layers for cloths and colliders.

use bevy::prelude::*;
use drape_core::abi::Layers;

/// Chooses what a cloth or a collider touches. Two touch if each is in a layer that the other
/// accepts. Changes apply at once.
///
/// Without it, an entity is in the first layer and accepts all. Whether a cloth touches *itself* is
/// up to [`SelfCollision`](super::SelfCollision) alone. Whatever their layers, two [characters](super::ClothWearer)
/// pass through each other.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq, Eq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
pub struct ClothLayers {
    /// A bit for each layer that it is in.
    pub memberships: u32,
    /// A bit for each layer that it accepts.
    pub filters: u32,
}

impl ClothLayers {
    /// From the two sets of bits.
    pub const fn new(memberships: u32, filters: u32) -> Self {
        Self { memberships, filters }
    }

    /// The solvers' record of an entity's layers.
    pub(crate) fn record(layers: Option<&Self>) -> Layers {
        let Self { memberships, filters } = layers.copied().unwrap_or_default();
        Layers([memberships, filters])
    }
}

impl Default for ClothLayers {
    fn default() -> Self {
        Self::new(1, u32::MAX)
    }
}
