//! A panel that edits, paints and saves cloth in the running game.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_drape::{inspector::*, prelude::*};
//!
//! fn toggle(keys: Res<ButtonInput<KeyCode>>, mut inspector: ResMut<ClothInspector>) {
//!     inspector.is_open ^= keys.just_pressed(KeyCode::F1);
//! }
//!
//! App::new()
//!     .add_plugins((DefaultPlugins, ClothPlugin::default(), ClothInspectorPlugin::default()))
//!     .add_systems(Update, toggle)
//!     .run();
//! ```

mod anatomy;
mod brush;
mod canvas;
mod colliders;
mod history;
mod overlays;
mod paint;
#[cfg(feature = "gltf")]
mod paint_files;
mod panel;
mod pen;
mod pinning;
mod placement;
mod pointer;
mod save_error;
mod saving;
mod scene;
mod state;
mod stroke;
mod timeline;
mod tools;
#[cfg(feature = "gltf")]
mod tuning;
mod undo;
mod widgets;

use bevy::{gizmos::GizmoPlugin, prelude::*};
use bevy_egui::{EguiPlugin, EguiPrimaryContextPass};

use crate::{ClothPlugin, ClothSystems};

pub use save_error::SaveError;
pub use state::ClothInspector;
pub use tools::{InspectorTool, Overlay};

/// Shows the inspector, which [`ClothInspector`] controls. It needs `DefaultPlugins` and [`ClothPlugin`].
///
/// It adds `bevy_egui`'s `EguiPlugin`, so if you add that yourself, do so first.
#[derive(Default)]
#[non_exhaustive]
pub struct ClothInspectorPlugin;

impl Plugin for ClothInspectorPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<ClothInspector>();
        app.insert_resource(saving::AssetFolder::of(app))
            .add_systems(Update, saving::save_if_asked.after(timeline::record_times));
        #[cfg(feature = "gltf")]
        app.add_systems(PostUpdate, tuning::keep_tuning.before(TransformSystems::Propagate));
        if !(app.is_plugin_added::<GizmoPlugin>() && app.is_plugin_added::<WindowPlugin>()) {
            error!(
                "The cloth inspector is off; add `DefaultPlugins` before `ClothInspectorPlugin`"
            );
            return;
        }
        if !app.is_plugin_added::<EguiPlugin>() {
            app.add_plugins(EguiPlugin::default());
        }
        let is_open =
            || resource_exists::<crate::ClothClock>.and_then(|it: Res<ClothInspector>| it.is_open);
        app.add_observer(pointer::disown_readback)
            .init_resource::<brush::Brush>()
            .init_resource::<timeline::Timeline>()
            .insert_gizmo_config(pen::InspectorGizmos, pen::config())
            .add_systems(
                Update,
                (
                    pointer::lend_readbacks,
                    (pointer::pick_cloth, brush::move_brush).chain().run_if(is_open()),
                    undo::serve_requests,
                    timeline::record_times,
                )
                    .chain(),
            )
            .add_systems(
                PostUpdate,
                (overlays::draw_overlays, colliders::draw_colliders, brush::draw_brush)
                    .chain()
                    .after(ClothSystems::Queue)
                    .run_if(is_open()),
            )
            .add_systems(EguiPrimaryContextPass, panel::show_panel.run_if(is_open()));
    }

    fn finish(&self, app: &mut App) {
        if !app.is_plugin_added::<ClothPlugin>() {
            error!("The cloth inspector has nothing to show; add `ClothPlugin` too");
        }
    }
}
