//! Scenes to look at and play with. Drag cloth to pull it, and elsewhere to turn the camera. Drag with
//! the right button to slice, and scroll to zoom.

mod hand;
mod orbit;
mod panel;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use bevy::{
    log::{Level, LogPlugin},
    prelude::*,
};
use bevy_drape::prelude::*;
use bevy_egui::{EguiPlugin, EguiPrimaryContextPass, input::egui_wants_any_pointer_input};
use clap::Parser;
use drape_support::{
    actors::direct_actors,
    arguments::Hardware,
    exhibits::{Exhibit, OwnFile},
    games::GamesPlugin,
    headless::{Headless, HeadlessOptions, check_adapter, has_display},
    layering::wring,
    model::Model,
    output::{check_writable, write_whole},
    scenes::{assets, swing},
    studio::{StudioPlugin, spawn_camera},
};

/// Shows bevy_drape's scenes in a window, or writes a picture of one.
#[derive(Parser)]
#[command(name = "gallery")]
struct Options {
    /// The scene to open
    #[arg(long, default_value = "sphere")]
    scene: Exhibit,
    /// Open a .gltf or .glb file of your own, and play its first animation
    #[arg(long, value_name = "FILE", conflicts_with = "scene", value_parser = gltf_file)]
    gltf: Option<PathBuf>,
    /// Write a picture in place of opening a window
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
    /// The moment of that picture
    #[arg(long, value_name = "S", default_value_t = 3.0)]
    seconds: f32,
    #[command(flatten)]
    hardware: Hardware,
}

fn gltf_file(path: &str) -> Result<PathBuf, String> {
    Model::read_whole(Path::new(path))?;
    std::path::absolute(path).map_err(|error| error.to_string())
}

fn main() -> AppExit {
    let options = Options::parse();
    let result = match &options.png {
        Some(path) => write_picture(&options, path),
        None if has_display() && check_adapter().is_ok() => Ok(open_window(&options)),
        None => {
            let missing = if has_display() { "graphics adapter" } else { "display" };
            println!("There is no {missing}, so the gallery writes a picture instead.");
            write_picture(&options, Path::new("gallery.png"))
        }
    };
    result.unwrap_or_else(|cause| {
        eprintln!("error: {cause}");
        AppExit::error()
    })
}

/// Gives the camera.
fn stage(app: &mut App, options: &Options) -> Entity {
    app.insert_resource(options.hardware.backend()).insert_resource(options.hardware.threads());
    app.add_systems(FixedUpdate, (swing, wring))
        .add_systems(Update, (direct_actors, orbit::place_camera));
    if let Some(path) = &options.gltf {
        app.insert_resource(OwnFile(path.clone()));
    }
    orbit::open(
        if options.gltf.is_some() { Exhibit::Character } else { options.scene },
        app.world_mut(),
    );
    spawn_camera(app.world_mut(), Vec3::ZERO, 1.0, Dir3::Y)
}

fn open_window(options: &Options) -> AppExit {
    let window =
        Window { title: "bevy_drape gallery".into(), resolution: (1280, 800).into(), ..default() };
    let mut app = App::new();
    app.add_plugins(
        DefaultPlugins
            .set(assets())
            .set(WindowPlugin { primary_window: Some(window), ..default() }),
    )
    .add_plugins((ClothPlugin::default(), GamesPlugin, StudioPlugin, EguiPlugin::default()))
    .insert_resource(Time::<Fixed>::from_hz(60.0))
    // On a slow GPU the cloth slows down, rather than each frame taking more steps than the last.
    .insert_resource(Time::<Virtual>::from_max_delta(Duration::from_millis(50)))
    .add_systems(
        Update,
        (
            hand::track_cloths,
            (
                hand::grab,
                hand::slice,
                orbit::follow_mouse.run_if(not(any_with_component::<hand::Hand>)),
            )
                .chain()
                .run_if(not(egui_wants_any_pointer_input)),
            hand::drag,
        )
            .chain()
            .before(orbit::place_camera),
    )
    .add_systems(EguiPrimaryContextPass, panel::show_panel);
    stage(&mut app, options);
    app.run()
}

fn write_picture(options: &Options, path: &Path) -> Result<AppExit, String> {
    check_writable(path)?;
    let log =
        Some(LogPlugin { level: Level::ERROR, filter: "bevy_drape=info".into(), ..default() });
    let backend = options.hardware.backend();
    let setup =
        HeadlessOptions { assets: assets(), log, backend, takes_pictures: true, ..default() };
    let mut app = Headless::new(setup, |app| {
        app.add_plugins((GamesPlugin, StudioPlugin));
    })?;
    let camera = stage(&mut app, options);
    app.wait_for_scene()?;
    // Animation moves once a frame.
    let step = app.timestep();
    (0..(options.seconds * 60.0) as u32).try_for_each(|_| app.frame(step))?;
    write_whole(path, &app.png(camera)?)?;
    println!("Wrote {}", path.display());
    Ok(AppExit::Success)
}
