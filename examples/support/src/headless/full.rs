//! A [`Headless`] app with `DefaultPlugins`, and a renderer if it needs and finds one.

use bevy::{log::LogPlugin, prelude::*, render::settings::WgpuSettings, winit::WinitPlugin};
use bevy_drape::prelude::*;

use super::{
    Headless, all_cores,
    gpu::{check_adapter, no_window, renderer},
};
use crate::actors::Actor;

/// How to make a [`Headless`].
#[derive(Default)]
pub struct HeadlessOptions {
    /// Where assets load from.
    pub assets: AssetPlugin,
    /// Which adapter and limits to ask for.
    pub gpu: WgpuSettings,
    /// `None` leaves logging to the caller.
    pub log: Option<LogPlugin>,
    /// Where to simulate.
    pub backend: ClothBackend,
    /// Whether to start the renderer even for the CPU backend.
    pub takes_pictures: bool,
    /// Whether shaders compile on other threads, as in a game, and not within a frame.
    pub compiles_in_background: bool,
}

/// Whether a window can open. The examples are built for X11, which Wayland desktops also serve.
#[cfg(target_os = "linux")]
pub fn has_display() -> bool {
    x11rb::connect(None).is_ok()
}

/// Whether a window can open.
#[cfg(not(target_os = "linux"))]
pub fn has_display() -> bool {
    true
}

impl Headless {
    /// Starts the app and waits for its backend. `configure` may add plugins.
    pub fn new(
        mut options: HeadlessOptions,
        configure: impl FnOnce(&mut App),
    ) -> Result<Self, String> {
        match options.backend {
            ClothBackend::Gpu => check_adapter()?,
            ClothBackend::Cpu if !options.takes_pictures => options.gpu.backends = None,
            _ => options.gpu.backends = check_adapter().ok().and(options.gpu.backends),
        }
        // A file written just before would reload at some moment of the run.
        options.assets.watch_for_changes_override.get_or_insert(false);
        let plugins = DefaultPlugins
            .set(TaskPoolPlugin { task_pool_options: all_cores() })
            .set(options.assets)
            .set(no_window())
            .set(renderer(options.gpu, options.compiles_in_background))
            .disable::<WinitPlugin>();
        #[cfg(not(target_arch = "wasm32"))]
        let plugins = plugins
            .disable::<bevy::app::TerminalCtrlCHandlerPlugin>()
            .disable::<bevy::render::pipelined_rendering::PipelinedRenderingPlugin>();
        let mut app = App::new();
        app.add_plugins(match options.log {
            // Without a renderer Bevy logs a harmless error from here.
            Some(log) => plugins.set(LogPlugin {
                filter: log.filter + ",bevy_render::extract_resource=off",
                ..log
            }),
            None => plugins.disable::<LogPlugin>(),
        })
        .insert_resource(options.backend);
        Self::start(app, configure)
    }

    /// Waits until all scene files have spawned or failed, and their cloths have too.
    pub fn wait_for_scene(&mut self) -> Result<(), String> {
        self.wait_until("the scene", |world| {
            let mut roots =
                world.query_filtered::<AnyOf<(&Actor, &DynamicWorldRoot)>, Without<Children>>();
            let mut statuses = world.query_filtered::<Option<&ClothStatus>, With<Cloth>>();
            let has_ended = |(actor, root): (Option<&Actor>, Option<&DynamicWorldRoot>)| {
                let file =
                    (actor.map(|it| it.file.id().untyped())).or(root.map(|it| it.id().untyped()));
                let scene = root.and_then(|it| world.resource::<Assets<DynamicWorld>>().get(&it.0));
                scene.is_some_and(|it| it.entities.is_empty())
                    || file.is_some_and(|it| {
                        world.resource::<AssetServer>().load_state(it).is_failed()
                    })
            };
            let has_started = |it: Option<&ClothStatus>| {
                matches!(it, Some(ClothStatus::Running | ClothStatus::Failed(_)))
            };
            roots.iter(world).all(has_ended) && statuses.iter(world).all(has_started)
        })
    }
}
