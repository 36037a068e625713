//! Prints the tables of `docs/internals/speed.md`. Run it with `scripts/peers`, whose arguments pick
//! among `hang`, `stretch`, `strip`, `threads`, `sizes`, `surface`, `build`, `obstacles`, `crowd`, `tearing`, `sleep`,
//! `leaves`, `level` and `overload`.

mod driver;
mod jolt;
mod nvcloth;
mod ours;
mod rapier;
mod scene;

use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{
    banner, crowd,
    headless::Headless,
    level::{level_table, time_level, time_overload},
    scenes,
    timing::Timing,
};
use jolt::Bending;
use ours::Ours;
use scene::{SUBSTEPS, Scene};

/// A name, and a run to time.
type Entrant<'a> = (&'a str, &'a dyn Fn() -> Result<Timing, String>);
type Table = fn() -> Result<(), String>;

const MOST_ROUNDS: u32 = 20;
/// An entrant that has run this long takes no more turns.
const ALLOWANCE: Duration = Duration::from_secs(15);
/// No solver is asked to stretch less than this, which nobody sees.
const UNSEEN_STRETCH: f32 = 0.01;

fn main() -> Result<(), String> {
    let tables: [(&str, Table); 14] = [
        ("hang", hang),
        ("stretch", equal_stretch),
        ("strip", strip),
        ("threads", threads),
        ("sizes", sizes),
        ("surface", surface),
        ("build", build),
        ("obstacles", obstacles),
        ("crowd", crowd),
        ("tearing", tearing),
        ("sleep", sleep),
        ("leaves", leaves),
        ("level", level),
        ("overload", overload),
    ];
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    let names = tables.map(|(name, _)| name);
    if let Some(unknown) = wanted.iter().find(|it| !names.contains(&it.as_str())) {
        return Err(format!("there is no table {unknown}; choose among {}", names.join(", ")));
    }
    println!("bevy_drape runs with {}.", ours::instruction_set());
    let chosen =
        tables.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|it| it == name));
    chosen.map(|(_, table)| table).try_for_each(|table| table())
}

/// Entrants take turns. Every round does the same work, so each step counts at its fastest, which
/// removes most of what other users of the machine add.
fn race(entrants: &[Entrant]) -> Result<Vec<Timing>, String> {
    let mut records: Vec<(Option<Timing>, Duration)> = vec![default(); entrants.len()];
    for _ in 0..MOST_ROUNDS {
        for ((best, spent), (_, run)) in records.iter_mut().zip(entrants) {
            if *spent < ALLOWANCE {
                let (start, timing) = (Instant::now(), run()?);
                *spent += start.elapsed();
                let best = best.get_or_insert_with(|| timing.clone());
                best.steps
                    .iter_mut()
                    .zip(timing.steps)
                    .for_each(|(best, new)| *best = best.min(new));
            }
        }
    }
    Ok(records.into_iter().filter_map(|(best, _)| best).collect())
}

fn print_header(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

/// Ratios are to the first entrant.
fn compare(title: &str, entrants: &[Entrant]) -> Result<(), String> {
    let timings = race(entrants)?;
    print_header(&[title, "ms a step", "Ratio", "Worst stretch", "Top speed, m/s"]);
    for ((name, _), timing) in entrants.iter().zip(&timings) {
        let (time, stretch) = (timing.mean(), 100.0 * timing.worst_stretch);
        let ratio = time / timings[0].mean();
        println!("| {name} | {time:.3} | {ratio:.2} | {stretch:.1}% | {:.3} |", timing.top_speed);
    }
    Ok(())
}

fn hang() -> Result<(), String> {
    for vertices in [32, 64, 128] {
        let spawn = |world: &mut World| scenes::hanging_sheet(world, vertices);
        let scene = Scene { piles_up: false, ..Scene::of(spawn, 600)? };
        let entrants: &[Entrant] = &[
            ("bevy_drape", &|| Ours::PLAIN.run(spawn, scene.steps)),
            ("bevy_drape with self-collision", &|| Ours::COLLIDING.run(spawn, scene.steps)),
            ("Jolt, dihedral bending", &|| jolt::run(&scene, Bending::Dihedral, false)),
            ("Jolt, dihedral bending and tethers", &|| jolt::run(&scene, Bending::Dihedral, true)),
            ("Jolt, distance bending and tethers", &|| jolt::run(&scene, Bending::Distance, true)),
            ("rapier3d", &|| rapier::run(&scene)),
            ("NvCloth", &|| nvcloth::run(&scene, SUBSTEPS)),
        ];
        let count = entrants.len() - usize::from(!nvcloth::is_built());
        compare(&format!("{vertices}×{vertices} hang"), &entrants[..count])?;
    }
    Ok(())
}

/// The hanging sheet again, with the fewest substeps that stretch it no more than NvCloth does with the usual number.
fn equal_stretch() -> Result<(), String> {
    if !nvcloth::is_built() {
        println!("\nThe tables at equal stretch need NvCloth.");
        return Ok(());
    }
    for vertices in [20, 32, 64, 128] {
        let spawn = |world: &mut World| scenes::hanging_sheet(world, vertices);
        let scene = Scene { piles_up: false, ..Scene::of(spawn, 600)? };
        let ours = |it: u32| Ours { substeps: Some(it), ..Ours::PLAIN }.run(spawn, scene.steps);
        let theirs = |it: u32| nvcloth::run(&scene, it);
        let limit = theirs(SUBSTEPS)?.worst_stretch.max(UNSEEN_STRETCH);
        let (our_count, their_count) = (fewest_within(limit, ours)?, fewest_within(limit, theirs)?);
        let entrants: &[Entrant] = &[
            (&format!("bevy_drape, {our_count} substeps"), &|| ours(our_count)),
            (&format!("NvCloth, {SUBSTEPS} substeps"), &|| theirs(SUBSTEPS)),
            (&format!("NvCloth, {their_count} substeps"), &|| theirs(their_count)),
        ];
        let title = format!("{vertices}×{vertices} hang within {:.1}%", 100.0 * limit);
        compare(&title, &entrants[..entrants.len() - usize::from(their_count == SUBSTEPS)])?;
    }
    Ok(())
}

/// The fewest substeps with which a `run` ends stretched by no more than `limit`.
fn fewest_within(limit: f32, run: impl Fn(u32) -> Result<Timing, String>) -> Result<u32, String> {
    for substeps in 1..=4 * SUBSTEPS {
        if run(substeps)?.worst_stretch <= limit {
            return Ok(substeps);
        }
    }
    Err(format!("no count of substeps stretches by under {limit}"))
}

fn strip() -> Result<(), String> {
    let spawn = |world: &mut World| {
        scenes::floor(world);
        scenes::piling_strip(world, UVec2::new(30, 200))
    };
    let scene = Scene::of(spawn, 300)?;
    let automatic = |ours: Ours| Ours { substeps: None, ..ours }.run(spawn, scene.steps);
    compare(
        "30×200 strip",
        &[
            ("bevy_drape, default settings", &|| automatic(Ours::COLLIDING)),
            ("The same without self-collision", &|| automatic(Ours::PLAIN)),
            ("The same with `Surface`", &|| automatic(Ours::SURFACE)),
            ("bevy_drape, 10 substeps", &|| Ours::COLLIDING.run(spawn, scene.steps)),
            ("The same without self-collision", &|| Ours::PLAIN.run(spawn, scene.steps)),
            ("rapier3d with self-contact, 10 substeps", &|| rapier::run(&scene)),
        ],
    )
}

fn threads() -> Result<(), String> {
    let works: [(&str, fn(&mut World)); 2] = [
        ("256×256 hang", |world| _ = scenes::hanging_sheet(world, 256)),
        ("100 capes", |world| scenes::capes(world, 100)),
    ];
    print_header(&["Work", "Self-collision", "One thread, ms", "Two threads, ms", "Ratio"]);
    for (name, spawn) in works {
        for ours in [Ours::PLAIN, Ours::COLLIDING] {
            let on = |threads: usize| Ours { threads, ..ours }.run(spawn, 120);
            let timings = race(&[("", &|| on(1)), ("", &|| on(2))])?;
            let (one, two, mode) = (timings[0].mean(), timings[1].mean(), ours.self_collision);
            println!("| {name} | {mode:?} | {one:.2} | {two:.2} | {:.2} |", one / two);
        }
    }
    Ok(())
}

/// Every sheet has 1 cm cells, so that only the number of particles differs.
fn sizes() -> Result<(), String> {
    print_header(&[
        "Particles",
        "ns a particle",
        "Ratio",
        "With self-collision",
        "Ratio",
        "Bytes a particle",
    ]);
    let sheet = |vertices: u32, ours: Ours| {
        let spawn = move |world: &mut World| {
            let sheet = Cloth::sheet(Vec2::splat(0.01 * vertices as f32), UVec2::splat(vertices));
            let cloth = scenes::hanging_sheet(world, vertices);
            world.entity_mut(cloth).insert(sheet);
        };
        move || ours.run(spawn, 10)
    };
    let runs = [126, 256, 512, 1000].map(|it| [sheet(it, Ours::PLAIN), sheet(it, Ours::COLLIDING)]);
    let entrants: Vec<Entrant> = runs.iter().flatten().map(|run| ("", run as _)).collect();
    let timings = race(&entrants)?;
    let each = |timing: &Timing| 1e6 * timing.mean() / f64::from(timing.stats.particles);
    for [plain, colliding] in timings.as_chunks().0 {
        let ClothStats { particles, cpu_bytes, .. } = colliding.stats;
        println!(
            "| {particles} | {:.0} | {:.2} | {:.0} | {:.2} | {} |",
            each(plain),
            each(plain) / each(&timings[0]),
            each(colliding),
            each(colliding) / each(&timings[1]),
            cpu_bytes / u64::from(particles),
        );
    }
    Ok(())
}

/// Side by side, so that each strip piles as one alone does.
fn surface() -> Result<(), String> {
    let strips = |count: u32| {
        let spawn = move |world: &mut World| {
            scenes::floor(world);
            for index in 0..count {
                let strip = scenes::piling_strip(world, UVec2::new(30, 200));
                let mut place = world.get_mut::<Transform>(strip).expect("it was just placed");
                place.translation.x = 0.5 * index as f32;
            }
        };
        move || Ours { substeps: None, ..Ours::SURFACE }.run(spawn, 120)
    };
    let wide = |world: &mut World| {
        scenes::floor(world);
        scenes::piling_strip(world, UVec2::new(300, 200))
    };
    compare_by_particle(&[
        ("30×200 strip", &strips(1)),
        ("Ten of them", &strips(10)),
        ("300×200 strip", &|| Ours { substeps: None, ..Ours::SURFACE }.run(wide, 120)),
    ])
}

/// Balls on a grid of 0.5 m, of which the sheet lands on one; and the same with meshes.
fn obstacles() -> Result<(), String> {
    let among = |count: i32, is_mesh: bool| {
        let spawn = move |world: &mut World| {
            let ball = Sphere::new(0.2).mesh().ico(7).expect("that is few enough subdivisions");
            let ball = Mesh3d(world.add_asset(ball));
            let collider = if is_mesh { ClothCollider::mesh() } else { ClothCollider::sphere(0.2) };
            for index in 0..count {
                let place = 0.5 * Vec3::new((index % 32) as f32, 0.0, (index / 32) as f32);
                world.spawn((collider, ball.clone(), Transform::from_translation(place)));
            }
            world.spawn((Cloth::sheet(Vec2::splat(0.5), UVec2::splat(32)), scenes::level(0.22)));
        };
        move || Ours::PLAIN.run(spawn, 120)
    };
    compare(
        "32×32 sheet on",
        &[
            ("A sphere", &among(1, false)),
            ("One of 1,000 spheres", &among(1000, false)),
            ("A mesh of 1,280 triangles", &among(1, true)),
            ("One of 1,000 such meshes", &among(1000, true)),
        ],
    )
}

fn crowd() -> Result<(), String> {
    let joggers = |world: &mut World| {
        crowd::crowd(world, 100);
        world.resource_mut::<Schedules>().add_systems(Update, crowd::stride);
    };
    let entrants: &[Entrant] = &[
        ("64×64 hang", &|| Ours::PLAIN.run(|world| scenes::hanging_sheet(world, 64), 120)),
        ("100 capes, still and bare", &|| Ours::PLAIN.run(|world| scenes::capes(world, 100), 120)),
        ("100 joggers", &|| Ours::PLAIN.run(joggers, 120)),
        ("100 joggers with self-collision", &|| Ours::COLLIDING.run(joggers, 120)),
    ];
    compare_by_particle(entrants)
}

/// The notch runs across under the banner's own weight.
fn tearing() -> Result<(), String> {
    const VERTICES: u32 = 128;
    let notched = |world: &mut World| {
        banner::banner(world, VERTICES, 60.0);
        world.resource_mut::<Schedules>().add_systems(Update, banner::notch);
    };
    let pulled = |world: &mut World| {
        let cloth = banner::banner(world, VERTICES, 60.0);
        banner::rip(world, cloth, VERTICES);
        world.resource_mut::<Schedules>().add_systems(FixedUpdate, banner::haul);
    };
    let entrants: &[Entrant] = &[
        ("Notched, 10 substeps", &|| Ours::COLLIDING.run(notched, 120)),
        ("The same without self-collision", &|| Ours::PLAIN.run(notched, 120)),
        ("Pulled, default settings", &|| {
            Ours { substeps: None, ..Ours::COLLIDING }.run(pulled, 200)
        }),
    ];
    print_header(&["128×128 banner", "Particles added", "Usual step, ms", "Longest, ms", "Ratio"]);
    for ((name, _), Timing { steps, stats, .. }) in entrants.iter().zip(race(entrants)?) {
        // Nothing tears in the first steps.
        let usual = steps[5..20].iter().sum::<f64>() / 15.0;
        let (longest, added) =
            (steps.into_iter().fold(0.0, f64::max), stats.particles - VERTICES * VERTICES);
        println!("| {name} | {added} | {usual:.2} | {longest:.2} | {:.2} |", longest / usual);
    }
    Ok(())
}

/// The capes hang straight from the start, so that they soon sleep.
fn sleep() -> Result<(), String> {
    let capes = |sleep: ClothSleep| {
        move |world: &mut World| {
            scenes::capes(world, 1000);
            world
                .query::<&mut Transform>()
                .iter_mut(world)
                .for_each(|mut it| it.rotation = Quat::IDENTITY);
            world.insert_resource(sleep);
        }
    };
    let awake =
        |threads: usize| Ours { threads, ..Ours::COLLIDING }.run(capes(ClothSleep::NEVER), 10);
    let asleep = || Ours::COLLIDING.run(capes(ClothSleep::default().with_seconds(0.1)), 100);
    let timings = race(&[("", &|| awake(1)), ("", &|| awake(2)), ("", &asleep)])?;
    if timings[2].stats.awake_particles > 0 {
        return Err("the capes did not fall asleep".into());
    }
    let asleep = timings[2].steps[60..].iter().sum::<f64>() / 40.0;
    print_header(&["1,000 capes", "Solver awake, ms", "Frame asleep, ms", "Share"]);
    for (name, timing) in ["One thread", "Two threads"].iter().zip(&timings) {
        let solver: f64 = timing.stages.iter().sum();
        println!("| {name} | {solver:.1} | {asleep:.2} | {:.1}% |", 100.0 * asleep / solver);
    }
    Ok(())
}

/// One cloth of 5 cm leaves, 20 cm apart, in an updraught that mixes them. Only the last steps count.
fn leaves() -> Result<(), String> {
    let cloud = |count: u32, ours: Ours| {
        let spawn = move |world: &mut World| {
            let side = (count as f32).cbrt().ceil() as u32;
            let leaf = |it: u32| {
                let place =
                    0.2 * UVec3::new(it % side, it / side % side, it / side / side).as_vec3();
                let [x, y, z] = [2.4, 1.7, 0.9].map(|angle| angle * it as f32);
                let turn = Quat::from_euler(EulerRot::XYZ, x, y, z);
                [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::X + Vec3::Y].map(|it| place + turn * it * 0.05)
            };
            let faces = |it: u32| [[0, 1, 2], [2, 1, 3]].map(|face| face.map(|k| 4 * it + k));
            world.spawn((
                ClothParticles::new((0..count).flat_map(leaf).collect::<Vec<_>>()),
                ClothConstraints::from_triangles((0..count).flat_map(faces)),
            ));
            let mut settings = world.resource_mut::<ClothSettings>();
            (settings.wind, settings.turbulence) = (Vec3::Y * 3.0, 0.8);
        };
        move || {
            let mut timing = ours.run(spawn, 240)?;
            timing.steps.drain(..220);
            Ok(timing)
        }
    };
    compare_by_particle(&[
        ("250 leaves", &cloud(250, Ours::COLLIDING)),
        ("2,500 leaves", &cloud(2500, Ours::COLLIDING)),
        ("25,000 leaves", &cloud(25_000, Ours::COLLIDING)),
        ("250 leaves in `Surface`", &cloud(250, Ours::SURFACE)),
        ("2,500 leaves in `Surface`", &cloud(2500, Ours::SURFACE)),
        ("25,000 leaves in `Surface`", &cloud(25_000, Ours::SURFACE)),
    ])
}

fn level() -> Result<(), String> {
    let rounds = (0..3).map(|_| time_level(&mut Headless::minimal(|_| ())?, 180, 3600));
    println!("\n{}", level_table(&rounds.collect::<Result<Vec<_>, _>>()?));
    Ok(())
}

fn overload() -> Result<(), String> {
    println!("\n{}", time_overload(&mut Headless::minimal(|_| ())?, 10.0)?);
    Ok(())
}

fn compare_by_particle(entrants: &[Entrant]) -> Result<(), String> {
    let timings = race(entrants)?;
    let each = |timing: &Timing| 1e6 * timing.mean() / f64::from(timing.stats.particles);
    print_header(&["Scene", "Particles", "ms a step", "ns a particle", "Ratio"]);
    for ((name, _), it) in entrants.iter().zip(&timings) {
        let ratio = each(it) / each(&timings[0]);
        println!(
            "| {name} | {} | {:.2} | {:.0} | {ratio:.2} |",
            it.stats.particles,
            it.mean(),
            each(it)
        );
    }
    Ok(())
}

fn build() -> Result<(), String> {
    let [total, longest] = ours::time_build(317)?;
    println!(
        "\nA 317×317 hanging sheet runs {total:.0} ms after its spawn; no frame takes over {longest:.1} ms."
    );
    Ok(())
}
