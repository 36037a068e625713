//! Drag, lift, gusts, eddies and zones.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{
    props::flag,
    scenes::level,
    theory::{G, terminal_speed},
};

use super::{BACKEND, sized};
use crate::rig::*;

#[test]
fn a_level_sheet_falls_at_its_terminal_speed_and_an_upright_one_faster() {
    let mut rig = Rig::new(BACKEND);
    let fabric = Fabric::default().with_damping(0.0);
    let [flat, upright] = [level(0.0), Transform::from_xyz(3.0, 0.0, 0.0)]
        .map(|place| rig.cloth((sheet(1.0, 6), fabric, place)));
    rig.run(60);
    let terminal = (2.0 * fabric.density * G / (1.2 * fabric.drag)).sqrt();
    assert!((-rig.velocity(flat).y / terminal - 1.0).abs() < 0.01, "{}", rig.velocity(flat));
    assert!(-rig.velocity(upright).y > 4.0 * terminal);
}

#[test]
fn wind_carries_a_free_sheet_as_quadratic_drag_predicts() {
    let mut rig = Rig::new(BACKEND);
    *rig.settings() = ClothSettings::default().with_gravity(Vec3::ZERO).with_wind(Vec3::Z * 3.0);
    let fabric = Fabric::default().with_damping(0.0);
    let cloth = rig.cloth((sheet(1.0, 6), fabric));
    rig.run(30);
    let rate = 0.5 * 1.2 * fabric.drag / fabric.density;
    let expected = 3.0 - 3.0 / (1.0 + rate * 3.0 * 0.5);
    assert!(
        rig.velocity(cloth).distance(Vec3::Z * expected) < 0.02 * expected,
        "{}",
        rig.velocity(cloth)
    );
}

#[test]
fn light_and_heavy_fabrics_fall_at_their_own_terminal_speeds() {
    let mut rig = Rig::new(BACKEND);
    for fabric in [Fabric::SILK, Fabric::LEATHER.with_drag(2.0).with_lift(0.5)] {
        let [speed, right] = terminal_speed(&mut rig, fabric).unwrap();
        assert!((speed / right - 1.0).abs() < 0.02, "{speed} is not {right}");
    }
}

fn weightless(wind: Vec3) -> Rig {
    let mut rig = Rig::new(BACKEND);
    *rig.settings() =
        ClothSettings::default().with_gravity(Vec3::ZERO).with_wind(wind).with_substeps(2);
    rig
}

#[test]
fn a_tilted_sheet_gets_the_drag_and_the_lift_of_its_coefficients() {
    let mut rig = weightless(Vec3::X * 10.0);
    let attack = 0.5_f32;
    let tilted = Transform::from_rotation(Quat::from_rotation_z(-attack)) * level(0.0);
    let lifts = [0.0, 1.2, 4.0];
    let sheets = lifts.map(|lift| {
        let fabric = Fabric::default().with_density(100.0).with_damping(0.0).with_lift(lift);
        rig.cloth((sheet(1.0, 3), fabric, SelfCollision::Off, tilted))
    });
    rig.run(1);
    for (cloth, lift) in sheets.into_iter().zip(lifts) {
        let coefficients = rig.velocity(cloth) * 60.0 * 100.0 / (0.5 * 1.2 * 100.0);
        let right = attack.sin() * Vec3::new(1.2 * attack.sin(), lift * attack.cos(), 0.0);
        assert!(coefficients.distance(right) < 0.02 + 0.02 * lift, "{coefficients} is not {right}");
    }
}

/// A scrap so light that it takes the air's velocity within a step.
fn mote(rig: &mut Rig, at: Vec3) -> Entity {
    let fabric = Fabric::default().with_density(1e-7).with_damping(0.0).with_bending(0.0);
    rig.cloth((sheet(0.01, 2), fabric, SelfCollision::Off, Transform::from_translation(at)))
}

#[test]
fn gusts_rise_and_fall_smoothly_about_the_mean() {
    let mut rig = weightless(Vec3::Z * 10.0);
    (rig.settings().gusts, rig.settings().gust_period) = (0.5, 1.0);
    let mote = mote(&mut rig, Vec3::ZERO);
    rig.run(2);
    let speeds: Vec<f32> = (0..100).map(|_| (rig.run(3), rig.velocity(mote).z).1).collect();
    let (least, most) = (-greatest(speeds.iter().map(|it| -it)), greatest(speeds.clone()));
    assert!((5.0..7.0).contains(&least) && (13.0..15.0).contains(&most), "{least} to {most}");
    assert!((speeds.iter().sum::<f32>() / 100.0 - 10.0).abs() < 0.3);
    assert!(speeds.windows(2).all(|it| (it[1] - it[0]).abs() < 2.5));
}

#[test]
fn eddies_have_the_strength_asked_for_and_no_seam_between_origins() {
    let wind = Vec3::X * 10.0;
    let mut rig = weightless(wind);
    rig.settings().turbulence = 0.2;
    let mut rng = fastrand::Rng::with_seed(1);
    let mut place = || 50.0 * Vec3::new(rng.f32(), rng.f32(), rng.f32());
    let scattered: Vec<Entity> = (0..100).map(|_| mote(&mut rig, place())).collect();
    let pairs =
        [-0.5, 10_239.5].map(|x| [-0.005, 0.005].map(|by| mote(&mut rig, Vec3::X * (x + by))));
    rig.run(1);
    let eddies: Vec<Vec3> = scattered.iter().map(|&it| rig.velocity(it) - wind).collect();
    let strength = (eddies.iter().map(|it| it.length_squared()).sum::<f32>() / 100.0).sqrt();
    assert!((strength - 2.0).abs() < 0.2 && center(&eddies).length() < 0.4, "{strength}");
    assert!(pairs.iter().all(|&[a, b]| rig.velocity(a).distance(rig.velocity(b)) < 0.3));
}

#[test]
fn zones_blow_shelter_fade_and_follow_their_entities() {
    let mut rig = weightless(Vec3::X * 2.0);
    let turned = Transform::from_xyz(0.0, 10.0, 0.0)
        .with_rotation(Quat::from_rotation_z(90_f32.to_radians()));
    let fan = rig.spawn((WindZone::cuboid(Vec3::new(8.0, 1.0, 1.0), Vec3::X * 3.0), turned));
    rig.spawn((
        WindZone::sphere(1.0, Vec3::Z).with_shelter(1.0),
        Transform::from_scale(Vec3::splat(2.0)),
    ));
    let cases = [
        (Vec3::new(0.0, 13.0, 0.0), Vec3::new(2.0, 3.0, 0.0)),
        (Vec3::new(3.0, 10.0, 0.0), Vec3::X * 2.0),
        (Vec3::Y * 1.5, Vec3::Z),
        (Vec3::Z * 1.8, Vec3::new(1.0, 0.0, 0.5)),
    ];
    let motes = cases.map(|(at, _)| mote(&mut rig, at));
    rig.run(1);
    for (mote, (at, wind)) in motes.into_iter().zip(cases) {
        assert!(rig.velocity(mote).distance(wind) < 0.02, "{} at {at}", rig.velocity(mote));
    }
    rig.insert(fan, Transform::from_xyz(0.0, 10.0, 0.0));
    rig.run(2);
    assert!(rig.velocity(motes[1]).distance(Vec3::X * 5.0) < 0.05);
    rig.insert(fan, Transform::from_xyz(0.0, 10.0, 0.0).with_scale(Vec3::new(1.0, 1.0, -1.0)));
    rig.run(2);
    assert!(rig.velocity(motes[1]).distance(Vec3::X * 5.0) < 0.05, "mirrored");
}

#[test]
fn only_wind_that_reaches_a_cloth_or_gas_in_it_raises_its_substeps() {
    let mut rig = Rig::new(BACKEND);
    let ball = rig.mesh(Sphere::new(0.1).mesh().ico(3).unwrap());
    let ball = rig.cloth((ball, Pins::vertices([0])));
    let vent = rig.spawn(WindZone::sphere(1.0, Vec3::Y * 30.0));
    let substeps = [0.5, 1000.0].map(|x| {
        rig.insert(vent, Transform::from_xyz(x, 0.0, 0.0));
        rig.run(1);
        rig.stats().substeps
    });
    rig.insert(ball, Pressure::new(1e-3));
    rig.run(1);
    assert!(substeps == [48, 10] && rig.stats().substeps > 12, "{substeps:?}, {:?}", rig.stats());
}

#[test]
fn a_flag_follows_a_change_of_wind() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().wind = Vec3::X * 8.0;
    let cloth = rig.cloth(flag(Vec2::new(1.5, 1.0), 0.05));
    rig.run(90);
    for (wind, steps) in [(Vec3::X, 0), (Vec3::Z, 180)] {
        rig.settings().wind = wind * 8.0;
        rig.run(steps);
        let heading = center(&rig.positions(cloth)).xz();
        println!("heading {heading}, {:?}", rig.strain(cloth));
        assert!(heading.angle_to(wind.xz()).abs() < 15_f32.to_radians() && heading.length() > 0.5);
    }
}

#[test]
fn any_density_stays_whole_in_a_gale_and_rests_after_it() {
    check_gale(&[0.05, 1.0], sized(8, 3), 15);
}

/// Hangs sheets of each size in 60 m/s. They must rest within `patience` seconds of its end.
pub fn check_gale(sizes: &[f32], vertices: u32, patience: u32) {
    let mut rig = Rig::new(BACKEND);
    *rig.settings() =
        ClothSettings::default().with_wind(Vec3::new(36.0, 0.0, 48.0)).with_turbulence(0.2);
    let mut flags = Vec::new();
    for (layer, (density, size)) in [0.01, 1.0, 100.0]
        .into_iter()
        .flat_map(|it| sizes.iter().map(move |&size| (it, size)))
        .enumerate()
    {
        let (fabric, alone) =
            (Fabric::default().with_density(density), ClothLayers::new(1 << layer, 0));
        flags.push((
            rig.cloth((sheet(size, vertices), Pins::above(0.5 * size), fabric, alone)),
            size,
            density,
        ));
    }
    rig.run(120);
    for &(cloth, size, density) in &flags {
        println!("{size} m of {density} kg/m²: {:?}", rig.strain(cloth));
        let slack = 1.2 + density * G * size / Fabric::COTTON.warp_stiffness;
        assert!(greatest(rig.positions(cloth).iter().map(|it| it.length())) < 1.6 * size * slack);
    }
    rig.settings().wind = Vec3::ZERO;
    let mut calm_tenths = 0;
    while calm_tenths <= 10 {
        rig.frame_of(6);
        let speeds: Vec<f32> = flags.iter().map(|it| rig.top_speed(it.0)).collect();
        calm_tenths = if greatest(speeds.clone()) < 0.01 { calm_tenths + 1 } else { 0 };
        assert!(rig.steps() <= 120 + 60 * u64::from(patience), "{speeds:?}");
    }
    println!("at rest after {} s", rig.steps() / 60 - 2);
}
