//! Avian's colliders act on cloth as they are.

use avian3d::{parry::shape::SharedShape, prelude::*};
use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::scenes::level;

use super::*;

/// A small sheet about to fall on whatever is at `x`.
fn drop_sheet(rig: &mut Rig, x: f32) -> Entity {
    rig.cloth((
        sheet(0.2, 5),
        SelfCollision::Off,
        level(0.0).with_translation(Vec3::new(x, 0.55, 0.0)),
    ))
}

fn top_of(rig: &Rig, cloth: Entity) -> f32 {
    greatest(rig.positions(cloth).iter().map(|it| it.y))
}

#[test]
fn every_shape_holds_a_sheet_up_at_its_top() {
    let mut rig = avian_rig();
    let lying = Quat::from_rotation_x(std::f32::consts::FRAC_PI_2);
    let corners =
        (0..8).map(|it| Vec3::new((it & 1) as f32, (it >> 1 & 1) as f32, (it >> 2) as f32) - 0.5);
    let shapes = [
        (Collider::sphere(0.5), Vec3::ONE),
        (Collider::sphere(0.25), Vec3::new(4.0, 2.0, 3.0)),
        (Collider::cuboid(0.5, 0.5, 0.5), Vec3::new(1.0, 2.0, 1.0)),
        (Collider::round_cuboid(0.8, 0.8, 0.8, 0.1), Vec3::ONE),
        (
            Collider::capsule_endpoints(0.3, Vec3::new(-0.4, 0.2, 0.0), Vec3::new(0.4, 0.2, 0.0)),
            Vec3::ONE,
        ),
        (Collider::cylinder(0.4, 1.0), Vec3::ONE),
        (Collider::convex_hull(corners.collect()).unwrap(), Vec3::ONE),
        (Collider::heightfield(vec![vec![0.5; 3]; 3], Vec3::ONE), Vec3::ONE),
        (
            Collider::compound(vec![(Vec3::Y * 0.1, lying, Collider::cuboid(0.5, 0.5, 0.3))]),
            Vec3::splat(2.0),
        ),
    ];
    let mut cloths = Vec::new();
    for (x, (shape, scale)) in (0..).map(|it| 3.0 * it as f32).zip(shapes) {
        rig.spawn((RigidBody::Static, shape, Transform::from_xyz(x, 0.0, 0.0).with_scale(scale)));
        cloths.push(drop_sheet(&mut rig, x));
    }
    let body = rig.spawn((RigidBody::Kinematic, Transform::from_xyz(-4.0, 0.2, 0.0)));
    rig.spawn((Collider::cuboid(1.0, 0.2, 1.0), Transform::from_xyz(1.0, 0.2, 0.0), ChildOf(body)));
    cloths.push(drop_sheet(&mut rig, -3.0));
    rig.spawn((
        RigidBody::Static,
        Collider::half_space(Vec3::Y),
        Transform::from_xyz(0.0, 0.2, 0.0),
    ));
    let on_the_ground = drop_sheet(&mut rig, -9.0);
    rig.run(40);
    for (index, &cloth) in cloths.iter().enumerate() {
        assert!(
            (top_of(&rig, cloth) - 0.503).abs() < 0.006,
            "shape {index}: {}",
            top_of(&rig, cloth)
        );
    }
    assert!((top_of(&rig, on_the_ground) - 0.202).abs() < 0.002);
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_sheet_falls_through_sensors_other_layers_and_what_is_disabled_as_if_they_were_not_there() {
    let mut rig = avian_rig();
    let xs = [0.0, 4.0, 8.0, 12.0, 16.0, 20.0];
    let cloths = xs.map(|x| drop_sheet(&mut rig, x));
    let [sensor, shy, disabled, spurned, solid] = [1, 2, 3, 4, 5].map(|it| {
        rig.spawn((
            RigidBody::Static,
            Collider::cuboid(1.0, 1.0, 1.0),
            Transform::from_xyz(xs[it], 0.0, 0.0),
        ))
    });
    rig.insert(sensor, Sensor);
    rig.insert(shy, CollisionLayers::from_bits(1, 2));
    rig.insert(disabled, ColliderDisabled);
    rig.insert(spurned, CollisionLayers::from_bits(4, !0));
    rig.insert(cloths[4], CollisionLayers::from_bits(1, !4));
    rig.run(30);
    let heights = |rig: &Rig, cloth: Entity| -> Vec<f32> {
        rig.positions(cloth).iter().map(|it| it.y).collect()
    };
    assert!(top_of(&rig, cloths[0]) < 0.3 && top_of(&rig, cloths[5]) > 0.5);
    for &cloth in &cloths[1..5] {
        assert!(
            heights(&rig, cloth)
                .iter()
                .zip(heights(&rig, cloths[0]))
                .all(|(a, b)| (a - b).abs() < 1e-4)
        );
    }

    rig.insert(solid, Sensor);
    rig.run(20);
    assert!(top_of(&rig, cloths[5]) < 0.4);
}

#[test]
fn colliders_follow_their_changes_and_far_ones_cost_nothing() {
    let mut rig = avian_rig();
    for index in 0..200 {
        rig.spawn((Collider::sphere(0.1), Transform::from_xyz(20.0 + index as f32, 0.0, 0.0)));
    }
    let lift =
        rig.spawn((RigidBody::Kinematic, Collider::cuboid(1.0, 1.0, 1.0), Transform::IDENTITY));
    let cloth = drop_sheet(&mut rig, 0.0);
    rig.run(20);
    let count = |rig: &mut Rig| rig.world_mut().query::<&ClothCollider>().iter(rig.world()).count();
    assert_eq!(count(&mut rig), 1);

    rig.insert(lift, LinearVelocity(Vec3::Y * 0.3));
    rig.run(20);
    assert!((top_of(&rig, cloth) - 0.602).abs() < 0.002);
    rig.insert(lift, (LinearVelocity::ZERO, Collider::cuboid(1.0, 0.8, 1.0)));
    rig.run(30);
    assert!((top_of(&rig, cloth) - 0.502).abs() < 0.002 && count(&mut rig) == 1);
    rig.world_mut().entity_mut(lift).remove::<Collider>();
    rig.run(20);
    assert!(top_of(&rig, cloth) < 0.4 && count(&mut rig) == 0);
}

#[test]
fn a_characters_limbs_stand_in_for_its_capsule_and_what_is_shrunk_away_does_no_harm() {
    let mut rig = avian_rig();
    let body = rig.spawn((RigidBody::Kinematic, Collider::capsule(0.3, 0.4), Transform::IDENTITY));
    rig.spawn((ClothCollider::tapered_capsule(0.3, 0.25, 0.1), ChildOf(body)));
    let shrunk = rig.spawn((Collider::cuboid(1.0, 1.0, 1.0), Transform::from_xyz(3.0, 0.0, 0.0)));
    let cloths = [0.0, 3.0].map(|x| drop_sheet(&mut rig, x));
    rig.run(10);
    rig.insert(shrunk, Transform::from_xyz(3.0, 0.0, 0.0).with_scale(Vec3::ZERO));
    rig.run(20);
    assert!((top_of(&rig, cloths[0]) - 0.305).abs() < 0.01 && top_of(&rig, cloths[1]) < 0.3);
    assert_eq!(rig.errors(), []);
}

#[test]
fn cloth_rests_on_a_rounded_border_and_follows_it_round() {
    let mut rig = avian_rig();
    rig.settings().substeps = sized(None, Some(3));
    let tilted = Quat::from_rotation_z(std::f32::consts::FRAC_PI_4);
    let corners = Vec::from_iter(
        (0..8).map(|it| 0.8 * (UVec3::new(it & 1, it >> 1 & 1, it >> 2).as_vec3() - 0.5)),
    );
    let [a, b, c] = [Vec3::X, Vec3::Z, Vec3::NEG_ONE].map(|it| it.with_y(0.4));
    // Each is 0.5 m high with its border, and the box stands on an edge.
    let shapes = [
        (SharedShape::round_cylinder(0.4, 0.4, 0.1), default()),
        (SharedShape::round_convex_hull(&corners, 0.1).unwrap(), default()),
        (SharedShape::round_triangle(a, b, c, 0.1), default()),
        (SharedShape::round_cuboid(0.02_f32.sqrt(), 0.02_f32.sqrt(), 0.4, 0.3), tilted),
    ];
    let cloths = Vec::from_iter((0..).zip(shapes).map(|(index, (shape, rotation))| {
        let place = Transform::from_xyz(3.0 * index as f32, 0.0, 0.0).with_rotation(rotation);
        rig.spawn((RigidBody::Static, Collider::from(shape), place));
        drop_sheet(&mut rig, place.translation.x)
    }));
    rig.run(16);
    let tops = Vec::from_iter(cloths.iter().map(|&it| top_of(&rig, it)));
    assert!(tops.iter().all(|it| (it - 0.503).abs() < 0.004), "{tops:?}");
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_collider_that_was_made_from_a_cloths_mesh_stops_nothing_while_that_is_cloth() {
    let mut rig = avian_rig();
    rig.settings().substeps = Some(1);
    let corners = [Vec3::X, Vec3::NEG_ONE, Vec3::Z].map(|it| it.with_y(0.0));
    let shape = (RigidBody::Static, Collider::trimesh(corners.into(), vec![[0, 1, 2]]));
    let cloth = rig.cloth((sheet(0.1, 2), Pins::above(0.05), shape));
    let drop_ball = |rig: &mut Rig| {
        let place = Transform::from_xyz(-0.3, 0.11, -0.3);
        let ball = rig.spawn((RigidBody::Dynamic, Collider::sphere(0.1), place));
        play(rig, 24, 3);
        rig.get::<Position>(ball).y
    };
    assert!(drop_ball(&mut rig) < -0.2);
    rig.world_mut().entity_mut(cloth).remove::<Cloth>();
    assert!(drop_ball(&mut rig) > 0.09);
}
