//! Settles a mesh without a window, through the real plugin: to pre-drape a prop, to record its motion, or to
//! reproduce a bug. Run it with `--help` for the options.

mod animation;
mod options;

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
    time::{Duration, Instant},
};

use animation::Animation;
use bevy::{
    log::{Level, LogPlugin},
    prelude::*,
};
use bevy_drape::prelude::*;
use clap::Parser;
use drape_support::{
    headless::{Headless, HeadlessOptions},
    measure::{strain, top_speed},
    model::Model,
    output::{check_writable, write_whole},
    studio::{StudioPlugin, spawn_camera},
};
use indicatif::ProgressBar;
use options::{Format, Options};

fn main() -> ExitCode {
    match drape(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            eprintln!("error: {cause}");
            ExitCode::FAILURE
        }
    }
}

fn drape(options: &Options) -> Result<(), String> {
    let scaled = |mut model: Model| {
        model.positions.iter_mut().for_each(|position| *position *= options.scale);
        model
    };
    let model = scaled(Model::read(&options.mesh, options.node.as_deref())?);
    let obstacles = options.collider.iter().map(|path| Model::read_whole(path).map(scaled));
    let obstacles: Vec<Model> = obstacles.collect::<Result<_, _>>()?;
    let writes_every_step = options.out.as_deref().is_some_and(|out| numbered(out, 1) != out);
    let recorder = options.recorder()?;
    if writes_every_step && recorder.is_some() {
        return Err("that format holds every step in one file; leave %d out of --out".into());
    }
    let first_out = options.out.as_deref().map(|out| numbered(out, 1));
    first_out.iter().chain(&options.png).try_for_each(|path| check_writable(path))?;

    let mut job = Job::start(options, model, &obstacles)?;
    if options.skipped_steps() > 0 {
        job.app.run(options.skipped_steps())?;
    }
    if let Some(recorder) = recorder {
        job.record(recorder)?;
    }
    let progress = ProgressBar::new(options.steps().into());
    let mut step_times = Vec::new();
    for step in 1..=options.steps() {
        let (start, timestep) = (Instant::now(), job.app.timestep());
        job.app.frame(timestep)?;
        step_times.push(start.elapsed());
        if let Some(out) = options.out.as_deref().filter(|_| writes_every_step) {
            write_whole(&numbered(out, step), job.current_model()?.to_obj().as_bytes())?;
        }
        if let Some(Err(cause)) = &job.app.world().resource::<Outcome>().0 {
            return Err(cause.clone());
        }
        progress.inc(1);
    }
    progress.finish_and_clear();

    let last_shape = job.current_model()?.to_obj();
    let result = match options.format() {
        Format::Obj => last_shape.into_bytes(),
        Format::Recording => job.recording()?.to_bytes(),
        Format::Glb => Animation::of(&job.recording()?, options.looped)?.into_glb()?,
        Format::Gltf => Animation::of(&job.recording()?, options.looped)?.into_gltf()?,
    };
    if let Some(png) = &options.png {
        write_whole(png, &job.picture()?)?;
    }
    if let Some(out) = options.out.as_deref().filter(|_| !writes_every_step) {
        write_whole(out, &result)?;
    }
    job.report(options, step_times)
}

/// `path` with the step in place of `%d`.
fn numbered(path: &Path, step: u32) -> PathBuf {
    path.to_str().map_or_else(|| path.into(), |path| path.replace("%d", &step.to_string()).into())
}

/// What has come of the recorder, once anything has.
#[derive(Resource, Default)]
struct Outcome(Option<Result<Handle<ClothRecording>, String>>);

/// Problems that arise once the cloth runs do not stop it. A recording that is not whole is not written.
fn read_messages(
    mut errors: MessageReader<ClothError>,
    mut recorded: MessageReader<ClothRecorded>,
    mut outcome: ResMut<Outcome>,
) {
    for ClothError { problem, .. } in errors.read() {
        match problem {
            ClothProblem::RecordingEnded(_) | ClothProblem::NotRecorded(_) => {
                outcome.0 = Some(Err(format!("cannot record the cloth: {problem}")));
            }
            _ => eprintln!("warning: {problem}"),
        }
    }
    recorded.read().for_each(|it| _ = outcome.0.get_or_insert(Ok(it.recording.clone())));
}

fn is_on_gpu(app: &App) -> bool {
    app.world().resource::<ClothStats>().backend == Some(ClothBackend::Gpu)
}

struct Job {
    app: Headless,
    cloth: Entity,
    model: Model,
    vertex_of_position: Vec<Option<u32>>,
}

impl Job {
    fn start(options: &Options, model: Model, obstacles: &[Model]) -> Result<Self, String> {
        // The plugin's errors are printed once, by `main`.
        let log = LogPlugin { level: Level::ERROR, filter: "bevy_drape=off".into(), ..default() };
        let (backend, takes_pictures) = (options.hardware.backend(), options.png.is_some());
        let setup = HeadlessOptions { log: Some(log), backend, takes_pictures, ..default() };
        let mut app = Headless::new(setup, |app| {
            app.insert_resource(options.settings()).insert_resource(options.hardware.threads());
            app.add_plugins(StudioPlugin);
        })?;
        if backend == ClothBackend::Auto && !is_on_gpu(&app) {
            eprintln!(
                "There is no hardware GPU with compute shaders, so the cloth runs on the CPU."
            );
        }

        let world = app.world_mut();
        if let Some(height) = options.floor {
            world.spawn((ClothCollider::plane(), Transform::from_xyz(0.0, height, 0.0)));
        }
        for &[x, y, z, radius] in &options.sphere {
            world.spawn((ClothCollider::sphere(radius), Transform::from_xyz(x, y, z)));
        }
        let mut files = Vec::new();
        for (obstacle, path) in obstacles.iter().zip(&options.collider) {
            let mesh = obstacle.mesh().0.with_duplicated_vertices().with_computed_flat_normals();
            let mesh = Mesh3d(world.add_asset(mesh));
            files.push((world.spawn((ClothCollider::mesh(), mesh)).id(), path));
        }
        let (mesh, vertex_of_position) = model.mesh();
        let mesh = world.resource_mut::<Assets<Mesh>>().add(mesh);
        let parts =
            (options.fabric(), options.pins(), options.self_collision(), ClothReadback::default());
        let cloth = world.spawn((Cloth::from_mesh(mesh), parts, Visibility::Hidden)).id();
        if matches!(options.format(), Format::Glb | Format::Gltf) {
            // As an OBJ does, the file keeps the input's triangles.
            world.entity_mut(cloth).insert(ClothDetail::default().with_smoothing(1));
        }
        if let Some(gauge) = options.pressure {
            world.entity_mut(cloth).insert(Pressure::new(gauge));
        }
        app.run(0)?;

        let first_error = app.world_mut().resource_mut::<Messages<ClothError>>().drain().next();
        let culprit = first_error.as_ref().and_then(|error| error.entity);
        let file = files.iter().find(|it| Some(it.0) == culprit).map_or(&options.mesh, |it| it.1);
        match first_error.map(|error| error.problem) {
            Some(ClothProblem::NothingPinned) => {
                Err("a --pin-box holds no vertex; give it in metres, after --scale".into())
            }
            Some(problem) => Err(format!("cannot use {}: {problem}", file.display())),
            None => {
                app.init_resource::<Outcome>().add_systems(Last, read_messages);
                Ok(Self { app, cloth, model, vertex_of_position })
            }
        }
    }

    fn component<T: Component>(&self) -> Result<&T, String> {
        self.app.world().get(self.cloth).ok_or_else(|| "the cloth has stopped".into())
    }

    /// The model, with its positions as of the last step.
    fn current_model(&mut self) -> Result<&Model, String> {
        let cloth = self.cloth;
        self.app.wait_until("the GPU", |world| {
            world.get::<ClothReadback>(cloth).and_then(ClothReadback::step)
                == Some(world.resource::<ClothClock>().steps())
        })?;
        let (info, now) =
            (self.component::<ClothInfo>()?, self.component::<ClothReadback>()?.positions());
        if !now.iter().all(|position| position.is_finite()) {
            return Err("the cloth blew up; try more --substeps, or less extreme values".into());
        }
        let moved =
            self.vertex_of_position.iter().zip(&self.model.positions).map(|(vertex, &unmoved)| {
                vertex
                    .and_then(|it| info.particle_of_vertex(it))
                    .map_or(unmoved, |particle| now[particle as usize])
            });
        self.model.positions = moved.collect();
        Ok(&self.model)
    }

    /// Starts recording, with the shape that the cloth has now.
    fn record(&mut self, recorder: ClothRecorder) -> Result<(), String> {
        self.app.world_mut().entity_mut(self.cloth).insert(recorder);
        self.app.run(0)
    }

    fn recording(&mut self) -> Result<ClothRecording, String> {
        // A cloth that sat out some steps would otherwise be waited for in vain.
        self.app.world_mut().entity_mut(self.cloth).remove::<ClothRecorder>();
        self.app.wait_until("the recording", |world| world.resource::<Outcome>().0.is_some())?;
        let world = self.app.world();
        let handle = world.resource::<Outcome>().0.clone().transpose()?;
        let recording = handle.and_then(|it| world.resource::<Assets<ClothRecording>>().get(&it));
        recording.cloned().ok_or_else(|| "the recording was lost".into())
    }

    fn picture(&mut self) -> Result<Vec<u8>, String> {
        let positions = self.component::<ClothReadback>()?.positions().iter().copied();
        let (low, high) =
            (positions.clone().fold(Vec3::MAX, Vec3::min), positions.fold(Vec3::MIN, Vec3::max));
        let gravity = self.app.world().resource::<ClothSettings>().gravity;
        let up = Dir3::new(-gravity).unwrap_or(Dir3::Y);
        let camera =
            spawn_camera(self.app.world_mut(), low.midpoint(high), 0.5 * low.distance(high), up);
        // A paused cloth is drawn at the end of its last step, not part of the way through it.
        self.app.world_mut().resource_mut::<ClothClock>().paused = true;
        self.app.world_mut().entity_mut(self.cloth).insert(Visibility::Visible);
        self.app.png(camera)
    }

    fn report(&self, options: &Options, mut step_times: Vec<Duration>) -> Result<(), String> {
        step_times.sort();
        let ms_per_step =
            step_times.get(step_times.len() / 2).map_or(0.0, |it| it.as_secs_f64() * 1e3);
        let stats = self.app.world().resource::<ClothStats>();
        let strain = strain(self.app.world().entity(self.cloth)).unwrap_or_default();
        let speed = top_speed(self.component()?);
        let (backend, adapter) = match self.app.adapter().filter(|_| is_on_gpu(&self.app)) {
            Some(adapter) => ("gpu", adapter),
            None => ("cpu", "the CPU".into()),
        };
        eprintln!(
            "{} particles, {} steps of {} substeps, {ms_per_step:.2} ms each on {adapter}\n\
             worst edge stretched {:.2}%, mean strain {:.3}%, fastest particle {speed:.4} m/s",
            stats.particles,
            step_times.len(),
            stats.substeps,
            100.0 * strain.worst,
            100.0 * strain.mean,
        );
        if options.json {
            let figures = serde_json::json!({
                "backend": backend,
                "adapter": adapter,
                "threads": stats.threads,
                "particles": stats.particles,
                "steps": step_times.len(),
                "substeps": stats.substeps,
                "ms_per_step": ms_per_step,
                "dispatches_per_step": stats.dispatches_per_step,
                "gpu_bytes": stats.gpu_bytes,
                "cpu_bytes": stats.cpu_bytes,
                "worst_stretch": strain.worst,
                "mean_strain": strain.mean,
                "mean_stretch": strain.mean_stretch,
                "top_speed": speed,
            });
            println!("{figures}");
        }
        Ok(())
    }
}
