//! Pins to the world and to entities.

use std::time::Duration;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_drape::prelude::*;

use super::BACKEND;
use crate::rig::*;

#[test]
fn regions_pin_just_their_vertices() {
    let mut rig = Rig::new(BACKEND);
    let pins = Pins::above(0.5)
        .and(Pins::vertices([12]))
        .and(Pins::inside(Vec3::new(0.5, -0.25, 0.0), Vec3::new(0.25, -0.5, 0.0)));
    let limp = Fabric::default()
        .with_warp_stiffness(1.0)
        .with_weft_stiffness(1.0)
        .with_shear_stiffness(1.0);
    let cloth = rig.cloth((sheet(1.0, 5), pins, limp, drape_support::scenes::level(0.0)));
    rig.run(30);
    let held: Vec<usize> = (0..25).filter(|&it| rig.positions(cloth)[it].y.abs() < 1e-6).collect();
    assert_eq!(held, [0, 1, 2, 3, 4, 12, 18, 19, 23, 24]);
}

#[test]
fn an_edge_is_the_vertices_furthest_one_way() {
    let mut rig = Rig::new(BACKEND);
    let limp = Fabric::default()
        .with_warp_stiffness(1.0)
        .with_weft_stiffness(1.0)
        .with_shear_stiffness(1.0);
    let cases = [
        (Vec3::NEG_X, &[0, 3, 6][..]),
        (Vec3::Y * 1e-3, &[0, 1, 2]),
        (Vec3::new(1.0, -1.0, 0.0), &[8]),
        (Vec3::NAN, &[]),
    ];
    let parts = (sheet(1.0, 3), limp, SelfCollision::Off, drape_support::scenes::level(0.0));
    let cloths = cases.map(|it| rig.cloth((parts.clone(), Pins::edge(it.0))));
    rig.run(30);
    for (cloth, (_, expected)) in cloths.into_iter().zip(cases) {
        let held: Vec<usize> =
            (0..9).filter(|&it| rig.positions(cloth)[it].y.abs() < 1e-6).collect();
        assert_eq!(held, expected);
    }
    let errors = rig.errors();
    assert!(errors.len() == 1 && errors[0].problem == ClothProblem::NothingPinned, "{errors:?}");
}

#[test]
fn each_group_follows_its_own_moving_entity() {
    let mut rig = Rig::new(BACKEND);
    let [left, right] = [-0.5, 0.5].map(|x| rig.spawn(Transform::from_xyz(x, 0.6, 0.0)));
    let pins = Pins::vertices([0]).attached_to(left).and(Pins::vertices([10]).attached_to(right));
    let cloth = rig.cloth((sheet(1.0, 11), pins));
    rig.run(0);
    for step in 1..=60 {
        let time = step as f32 / 60.0;
        rig.insert(
            left,
            Transform::from_xyz(-0.5 + 0.3 * time, 0.6, time)
                .with_rotation(Quat::from_rotation_x(time)),
        );
        rig.insert(right, Transform::from_xyz(0.5, 0.6 + 0.2 * time, time));
        rig.frame_of(1);
    }
    rig.run(0);
    let positions = rig.positions(cloth);
    for (anchor, particle) in [(left, 0), (right, 10)] {
        assert!(
            positions[particle]
                .distance(rig.get::<Transform>(anchor).transform_point(Vec3::Y * -0.1))
                < 1e-5
        );
    }
    assert!(center(&positions).z > 0.5 && rig.strain(cloth).worst < 0.03);
}

#[test]
fn a_cape_carried_far_keeps_up_unstretched() {
    let mut rig = Rig::new(BACKEND);
    let runner = rig.spawn(Transform::IDENTITY);
    let (cloth, pins) = cape();
    let cape = rig.cloth((cloth, pins.attached_to(runner)));
    rig.run(0);
    for frame in 1..=30 {
        rig.insert(runner, Transform::from_xyz(0.0, 0.0, 0.4 * frame as f32));
        rig.frame_of(6);
        assert!(rig.strain(cape).worst < 0.1);
    }
    rig.run(0);
    assert!(rig.positions(cape)[0].distance(Vec3::new(-0.3, 0.5, 12.0)) < 1e-4);
    assert!(center(&rig.positions(cape)).z < 11.8, "the air holds it back");
}

#[test]
fn an_anchor_moved_once_a_frame_gives_its_pins_a_steady_speed() {
    let walk = |mut anchor: Single<&mut Transform, With<Name>>, time: Res<Time>| {
        anchor.translation.x += 2.0 * time.delta_secs()
    };
    let mut rig = Rig::with(options_for(BACKEND), |app| _ = app.add_systems(Update, walk));
    let anchor = rig.spawn((Transform::IDENTITY, Name::new("walker")));
    let cloth = rig.cloth((sheet(0.3, 4), Pins::vertices([0]).attached_to(anchor)));
    rig.run(2);
    for milliseconds in [7, 7, 40, 3, 25, 7, 7, 7, 60, 16] {
        rig.frame(Duration::from_millis(milliseconds));
        assert!(rig.get::<ClothReadback>(cloth).velocities()[0].distance(Vec3::X * 2.0) < 0.01);
    }
}

#[test]
fn a_restart_keeps_a_cape_on_an_anchor_that_has_walked_away() {
    let mut rig = Rig::new(BACKEND);
    let walker = rig.spawn(Transform::IDENTITY);
    let (cloth, pins) = cape();
    let cape = rig.cloth((cloth.clone(), pins.attached_to(walker)));
    rig.run(0);
    rig.insert(walker, Transform::from_xyz(20.0, 0.0, 0.0));
    rig.insert(cape, cloth);
    rig.run(5);
    assert!(center(&rig.positions(cape)).distance(Vec3::X * 20.0) < 0.01);
}

#[test]
fn an_anchor_that_gets_its_pose_late_takes_the_pins_from_where_they_are() {
    let mut rig = Rig::new(BACKEND);
    let anchor = rig.spawn((Transform::from_xyz(5.0, 0.0, 0.0), Disabled));
    let cloth = rig.cloth((sheet(1.0, 3), Pins::vertices([0]).attached_to(anchor)));
    rig.run(5);
    rig.world_mut().entity_mut(anchor).remove::<Disabled>();
    rig.run(5);
    rig.insert(anchor, Transform::from_xyz(5.0, 0.1, 0.0));
    rig.run(5);
    assert!(rig.positions(cloth)[0].distance(Vec3::new(-0.5, 0.6, 0.0)) < 1e-5);
    assert_eq!(rig.errors(), []);
}
