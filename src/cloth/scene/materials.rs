//! The stored form of materials that have no file of their own. It needs no feature, so that a server with no renderer reads
//! the same scene as the game.
//!
//! Saved scenes depend on these names. A new field needs a default.

use std::collections::BTreeMap;

use bevy::{ecs::entity::MapEntities, prelude::*};

/// All of a scene's `StandardMaterial`s that were made in code, each once. One entity of the scene has it.
#[derive(Component, Reflect, Clone, Default)]
#[reflect(Component, Default)]
#[type_path = "bevy_drape"]
pub(crate) struct EmbeddedMaterials {
    #[entities]
    pub(super) materials: Vec<EmbeddedMaterial>,
    pub(super) textures: Vec<SavedTexture>,
}

/// The fields go by their names, since Bevy's features decide which there are.
#[derive(MapEntities, Reflect, Clone, Default)]
#[reflect(Default)]
#[type_path = "bevy_drape"]
pub(super) struct EmbeddedMaterial {
    /// The entities that are drawn with it.
    #[entities]
    pub users: Vec<Entity>,
    /// The RON of each field that differs from the default material's.
    pub values: BTreeMap<String, String>,
    /// For each field that has a texture, an index into [`EmbeddedMaterials::textures`].
    pub textures: BTreeMap<String, u32>,
}

#[derive(Reflect, Clone, Default, PartialEq, Eq, Hash)]
#[reflect(Default)]
#[type_path = "bevy_drape"]
pub(super) struct SavedTexture {
    /// The RON of its `ImageSampler`, unless that is the app's default.
    pub sampler: Option<String>,
    /// The asset path of a texture that has a file.
    pub path: Option<String>,
    /// Whether that file is loaded without `is_srgb`, as a normal map is.
    pub is_linear: bool,
    /// A texture that has no file.
    pub image: Option<EmbeddedImage>,
}

#[derive(Reflect, Clone, Default, PartialEq, Eq, Hash)]
#[reflect(Default)]
#[type_path = "bevy_drape"]
pub(super) struct EmbeddedImage {
    /// Its width and height, in texels.
    pub size: [u32; 2],
    pub mip_levels: u32,
    /// As WebGPU names it.
    pub format: String,
    /// Those of all levels, as [`packing`](super::packing) has them.
    pub texels: String,
}
