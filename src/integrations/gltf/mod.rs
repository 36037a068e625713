//! Cloth and colliders from the custom properties of glTF nodes. `docs/characters.md` lists them.

mod overrides;
mod paint;
mod properties;
mod scene;

use bevy::{gltf::extensions::GltfExtensionHandlers, prelude::*};

pub use overrides::ClothProperties;

pub(crate) fn add_observer(app: &mut App) {
    app.register_type::<ClothProperties>().add_observer(scene::apply_properties);
}

pub(crate) fn add_paint_reader(app: &mut App) {
    let handlers = app.world().get_resource::<GltfExtensionHandlers>();
    // No file is loading yet, so nothing else holds the lock.
    if let Some(mut handlers) = handlers.and_then(|it| it.0.try_write()) {
        handlers.push(Box::new(paint::PaintReader::default()));
    }
}
