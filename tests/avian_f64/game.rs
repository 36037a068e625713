//! A game on Avian's `f64`, for `scripts/test-avian-f64`: a box lands in a hammock, and a sheet on a cylinder.
//! The workspace cannot build it, since its own Avian is `f32`.

use avian3d::prelude::*;
use bevy::{mesh::MeshPlugin, prelude::*, time::TimeUpdateStrategy};
use bevy_drape::{ClothPush, prelude::*};

const SIDE: u32 = 15;

fn main() {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, AssetPlugin::default(), MeshPlugin))
        .add_plugins((PhysicsPlugins::default(), ClothPlugin::default()))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1));
    app.finish();
    app.cleanup();

    let world = app.world_mut();
    let sheet = Cloth::sheet(Vec2::ONE, UVec2::splat(SIDE));
    let level = |x: f32| {
        Transform::from_xyz(x, 0.0, 0.0).with_rotation(Quat::from_rotation_x(-90_f32.to_radians()))
    };
    let ends = Pins::edge(Vec3::Y).and(Pins::edge(Vec3::NEG_Y));
    world.spawn((sheet.clone(), ends, Fabric::CANVAS, level(0.0)));
    let cargo = (RigidBody::Dynamic, Collider::cuboid(0.25, 0.25, 0.25), Mass(1.0));
    let cargo = world.spawn((cargo, SleepingDisabled, Transform::from_xyz(0.0, 0.2, 0.0))).id();
    let cover = world.spawn((sheet, ClothReadback::default(), level(5.0))).id();
    world.spawn((
        RigidBody::Static,
        Collider::cylinder(0.4, 0.2),
        Transform::from_xyz(5.0, -0.2, 0.0),
    ));
    (0..320).for_each(|_| app.update());

    let world = app.world();
    let height: f64 = world.get::<Position>(cargo).unwrap().y;
    let force = world.get::<ClothPush>(cargo).unwrap().acceleration.y;
    let top = world.get::<ClothReadback>(cover).unwrap().positions()[(SIDE * SIDE / 2) as usize].y;
    println!("The box rests at {height} m on {force} N, and the cover at {top} m");
    assert!((0.0..0.13).contains(&height) && (force - 9.81).abs() < 0.5);
    assert!((-0.1..-0.08).contains(&top));
}
