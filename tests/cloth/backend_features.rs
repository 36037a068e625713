//! The two backends against each other, feature by feature.

use avian3d::prelude::{Collider, LockedAxes, Mass, Position, RigidBody};
use bevy::prelude::*;
use bevy_drape::{
    ClothBackend::{Cpu, Gpu},
    prelude::*,
};
use drape_support::{
    games::GamesPlugin,
    scenes::{floor, level},
};

use crate::rig::*;

/// In m, for cloth that bends fast. The CPU holds its bending for a few substeps, and the GPU does not.
const WHIPPING_TOLERANCE: f32 = 1.5e-3;

/// `play` gives the points to compare, with its feature or without. The backends must agree to `tolerance`
/// m, and the feature must make ten times that difference.
#[track_caller]
fn compare(tolerance: f32, play: impl Fn(&mut Rig, bool) -> Vec<Vec3>) {
    let [on_cpu, on_gpu, without] =
        [(Cpu, true), (Gpu, true), (Cpu, false)].map(|(backend, has_it)| {
            let mut rig = Rig::with(options_for(backend), |app| _ = app.add_plugins(GamesPlugin));
            let points = play(&mut rig, has_it);
            assert_eq!(rig.errors(), []);
            points
        });
    let gap = furthest_apart(&on_cpu, &on_gpu);
    // A tear adds particles after the others.
    let effect = furthest_apart(&on_cpu[..without.len()], &without);
    println!("{gap} m apart, where the feature makes {effect} m");
    assert!(gap < tolerance && effect > 10.0 * tolerance);
}

fn frames(rig: &mut Rig, count: u32) {
    rig.run(0);
    (0..count).for_each(|_| rig.frame_of(1));
    rig.run(0);
}

/// Cuts down through the line between two points, given as x and z.
fn cut(rig: &mut Rig, start: Vec2, end: Vec2) {
    let [from, to] = [start, end].map(|it| [-5.0, 5.0].map(|y| Vec3::new(it.x, y, it.y)));
    rig.world_mut().write_message(ClothCut::stroke(from, to));
    rig.run(0);
}

#[test]
fn surfaces_that_land_on_each_other() {
    compare(1e-3, |rig, has_it| {
        let mode = if has_it { SelfCollision::Surface } else { SelfCollision::Off };
        let askew = Transform::from_rotation(Quat::from_rotation_y(0.4)) * level(0.05);
        let lower = rig.cloth((sheet(0.5, 6), border(6), mode, level(0.0)));
        let upper = rig.cloth((sheet(0.25, 5), Fabric::LEATHER, mode, askew));
        frames(rig, 12);
        [lower, upper].map(|it| rig.positions(it)).concat()
    });
}

#[test]
fn a_seam_and_a_grab() {
    compare(WHIPPING_TOLERANCE, |rig, has_it| {
        let upper = rig.cloth((sheet(0.4, 9), Pins::above(0.2), Transform::IDENTITY));
        let lower =
            rig.cloth((sheet(0.4, 9), Fabric::DENIM, Transform::from_xyz(0.0, -0.45, 0.02)));
        let pairs: Vec<[u32; 2]> = (0..9).map(|it| [72 + it, it]).collect();
        has_it.then(|| rig.spawn(ClothSeam::new(upper, lower, pairs)));
        rig.spawn((
            ClothGrab::new(lower, ClothPoint::vertex(76)),
            Transform::from_xyz(0.0, -0.5, 0.2),
        ));
        frames(rig, 20);
        [upper, lower].map(|it| rig.positions(it)).concat()
    });
}

#[test]
fn a_body_in_a_hammock() {
    // The GPU's pushes arrive a frame later, so the two agree once the ball rests.
    compare(2e-3, |rig, has_it| {
        let fabric = Fabric::RUBBER.with_damping(5.0);
        let hammock = rig.cloth((sheet(1.0, 9), border(9), fabric, SelfCollision::Off, level(0.0)));
        let place = Transform::from_xyz(if has_it { 0.0 } else { 9.0 }, 0.16, 0.0);
        let ball = rig.spawn((RigidBody::Dynamic, Collider::sphere(0.15), Mass(1.0), place));
        rig.insert(ball, LockedAxes::ALL_LOCKED.unlock_translation_y());
        rig.run(0);
        (0..80).for_each(|_| rig.frame_of(2));
        rig.run(0);
        let ball = has_it.then(|| rig.get::<Position>(ball).0);
        rig.positions(hammock).into_iter().chain(ball).collect()
    });
}

#[test]
fn a_guide_on_a_moving_wearer() {
    compare(1e-3, |rig, has_it| {
        let wearer = rig.spawn(Transform::IDENTITY);
        let cloth = rig.cloth((sheet(0.6, 13), Pins::above(0.3).attached_to(wearer), level(0.0)));
        let guide =
            ClothGuide::default().with_max_distance(0.15).with_backstop(0.1).with_pull(40.0);
        has_it.then(|| rig.insert(cloth, guide));
        rig.run(0);
        for frame in 1..=20 {
            let turn = Quat::from_rotation_y(0.02 * frame as f32);
            rig.insert(
                wearer,
                Transform::from_xyz(0.02 * frame as f32, 0.0, 0.0).with_rotation(turn),
            );
            rig.frame_of(1);
        }
        rig.run(0);
        [rig.positions(cloth), rig.drawn_positions(cloth)].concat()
    });
}

#[test]
fn a_restore_of_torn_cloth_in_the_wind() {
    compare(1e-3, |rig, has_it| {
        *rig.settings() = ClothSettings::default().with_wind(Vec3::X * 2.0).with_gusts(0.5);
        floor(rig.world_mut());
        let cloth = rig.cloth((sheet(0.6, 13), Pins::above(0.3), Fabric::DENIM, level(0.5)));
        rig.run(0);
        cut(rig, Vec2::new(0.02, 0.0), Vec2::new(0.02, 1.0));
        frames(rig, 6);
        rig.insert(cloth, TakeClothSnapshot);
        rig.run(0);
        let taken = rig.world_mut().resource_mut::<Messages<ClothSnapshotTaken>>().drain().next();
        frames(rig, 20);
        has_it.then(|| rig.insert(cloth, RestoreClothSnapshot(taken.unwrap().snapshot)));
        frames(rig, 8);
        rig.positions(cloth)
    });
}

/// A patch holds 512 particles, so a sheet of this many to a side has at least four.
const SIDE: u32 = 40;

#[test]
fn a_cut_across_several_patches() {
    compare(WHIPPING_TOLERANCE, |rig, has_it| {
        let cloth = rig.cloth((sheet(1.0, SIDE), Pins::above(0.5), SelfCollision::Off, level(0.0)));
        frames(rig, 2);
        has_it.then(|| cut(rig, Vec2::new(-1.0, -0.8), Vec2::new(1.0, 0.8)));
        frames(rig, 12);
        assert!(!has_it || rig.positions(cloth).len() as u32 >= SIDE * SIDE + SIDE);
        rig.positions(cloth)
    });
}

#[test]
fn a_tear_across_several_patches() {
    // Which edge gives first is chaotic, so this compares where the tear ran and what it let fall.
    let [on_cpu, on_gpu] = [Cpu, Gpu].map(|backend| {
        let mut rig = Rig::new(backend);
        let fabric = Fabric::default().with_strength(0.7 * 9.81 * Fabric::COTTON.density);
        let cloth = rig.cloth((sheet(1.0, SIDE), Pins::above(0.5), fabric, SelfCollision::Off));
        frames(&mut rig, 45);
        let positions = rig.positions(cloth);
        let added = (positions.len() as u32 - SIDE * SIDE) as f32;
        let fallen = positions.iter().filter(|it| it.y < 0.3).count() as f32;
        [added, fallen / positions.len() as f32, center(&positions).y]
    });
    println!("particles added, their share that fell, and mean height: {on_cpu:?} and {on_gpu:?}");
    assert!(on_cpu[0] >= SIDE as f32 && on_cpu[2] < -0.3);
    assert!(on_cpu.iter().zip(on_gpu).all(|(cpu, gpu)| (gpu / cpu - 1.0).abs() < 0.15));
}
