//! A [`Headless`] app's dealings with the GPU.

use bevy::{
    camera::CameraPlugin,
    core_pipeline::CorePipelinePlugin,
    mesh::MeshPlugin,
    prelude::*,
    render::{
        RenderPlugin,
        render_resource::PollType,
        renderer::{RenderAdapterInfo, RenderDevice},
        settings::WgpuSettings,
    },
    window::ExitCondition,
};
use bevy_drape::prelude::*;

use super::Headless;

/// Whether Bevy would find an adapter. It panics when there is none.
pub fn check_adapter() -> Result<(), String> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    match bevy::tasks::block_on(instance.request_adapter(&default())) {
        Ok(_) => Ok(()),
        Err(_) => {
            Err("found no graphics adapter; install your GPU's driver, or software Vulkan with \
                       scripts/install-graphics"
                .into())
        }
    }
}

pub(super) fn no_window() -> WindowPlugin {
    WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() }
}

pub(super) fn renderer(settings: WgpuSettings, compiles_in_background: bool) -> RenderPlugin {
    RenderPlugin {
        render_creation: settings.into(),
        synchronous_pipeline_compilation: !compiles_in_background,
        ..default()
    }
}

impl Headless {
    /// An app with only as much of the renderer as the GPU backend needs.
    pub fn on_gpu(configure: impl FnOnce(&mut App)) -> Result<Self, String> {
        check_adapter()?;
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, TransformPlugin, no_window(), AssetPlugin::default()))
            .add_plugins((renderer(default(), false), ImagePlugin::default(), MeshPlugin))
            .add_plugins((CameraPlugin, CorePipelinePlugin))
            .insert_resource(ClothBackend::Gpu);
        Self::start(app, configure)
    }

    /// The name of the GPU, if there is a renderer.
    pub fn adapter(&self) -> Option<String> {
        self.world().get_resource::<RenderAdapterInfo>().map(|it| it.name.clone())
    }

    pub(super) fn wait_for_gpu(&self) -> Result<(), String> {
        let device = self.world().get_resource::<RenderDevice>();
        match (device.map(|it| it.poll(PollType::wait_indefinitely())), self.should_exit()) {
            (Some(Err(_)), _) | (_, Some(_)) => {
                Err("the renderer failed; its log names the cause".into())
            }
            _ => Ok(()),
        }
    }
}
