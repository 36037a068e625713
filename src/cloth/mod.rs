//! Cloth, from what users author to what is drawn.
//!
//! `components`, `rest`, `solver` and `runtime` are the base, and each uses only those before it. Every other folder is
//! a subject: a plugin with its own components, which adds its part to a frame in the stages of `runtime`.

// Some of what crosses the backend interface only the GPU reads.
#![cfg_attr(not(feature = "gpu"), allow(dead_code))]

pub(crate) mod activity;
pub(crate) mod anchors;
mod attachments;
mod bodies;
pub(crate) mod chains;
pub(crate) mod colliders;
pub(crate) mod components;
pub(crate) mod diagnostics;
mod dressing;
mod gas;
mod ornaments;
pub(crate) mod playback;
pub(crate) mod query;
pub(crate) mod recording;
mod recovery;
pub(crate) mod render;
pub(crate) mod rest;
pub(crate) mod runtime;
pub(crate) mod scene;
mod self_collision;
pub(crate) mod snapshot;
pub(crate) mod solver;
mod topology;
pub(crate) mod touches;
mod vehicles;
mod wind;

use bevy::prelude::*;

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins((components::plugin, solver::plugin, runtime::plugin))
        .add_plugins((
            activity::plugin,
            anchors::plugin,
            attachments::plugin,
            bodies::plugin,
            chains::plugin,
            colliders::plugin,
            dressing::plugin,
            gas::plugin,
            recovery::plugin,
            render::plugin,
            scene::plugin,
            self_collision::plugin,
            snapshot::plugin,
            topology::plugin,
            wind::plugin,
        ))
        .add_plugins((ornaments::plugin, touches::plugin, vehicles::plugin))
        .add_plugins((playback::plugin, recording::plugin));
}

/// Runs once all plugins are added, when it is known whether the app has a renderer and computes visibility.
pub(crate) fn finish(app: &mut App) {
    activity::finish(app);
    recording::register_asset(app);
    #[cfg(any(feature = "gltf", feature = "inspector"))]
    scene::add_loader(app);
    #[cfg(feature = "gpu")]
    {
        render::connect_renderer(app);
        solver::gpu::connect_renderer(app);
    }
}
