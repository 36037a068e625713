//! Times the GPU solver at every size, beside the baseline. Run it with `scripts/gpu-bench`.

mod work;

use std::{
    process::ExitCode,
    time::{Duration, Instant},
};

use bevy::{
    log::{Level, LogPlugin},
    prelude::*,
    render::{
        RenderApp,
        render_resource::PollType,
        renderer::{RenderAdapterInfo, RenderDevice},
    },
    time::TimeUpdateStrategy,
};
use bevy_drape::{ClothBaseline, ClothProfile, ClothStage, prelude::*};
use clap::{Parser, ValueEnum, value_parser};
use drape_support::{headless::Headless, scenes::InScene, timing::milliseconds};
use work::Work;

/// Steps before the timing starts, in which drivers finish compiling.
const WARMING_STEPS: u32 = 2;

/// Prints the median time of a step of 1/60 s on the GPU, in ms, from 1,000 to 1,000,000 particles and
/// 1 to 1,000 cloths
#[derive(Parser)]
struct Options {
    /// The self-collision modes to time
    #[arg(long, value_delimiter = ',', default_value = "off,particles,surface")]
    modes: Vec<Mode>,
    /// Leave out scenes with more particles than this
    #[arg(long, value_name = "N", default_value_t = 1_000_000)]
    most_particles: u32,
    /// Steps to time
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = value_parser!(u32).range(1..))]
    steps: u32,
    /// Substeps in each. Left to itself `surface` takes 36
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..=1000))]
    substeps: u32,
    /// Leave out the baseline: the same kernels with one dispatch for each colour
    #[arg(long)]
    no_baseline: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Mode {
    Off,
    Particles,
    Surface,
}

/// The medians of one run, in ms.
struct Times {
    /// From the start of the render world's frame until the GPU is idle, with no timestamps.
    step: f64,
    main_world: f64,
    stages: Vec<f64>,
    stats: ClothStats,
}

fn main() -> ExitCode {
    match print_table(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            eprintln!("error: {cause}");
            ExitCode::FAILURE
        }
    }
}

fn print_table(options: &Options) -> Result<(), String> {
    let settings = ClothSettings::default().with_substeps(options.substeps);
    let mut ours = Headless::on_gpu(|app| {
        app.add_plugins(LogPlugin { level: Level::WARN, ..default() }).insert_resource(settings);
    })?;
    let baseline =
        || Headless::on_gpu(|app| _ = app.insert_resource(settings).insert_resource(ClothBaseline));
    let mut baseline = (!options.no_baseline).then(baseline).transpose()?;

    let adapter = ours.world().resource::<RenderAdapterInfo>();
    println!(
        "Adapter: {} ({:?}, {}, {}). {} substeps; times in ms.\n",
        adapter.name, adapter.device_type, adapter.backend, adapter.driver_info, options.substeps
    );
    let stages: String = ClothStage::ALL.iter().map(|stage| format!(" {stage:?} |")).collect();
    println!(
        "| Scene | Particles | Mode | Solver | Step | Main world |{stages} Dispatches | Bytes moved a particle and substep | Bytes held a particle |"
    );
    println!("|{}", "---|".repeat(9 + ClothStage::ALL.len()));
    for &mode in &options.modes {
        for work in Work::ALL.into_iter().filter(|it| it.particles() <= options.most_particles) {
            for (solver, app) in [("patches", Some(&mut ours)), ("baseline", baseline.as_mut())] {
                let Some(app) = app else { continue };
                let figures = match start(app, work, mode)? {
                    Some(problem) => format!(" refused: {problem} |"),
                    None => time(app, options.steps)?.cells(),
                };
                println!(
                    "| {} | {} | {mode:?} | {solver} |{figures}",
                    work.title(),
                    work.particles()
                );
                clear(app)?;
            }
        }
    }
    Ok(())
}

/// Gives the reason if the device has no room for the scene.
fn start(app: &mut Headless, work: Work, mode: Mode) -> Result<Option<ClothProblem>, String> {
    let mode =
        [SelfCollision::Off, SelfCollision::Particles, SelfCollision::Surface][mode as usize];
    work.spawn(app.world_mut(), mode);
    app.run(WARMING_STEPS)?;
    let world = app.world_mut();
    Ok(world.query::<&ClothStatus>().iter(world).find_map(|status| match status {
        ClothStatus::Failed(problem) => Some(problem.clone()),
        _ => None,
    }))
}

fn clear(app: &mut Headless) -> Result<(), String> {
    let world = app.world_mut();
    let all: Vec<Entity> = world.query_filtered::<Entity, With<InScene>>().iter(world).collect();
    all.into_iter().for_each(|it| _ = world.despawn(it));
    app.run(0)
}

/// Timestamps keep dispatches from overlapping, so steps with and without them take turns.
fn time(app: &mut Headless, steps: u32) -> Result<Times, String> {
    let (mut frames, mut profiles, mut stats) = (Vec::new(), Vec::new(), ClothStats::default());
    for _ in 0..steps {
        app.init_resource::<ClothProfile>();
        let step = app.timestep();
        app.frame(step)?;
        app.frame(Duration::ZERO)?;
        stats = app.world().resource::<ClothStats>().clone();
        profiles.extend(app.world_mut().remove_resource::<ClothProfile>());

        app.insert_resource(TimeUpdateStrategy::ManualDuration(step));
        let start = Instant::now();
        app.main_mut().update();
        let main_world = milliseconds(start.elapsed());
        frames.push([render(app)?, main_world]);
    }
    let of_stage =
        |&stage: &ClothStage| median(profiles.iter().map(|it| milliseconds(it.time(stage))));
    let [step, main_world] = [0, 1].map(|column| median(frames.iter().map(|it| it[column])));
    Ok(Times { step, main_world, stages: ClothStage::ALL.iter().map(of_stage).collect(), stats })
}

/// Runs the render world's half of a frame, and gives the ms until the GPU has done it.
fn render(app: &mut Headless) -> Result<f64, String> {
    let start = Instant::now();
    app.update_sub_app_by_label(RenderApp);
    let device = app.world().resource::<RenderDevice>();
    device.poll(PollType::wait_indefinitely()).map_err(|error| error.to_string())?;
    Ok(milliseconds(start.elapsed()))
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

impl Times {
    fn cells(&self) -> String {
        let Self { step, main_world, stages, stats } = self;
        let cell = |&time: &f64| if time > 0.0 { format!(" {time:.3} |") } else { " |".into() };
        let (stages, particles) =
            (stages.iter().map(cell).collect::<String>(), f64::from(stats.particles));
        format!(
            " {step:.3} | {main_world:.3} |{stages} {} | {:.0} | {:.1} |",
            stats.dispatches_per_step,
            stats.bytes_moved_per_step as f64 / particles / f64::from(stats.substeps),
            stats.gpu_bytes as f64 / particles,
        )
    }
}
