//! Cloth on machines that are not ours: other drivers, refused shaders, watchdogs and WebGL2.

mod choice;
mod compiling;
mod other_driver;
mod plugin_order;
mod rejection;
mod watchdog;

use bevy::{
    app::{PluginGroupBuilder, TerminalCtrlCHandlerPlugin},
    log::LogPlugin,
    prelude::*,
    render::renderer::RenderAdapterInfo,
    shader::Source,
    time::TimeUpdateStrategy,
    winit::WinitPlugin,
};
use bevy_drape::prelude::*;
use drape_support::headless::HeadlessOptions;
use wgpu::DeviceType;

use crate::rig::*;

/// `DefaultPlugins` as a game has them, less those that a process can have only once.
fn bevys_plugins() -> PluginGroupBuilder {
    start_logging();
    let plugins = DefaultPlugins.build().disable::<LogPlugin>();
    plugins.disable::<WinitPlugin>().disable::<TerminalCtrlCHandlerPlugin>()
}

/// Readies an app that takes a step in each frame.
fn start(app: &mut App) {
    app.insert_resource(TimeUpdateStrategy::FixedTimesteps(1)).finish();
    app.cleanup();
}

/// Has the plugin take the adapter for another kind than it is.
fn pose_as(rig: &mut Rig, kind: DeviceType) {
    rig.world_mut().resource_mut::<RenderAdapterInfo>().0.device_type = kind;
    rig.frame_of(0);
}

/// On what passes for a real GPU, with `backend` chosen only then. As in a game, shaders compile on other
/// threads if `in_background`.
fn on_hardware(backend: ClothBackend, in_background: bool) -> Rig {
    let options = options_for(ClothBackend::Gpu);
    let mut rig =
        Rig::with(HeadlessOptions { compiles_in_background: in_background, ..options }, |_| ());
    pose_as(&mut rig, DeviceType::DiscreteGpu);
    rig.insert_resource(backend);
    rig.frame_of(0);
    rig
}

/// How a shader is spoilt.
#[derive(Clone, Copy)]
enum Flaw {
    /// It is valid WGSL, and only the device refuses its pipelines.
    TooManyThreads,
    NotWgsl,
}

/// Spoils the plugin's shaders whose paths end so.
fn spoil(rig: &mut Rig, ending: &str, flaw: Flaw) {
    spoil_in(rig.world_mut(), ending, flaw);
    rig.frame_of(0);
}

fn spoil_in(world: &mut World, ending: &str, flaw: Flaw) {
    let mut shaders = world.resource_mut::<Assets<Shader>>();
    let is_meant = |it: &Shader| it.path.contains("bevy_drape/") && it.path.ends_with(ending);
    let ids: Vec<_> = shaders.iter().filter(|it| is_meant(it.1)).map(|it| it.0).collect();
    assert!(!ids.is_empty(), "{ending}");
    for id in ids {
        let mut shader = shaders.get_mut(id).unwrap();
        let flawed = match flaw {
            Flaw::TooManyThreads => "@workgroup_size(4096, ",
            Flaw::NotWgsl => "not WGSL",
        };
        shader.source =
            Source::Wgsl(shader.source.as_str().replace("@workgroup_size(", flawed).into());
    }
}

fn wait_for_the_cpu(rig: &mut Rig) {
    let is_on_cpu =
        |world: &mut World| world.resource::<ClothStats>().backend == Some(ClothBackend::Cpu);
    rig.wait_until("the CPU", is_on_cpu).unwrap();
}

fn wait_until_running(rig: &mut Rig, cloth: Entity) {
    rig.wait_until("the cloth", |world| world.get(cloth) == Some(&ClothStatus::Running)).unwrap();
}

/// Half a second's fall, which is also drawn.
#[track_caller]
fn assert_a_sheet_falls(rig: &mut Rig, mode: SelfCollision) {
    let cloth = rig.cloth((sheet(1.0, 5), UNDAMPED, mode, Transform::from_xyz(50.0, 0.0, 0.0)));
    wait_until_running(rig, cloth);
    rig.run(30);
    assert!((rig.velocity(cloth).y + 0.5 * 9.81).abs() < 1e-3);
    assert!((center(&rig.drawn_positions(cloth)).y + 1.15).abs() < 0.01);
    rig.world_mut().despawn(cloth);
}
