//! What scene files hold beyond the authored components, and the loader that checks them.

mod attribute;
mod disabled;
mod embedded;
#[cfg(any(feature = "gltf", feature = "inspector"))]
mod loader;
mod materials;
mod mesh;
mod packing;
#[cfg(feature = "pbr")]
mod standard_material;
#[cfg(feature = "pbr")]
mod texture;

pub(crate) use disabled::StartsDisabled;
pub(crate) use embedded::{EmbeddedAssets, SavedTies};
#[cfg(any(feature = "gltf", feature = "inspector"))]
pub(crate) use loader::add_loader;
pub(crate) use materials::EmbeddedMaterials;
#[cfg(feature = "inspector")]
pub(crate) use mesh::EmbeddedMesh;
#[cfg(all(feature = "inspector", feature = "pbr"))]
pub(crate) use standard_material::MaterialPacker;

use bevy::{camera::visibility::VisibilitySystems, prelude::*};
use disabled::disable_entities;
use embedded::unpack_assets;

use crate::cloth::components::ClothSystems;

pub(super) fn plugin(app: &mut App) {
    app.register_type::<(EmbeddedAssets, EmbeddedMaterials, SavedTies, StartsDisabled)>()
        // Saved scenes hold these too, and Bevy registers them only under `reflect_auto_register`.
        .register_type::<(Name, Transform, Visibility, ChildOf, Children, Mesh3d)>()
        .add_systems(PostUpdate, unpack_assets.before(TransformSystems::Propagate))
        .add_systems(
            PostUpdate,
            disable_entities
                .after(ClothSystems::Build)
                .after(VisibilitySystems::VisibilityPropagate)
                .before(ClothSystems::Queue),
        );
    #[cfg(feature = "pbr")]
    app.add_systems(
        PostUpdate,
        standard_material::unpack_materials
            .run_if(any_with_component::<EmbeddedMaterials>)
            .after(unpack_assets)
            .before(TransformSystems::Propagate),
    );
}
