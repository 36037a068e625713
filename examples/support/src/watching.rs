//! Reloads the files of a folder as they change.

use std::time::Duration;

use bevy::{
    asset::io::{AssetSourceBuilder, file::FileWatcher},
    prelude::*,
};

/// A source of assets that goes without reloading where Bevy's own would panic, as at a folder that
/// holds too much to watch.
pub fn watched_folder(folder: String) -> AssetSourceBuilder {
    AssetSourceBuilder::platform_default(&folder, None).with_watcher(move |sender| {
        let watcher = FileWatcher::new(folder.clone().into(), sender, Duration::from_millis(300));
        let watcher =
            watcher.inspect_err(|error| warn!("Files in {folder} will not reload: {error}"));
        Some(Box::new(watcher.ok()?))
    })
}
