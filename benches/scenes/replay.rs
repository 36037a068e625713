//! Times a crowd of flags that is simulated, against the same crowd played from one recording.
//!
//! A frame is all of Bevy's, with the renderer's extraction and its upload of each changed mesh. A camera culls the flags
//! but draws into nothing, so that the rasteriser's time, which is the same for both, hides neither.

use std::time::Instant;

use bevy::{
    camera::{CameraOutputMode, RenderTarget},
    platform::collections::HashSet,
    prelude::*,
};
use bevy_drape::prelude::*;
use drape_support::{headless::Headless, props::row_of_flags, timing::milliseconds};

const SECONDS: f32 = 10.0;
/// In s: how long the recorded flag flies first.
const DELAY: f32 = 2.0;
/// The frames that are not timed, in which meshes are made.
const WARM_UP: u32 = 3;
/// Played frames are cheap, so at least this many are timed.
const LEAST_PLAYED_FRAMES: u32 = 30;

/// How a flag plays, by the share of the row that is before it.
type Variation = fn(ClothPlayback, f32) -> ClothPlayback;

const VARIATIONS: [(&str, Variation); 3] = [
    ("Played", |it, _| it),
    ("Played, each with its own `start`", |it, share| it.with_start(SECONDS * share)),
    ("Played, each with its own `speed`", |it, share| it.with_speed(0.9 + 0.2 * share)),
];

pub fn print_replay(
    start_app: impl Fn() -> Result<Headless, String>,
    count: u32,
    frames: u32,
) -> Result<(), String> {
    let mut app = start_app()?;
    let recording = record_flag(&mut app)?;
    let cycle = recording.loop_range();
    println!(
        "{recording:?}: {} bytes, within {:.2} mm, with a loop of {:.2} s. Meshes go to {}.\n",
        recording.to_bytes().len(),
        1e3 * recording.tolerance(),
        cycle.end - cycle.start,
        app.adapter().unwrap_or_else(|| "no renderer".into()),
    );
    println!(
        "| {count} flags | Meshes in view | Median frame, ms | Share of simulating |\n|---|---|---|---|"
    );

    let mut simulated = None;
    let mut print_row = |title: &str, app: &mut Headless, frames: u32| {
        let time = median_frame(app, frames)?;
        let world = app.world_mut();
        let mut drawn = world.query::<(&Mesh3d, &ViewVisibility)>();
        let meshes: HashSet<_> =
            drawn.iter(world).filter(|it| it.1.get()).map(|it| it.0.id()).collect();
        let share = 100.0 * time / *simulated.get_or_insert(time);
        println!("| {title} | {} | {time:.2} | {share:.2}% |", meshes.len());
        Ok::<_, String>(())
    };
    let (mut app, ..) = crowd(start_app()?, count);
    app.run(0)?;
    print_row("Simulated", &mut app, frames)?;
    drop(app);

    let frames = frames.max(LEAST_PLAYED_FRAMES);
    for (index, (title, vary)) in VARIATIONS.into_iter().enumerate() {
        let (mut app, flags, camera) = crowd(start_app()?, count);
        let handle = app.world_mut().add_asset::<ClothRecording>(recording.clone());
        for (place, &flag) in flags.iter().enumerate() {
            let playback = vary(ClothPlayback::new(handle.clone()), place as f32 / count as f32);
            app.world_mut().entity_mut(flag).remove::<(Cloth, Pins)>().insert(playback);
        }
        print_row(title, &mut app, frames)?;
        if index + 1 == VARIATIONS.len() {
            app.world_mut().entity_mut(camera).insert(Transform::from_xyz(0.0, 5.0, -5.0));
            print_row("Those, behind the camera", &mut app, frames)?;
        }
    }
    print_row("No flags", &mut crowd(start_app()?, 0).0, frames)
}

fn record_flag(app: &mut Headless) -> Result<ClothRecording, String> {
    let flag = spawn_flags(app.world_mut(), 1)[0];
    app.world_mut().entity_mut(flag).insert(ClothRecorder::new(SECONDS).with_delay(DELAY));
    app.run(0)?;
    while app.world().entity(flag).contains::<ClothRecorder>() {
        app.frame(app.timestep())?;
    }
    let mut recording = None;
    app.wait_until("the recording", |world| {
        let recorded = world.resource_mut::<Messages<ClothRecorded>>().drain().next();
        recording =
            recorded.and_then(|it| world.resource::<Assets<_>>().get(&it.recording).cloned());
        recording.is_some()
    })?;
    recording.ok_or_else(|| "the recording was lost".into())
}

fn spawn_flags(world: &mut World, count: u32) -> Vec<Entity> {
    row_of_flags(world, count);
    let flags: Vec<Entity> = world.query_filtered::<Entity, With<Cloth>>().iter(world).collect();
    let material = StandardMaterial { double_sided: true, cull_mode: None, ..default() };
    let material = MeshMaterial3d(world.add_asset::<StandardMaterial>(material));
    world.insert_batch(flags.iter().map(|&it| (it, material.clone())));
    flags
}

/// The app with its flags, and a camera that looks down their row.
fn crowd(mut app: Headless, count: u32) -> (Headless, Vec<Entity>, Entity) {
    let flags = spawn_flags(app.world_mut(), count);
    let camera = app.world_mut().spawn((
        Camera3d::default(),
        Camera { output_mode: CameraOutputMode::Skip, ..default() },
        RenderTarget::None { size: UVec2::splat(64) },
        Transform::from_xyz(0.0, 5.0, -5.0).looking_to(Vec3::Z, Vec3::Y),
    ));
    let camera = camera.id();
    (app, flags, camera)
}

/// In ms: of frames that last one step.
fn median_frame(app: &mut Headless, frames: u32) -> Result<f64, String> {
    let mut times = Vec::new();
    for _ in 0..WARM_UP + frames {
        let start = Instant::now();
        app.frame(app.timestep())?;
        times.push(milliseconds(start.elapsed()));
    }
    let timed = &mut times[WARM_UP as usize..];
    timed.sort_by(f64::total_cmp);
    Ok(timed[timed.len() / 2])
}
