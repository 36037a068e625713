//! A real Bevy app with no window, whose clock moves only when told to.

use std::time::{Duration, Instant};

use bevy::{
    app::TerminalCtrlCHandlerPlugin,
    asset::RenderAssetUsages,
    camera::RenderTarget,
    log::LogPlugin,
    prelude::*,
    render::{
        RenderPlugin,
        pipelined_rendering::PipelinedRenderingPlugin,
        render_resource::{Extent3d, PollType, TextureDimension, TextureFormat, TextureUsages},
        renderer::{RenderAdapterInfo, RenderDevice},
        settings::WgpuSettings,
        view::screenshot::{Screenshot, ScreenshotCaptured},
    },
    time::TimeUpdateStrategy,
    window::ExitCondition,
    winit::WinitPlugin,
};
use bevy_drape::prelude::*;

/// Steps that [`Headless::run`] puts in one frame, to spend less time outside the solver.
const STEPS_PER_FRAME: u32 = 10;
/// How long to wait for an asset, a shader or the GPU.
const PATIENCE: Duration = Duration::from_secs(120);

/// An app with `DefaultPlugins` and `ClothPlugin` that steps at 60 Hz.
#[derive(Deref, DerefMut)]
pub struct Headless(App);

/// How to make a [`Headless`].
#[derive(Default)]
pub struct HeadlessOptions {
    /// Where assets load from.
    pub assets: AssetPlugin,
    /// Which adapter and limits to ask for.
    pub gpu: WgpuSettings,
    /// `None` leaves logging to the caller.
    pub log: Option<LogPlugin>,
}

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

impl Headless {
    /// Starts the app and compiles the cloth's shaders. `configure` may add plugins.
    pub fn new(options: HeadlessOptions, configure: impl FnOnce(&mut App)) -> Result<Self, String> {
        check_adapter()?;
        let plugins = DefaultPlugins
            .set(options.assets)
            .set(WindowPlugin {
                primary_window: None,
                exit_condition: ExitCondition::DontExit,
                ..default()
            })
            .set(RenderPlugin {
                render_creation: options.gpu.into(),
                synchronous_pipeline_compilation: true,
                ..default()
            })
            .disable::<WinitPlugin>()
            .disable::<TerminalCtrlCHandlerPlugin>()
            .disable::<PipelinedRenderingPlugin>();
        let mut app = App::new();
        app.add_plugins(match options.log {
            Some(log) => plugins.set(log),
            None => plugins.disable::<LogPlugin>(),
        })
        .add_plugins(ClothPlugin::default())
        .insert_resource(Time::<Fixed>::from_hz(60.0));
        configure(&mut app);
        app.finish();
        app.cleanup();

        let mut headless = Self(app);
        headless
            .wait_until("the cloth's shaders", |world| world.resource::<ClothStats>().is_ready)?;
        Ok(headless)
    }

    /// The name of the GPU.
    pub fn adapter(&self) -> String {
        self.world().resource::<RenderAdapterInfo>().name.clone()
    }

    /// Runs one frame that lasts `delta`, and waits for the GPU to finish it.
    pub fn frame(&mut self, delta: Duration) -> Result<(), String> {
        self.insert_resource(TimeUpdateStrategy::ManualDuration(delta));
        self.update();
        let polled = self.world().resource::<RenderDevice>().poll(PollType::wait_indefinitely());
        match (polled, self.should_exit()) {
            (Ok(_), None) => Ok(()),
            _ => Err("the renderer failed; its log names the cause".into()),
        }
    }

    /// The length of one step.
    pub fn timestep(&self) -> Duration {
        self.world().resource::<Time<Fixed>>().timestep()
    }

    /// Builds the cloths just spawned, takes `steps` steps, and brings readbacks up to date.
    pub fn run(&mut self, steps: u32) -> Result<(), String> {
        self.frame(Duration::ZERO)?;
        let longest =
            self.world().resource::<Time<Virtual>>().max_delta().div_duration_f32(self.timestep());
        let batch = (longest as u32).clamp(1, STEPS_PER_FRAME);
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

    /// Makes `camera` draw into a new image, in every frame from now on.
    pub fn film(&mut self, camera: Entity, size: UVec2) -> Handle<Image> {
        let size = Extent3d { width: size.x, height: size.y, ..default() };
        let format = TextureFormat::Rgba8UnormSrgb;
        let mut image = Image::new_fill(
            size,
            TextureDimension::D2,
            &[0; 4],
            format,
            RenderAssetUsages::default(),
        );
        image.texture_descriptor.usage |= TextureUsages::RENDER_ATTACHMENT;
        let image = self.world_mut().resource_mut::<Assets<Image>>().add(image);
        self.world_mut().entity_mut(camera).insert(RenderTarget::Image(image.clone().into()));
        image
    }

    /// Runs a frame that lasts `delta`, and gives what that very frame drew into `film`.
    pub fn capture(&mut self, film: &Handle<Image>, delta: Duration) -> Result<Image, String> {
        let (sender, receiver) = std::sync::mpsc::channel();
        self.world_mut().spawn(Screenshot::image(film.clone())).observe(
            move |shot: On<ScreenshotCaptured>| {
                sender.send(shot.image.clone()).ok();
            },
        );
        self.frame(delta)?;
        let mut image = None;
        self.wait_until("a screenshot", |_| {
            image = receiver.try_recv().ok();
            image.is_some()
        })?;
        image.ok_or_else(|| "the screenshot was lost".into())
    }

    /// What `camera` sees, as the bytes of a PNG file.
    pub fn png(&mut self, camera: Entity) -> Result<Vec<u8>, String> {
        let film = self.film(camera, UVec2::new(1280, 800));
        // A new view's pipelines and shadow maps take a few frames to arrive.
        for _ in 0..3 {
            self.frame(Duration::ZERO)?;
        }
        let image =
            self.capture(&film, Duration::ZERO)?.try_into_dynamic().map_err(|it| it.to_string())?;
        let mut bytes = std::io::Cursor::new(Vec::new());
        let format = ImageFormat::Png.as_image_crate_format().ok_or("PNG is not enabled")?;
        image.to_rgb8().write_to(&mut bytes, format).map_err(|it| it.to_string())?;
        Ok(bytes.into_inner())
    }
}
