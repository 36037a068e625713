//! Segments, layers and sensors.

use std::collections::BTreeSet;

use bevy::{ecs::entity_disabling::DefaultQueryFilters, prelude::*};
use bevy_drape::{prelude::*, voronoi::CircleProblem};
use drape_support::circles::{Layout, STEP_RATE};

use crate::rig::*;

#[test]
fn a_disc_rolls_or_slides_down_a_ramp_as_the_closed_form_says() {
    let (angle, plain) = (0.3f32, FixedSegment::new(Vec2::NEG_X, Vec2::X));
    for (ramp, friction, share) in [
        (plain, 0.3, 2.0 / 3.0),
        (plain, 0.0, 1.0),
        (plain.with_friction(1.0).with_radius(0.2), 0.0, 2.0 / 3.0),
    ] {
        let mut rig = Rig::new(9.81, None);
        let turned = Transform::from_rotation(Quat::from_rotation_z(-angle));
        let parent = rig.world_mut().spawn(turned).id();
        rig.world_mut().spawn((ramp, Transform::from_scale(Vec3::splat(30.0)), ChildOf(parent)));
        let start = Vec2::from_angle(-angle).perp() * (0.495 + ramp.radius);
        let disc = rig.spawn(CircleBody::new(0.5).with_friction(friction), start.into(), [0.0; 2]);
        rig.run(120);
        assert_near(rig.velocity(disc).linear.length(), share * 9.81 * angle.sin() * 2.0, 0.01);
    }
}

#[test]
fn a_disc_rolls_over_the_joints_of_segments_without_a_bump() {
    for speed in [0.5, 3.0, 40.0] {
        let mut rig = Rig::new(9.81, None);
        (-1..400)
            .for_each(|it| _ = rig.segment([0.25 * it as f32, 0.0], [0.25 * (it + 1) as f32, 0.0]));
        let disc = rig.spawn(CircleBody::new(0.1), [0.0, 0.099], [0.0; 2]);
        rig.insert(disc, CircleVelocity { linear: Vec2::X * speed, angular: -10.0 * speed });
        for _ in 0..120 {
            rig.run(1);
            assert_near(rig.position(disc).y, 0.0995, 0.002);
        }
        assert_near(rig.velocity(disc).linear.x / speed, 1.0, 0.01);
    }
}

#[test]
fn a_funnel_holds_a_pile_until_its_gate_opens() {
    let mut layout = Layout::silo(14, 20);
    layout.circles.iter_mut().for_each(|it| it.0.y += 2.5);
    layout.settings.walls = Some(Rect::new(-2.0, -6.0, 2.0, 20.0));
    let (mut rig, circles) = Rig::of(&layout);
    [-1.0, 1.0].into_iter().for_each(|side| _ = rig.segment([0.7 * side, 0.0], [2.0 * side, 2.0]));
    let gate = rig.segment([-0.7, 0.0], [0.7, 0.0]);
    rig.run(240);
    assert!(circles.iter().all(|&it| rig.position(it).y > 0.09));
    assert!(rig.circles().contacts().any(|it| it.other == Some(gate) && it.normal == Vec2::Y));
    rig.world_mut().despawn(gate);
    rig.run(300);
    assert!(circles.iter().all(|&it| rig.position(it).y < 0.0));
}

#[test]
fn a_lift_carries_a_circle_at_its_speed() {
    let mut rig = Rig::new(9.81, None);
    let lift = rig.segment([-1.0, 0.0], [1.0, 0.0]);
    let ball = rig.spawn(CircleBody::new(0.1).with_restitution(0.0), [0.0, 0.1], [0.0; 2]);
    for _ in 0..120 {
        rig.run(1);
        rig.transform(lift).translation.y += 0.02;
    }
    rig.run(1);
    assert_near(rig.position(ball).y - rig.position(lift).y, 0.1, 0.002);
    assert_near(rig.velocity(ball).linear.y, 0.02 * STEP_RATE, 0.01);
}

#[test]
fn bodies_meet_only_if_each_is_in_the_others_filters() {
    let cases = [
        ([1, !0], [1, !0], true),
        ([2, 4], [4, 2], true),
        ([2, 4], [4, 1], false),
        ([2, 1], [4, 2], false),
    ];
    for (own, theirs, meets) in cases {
        for (speed, kind) in
            [1.0, 500.0].into_iter().flat_map(|speed| (0..3).map(move |kind| (speed, kind)))
        {
            let mut rig = Rig::new(0.0, None);
            let shot = rig.spawn(CircleBody::elastic(0.1), [-0.5, 0.0], [speed, 0.0]);
            let target = match kind {
                0 => rig.spawn(CircleBody::elastic(0.1), [0.0; 2], [0.0; 2]),
                1 => rig.fixed(CircleBody::elastic(0.1), [0.0; 2]),
                _ => rig.segment([0.0, -1.0], [0.0, 1.0]),
            };
            rig.insert(shot, CircleLayers::new(own[0], own[1]));
            rig.insert(target, CircleLayers::new(theirs[0], theirs[1]));
            rig.run(60);
            assert_eq!(rig.position(shot).x < 0.0, meets, "{own:?} {theirs:?} {speed} {kind}");
            assert_eq!(rig.heard::<CircleContactStarted>().len(), usize::from(meets));
        }
    }
}

#[test]
fn a_sensor_reports_a_crossing_once_at_any_speed_and_pushes_nothing() {
    for (speed, kind) in
        [2.0, 5000.0].into_iter().flat_map(|speed| (0..6).map(move |kind| (speed, kind)))
    {
        let mut rig = Rig::new(0.0, None);
        let shot = rig.spawn(CircleBody::new(0.1), [-1.0, 0.05], [speed, 0.0]);
        let target = match kind % 3 {
            0 => rig.spawn(CircleBody::new(0.2), [0.0; 2], [0.0; 2]),
            1 => rig.fixed(CircleBody::new(0.2), [0.0; 2]),
            _ => rig.segment([0.0, -1.0], [0.0, 1.0]),
        };
        rig.insert(if kind < 3 { target } else { shot }, CircleSensor);
        let unseen = rig.fixed(CircleBody::new(0.2), [0.5, 0.0]);
        rig.insert(unseen, (CircleSensor, CircleLayers::new(2, 2)));
        rig.run(60);
        let ([started], [ended]) =
            (&rig.heard::<CircleContactStarted>()[..], &rig.heard::<CircleContactEnded>()[..])
        else {
            panic!("not one crossing at {speed}, of kind {kind}")
        };
        assert!(started.is_sensed && ended.is_sensed && started.impulse == 0.0);
        assert_eq!(
            BTreeSet::from([started.circle, started.other.unwrap()]),
            BTreeSet::from([shot, target])
        );
        assert_eq!((started.circle, started.other), (ended.circle, ended.other));
        assert_eq!(
            (rig.velocity(shot).linear, rig.position(target)),
            (Vec2::X * speed, Vec2::ZERO)
        );
    }
}

#[test]
fn a_sensor_senses_sleepers_without_waking_them_and_takes_no_cell() {
    let (mut rig, circles) = Rig::of(&Layout::pile(100));
    rig.run(300);
    let cells: Vec<_> =
        circles.iter().map(|&it| rig.circles().neighbors(it).collect::<BTreeSet<_>>()).collect();
    let sensor = rig.fixed(CircleBody::new(0.6), [-1.0, 0.5]);
    rig.insert(sensor, CircleSensor);
    for _ in 0..5 {
        rig.transform(sensor).translation.x += 0.3;
        rig.run(3);
        let sensed = rig
            .circles()
            .contacts()
            .filter(|it| it.is_sensed)
            .flat_map(|it| [it.circle, it.other.unwrap()]);
        let radius = |it: Entity| rig.world().get::<CircleBody>(it).unwrap().radius;
        let inside = circles
            .iter()
            .copied()
            .filter(|&it| rig.position(it).distance(rig.position(sensor)) < 0.6 + radius(it));
        assert_eq!(sensed.collect::<BTreeSet<_>>(), inside.chain([sensor]).collect());
    }
    assert!(
        circles.iter().all(|&it| rig.circles().is_asleep(it))
            && rig.circles().cell(sensor).is_empty()
    );
    assert!(
        circles.iter().zip(cells).all(|(&it, cell)| cell == rig.circles().neighbors(it).collect())
    );
}

#[test]
fn a_bad_segment_gets_one_error_and_holds_again_once_mended() {
    let good = FixedSegment::new(Vec2::NEG_X, Vec2::X);
    let faults = [
        (FixedSegment::new(Vec2::NAN, Vec2::X), "start"),
        (FixedSegment::new(Vec2::X, Vec2::INFINITY), "end"),
        (good.with_radius(-1.0), "radius"),
        (good.with_restitution(2.0), "restitution"),
        (good.with_friction(f32::NAN), "friction"),
    ];
    for (bad, field) in faults {
        let mut rig = Rig::new(9.81, None);
        let segment = rig.world_mut().spawn(bad).id();
        let ball = rig.spawn(CircleBody::new(0.1), [0.0, 1.0], [0.0; 2]);
        rig.run(5);
        let [error] = &rig.heard::<CircleError>()[..] else { panic!("not one error") };
        assert!(
            error.entity == Some(segment)
                && error.problem.to_string().contains(&format!("FixedSegment::{field}"))
        );
        rig.insert(segment, good);
        rig.run(120);
        assert_near(rig.position(ball).y, 0.1, 0.002);
    }

    let mut rig = Rig::new(9.81, None);
    let point = rig.segment([0.0; 2], [0.0; 2]);
    let ball = rig.spawn(CircleBody::new(0.1), [0.0, 1.0], [0.0; 2]);
    rig.run(120);
    assert_near(rig.position(ball).y, 0.1, 0.002);
    rig.insert(point, CircleBody::new(0.1));
    rig.run(3);
    assert!(matches!(
        rig.heard::<CircleError>()[..],
        [CircleError { problem: CircleProblem::TwoShapes, .. }]
    ));
}

#[test]
fn a_disabling_component_in_a_sparse_set_takes_a_circle_out_and_changes_nothing_else() {
    #[derive(Component)]
    #[component(storage = "SparseSet")]
    struct Parked;

    let layout = Layout::gas(50, 2.0);
    let mut rig = Rig::with(layout.settings, |app| {
        let parked = app.world_mut().register_component::<Parked>();
        app.world_mut().resource_mut::<DefaultQueryFilters>().register_disabling_component(parked);
    });
    layout.spawn(rig.world_mut());
    rig.world_mut().spawn((CircleBody::new(1.0), Parked));
    let (mut plain, _) = Rig::of(&layout);
    rig.run(30);
    plain.run(30);
    assert!(
        rig.layout().circles == plain.layout().circles && plain.layout().circles != layout.circles
    );
}

#[test]
fn a_segment_that_becomes_a_circle_has_one_contact_with_what_lies_on_it() {
    let mut rig = Rig::new(9.81, None);
    let circle = rig.spawn(CircleBody::new(0.1), [0.0, 0.2], [0.0; 2]);
    let shelf = rig.world_mut().spawn(FixedSegment::default().with_radius(0.1)).id();
    rig.run(10);
    rig.world_mut().entity_mut(shelf).remove::<FixedSegment>();
    rig.insert(shelf, (CircleBody::new(0.1), FixedCircle));
    // Even a contact that is only remembered counts once it bounces.
    rig.insert(circle, CircleVelocity::new(0.0, -2.0));
    rig.run(1);
    assert_eq!(rig.circles().contacts().count(), 1);
}
