//! Gravity and time for one cloth.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::scenes::level;

use super::BACKEND;
use crate::rig::*;

fn loose(rig: &mut Rig, x: f32, scales: impl Bundle) -> Entity {
    rig.cloth((sheet(0.4, 5), UNDAMPED, Transform::from_xyz(x, 0.0, 0.0), scales))
}

fn height(rig: &Rig, cloth: Entity) -> f32 {
    center(&rig.positions(cloth)).y
}

#[test]
fn a_fall_goes_with_gravity_and_with_the_square_of_time() {
    let mut rig = Rig::new(BACKEND);
    let scales =
        [(1.0, 1.0), (0.25, 1.0), (-1.0, 1.0), (0.0, 1.0), (1.0, 0.5), (0.5, 2.0), (1.0, 0.0)];
    let cloths = scales.iter().zip(0..).map(|(&(gravity, time), index)| {
        loose(&mut rig, 3.0 * index as f32, (ClothGravityScale(gravity), ClothTimeScale(time)))
    });
    let cloths: Vec<Entity> = cloths.collect();
    rig.run(30);
    for ((gravity, time), cloth) in scales.into_iter().zip(cloths) {
        let acceleration = -9.81 * gravity * time * time;
        let (fall, speed) = (height(&rig, cloth), rig.velocity(cloth).y);
        assert!((fall - 0.125 * acceleration).abs() < 0.012, "{gravity}, {time}: {fall} m");
        assert!((speed - 0.5 * acceleration).abs() < 0.01, "{gravity}, {time}: {speed} m/s");
    }
    assert_eq!(rig.errors(), []);
}

#[test]
fn at_half_speed_it_swings_in_the_wind_as_it_would_in_half_the_steps() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().wind = Vec3::Z * -2.0;
    let [usual, slow] = [(0.0, 1.0, 20), (3.0, 0.5, 10)].map(|(x, time, substeps)| {
        let place = level(0.0).with_translation(Vec3::X * x);
        let timing = (ClothTimeScale(time), ClothSubsteps(substeps));
        rig.cloth((sheet(0.4, 6), Pins::above(0.2), place, timing))
    });
    rig.run(20);
    let expected: Vec<Vec3> = rig.positions(usual).iter().map(|it| it + Vec3::X * 3.0).collect();
    assert!(furthest_apart(&rig.positions(slow), &expected) > 0.1);
    rig.run(20);
    let gap = furthest_apart(&rig.positions(slow), &expected);
    assert!(gap < 0.01, "{gap} m");
}

#[test]
fn it_goes_on_at_its_old_speed_after_its_time_has_slowed_and_stood_still() {
    let mut rig = Rig::new(BACKEND);
    let cloth = loose(&mut rig, 0.0, ());
    rig.run(12);
    for (time, steps) in [(0.25, 24), (0.0, 10), (1.0, 12)] {
        rig.insert(cloth, ClothTimeScale(time));
        rig.run(steps);
        assert_eq!(*rig.get::<ClothActivity>(cloth) == ClothActivity::Paused, time == 0.0);
    }
    // Half a second of its own has passed.
    let (fall, speed) = (height(&rig, cloth), rig.velocity(cloth).y);
    assert!(
        (fall + 0.125 * 9.81).abs() < 0.012 && (speed + 0.5 * 9.81).abs() < 0.01,
        "{fall}, {speed}"
    );
}

#[test]
fn slow_cloth_keeps_its_pins_on_an_anchor_that_keeps_the_worlds_time() {
    for time in [0.0, 0.1] {
        let mut rig = Rig::new(BACKEND);
        let wearer = rig.spawn(Transform::IDENTITY);
        let cape =
            rig.cloth((sheet(0.4, 6), Pins::above(0.2).attached_to(wearer), ClothTimeScale(time)));
        rig.run(0);
        for step in 1..=20 {
            rig.insert(wearer, Transform::from_xyz(0.0, 0.0, 0.05 * step as f32));
            rig.frame_of(1);
        }
        rig.run(2);
        let (pin, stretch) = (rig.drawn_positions(cape)[0], rig.strain(cape).worst);
        assert!(
            pin.distance(Vec3::new(-0.2, 0.2, 1.0)) < 1e-3 && stretch < 0.1,
            "{time}: {pin}, {stretch}"
        );
    }
}

#[test]
fn a_bad_scale_is_named_and_counts_as_one() {
    let mut rig = Rig::new(BACKEND);
    let cloths = [
        loose(&mut rig, 0.0, ClothGravityScale(f32::NAN)),
        loose(&mut rig, 3.0, ClothTimeScale(-1.0)),
        loose(&mut rig, 6.0, ClothTimeScale(f32::INFINITY)),
    ];
    rig.run(6);
    assert!(cloths.iter().all(|&it| (rig.velocity(it).y + 0.981).abs() < 0.01));
    let count =
        |name: &str| rig.errors().iter().filter(|it| it.problem.to_string().contains(name)).count();
    assert_eq!((count("ClothGravityScale"), count("ClothTimeScale")), (1, 2));
}
