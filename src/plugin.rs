//! Puts cloth and its integrations into an app.

use bevy::prelude::*;

/// Simulates and draws every [`Cloth`](crate::Cloth). Add it after `DefaultPlugins` or `MinimalPlugins`.
#[derive(Default)]
#[non_exhaustive]
pub struct ClothPlugin;

impl Plugin for ClothPlugin {
    fn build(&self, app: &mut App) {
        crate::cloth::plugin(app);
        #[cfg(feature = "avian")]
        crate::integrations::avian::add_systems(app);
        #[cfg(feature = "picking")]
        crate::integrations::picking::add_systems(app);
        #[cfg(feature = "gltf")]
        crate::integrations::gltf::add_observer(app);
        #[cfg(feature = "gltf")]
        crate::integrations::gltf::add_paint_reader(app);
    }

    fn finish(&self, app: &mut App) {
        #[cfg(feature = "gltf")]
        crate::integrations::gltf::add_paint_reader(app);
        crate::cloth::finish(app);
    }
}
