//! Cloth that intersects all the same.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::scenes::level;

use super::*;

fn reported(rig: &Rig) -> Vec<Entity> {
    assert!(rig.errors().iter().all(|it| it.problem == ClothProblem::Intersecting));
    rig.errors().iter().filter_map(|it| it.entity).collect()
}

#[test]
fn sheets_that_start_crossed_are_reported_and_work_free() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().gravity = Vec3::ZERO;
    let upright = Transform::from_xyz(0.013, 0.11, 0.007).with_rotation(Quat::from_rotation_y(0.3));
    let cloths = [rig.cloth((sheet(0.5, 8), level(0.0))), rig.cloth((sheet(0.3, 6), upright))];
    let counts = count_intersections(&mut rig, SURFACE, 30);
    assert!(counts[0] > 10 && counts[20..].iter().all(|&it| it == 0), "{counts:?}");
    assert!(greatest(cloths.map(|it| rig.strain(it).worst)) < 0.05);
    assert!(greatest(cloths.map(|it| rig.top_speed(it))) < 2.0);
    assert!(reported(&rig).len() == 2 && cloths.iter().all(|it| reported(&rig).contains(it)));
}

#[test]
fn pins_that_drag_cloth_through_cloth_leave_both_whole() {
    let mut rig = Rig::new(BACKEND);
    let drum = rig.cloth((sheet(0.5, 6), border(6), SURFACE, level(0.0)));
    let hand = rig.spawn(Transform::default());
    let held = Pins::vertices(0..4).attached_to(hand);
    let dragged = rig.cloth((sheet(0.15, 4), held, SURFACE, Transform::from_xyz(0.02, 0.1, 0.03)));
    rig.run(0);
    for step in 0..60 {
        rig.insert(hand, Transform::from_xyz(0.0, -0.03 * step.min(30) as f32, 0.0));
        rig.frame_of(1);
        assert!(rig.top_speed(drum).max(rig.top_speed(dragged)) < 60.0);
    }
    rig.run(0);
    assert_eq!(Soup::of(rig.world(), &[drum, dragged]).intersections(), 0);
    assert!(rig.positions(dragged).iter().all(|it| it.y < -0.5));
    assert!(rig.strain(drum).worst.max(rig.strain(dragged).worst) < 0.05);
    assert!(reported(&rig).contains(&drum));
}

#[test]
fn colliders_that_crush_layers_together_leave_them_whole() {
    let mut rig = rig_with_floor();
    let cloths = [0.02, 0.04].map(|height| rig.cloth((sheet(0.4, 5), SURFACE, level(height))));
    let press = rig.spawn((ClothCollider::sphere(0.15), Transform::from_xyz(0.0, 0.3, 0.0)));
    rig.run(0);
    let mut soup = Soup::of(rig.world(), &cloths);
    for step in 0..50 {
        let height = 0.145 + 0.01 * (step as f32 - 15.0).abs();
        rig.insert(press, Transform::from_xyz(0.0, height, 0.0));
        rig.frame_of(1);
        assert_eq!(soup.follow(rig.world(), &cloths).intersections(), 0);
    }
    assert!(greatest(cloths.map(|it| rig.strain(it).worst)) < 0.05);
    assert!(greatest(cloths.map(|it| rig.top_speed(it))) < 0.5);
    assert!(rig.positions(cloths[1])[12].y < 0.03);
}
