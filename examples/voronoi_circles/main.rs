//! Circles that collide by their Voronoi diagram. Drag them with the mouse, right-click for a burst, and scroll to zoom.

mod draw;
mod layout_file;
mod level;
mod panel;
mod pointer;
mod race;
mod scene;
mod shapes;
mod view;

use std::{
    io::{BufWriter, ErrorKind, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use bevy::{
    log::{Level, LogPlugin},
    prelude::*,
};
use bevy_drape::{
    prelude::*,
    voronoi::{Disc, OverlapFinder},
};
use bevy_egui::{EguiPlugin, EguiPrimaryContextPass};
use clap::Parser;
use drape_support::{
    circles::{Layout, STEP_RATE},
    headless::{Headless, HeadlessOptions, check_adapter, has_display},
    output::{check_writable, write_whole},
    scenes::assets,
    window::{self, IN_A_BROWSER},
};
use scene::{Recipe, Scene};

/// Shows colliding circles with their Voronoi cells, or lists the pairs that overlap.
#[derive(Parser)]
#[command(name = "voronoi_circles")]
struct Options {
    /// How many circles to start with
    #[arg(long, value_name = "N", default_value_t = 250, allow_negative_numbers = true)]
    #[arg(value_parser = clap::value_parser!(u32).range(..=1_000_000))]
    count: u32,
    /// Start from a file with one circle a line: x y radius
    #[arg(long, value_name = "FILE", conflicts_with_all = ["count", "scene"])]
    from: Option<PathBuf>,
    /// Open no window, and print each overlapping pair of the starting layout, counting from 0
    #[arg(long, conflicts_with_all = ["png", "scene"])]
    contacts: bool,
    /// The scene to open
    #[arg(long, default_value = "gas")]
    scene: Scene,
    /// Write a picture in place of opening a window
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
    /// The moment of that picture
    #[arg(long, value_name = "S", default_value_t = 3.0)]
    seconds: f32,
}

fn main() -> AppExit {
    let Some(options) = window::options::<Options>() else { return AppExit::error() };
    if IN_A_BROWSER {
        return open_window(Recipe::new(options.scene, options.count, None));
    }
    run(&options).unwrap_or_else(|cause| {
        eprintln!("error: {cause}");
        AppExit::error()
    })
}

fn run(options: &Options) -> Result<AppExit, String> {
    let discs = options.from.as_deref().map(layout_file::read).transpose()?;
    if options.contacts {
        return print_contacts(
            &discs.unwrap_or_else(|| Layout::gas(options.count as usize, 1.0).discs()),
        );
    }
    check_adapter()?;
    let recipe = Recipe::new(options.scene, options.count, discs);
    match &options.png {
        Some(path) => write_picture(recipe, options.seconds, path),
        None if has_display() => Ok(open_window(recipe)),
        None => {
            println!("There is no display, so the example writes a picture instead.");
            write_picture(recipe, options.seconds, Path::new("voronoi_circles.png"))
        }
    }
}

fn print_contacts(discs: &[Disc]) -> Result<AppExit, String> {
    let mut finder = OverlapFinder::default();
    let found = finder.try_find(discs, CircleDetector::Diagram);
    let mut pairs = found.map_err(|error| format!("cannot list the contacts: {error}"))?.to_vec();
    pairs.sort_unstable();
    let mut output = BufWriter::new(std::io::stdout().lock());
    let printed = pairs.iter().try_for_each(|[a, b]| writeln!(output, "{a} {b}"));
    match printed.and_then(|()| output.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("cannot print: {error}"))
        }
        _ => Ok(AppExit::Success),
    }
}

/// Gives the camera.
fn stage(app: &mut App, recipe: Recipe) -> Entity {
    app.add_plugins((VoronoiCirclesPlugin::default(), draw::plugin, level::plugin, view::plugin))
        .insert_resource(Time::<Fixed>::from_hz(STEP_RATE.into()))
        .insert_resource(recipe)
        .add_systems(PreUpdate, scene::follow_recipe);
    app.world_mut().spawn(Camera2d).id()
}

fn open_window(recipe: Recipe) -> AppExit {
    let mut app = App::new();
    app.add_plugins(window::plugins("Voronoi circles", assets()))
        .add_plugins((EguiPlugin::default(), pointer::plugin, race::plugin))
        // Too many circles slow time down, rather than each frame taking more steps than the last.
        .insert_resource(Time::<Virtual>::from_max_delta(Duration::from_millis(35)))
        .add_systems(EguiPrimaryContextPass, panel::show_panel);
    stage(&mut app, recipe);
    app.run()
}

fn write_picture(recipe: Recipe, seconds: f32, path: &Path) -> Result<AppExit, String> {
    check_writable(path)?;
    let log = Some(LogPlugin { level: Level::ERROR, ..default() });
    let setup = HeadlessOptions {
        assets: assets(),
        log,
        backend: ClothBackend::Cpu,
        takes_pictures: true,
        ..default()
    };
    let (mut camera, is_from_scene_file) = (Entity::PLACEHOLDER, recipe.scene == Scene::Pegs);
    let mut app = Headless::new(setup, |app| camera = stage(app, recipe))?;
    app.wait_until("the scene file", |world| {
        !is_from_scene_file || world.query::<&CircleBody>().iter(world).len() > 0
    })?;
    app.run((seconds * STEP_RATE) as u32)?;
    write_whole(path, &app.png(camera)?)?;
    println!("Wrote {}", path.display());
    Ok(AppExit::Success)
}
