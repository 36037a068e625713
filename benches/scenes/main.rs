//! Times the gallery's scenes, stage by stage, or hashes their states: `cargo bench -- --help`.

mod hashes;
mod replay;

use std::process::ExitCode;

use bevy::prelude::*;
use bevy_drape::{ClothStage, prelude::*};
use clap::{Parser, ValueEnum};
use drape_support::{
    actors::direct_actors,
    arguments::Hardware,
    chains::time_chains,
    exhibits::Exhibit,
    games::GamesPlugin,
    headless::{Headless, HeadlessOptions},
    layering::wring,
    level::{level_table, time_level, time_overload},
    scenes::{assets, swing},
    timing::time_steps,
};
use hashes::{Recorder, SCRIPTS, UNEVEN_FRAMES};

/// Prints the mean time of a step of each scene, in ms.
#[derive(Parser)]
struct Options {
    /// The scenes to time [default: all]
    scenes: Vec<Exhibit>,
    /// Steps of 1/60 s, from the scene's start
    #[arg(long, value_name = "N", default_value_t = 180, value_parser = clap::value_parser!(u32).range(1..))]
    steps: u32,
    /// Print state hashes instead: of the scenes' first steps, and without a choice of scenes, of scripted ones too
    #[arg(long)]
    hashes: bool,
    /// Time the frames of a whole level instead, after as many steps again or 180; and then ten times too many banners
    #[arg(long, conflicts_with_all = ["scenes", "hashes"])]
    level: bool,
    /// Time the bone chains of 100 characters instead, beside the 64×64 hang
    #[arg(long, conflicts_with_all = ["scenes", "hashes", "level"])]
    chains: bool,
    /// Time so many flags of 1,000 particles instead: simulated, and played from one recording
    #[arg(long, value_name = "FLAGS", conflicts_with_all = ["scenes", "hashes", "level", "chains"])]
    replay: Option<u32>,
    #[command(flatten)]
    hardware: Hardware,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let scenes =
        if options.scenes.is_empty() { Exhibit::value_variants() } else { &options.scenes };
    let print = if options.hashes { print_hashes } else { print_times };
    let result = match options {
        Options { level: true, .. } => print_level(&options),
        Options { chains: true, .. } => time_chains(options.steps).map(|cost| println!("{cost}")),
        Options { replay: Some(count), .. } => {
            replay::print_replay(|| start_app(&options), count, options.steps)
        }
        _ => print(scenes, &options),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            eprintln!("error: {cause}");
            ExitCode::FAILURE
        }
    }
}

fn start_app(options: &Options) -> Result<Headless, String> {
    let setup = HeadlessOptions {
        assets: assets(),
        backend: options.hardware.backend(),
        takes_pictures: options.replay.is_some(),
        ..default()
    };
    Headless::new(setup, |app| {
        app.insert_resource(options.hardware.threads()).add_systems(FixedUpdate, (swing, wring));
        app.add_systems(Update, direct_actors).add_plugins(GamesPlugin);
    })
}

fn print_level(options: &Options) -> Result<(), String> {
    let level = time_level(&mut start_app(options)?, options.steps.min(180), options.steps)?;
    println!("{}\n", level_table(&[level]));
    println!(
        "{}",
        time_overload(&mut start_app(options)?, f64::from(options.steps.min(600)) / 60.0)?
    );
    Ok(())
}

fn print_hashes(scenes: &[Exhibit], options: &Options) -> Result<(), String> {
    for (title, script) in SCRIPTS.into_iter().filter(|_| options.scenes.is_empty()) {
        let mut recorder = Recorder::new(start_app(options)?);
        script(&mut recorder)?;
        println!("{:08x} {title}", recorder.hash());
    }
    for scene in scenes {
        let mut recorder = Recorder::new(start_app(options)?);
        scene.open(recorder.world_mut());
        recorder.await_scene()?;
        recorder.frames(&UNEVEN_FRAMES.repeat(options.steps.div_ceil(6) as usize))?;
        println!("{:08x} {}", recorder.hash(), scene.title());
    }
    Ok(())
}

fn print_times(scenes: &[Exhibit], options: &Options) -> Result<(), String> {
    let stages: String = ClothStage::ALL.iter().map(|stage| format!(" {stage:?} |")).collect();
    println!(
        "| Scene | On | Particles | Substeps |{stages} Frame | Worst stretch | Top speed, m/s |"
    );
    println!("|{}", "---|".repeat(7 + ClothStage::ALL.len()));
    scenes.iter().try_for_each(|&scene| print_row(scene, options))
}

fn print_row(scene: Exhibit, options: &Options) -> Result<(), String> {
    let mut app = start_app(options)?;
    scene.open(app.world_mut());
    let timing = time_steps(&mut app, options.steps)?;
    let stats = &timing.stats;
    let hardware = (app.adapter().filter(|_| stats.backend == Some(ClothBackend::Gpu)))
        .unwrap_or_else(|| format!("CPU × {}", stats.threads));
    let stages: String = timing.stages.iter().map(|time| format!(" {time:.2} |")).collect();
    println!(
        "| {} | {hardware} | {} | {} |{stages} {:.2} | {:.1}% | {:.3} |",
        scene.title(),
        stats.particles,
        stats.substeps,
        timing.mean(),
        100.0 * timing.worst_stretch,
        timing.top_speed,
    );
    Ok(())
}
