//! Starts an example that has a window: on a desktop, or as the canvas of a web page.

use bevy::{app::PluginGroupBuilder, prelude::*};
use clap::Parser;

/// A browser always has a window and an adapter, and no files.
pub const IN_A_BROWSER: bool = cfg!(target_arch = "wasm32");

/// The command line or, in a browser, the link. `None` for a bad link, which the page explains.
pub fn options<Options: Parser>() -> Option<Options> {
    #[cfg(feature = "web")]
    return crate::page::options_from_link();
    #[cfg(not(feature = "web"))]
    Some(Options::parse())
}

/// `DefaultPlugins` with a window of this title.
pub fn plugins(title: &str, assets: AssetPlugin) -> PluginGroupBuilder {
    let window = Window {
        title: title.into(),
        resolution: (1280, 800).into(),
        canvas: Some("#canvas".into()),
        fit_canvas_to_parent: true,
        ..default()
    };
    let plugins =
        DefaultPlugins.set(assets).set(WindowPlugin { primary_window: Some(window), ..default() });
    #[cfg(feature = "web")]
    let plugins = plugins.add(crate::page::plugin);
    plugins
}
