//! Scenes to look at and play with. Drag cloth to pull it, and elsewhere to turn the camera. Drag with
//! the right button to slice, and scroll to zoom. Drop a glTF file on the window to dress it.

mod hand;
mod orbit;
mod panel;
mod pictures;
mod stage;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use bevy::{
    light::DirectionalLightShadowMap,
    log::{Level, LogPlugin},
    prelude::*,
    render::renderer::RenderAdapterInfo,
};
use bevy_drape::{inspector::ClothInspectorPlugin, prelude::*};
use bevy_egui::{EguiPrimaryContextPass, input::egui_wants_any_pointer_input};
use clap::Parser;
use drape_support::{
    actors::direct_actors,
    arguments::Hardware,
    exhibits::Exhibit,
    games::GamesPlugin,
    headless::{Headless, HeadlessOptions, check_adapter, has_display},
    layering::wring,
    own_files::{OwnFile, OwnFilesPlugin, scene_failure},
    scenes::{OtherAssets, assets, swing},
    studio::{StudioPlugin, spawn_camera},
    window::{self, IN_A_BROWSER},
};
use pictures::Shot;
use stage::{Show, Stage};

/// Shows bevy_drape's scenes in a window, or writes a picture of one.
#[derive(Parser)]
#[command(name = "gallery")]
struct Options {
    /// The scene to open
    #[arg(long, default_value = "character")]
    scene: Exhibit,
    /// Open a .scn.ron, .obj, .gltf or .glb file of your own. It reloads as it changes
    #[arg(long, value_name = "FILE", conflicts_with = "scene", value_parser = own_file)]
    open: Option<OwnFile>,
    /// Give a node of that glTF file a property, such as: Cape cloth wool. May be repeated
    #[arg(long, num_args = 3, value_names = ["NODE", "PROPERTY", "VALUE"], requires = "open", allow_negative_numbers = true)]
    set: Vec<String>,
    /// The animation of that glTF file to play [default: its first]
    #[arg(long, value_name = "NAME", requires = "open")]
    clip: Option<String>,
    /// Metres in a unit of that file, if it is an OBJ or glTF
    #[arg(long, value_name = "S", default_value_t = 1.0, value_parser = positive)]
    scale: f32,
    /// Where the gallery's scenes are saved, and the meshes of scene files found [default: the `assets` folder that holds FILE, or
    /// its own folder, or the project's `assets`]
    #[arg(long, value_name = "FOLDER", value_parser = folder)]
    assets: Option<PathBuf>,
    /// Write a picture in place of opening a window. With %d in the name, write the frames of a film, from 1
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
    #[command(flatten)]
    shot: Shot,
    /// How far round the scene the camera starts, from +Z towards +X
    #[arg(long, value_name = "DEGREES", allow_negative_numbers = true, value_parser = clap::value_parser!(i16).range(-360..=360))]
    yaw: Option<i16>,
    /// How far away the camera starts
    #[arg(long, value_name = "M", value_parser = positive)]
    distance: Option<f32>,
    #[command(flatten)]
    hardware: Hardware,
}

fn own_file(path: &str) -> Result<OwnFile, String> {
    OwnFile::new(Path::new(path))
}

fn positive(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|it: &f32| it.is_normal() && *it > 0.0)
        .ok_or("give a number above zero")
}

fn folder(path: &str) -> Result<PathBuf, &'static str> {
    Path::new(path).canonicalize().ok().filter(|it| it.is_dir()).ok_or("there is no such folder")
}

impl Options {
    /// Hands the file the options that are about it.
    fn prepare_file(&mut self) -> Result<(), String> {
        let Some(file) = &mut self.open else { return Ok(()) };
        for [node, property, value] in self.set.as_chunks().0 {
            file.set_property(node, property, value)?;
        }
        self.clip.as_ref().map_or(Ok(()), |name| file.choose_clip(name))
    }

    /// `None` for the project's own.
    fn assets_folder(&self) -> Option<&Path> {
        self.assets.as_deref().or(self.open.as_ref().map(OwnFile::assets_folder))
    }

    fn asset_plugin(&self) -> AssetPlugin {
        let own = assets();
        let file_path = self.assets_folder().map_or(own.file_path, |it| it.display().to_string());
        AssetPlugin { file_path, ..assets() }
    }
}

fn main() -> AppExit {
    let Some(mut options) = window::options::<Options>() else { return AppExit::error() };
    if IN_A_BROWSER {
        return open_window(&options);
    }
    let result = options.prepare_file().and_then(|()| match &options.png {
        Some(path) => write_picture(&options, path),
        None if has_display() && check_adapter().is_ok() => Ok(open_window(&options)),
        None => {
            let missing = if has_display() { "graphics adapter" } else { "display" };
            println!("There is no {missing}, so the gallery writes a picture instead.");
            write_picture(&options, Path::new("gallery.png"))
        }
    });
    result.unwrap_or_else(|cause| {
        eprintln!("error: {cause}");
        AppExit::error()
    })
}

/// Gives the camera.
fn set_stage(app: &mut App, options: &Options) -> Entity {
    app.insert_resource(options.hardware.backend()).insert_resource(options.hardware.threads());
    app.add_systems(FixedUpdate, (swing, wring))
        .add_systems(Update, (direct_actors, (orbit::fit_orbit, orbit::place_camera).chain()));
    if options.assets_folder().is_some() {
        app.insert_resource(OtherAssets);
    }
    let assets = PathBuf::from(options.asset_plugin().file_path);
    let assets = assets.canonicalize().unwrap_or(assets);
    let show = options.open.clone().map_or(Show::Exhibit(options.scene), Show::File);
    app.insert_resource(Stage { show: show.clone(), assets, scale: options.scale });
    show.present(app.world_mut());
    let yaw = options.yaw.map(|it| f32::from(it).to_radians());
    app.world_mut().resource_mut::<orbit::Orbit>().place(yaw, options.distance);
    spawn_camera(app.world_mut(), Vec3::ZERO, 1.0, Dir3::Y)
}

fn open_window(options: &Options) -> AppExit {
    let mut app = App::new();
    #[cfg(not(target_arch = "wasm32"))]
    app.register_asset_source(
        bevy::asset::io::AssetSourceId::Default,
        drape_support::watching::watched_folder(options.asset_plugin().file_path),
    );
    app.add_plugins(window::plugins("bevy_drape gallery", options.asset_plugin()))
        .add_plugins((ClothPlugin::default(), ClothInspectorPlugin::default()))
        .add_plugins((GamesPlugin, StudioPlugin, OwnFilesPlugin))
        .add_systems(Startup, spare_software_adapters)
        .init_resource::<hand::IsOnCloth>()
        .init_resource::<panel::Complaint>()
        .insert_resource(Time::<Fixed>::from_hz(60.0))
        // On a slow GPU the cloth slows down, rather than each frame taking more steps than the last.
        .insert_resource(Time::<Virtual>::from_max_delta(Duration::from_millis(50)))
        .add_systems(
            Update,
            (
                (panel::open_drops, panel::note_failure).chain(),
                (hand::grab, hand::slice, orbit::follow_mouse)
                    .chain()
                    .run_if(not(egui_wants_any_pointer_input)),
                hand::drag,
            )
                .chain()
                .before(orbit::place_camera),
        )
        .add_systems(EguiPrimaryContextPass, panel::show_panel);
    set_stage(&mut app, options);
    // A bare mesh waits to have its pins painted.
    app.world_mut().resource_mut::<ClothClock>().paused =
        options.open.as_ref().is_some_and(OwnFile::is_obj);
    app.run()
}

/// Smooth edges and sharp shadows would cost one most of its frame.
fn spare_software_adapters(
    adapter: Res<RenderAdapterInfo>,
    mut shadows: ResMut<DirectionalLightShadowMap>,
    mut cameras: Query<&mut Msaa>,
) {
    if adapter.device_type == wgpu::DeviceType::Cpu {
        shadows.size = 1024;
        cameras.iter_mut().for_each(|mut it| *it = Msaa::Off);
    }
}

fn write_picture(options: &Options, path: &Path) -> Result<AppExit, String> {
    Shot::check(path)?;
    let log =
        Some(LogPlugin { level: Level::ERROR, filter: "bevy_drape=info".into(), ..default() });
    let backend = options.hardware.backend();
    let assets = options.asset_plugin();
    let setup = HeadlessOptions { assets, log, backend, takes_pictures: true, ..default() };
    let mut app = Headless::new(setup, |app| {
        app.add_plugins((GamesPlugin, StudioPlugin, OwnFilesPlugin));
    })?;
    let camera = set_stage(&mut app, options);
    app.wait_for_scene()?;
    scene_failure(app.world()).map_or(Ok(()), Err)?;
    options.shot.write(&mut app, camera, path)?;
    println!("Wrote {}", path.display());
    Ok(AppExit::Success)
}
