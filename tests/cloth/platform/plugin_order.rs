//! Plugins that are added in the wrong order, or twice over.

use bevy::{
    app::Plugins,
    prelude::*,
    render::{RenderApp, pipelined_rendering::PipelinedRenderingPlugin},
};
use bevy_drape::{
    inspector::ClothInspectorPlugin,
    spatial_hash::gpu::{GpuSpatialHashPlugin, HashPipelines},
};

use super::*;

/// An app that has run ten steps with a cloth, and that cloth.
fn run<Before, After>(before: impl Plugins<Before>, after: impl Plugins<After>) -> (App, Entity) {
    let mut app = App::new();
    app.add_plugins(before).add_plugins(bevys_plugins().disable::<PipelinedRenderingPlugin>());
    start(app.add_plugins(after));
    let cloth = app.world_mut().spawn((sheet(1.0, 3), ClothReadback::default())).id();
    (0..10).for_each(|_| app.update());
    (app, cloth)
}

#[test]
fn each_plugin_before_bevys_names_the_right_order_and_the_cloth_still_moves() {
    let early =
        (ClothPlugin::default(), GpuSpatialHashPlugin::default(), ClothInspectorPlugin::default());
    let (app, cloth) = run(early, ());
    for advice in [
        "add `DefaultPlugins` first, as in `add_plugins((DefaultPlugins, ClothPlugin::default()))`",
        "add `DefaultPlugins` first, as in `add_plugins((DefaultPlugins, GpuSpatialHashPlugin",
        "add `DefaultPlugins` before `ClothInspectorPlugin`",
    ] {
        assert_eq!(logged(advice).len(), 1, "{advice}");
    }
    assert_eq!(app.world().resource::<ClothStats>().backend, Some(ClothBackend::Cpu));
    assert!(center(app.world().get::<ClothReadback>(cloth).unwrap().positions()).y < -0.03);
}

#[test]
fn the_hashs_plugin_may_come_after_the_cloths() {
    let (app, _) = run((), (ClothPlugin::default(), GpuSpatialHashPlugin::default()));
    assert!(app.sub_app(RenderApp).world().contains_resource::<HashPipelines>());
}
