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
use drape_support::{headless::Headless, timing::milliseconds};
use work::{Scene, Work};

/// Prints the median time of a step of 1/60 s on the GPU, in ms: from 1,000 to 1,000,000 particles and
/// 1 to 1,000 cloths, for flags in wind, and for a whole level
#[derive(Parser)]
struct Options {
    /// The scenes to time
    #[arg(long, value_delimiter = ',', default_value = "sheets,capes,flags,level")]
    scenes: Vec<Scene>,
    /// The self-collision modes to time
    #[arg(long, value_delimiter = ',', default_value = "off,particles,surface")]
    modes: Vec<Mode>,
    /// Leave out scenes with more particles than this
    #[arg(long, value_name = "N", default_value_t = 1_000_000)]
    most_particles: u32,
    /// Steps to time
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = value_parser!(u32).range(1..))]
    steps: u32,
    /// Steps before those [default: 2, or 60 for the flags and 180 for the level]
    #[arg(long, value_name = "N")]
    warming_steps: Option<u32>,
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

/// A column's title, and its figure for one step.
type Count = (&'static str, fn(&ClothStats) -> f64);

const COUNTS: [Count; 7] = [
    ("Dispatches a step", |it| it.dispatches_per_step.into()),
    ("Dispatches a frame", |it| it.dispatches.into()),
    ("Copies", |it| it.copies.into()),
    ("Barriers", |it| (it.dispatches + it.copies).into()),
    ("Searches, %", |it| 100.0 * it.searches as f64 / particle_substeps(it)),
    ("Bytes moved a particle and substep", |it| {
        (it.bytes_moved_per_step + it.search_bytes) as f64 / particle_substeps(it)
    }),
    ("Bytes held a particle", |it| it.gpu_bytes as f64 / f64::from(it.particles)),
];

/// The medians of one run, in ms.
struct Times {
    /// From the start of the render world's frame until the GPU is idle, with no timestamps.
    step: f64,
    main_world: f64,
    stages: Vec<f64>,
    /// Those of each step.
    stats: Vec<ClothStats>,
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
    let adapter = Headless::on_gpu(|app| {
        app.add_plugins(LogPlugin { level: Level::WARN, ..default() });
    })?
    .world()
    .resource::<RenderAdapterInfo>()
    .clone();
    println!(
        "Adapter: {} ({:?}, {}, {}). {} substeps; times in ms.\n",
        adapter.name, adapter.device_type, adapter.backend, adapter.driver_info, options.substeps
    );
    let stages: String = ClothStage::ALL.iter().map(|stage| format!(" {stage:?} |")).collect();
    let counts: String = COUNTS.iter().map(|it| format!(" {} |", it.0)).collect();
    println!("| Scene | Particles | Mode | Solver | Step | Main world |{stages}{counts}");
    println!("|{}", "---|".repeat(6 + ClothStage::ALL.len() + COUNTS.len()));
    let is_asked = |it: &Work| {
        options.scenes.contains(&it.scene()) && it.particles() <= options.most_particles
    };
    for &mode in &options.modes {
        for work in Work::ALL.into_iter().filter(is_asked) {
            for solver in &["patches", "baseline"][..if options.no_baseline { 1 } else { 2 }] {
                let mut app = Headless::on_gpu(|app| {
                    if *solver == "baseline" {
                        app.insert_resource(ClothBaseline);
                    }
                })?;
                let figures = match start(&mut app, work, mode, options)? {
                    Some(problem) => format!(" refused: {problem} |"),
                    None => time(&mut app, options.steps)?.cells(),
                };
                println!(
                    "| {} | {} | {mode:?} | {solver} |{figures}",
                    work.title(),
                    work.particles()
                );
            }
        }
    }
    Ok(())
}

/// Gives the reason if the device has no room for the scene.
fn start(
    app: &mut Headless,
    work: Work,
    mode: Mode,
    options: &Options,
) -> Result<Option<ClothProblem>, String> {
    let mode =
        [SelfCollision::Off, SelfCollision::Particles, SelfCollision::Surface][mode as usize];
    work.spawn(app.world_mut(), mode);
    app.world_mut().resource_mut::<ClothSettings>().substeps = Some(options.substeps);
    app.run(options.warming_steps.unwrap_or(work.warming_steps()))?;
    let world = app.world_mut();
    Ok(world.query::<&ClothStatus>().iter(world).find_map(|status| match status {
        ClothStatus::Failed(problem) => Some(problem.clone()),
        _ => None,
    }))
}

/// Timestamps keep dispatches from overlapping, so steps with and without them take turns.
fn time(app: &mut Headless, steps: u32) -> Result<Times, String> {
    let (mut frames, mut profiles, mut stats) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..steps {
        app.init_resource::<ClothProfile>();
        let step = app.timestep();
        app.frame(step)?;
        app.frame(Duration::ZERO)?;
        stats.push(app.world().resource::<ClothStats>().clone());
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

/// The substeps that all particles took in a step.
fn particle_substeps(stats: &ClothStats) -> f64 {
    f64::from(stats.awake_particles) * f64::from(stats.substeps)
}

impl Times {
    fn cells(&self) -> String {
        let Self { step, main_world, stages, stats } = self;
        let time = |&time: &f64| if time > 0.0 { format!(" {time:.3} |") } else { " |".into() };
        let mean = |(_, of): &Count| {
            format!(" {:.1} |", stats.iter().map(of).sum::<f64>() / stats.len() as f64)
        };
        let cells: String = stages.iter().map(time).chain(COUNTS.iter().map(mean)).collect();
        format!(" {step:.3} | {main_world:.3} |{cells}")
    }
}
