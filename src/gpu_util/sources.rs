//! The crate's WGSL, as Bevy's assets, and a copy of it for the compiler's threads.

use std::sync::{Arc, Mutex};

use bevy::prelude::*;
use drape_core::sync::lock;

pub(super) type Shaders = Arc<[(AssetId<Shader>, Shader)]>;

/// Embeds and loads WGSL files that lie beside the caller. Nothing is compiled yet.
macro_rules! embed_shaders {
    ($app:expr, $($path:literal),+ $(,)?) => {$({
        bevy::asset::embedded_asset!($app, $path);
        let handle = bevy::asset::load_embedded_asset!($app, $path);
        $app.world_mut().get_resource_or_init::<$crate::gpu_util::ShaderSources>().add(handle);
    })+};
}
pub(crate) use embed_shaders;

#[derive(Resource, Default)]
pub(crate) struct ShaderSources {
    handles: Vec<Handle<Shader>>,
    /// `None` until all have loaded. Each device's `Compiler` holds the same one.
    pub(super) loaded: Arc<Mutex<Option<Shaders>>>,
}

impl ShaderSources {
    pub fn add(&mut self, handle: Handle<Shader>) {
        self.handles.push(handle);
    }
}

pub(super) fn copy_sources(
    sources: Res<ShaderSources>,
    shaders: Res<Assets<Shader>>,
    mut events: MessageReader<AssetEvent<Shader>>,
) {
    let is_ours = |event: &&AssetEvent<Shader>| {
        sources.handles.iter().any(|it| event.is_added(it) || event.is_modified(it))
    };
    if events.read().filter(is_ours).count() > 0 {
        let copies = sources.handles.iter().map(|it| Some((it.id(), shaders.get(it)?.clone())));
        *lock(&sources.loaded) = copies.collect();
    }
}
