//! Chains of bones that move as cloth does.

use bevy::prelude::*;

/// Simulates the bones under each root.
#[derive(Component, Reflect, Debug, Clone, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct ClothChains {
    /// The first bone of each chain.
    #[entities]
    pub roots: Vec<Entity>,
}
