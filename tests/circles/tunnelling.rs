//! Fast circles against closed forms, and against enclosures that nothing may leave.

use std::f32::consts::TAU;

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::circles::{Layout, STEP_RATE};
use fastrand::Rng;

use crate::rig::*;

/// A shot from the origin of its own lane, and what it must do.
struct Shot {
    circles: Vec<Entity>,
    /// The shot's velocity and place at the end, from its start.
    velocity: Vec2,
    place: Vec2,
    start: Vec2,
    energy: f32,
}

/// Aims a circle of radius 1 at a free circle, a fixed one or a segment, which it reaches within `steps`.
fn aim(rig: &mut Rig, rng: &mut Rng, lane: usize, steps: f32) -> Shot {
    let start = 2000.0 * Vec2::new((lane % 5) as f32 - 2.0, (lane / 5) as f32 - 2.0);
    let (direction, speed) =
        (Vec2::from_angle(TAU * rng.f32()), if lane == 0 { 100.0 } else { 1.0 + 99.0 * rng.f32() });
    let (time, radius) = (steps * (0.05 + 0.9 * rng.f32()), 0.05 * 100f32.powf(rng.f32()));
    // From the shot to the target when they touch: anything from head on to a graze.
    let normal = direction.rotate(Vec2::from_angle(2.6 * (rng.f32() - 0.5)));
    let (velocity, impact) = (direction * speed, direction * speed * time);
    let mut circles =
        vec![rig.spawn(CircleBody::elastic(1.0), start.into(), (velocity * STEP_RATE).into())];
    let (mut share, mut theirs) = (1.0, Vec2::ZERO);
    match lane % 3 {
        0 => {
            _ = rig.fixed(
                CircleBody::elastic(radius),
                (start + impact + normal * (1.0 + radius)).into(),
            )
        }
        1 => {
            let ends = [-rng.f32(), rng.f32()]
                .map(|it| start + impact + normal + normal.perp() * 20.0 * it);
            rig.segment(ends[0].into(), ends[1].into());
        }
        _ => {
            (share, theirs) = (
                radius * radius / (1.0 + radius * radius),
                -normal * 100.0 * rng.f32() * radius.min(1.0),
            );
            let place = start + impact + normal * (1.0 + radius) - theirs * time;
            circles.push(rig.spawn(
                CircleBody::elastic(radius),
                place.into(),
                (theirs * STEP_RATE).into(),
            ));
        }
    }
    let after = velocity - 2.0 * share * (velocity - theirs).dot(normal) * normal;
    let energy = speed * speed + radius * radius * theirs.length_squared();
    Shot { circles, velocity: after, place: impact + after * (steps - time), start, energy }
}

#[test]
fn of_1000_shots_at_up_to_100_radii_a_step_each_bounces_as_the_closed_form_says() {
    let (mut rng, mut worst) = (Rng::with_seed(1), [0.0f32; 3]);
    for round in 0..40 {
        let mut rig = Rig::new(0.0, None);
        rig.settings().detector = DETECTORS[round % 3];
        // With these the slow circles are found through the detector, and without them in the movers' tree.
        for index in 0..200 * (round % 2) {
            rig.spawn(CircleBody::new(1.0), [1000.0, 30.0 * index as f32 - 3000.0], [0.0; 2]);
        }
        let shots: Vec<_> = (0..25).map(|lane| aim(&mut rig, &mut rng, lane, 3.0)).collect();
        rig.run(3);
        for shot in &shots {
            let velocity = |it: Entity| rig.velocity(it).linear / STEP_RATE;
            let radius = |it: Entity| rig.world().get::<CircleBody>(it).unwrap().radius;
            let energy: f32 =
                shot.circles.iter().map(|&it| (radius(it) * velocity(it)).length_squared()).sum();
            let errors = [
                velocity(shot.circles[0]).distance(shot.velocity) / shot.energy.sqrt(),
                (rig.position(shot.circles[0]) - shot.start).distance(shot.place)
                    / shot.energy.sqrt(),
                (energy / shot.energy - 1.0).abs(),
            ];
            worst = [0, 1, 2].map(|it| worst[it].max(errors[it]));
        }
        assert_eq!(rig.heard::<CircleContactStarted>().len(), shots.len());
    }
    println!("worst errors of velocity, place and energy: {worst:?}");
    assert!(worst[0] < 0.01 && worst[1] < 0.02 && worst[2] < 1e-5);
}

/// Closes a ring of radius 3 with touching fixed circles, or with segments.
fn enclose(rig: &mut Rig, with_segments: bool) {
    let count = if with_segments { 7 } else { 190 };
    let corner =
        |index: u32| (3.0 * Vec2::from_angle(TAU * (index % count) as f32 / count as f32)).into();
    for index in 0..count {
        if with_segments {
            rig.segment(corner(index), corner(index + 1));
        } else {
            rig.fixed(CircleBody::elastic(0.05), corner(index));
        }
    }
}

#[test]
fn fast_elastic_circles_stay_in_a_ring_and_keep_their_energy_with_every_detector() {
    for (with_segments, gravity) in [(false, 0.0), (true, 0.0), (false, 9.81), (true, 9.81)] {
        let ends = DETECTORS.map(|detector| {
            let (mut rig, mut rng) = (Rig::new(gravity, None), Rng::with_seed(2));
            rig.settings().detector = detector;
            enclose(&mut rig, with_segments);
            let balls: Vec<_> = (0..25)
                .map(|index| {
                    let place = 0.6 * Vec2::new((index % 5) as f32 - 2.0, (index / 5) as f32 - 2.0);
                    let radius = 0.04 + 0.1 * rng.f32();
                    let velocity = Vec2::from_angle(TAU * rng.f32())
                        * 100.0
                        * rng.f32().powi(2)
                        * radius
                        * STEP_RATE;
                    rig.spawn(CircleBody::elastic(radius), place.into(), velocity.into())
                })
                .collect();
            let before = energy(&rig.layout());
            for _ in 0..60 {
                rig.run(1);
                assert!(balls.iter().all(|&it| rig.position(it).length() < 3.0));
            }
            assert_near((energy(&rig.layout()) / before) as f32, 1.0, 1e-4);
            assert!(rig.heard::<CircleContactStarted>().len() > 1000);
            rig.layout().circles
        });
        assert!(ends[0] == ends[1] && ends[0] == ends[2]);
    }
}

#[test]
fn no_speed_load_or_burst_takes_a_circle_out_of_a_ring() {
    for with_segments in [false, true] {
        let (mut rig, mut rng) = (Rig::new(9.81, None), Rng::with_seed(3));
        enclose(&mut rig, with_segments);
        let mut balls: Vec<_> =
            (0..300).map(|_| rig.spawn(CircleBody::new(0.06), [0.0, -2.5], [0.0; 2])).collect();
        for step in 0..200 {
            if step % 20 == 0 {
                let velocity = Vec2::from_angle(-0.3 - 2.5 * rng.f32()) * 10f32.powi(step / 20 % 7);
                balls.push(rig.spawn(
                    CircleBody::new(0.3).with_mass(100.0),
                    [0.0, 1.5],
                    velocity.into(),
                ));
            }
            rig.run(1);
            assert!(balls.iter().all(|&it| rig.position(it).length() < 3.0), "step {step}");
        }
    }
}

#[test]
fn small_balls_dropped_on_a_closed_row_stay_above_it() {
    let (mut rig, mut rng) = (Rig::new(9.81, None), Rng::with_seed(1));
    for index in -300..900 {
        rig.fixed(CircleBody::new(0.05), [0.1 * index as f32, 0.0]);
    }
    let balls: Vec<_> = (0..200)
        .map(|it| {
            rig.spawn(
                CircleBody::new(0.05),
                [0.3 * it as f32 + 0.05 * rng.f32(), 2.7 + 6.0 * rng.f32()],
                [0.0; 2],
            )
        })
        .collect();
    rig.run(240);
    assert!(balls.iter().all(|&it| (0.08..0.3).contains(&rig.position(it).y)));
}

#[test]
fn circles_in_a_narrow_lane_keep_their_order_at_any_speed() {
    for (seed, restitution) in (0..24).zip([0.5, 0.0, 0.5, 1.0].into_iter().cycle()) {
        let (mut rig, mut rng) =
            (Rig::new(0.0, Some(Rect::new(0.0, -1.2, 200.0, 1.2))), Rng::with_seed(seed));
        let row: Vec<_> = (0..40)
            .map(|index| {
                let body = CircleBody::elastic(1.0)
                    .with_restitution(restitution)
                    .with_mass(100f32.powf(rng.f32()));
                rig.spawn(
                    body,
                    [3.0 + 4.5 * index as f32, 0.0],
                    [200.0 * (rng.f32() - 0.5) * STEP_RATE, 0.0],
                )
            })
            .collect();
        for step in 0..50 {
            rig.run(1);
            assert!(row.is_sorted_by_key(|&it| rig.position(it).x), "seed {seed}, step {step}");
        }
    }
}

#[test]
fn a_fast_paddle_and_a_flipper_strike_what_they_pass() {
    // Five diameters a step: the first such move counts as a jump, unless a velocity announces it.
    for (start, is_announced) in [(-12.0, false), (-2.0, true)] {
        let mut rig = Rig::new(0.0, None);
        let paddle = rig.fixed(CircleBody::elastic(0.5), [start, 0.0]);
        let ball = rig.spawn(CircleBody::elastic(0.1), [0.0; 2], [0.0; 2]);
        rig.insert(
            paddle,
            CircleVelocity::new(if is_announced { 5.0 * STEP_RATE } else { 0.0 }, 0.0),
        );
        for _ in 0..5 {
            rig.run(1);
            rig.transform(paddle).translation.x += 5.0;
        }
        assert_near(rig.velocity(ball).linear.x / STEP_RATE, 10.0, 1e-3);
    }

    let mut rig = Rig::new(0.0, None);
    let flipper = rig.segment([0.0; 2], [4.0, 0.0]);
    let ball = rig.spawn(CircleBody::elastic(0.02), (3.0 * Vec2::from_angle(0.3)).into(), [0.0; 2]);
    rig.run(60);
    assert!(rig.circles().is_asleep(ball));
    for _ in 0..3 {
        rig.transform(flipper).rotate_z(0.2);
        rig.run(1);
    }
    let expected = 2.0 * 3.0 * 0.2 * Vec2::from_angle(0.3).perp();
    assert!(
        (rig.velocity(ball).linear / STEP_RATE).abs_diff_eq(expected, 0.02),
        "{:?}",
        rig.velocity(ball)
    );
}

#[test]
fn a_swarm_moves_alike_at_any_common_speed() {
    let ends = [0.0, 300.0].map(|wind| {
        let mut layout = Layout::gas(200, 1.0);
        layout.settings.walls = None;
        layout.circles.iter_mut().for_each(|it| it.2.linear = 0.5 * it.2.linear + Vec2::X * wind);
        let (mut rig, circles) = Rig::of(&layout);
        rig.run(10);
        assert!(rig.heard::<CircleContactStarted>().len() > 100);
        circles
            .iter()
            .map(|&it| rig.position(it) - Vec2::X * wind * 10.0 / STEP_RATE)
            .collect::<Vec<_>>()
    });
    let alike = ends[0].iter().zip(&ends[1]).filter(|(a, b)| a.distance(**b) < 0.01).count();
    assert!(alike > 190, "{alike}");
}

#[test]
fn a_fast_paddle_leaves_none_of_a_pile_behind() {
    let mut rig = Rig::new(9.81, FLOOR);
    let place = |index: u32| [0.21 * (index % 30) as f32, 0.1 + 0.21 * (index / 30) as f32];
    let circles: Vec<_> =
        (0..240).map(|it| rig.spawn(CircleBody::new(0.1), place(it), [0.0; 2])).collect();
    let paddle = rig.segment([0.0, -1.0], [0.0, 100.0]);
    for step in 0..20 {
        let x = 0.9 * step as f32 - 2.0;
        rig.transform(paddle).translation.x = x;
        rig.run(1);
        assert_eq!(circles.iter().filter(|&&it| rig.position(it).x < x).count(), 0, "step {step}");
    }
}

#[test]
fn a_drum_holds_its_circles_at_nine_radii_a_step() {
    let mut rig = Rig::new(9.81, None);
    let drum = rig.world_mut().spawn(Transform::default()).id();
    let corner = |index: u32| 3.0 * Vec2::from_angle(index as f32 * TAU / 8.0);
    for index in 0..8 {
        rig.world_mut().spawn((FixedSegment::new(corner(index), corner(index + 1)), ChildOf(drum)));
    }
    for index in 0..20 {
        rig.spawn(CircleBody::new(0.1), [0.21 * index as f32 - 2.0, -1.0], [0.0; 2]);
    }
    for _ in 0..120 {
        rig.transform(drum).rotate_z(0.3);
        rig.run(1);
    }
    assert!(rig.layout().circles.iter().all(|it| it.0.length() < 3.0));
}
