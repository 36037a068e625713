//! Cloth and colliders from the custom properties of glTF nodes, and their paint. `docs/characters.md` lists them.

mod attributes;
mod colliders;
mod editor;
mod garment;
mod materials;
mod overrides;
mod paint;
pub(crate) mod paint_file;
mod properties;
mod scene;
mod unpainted;

use bevy::{
    gltf::{GltfPlugin, extensions::GltfExtensionHandlers},
    prelude::*,
};

pub use overrides::ClothProperties;

pub(crate) fn add_observer(app: &mut App) {
    app.register_type::<ClothProperties>()
        .register_type::<(paint::PaintFaults, paint_file::PaintOrigin, paint_file::SavedPins)>()
        .add_observer(scene::apply_properties)
        .add_observer(paint::report_faults);
}

#[derive(Resource)]
struct HasPaintReader;

/// Call it in both `build` and `finish`. It must come after `GltfPlugin` is built, and before that finishes, when the
/// files that the game has asked for already start to load.
pub(crate) fn add_paint_reader(app: &mut App) {
    let loader = app.get_added_plugins::<GltfPlugin>().first().map(|it| it.convert_coordinates);
    let Some(conversion) = loader.filter(|_| !app.world().contains_resource::<HasPaintReader>())
    else {
        return;
    };
    let handlers =
        app.insert_resource(HasPaintReader).world().get_resource::<GltfExtensionHandlers>();
    // No file is loading yet, so nothing else holds the lock.
    if let Some(mut handlers) = handlers.and_then(|it| it.0.try_write()) {
        handlers.push(Box::new(paint::PaintReader::new(conversion.rotate_meshes)));
    }
}
