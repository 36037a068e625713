//! Further meshes that are one cloth with the entity's own.

use bevy::{ecs::entity::MapEntities, prelude::*};

/// Makes other entities' meshes one cloth with this entity's, as the materials of one garment are. Changing it restarts
/// the cloth.
///
/// The meshes share their coordinates and their skin, and are welded where they meet. Each entity keeps its material and
/// its paint, and is given a `Mesh3d` that draws its part. Vertices count on from the cloth's own through each part in
/// turn. With a [`ClothDetail::drawn`](super::ClothDetail::drawn) the parts are only drawn, like that.
#[derive(Component, Reflect, Debug, Clone, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
pub struct ClothParts(#[entities] pub Vec<ClothPart>);

/// One of the [`ClothParts`].
#[derive(MapEntities, Reflect, Debug, Clone, PartialEq)]
#[reflect(Default, Clone)]
#[type_path = "bevy_drape"]
pub struct ClothPart {
    /// The entity that draws it, which is no `Cloth` itself.
    #[entities]
    pub entity: Entity,
    /// Its mesh, which is left untouched.
    pub mesh: Handle<Mesh>,
}

impl Default for ClothPart {
    fn default() -> Self {
        Self { entity: Entity::PLACEHOLDER, mesh: default() }
    }
}
