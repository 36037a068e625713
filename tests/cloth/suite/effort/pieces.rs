//! Pieces that come off sleep by themselves, and stop once they have fallen out of the world.

use avian3d::prelude::*;
use bevy_drape::ClothActivity::{Asleep, Awake};
use drape_support::games::GamesPlugin;

use super::*;

const SLEEP: ClothSleep = ClothSleep::NEVER.with_speed(0.01).with_seconds(0.2);

#[test]
fn a_piece_that_falls_wakes_only_what_is_near_it_and_stops_below_the_world() {
    let mut rig = Rig::new(BACKEND);
    rig.insert_resource(SLEEP.with_fall_depth(3.0));
    let banner = rig.cloth((curtain(Vec3::ZERO), UNDAMPED.with_damping(2.0)));
    rig.run(0);
    cut_at(&mut rig, Vec3::Y * 0.01);
    play(&mut rig, 45);
    assert!(lowest(&rig, banner) < -2.0);
    // This hangs between the two pieces, inside the box around both.
    let between = rig.cloth(curtain(Vec3::NEG_Y * 0.8));
    rig.insert_resource(SLEEP.with_fall_depth(12.0));
    play(&mut rig, 25);
    assert_eq!([banner, between].map(|it| activity(&rig, it)), [Awake, Asleep]);
    assert!(
        rig.stats().awake_particles < rig.positions(banner).len() as u32,
        "the pinned piece sleeps"
    );

    play(&mut rig, 50);
    let depth = -lowest(&rig, banner);
    assert!(activity(&rig, banner) == Asleep && (12.0..14.5).contains(&depth), "{depth} m");
}

#[test]
fn a_piece_on_the_floor_sleeps_while_the_rest_flaps_and_wakes_when_struck() {
    let mut rig = Rig::new(BACKEND);
    rig.insert_resource(SLEEP);
    rig.spawn((ClothCollider::plane(), Transform::from_xyz(0.0, -1.5, 0.0)));
    let wearer = rig.spawn(Transform::IDENTITY);
    let cloth = rig.cloth((sheet(0.4, 5), Pins::above(0.2).attached_to(wearer), level(0.0)));
    rig.run(0);
    let [from, to] = [-1.0, 1.0].map(|x| [-1.0, 1.0].map(|y| Vec3::new(x, y, 0.03)));
    rig.world_mut().write_message(ClothCut::stroke(from, to));
    rig.run(0);
    let fallen =
        |rig: &Rig| Vec::from_iter(rig.positions(cloth).into_iter().filter(|it| it.y < -1.0));
    let mut step = 0.0_f32;
    let mut sway = |rig: &mut Rig| {
        step += 1.0;
        rig.insert(wearer, Transform::from_xyz(0.1 * (0.3 * step).sin(), 0.0, 0.0));
        rig.frame_of(3);
    };
    let count = rig.positions(cloth).len() as u32;
    assert!((0..120).any(|_| {
        sway(&mut rig);
        rig.stats().awake_particles < count
    }));
    sway(&mut rig);
    let lying = fallen(&rig);
    (0..5).for_each(|_| sway(&mut rig));
    assert!(activity(&rig, cloth) == Awake && rig.top_speed(cloth) > 0.1);
    assert!(furthest_apart(&fallen(&rig), &lying) < 1e-6 && lying.len() >= 10);
    assert_eq!(rig.stats().awake_particles, count - lying.len() as u32);

    rig.spawn((
        ClothCollider::sphere(0.15),
        Transform::from_translation(center(&lying) - Vec3::Y * 0.1),
    ));
    (0..3).for_each(|_| sway(&mut rig));
    assert!(rig.stats().awake_particles == count && furthest_apart(&fallen(&rig), &lying) > 0.02);
}

#[test]
fn a_whole_cloth_stops_below_the_lowest_floor_even_if_that_is_avians_and_far() {
    let mut rig = Rig::with(options_for(BACKEND), |app| _ = app.add_plugins(GamesPlugin));
    rig.insert_resource(ClothSleep::NEVER.with_fall_depth(1.0));
    rig.spawn((ClothCollider::sphere(0.1), Transform::from_xyz(9.0, 0.0, 0.0)));
    rig.spawn((
        RigidBody::Static,
        Collider::cuboid(2.0, 1.0, 2.0),
        Transform::from_xyz(0.0, -8.5, 0.0),
    ));
    let [landing, missing] = [0.0, 5.0]
        .map(|x| rig.cloth((sheet(0.4, 3), UNDAMPED, level(0.0).with_translation(Vec3::X * x))));
    play(&mut rig, 110);
    assert!((lowest(&rig, landing) + 8.0).abs() < 0.02, "{}", lowest(&rig, landing));
    assert!(activity(&rig, missing) == Asleep && (-11.5..-10.0).contains(&lowest(&rig, missing)));
}

#[test]
fn sewn_cloths_stop_together_below_the_world() {
    let mut rig = Rig::new(BACKEND);
    rig.insert_resource(ClothSleep::NEVER.with_fall_depth(1.0));
    rig.spawn((ClothCollider::sphere(0.1), Transform::from_xyz(9.0, 0.0, 0.0)));
    let pair =
        [0.0, -0.4].map(|y| rig.cloth((sheet(0.4, 3), UNDAMPED, Transform::from_xyz(0.0, y, 0.0))));
    rig.spawn(ClothSeam::new(pair[0], pair[1], [[6, 0], [8, 2]]));
    play(&mut rig, 60);
    assert_eq!(pair.map(|it| activity(&rig, it)), [Asleep; 2]);
    let [upper, lower] = pair.map(|it| rig.positions(it));
    assert!(upper[6].distance(lower[0]) < 0.001 && (-3.0..-1.5).contains(&upper[6].y));
}

#[test]
fn a_sleeping_piece_falls_again_after_a_reset() {
    let mut rig = Rig::new(BACKEND);
    rig.insert_resource(SLEEP);
    rig.spawn((ClothCollider::plane(), Transform::from_xyz(0.0, -0.8, 0.0)));
    let cloth = rig.cloth((curtain(Vec3::ZERO), SelfCollision::Off));
    rig.run(0);
    cut_at(&mut rig, Vec3::Y * 0.01);
    play(&mut rig, 240);
    assert_eq!(activity(&rig, cloth), Asleep);
    rig.insert(cloth, ClothTeleport::ResetShape);
    rig.run(0);
    assert!(lowest(&rig, cloth) > -0.21);
    play(&mut rig, 40);
    assert!(lowest(&rig, cloth) < -0.75, "{}", lowest(&rig, cloth));
}
