//! A whole level in which things keep happening, and a crowd of banners that no machine keeps up with.

use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy_drape::prelude::*;

use crate::{
    banner::{Hauling, haul},
    crowd::{crowd, stride},
    headless::Headless,
    measure::{greater, strain},
    scenes::level,
    timing::milliseconds,
};

const WIND: Vec3 = Vec3::new(1.0, 0.0, -4.0);
/// In m: from the origin to the ground's edge, and to the middle of the hall that keeps the wind off the rugs.
const GROUND_REACH: f32 = 60.0;
const HALL: Vec3 = Vec3::new(-30.0, 0.0, -30.0);
/// The steps from one event to the next.
const EVENT_STEPS: u32 = 15;

/// The times of a level's frames.
pub struct LevelTiming {
    /// In ms.
    pub frames: Vec<f64>,
    /// The solver's figures at the end.
    pub stats: ClothStats,
}

/// How an app bore a load that was ten times too much. Times are in ms.
pub struct OverloadTiming {
    /// The number of banners.
    pub banners: u32,
    /// One step of all of them in full.
    pub step: f64,
    /// The frames under the load, in rising order.
    pub frames: Vec<f64>,
    /// The greatest lengthening of an edge at the load's end, as a share of its length.
    pub worst_stretch: f32,
    /// From the load's end until the cloth that is left takes every step in full.
    pub recovery: f64,
}

/// A banner of 13×19 vertices, in rows of ten.
fn banner(index: u32) -> impl Bundle {
    let place = Vec3::new(4.0 * (index % 10) as f32, 3.0, -4.0 * (1 + index / 10) as f32);
    (
        Cloth::sheet(Vec2::new(1.0, 1.5), UVec2::new(13, 19)),
        Pins::edge(Vec3::Y),
        Transform::from_translation(place),
    )
}

/// Ground of 500,000 triangles, which rolls by a centimetre.
fn ground(world: &mut World) {
    let mut mesh =
        Plane3d::new(Vec3::Y, Vec2::splat(GROUND_REACH)).mesh().subdivisions(499).build();
    let flat =
        mesh.attribute(Mesh::ATTRIBUTE_POSITION).and_then(|it| it.as_float3()).unwrap_or_default();
    let rolling =
        flat.iter().map(|&[x, _, z]| [x, 0.01 * ((0.2 * x).sin() * (0.2 * z).sin() - 1.0), z]);
    mesh.insert_attribute(Mesh::ATTRIBUTE_POSITION, Vec::from_iter(rolling));
    let mesh = Mesh3d(world.add_asset(mesh));
    world.spawn((ClothCollider::mesh(), mesh));
}

/// What the events pick from, and what they have added.
struct Props {
    banners: Vec<Entity>,
    rugs: Vec<Entity>,
    added: Vec<Entity>,
    hand: Option<Entity>,
}

impl Props {
    /// 100 banners in gusts, 20 joggers in capes, and 200 rugs in a hall.
    fn spawn(world: &mut World) -> Self {
        world.insert_resource(
            ClothSettings::default().with_wind(WIND).with_gusts(0.3).with_turbulence(0.2),
        );
        world.insert_resource(ClothSleep::default());
        world
            .resource_mut::<Schedules>()
            .add_systems(Update, stride)
            .add_systems(FixedUpdate, haul);
        ground(world);
        crowd(world, 20);
        world.spawn((
            WindZone::cuboid(Vec3::splat(50.0), Vec3::ZERO).with_shelter(1.0),
            Transform::from_translation(HALL),
        ));
        let rug = |index: u32| {
            let place =
                HALL + 2.0 * Vec3::new((index % 20) as f32 - 10.0, 0.0, (index / 20) as f32 - 5.0);
            (
                Cloth::sheet(Vec2::ONE, UVec2::splat(15)),
                level(0.0).with_translation(place + Vec3::Y * 0.01),
            )
        };
        Self {
            banners: (0..100).map(|it| world.spawn(banner(it)).id()).collect(),
            rugs: (0..200).map(|it| world.spawn(rug(it)).id()).collect(),
            added: Vec::new(),
            hand: None,
        }
    }

    /// The events take turns.
    fn happen(&mut self, world: &mut World, event: u32) {
        let round = event as usize / 8;
        let spot = |z: f32| HALL + Vec3::new(4.0 * (round % 10) as f32 - 20.0, 1.0, z);
        match event % 8 {
            0 => {
                let kerchief = Cloth::sheet(Vec2::splat(0.3), UVec2::splat(15));
                self.added
                    .push(world.spawn((kerchief, level(0.0).with_translation(spot(12.0)))).id());
            }
            1 => {
                let cloth = self.banners[7 * round % self.banners.len()];
                let middle = world.get::<Transform>(cloth).map_or(Vec3::ZERO, |it| it.translation);
                let [from, to] =
                    [-1.0, 1.0].map(|x| [-1.9, 1.9].map(|z| middle + Vec3::new(x, 0.3, z)));
                world.write_message(ClothCut::stroke(from, to));
            }
            2 => {
                let rug = self.rugs[13 * round % self.rugs.len()];
                let place = world.get::<Transform>(rug).map_or(Vec3::ZERO, |it| it.translation);
                let grab = ClothGrab::new(rug, ClothPoint::vertex(112).with_radius(0.1));
                let hand = (grab, Hauling(Vec3::Y * 0.5), Transform::from_translation(place));
                self.hand = Some(world.spawn(hand).id());
            }
            3 => {
                let rock = Sphere::new(0.5).mesh().uv(64, 40);
                let rock = Mesh3d(world.add_asset(rock));
                self.added.push(
                    world
                        .spawn((
                            ClothCollider::mesh(),
                            rock,
                            Transform::from_translation(spot(20.0)),
                        ))
                        .id(),
                );
            }
            4 => {
                let sheet = (
                    Cloth::sheet(Vec2::splat(2.0), UVec2::splat(48)),
                    ClothMotion::default().with_settle_seconds(3.0),
                );
                self.added.push(world.spawn((sheet, level(0.0).with_translation(spot(16.0)))).id());
            }
            5 => self.hand.take().into_iter().for_each(|it| _ = world.despawn(it)),
            6 => self
                .added
                .drain(..self.added.len().saturating_sub(6))
                .for_each(|it| _ = world.despawn(it)),
            _ => {
                // The banner that was cut five rounds ago gives way to a whole one.
                let index = 7 * (round + 95) % self.banners.len();
                world.despawn(std::mem::replace(&mut self.banners[index], Entity::PLACEHOLDER));
                self.banners[index] = world.spawn(banner(index as u32)).id();
            }
        }
    }
}

/// Spawns the level, in which nothing then happens.
pub fn spawn_level(world: &mut World) {
    Props::spawn(world);
}

fn sorted(mut times: Vec<f64>) -> Vec<f64> {
    times.sort_by(f64::total_cmp);
    times
}

/// Runs a frame that lasts `delta` in the app, and gives the time that it took.
fn timed_frame(app: &mut Headless, delta: Duration) -> Result<Duration, String> {
    let start = Instant::now();
    app.frame(delta).map(|()| start.elapsed())
}

/// Loads the level, lets its rugs fall asleep for `calming_steps`, and times so many frames of one step each.
pub fn time_level(
    app: &mut Headless,
    calming_steps: u32,
    steps: u32,
) -> Result<LevelTiming, String> {
    let mut props = Props::spawn(app.world_mut());
    app.run(0)?;
    let (timestep, mut frames) = (app.timestep(), Vec::new());
    (0..calming_steps).try_for_each(|_| app.frame(timestep))?;
    for step in 0..steps {
        if step % EVENT_STEPS == 0 {
            props.happen(app.world_mut(), step / EVENT_STEPS);
        }
        frames.push(milliseconds(timed_frame(app, timestep)?));
    }
    Ok(LevelTiming { frames, stats: app.world().resource::<ClothStats>().clone() })
}

/// Gives each frame the time that the last one took, as a game's clock does, and at least a tick.
fn play(
    app: &mut Headless,
    mut goes_on: impl FnMut(&mut World, &[f64]) -> bool,
) -> Result<Vec<f64>, String> {
    let (mut delta, mut frames) = (app.timestep(), Vec::new());
    while goes_on(app.world_mut(), &frames) {
        // A frame of exactly one tick would pass for one that is stepped by hand.
        delta = timed_frame(app, delta)?.max(app.timestep() + Duration::from_micros(1));
        frames.push(milliseconds(delta));
    }
    Ok(frames)
}

/// Adds banners until a step takes ten ticks' time, plays that for so many `seconds`, and takes all but one away.
pub fn time_overload(app: &mut Headless, seconds: f64) -> Result<OverloadTiming, String> {
    app.insert_resource(ClothSettings::default().with_wind(WIND).with_gusts(0.3));
    let (timestep, mut banners, mut step) = (app.timestep(), Vec::new(), 0.0);
    let goal = 10.0 * milliseconds(timestep);
    while step < goal {
        let count = if step > 0.0 {
            (banners.len() as f64 * (1.05 * goal / step).min(8.0)) as u32 + 1
        } else {
            1
        };
        banners
            .extend((banners.len() as u32..count).map(|it| app.world_mut().spawn(banner(it)).id()));
        app.run(30)?;
        step =
            (0..4).map(|_| timed_frame(app, timestep).map(milliseconds)).sum::<Result<f64, _>>()?
                / 4.0;
    }
    let frames = play(app, |_, frames| frames.iter().sum::<f64>() < 1e3 * seconds)?;

    app.world_mut().insert_batch(banners.iter().map(|&it| (it, ClothReadback::default())));
    app.frame(Duration::ZERO)?;
    app.frame(Duration::ZERO)?;
    let stretches =
        banners.iter().map(|&it| strain(app.world().entity(it)).map_or(f32::NAN, |it| it.worst));
    let worst_stretch = stretches.fold(0.0, greater);
    banners[1..].iter().for_each(|&it| _ = app.world_mut().despawn(it));
    let is_shed =
        |world: &mut World| world.get::<ClothActivity>(banners[0]) != Some(&ClothActivity::Awake);
    let recovery =
        play(app, |world, frames| frames.is_empty() || (is_shed(world) && frames.len() < 600))?;
    let (banners, recovery) = (banners.len() as u32, recovery.iter().sum());
    Ok(OverloadTiming { banners, step, frames: sorted(frames), worst_stretch, recovery })
}

/// A table of `rounds` of the same level. Its last row counts each frame at its fastest round, which leaves out the times
/// that the machine was busy with something else.
pub fn level_table(rounds: &[LevelTiming]) -> String {
    let mut table = "| Round | Cloths | Particles | Awake | Median frame, ms | 99th percentile | Longest | Over median |\n".to_owned();
    table += &format!("|{}", "---|".repeat(8));
    let mut add_row = |name: &str, frames: Vec<f64>, stats: &ClothStats| {
        let (ClothStats { cloths, particles, awake_particles, .. }, frames) =
            (stats, sorted(frames));
        let [median, usual, longest] = [0.5, 0.99, 1.0].map(|it| quantile(&frames, it));
        let times = format!("{median:.1} | {usual:.1} | {longest:.1} | {:.2}", longest / median);
        table += &format!("\n| {name} | {cloths} | {particles} | {awake_particles} | {times} |");
    };
    (1..)
        .zip(rounds)
        .for_each(|(round, it)| add_row(&round.to_string(), it.frames.clone(), &it.stats));
    if let [first, _, ..] = rounds {
        let fastest =
            |frame: usize| rounds.iter().fold(f64::MAX, |least, it| it.frames[frame].min(least));
        add_row("Fastest", (0..first.frames.len()).map(fastest).collect(), &first.stats);
    }
    table
}

impl std::fmt::Display for OverloadTiming {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { banners, step, worst_stretch, recovery, .. } = self;
        let [median, longest] = [0.5, 1.0].map(|it| quantile(&self.frames, it));
        writeln!(
            out,
            "| Banners | Full step, ms | Median frame, ms | Longest, in steps | Worst stretch | Recovery, ms |"
        )?;
        writeln!(out, "|{}", "---|".repeat(6))?;
        write!(
            out,
            "| {banners} | {step:.0} | {median:.0} | {:.2} | {:.1}% | {recovery:.0} |",
            longest / step,
            100.0 * worst_stretch
        )
    }
}

fn quantile(sorted: &[f64], share: f64) -> f64 {
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}
