//! A real Bevy app with no window, whose clock moves only when told to.

#[cfg(feature = "renderer")]
mod full;
#[cfg(feature = "gpu")]
mod gpu;
#[cfg(feature = "renderer")]
mod pictures;
#[cfg(feature = "renderer")]
mod sketch;

use std::time::{Duration, Instant};

use bevy::{
    ecs::schedule::SingleThreadedExecutor, mesh::MeshPlugin, prelude::*, time::TimeUpdateStrategy,
};
use bevy_drape::prelude::*;

#[cfg(feature = "renderer")]
pub use full::{HeadlessOptions, has_display};
#[cfg(feature = "gpu")]
pub use gpu::check_adapter;
#[cfg(feature = "renderer")]
pub use pictures::{PICTURE_SIZE, Photographer};

/// Steps that [`Headless::run`] puts in one frame, to spend less time outside the solver.
const STEPS_PER_FRAME: u32 = 10;
/// The same on the GPU, which records just enough substeps only within eight steps of its last report.
const GPU_STEPS_PER_FRAME: u32 = 4;
/// How long to wait for an asset, a shader or the GPU.
const PATIENCE: Duration = Duration::from_secs(120);

/// An app with `ClothPlugin` that steps at 60 Hz, and in which nothing sleeps.
#[derive(Deref, DerefMut)]
pub struct Headless(App);

/// Nothing else runs, so the cloth may have every core and not Bevy's usual half.
fn all_cores() -> TaskPoolOptions {
    let mut options = TaskPoolOptions::default();
    options.compute.min_threads = bevy::tasks::available_parallelism();
    options
}

/// Keeps Bevy's own systems off the other cores, for measurements of one.
pub fn run_schedules_on_one_thread(app: &mut App) {
    for app in app.sub_apps_mut().iter_mut() {
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
    }
}

impl Headless {
    /// A dedicated server's app: `MinimalPlugins` and mesh assets, and so the CPU backend.
    pub fn minimal(configure: impl FnOnce(&mut App)) -> Result<Self, String> {
        let mut app = App::new();
        let plugins = MinimalPlugins.set(TaskPoolPlugin { task_pool_options: all_cores() });
        app.add_plugins((plugins, AssetPlugin::default(), MeshPlugin));
        Self::start(app, configure)
    }

    fn start(mut app: App, configure: impl FnOnce(&mut App)) -> Result<Self, String> {
        app.add_plugins(ClothPlugin::default()).insert_resource(Time::<Fixed>::from_hz(60.0));
        configure(app.insert_resource(ClothSleep::NEVER));
        app.finish();
        app.cleanup();

        let mut headless = Self(app);
        headless.wait_until("the cloth's shaders", |world| {
            let stats = world.resource::<ClothStats>();
            stats.is_ready || stats.backend.is_none()
        })?;
        match headless.world().resource::<ClothStats>().backend {
            Some(_) => Ok(headless),
            None => Err("the GPU has no compute shaders; use the CPU backend".into()),
        }
    }

    /// Runs one frame that lasts `delta`, and waits for the GPU to finish it.
    pub fn frame(&mut self, delta: Duration) -> Result<(), String> {
        self.insert_resource(TimeUpdateStrategy::ManualDuration(delta));
        self.update();
        #[cfg(feature = "gpu")]
        self.wait_for_gpu()?;
        Ok(())
    }

    /// The length of one step.
    pub fn timestep(&self) -> Duration {
        self.world().resource::<Time<Fixed>>().timestep()
    }

    /// Builds the cloths and colliders just spawned, takes `steps` steps, and brings readbacks up to date.
    pub fn run(&mut self, steps: u32) -> Result<(), String> {
        self.wait_until("the cloths to be built", |world| {
            world.resource::<ClothStats>().background_jobs == 0
                && !world.query::<&ClothStatus>().iter(world).any(|it| *it == ClothStatus::Building)
        })?;
        let longest =
            self.world().resource::<Time<Virtual>>().max_delta().div_duration_f32(self.timestep());
        let is_on_gpu = self.world().resource::<ClothStats>().backend == Some(ClothBackend::Gpu);
        let batch = (longest as u32)
            .clamp(1, if is_on_gpu { GPU_STEPS_PER_FRAME } else { STEPS_PER_FRAME });
        for first in (0..steps).step_by(batch as usize) {
            self.frame(self.timestep() * batch.min(steps - first))?;
        }
        self.frame(Duration::ZERO)
    }

    /// Runs frames that take no time until `is_done`.
    pub fn wait_until(
        &mut self,
        what: &str,
        mut is_done: impl FnMut(&mut World) -> bool,
    ) -> Result<(), String> {
        let start = Instant::now();
        loop {
            self.frame(Duration::ZERO)?;
            if is_done(self.world_mut()) {
                return Ok(());
            }
            if start.elapsed() > PATIENCE {
                return Err(format!("gave up waiting for {what}"));
            }
        }
    }
}
