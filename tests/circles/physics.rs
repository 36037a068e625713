//! Motion against closed forms and conservation laws.

use bevy::{math::DVec2, prelude::*};
use bevy_drape::prelude::*;
use drape_support::circles::{CircleApp, Layout, RADIUS, STEP_RATE};

use crate::rig::*;

fn assert_within_walls(layout: &Layout) {
    let walls = layout.settings.walls.unwrap();
    for (position, body, _) in &layout.circles {
        assert!(
            walls.inflate(-0.9999 * body.radius).contains(*position),
            "{position} is outside {walls:?}"
        );
    }
}

#[test]
fn a_contacts_normal_and_depth_equal_the_closed_form_and_lie_on_the_cell_edge() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut rig = Rig::new(0.0, Some(Rect::new(-500.0, -500.0, 500.0, 500.0)));
    for _ in 0..100 {
        let (radii, direction) = ([1.0, 100f32.powf(rng.f32())], Vec2::from_angle(7.0 * rng.f32()));
        let apart = radii[0] + radii[1] - 0.01 - 0.9 * rng.f32();
        let circles = [0, 1].map(|it| {
            rig.fixed(CircleBody::new(radii[it]), (direction * apart * it as f32).into())
        });
        rig.run(1);
        let edge = rig
            .circles()
            .cell(circles[0])
            .into_iter()
            .find(|it| it.neighbor == Some(circles[1]))
            .unwrap();
        rig.world_mut().entity_mut(circles[0]).remove::<FixedCircle>();
        rig.run(1);

        let [contact] = rig.circles().contacts().collect::<Vec<_>>()[..] else {
            panic!("not one contact")
        };
        let outwards = if contact.circle == circles[1] { contact.normal } else { -contact.normal };
        assert!(outwards.abs_diff_eq(direction, 1e-6));
        assert_near(contact.depth, radii[0] + radii[1] - apart, 3e-5);
        let edge_normal = -(edge.end - edge.start).normalize().perp();
        assert!(outwards.abs_diff_eq(edge_normal, 1e-6));
        assert!(contact.point.abs_diff_eq(edge_normal * edge_normal.dot(edge.start), 2e-4));
        circles.into_iter().for_each(|it| _ = rig.world_mut().despawn(it));
    }
}

#[test]
fn a_head_on_bounce_follows_newtons_law_of_restitution() {
    for restitution in [0.0, 0.4, 1.0] {
        let mut rig = Rig::new(0.0, None);
        let body = |mass| CircleBody::new(0.5).with_mass(mass).with_restitution(restitution);
        let (light, heavy) = (
            rig.spawn(body(1.0), [-1.0, 0.0], [3.0, 0.0]),
            rig.spawn(body(3.0), [1.0, 0.0], [-1.0, 0.0]),
        );
        rig.run(60);
        assert_near(rig.velocity(light).linear.x, -3.0 * restitution, 1e-4);
        assert_near(rig.velocity(heavy).linear.x, restitution, 1e-4);
        let [started] = rig.heard::<CircleContactStarted>()[..] else { panic!("not one contact") };
        assert_near(started.impulse, 3.0 * (1.0 + restitution), 1e-4);
    }
}

#[test]
fn a_dropped_circle_falls_freely_and_rebounds_to_the_square_of_its_restitution() {
    for restitution in [0.5, 0.8, 1.0] {
        let mut rig = Rig::new(9.81, FLOOR);
        let ball =
            rig.spawn(CircleBody::new(0.1).with_restitution(restitution), [0.0, 5.1], [0.0; 2]);
        rig.run(60);
        assert_near(rig.position(ball).y, 5.1 - 0.5 * 9.81, 1e-4);
        let heights = (0..80).map(|_| {
            rig.run(1);
            rig.position(ball).y - 0.1
        });
        assert_near(heights.fold(0.0, f32::max), 5.0 * restitution * restitution, 0.005);
    }
}

#[test]
fn a_sliding_disc_ends_up_rolling_at_two_thirds_of_its_speed() {
    let mut rig = Rig::new(9.81, FLOOR);
    let [rough, smooth] = [(0.2, 0.0), (0.0, -5.0)].map(|(friction, x)| {
        rig.spawn(CircleBody::new(0.5).with_friction(friction), [x, 0.5], [3.0, 0.0])
    });
    rig.run(15);
    assert_near(rig.velocity(rough).linear.x, 3.0 - 0.2 * 9.81 * 0.25, 0.01);
    rig.run(45);
    assert_near(rig.velocity(rough).linear.x, 2.0, 1e-3);
    assert_near(rig.velocity(rough).angular, -4.0, 1e-3);
    assert_eq!((rig.velocity(smooth).linear.x, rig.velocity(smooth).angular), (3.0, 0.0));

    let rotation = |rig: &Rig| rig.world().get::<Transform>(rough).unwrap().rotation;
    let before = rotation(&rig);
    rig.run(15);
    assert!(rotation(&rig).abs_diff_eq(Quat::from_rotation_z(-1.0) * before, 1e-3));
    let weight = rig.circles().contacts().next().unwrap().impulse * STEP_RATE;
    assert_near(weight, CircleBody::new(0.5).mass() * 9.81, 1e-3);
}

#[test]
fn newtons_cradle_passes_the_speed_to_the_last_circle() {
    let mut rig = Rig::new(0.0, None);
    let row =
        [0.0, 0.999, 1.998, 2.997].map(|x| rig.spawn(CircleBody::elastic(0.5), [x, 0.0], [0.0; 2]));
    let striker = rig.spawn(CircleBody::elastic(0.5), [-2.0, 0.0], [2.0, 0.0]);
    rig.run(60);
    assert_near(rig.velocity(row[3]).linear.x, 2.0, 1e-3);
    [striker, row[0], row[1], row[2]]
        .into_iter()
        .for_each(|it| assert_near(rig.velocity(it).linear.x, 0.0, 1e-3));
}

#[test]
fn collisions_conserve_momentum_and_angular_momentum_and_add_no_energy() {
    let (mut layout, mut rng) = (Layout::gas(300, 4.0), fastrand::Rng::with_seed(2));
    for (position, body, velocity) in &mut layout.circles {
        *body = body
            .with_mass(0.2 + rng.f32())
            .with_restitution(0.6 * rng.f32())
            .with_friction(rng.f32());
        velocity.linear += Vec2::new(0.3, 0.1) - 0.5 * *position + 0.1 * position.perp();
    }
    layout.settings.walls = None;
    let sums = |layout: &Layout| {
        layout.circles.iter().fold((DVec2::ZERO, 0.0, 0.0), |sum, (position, body, velocity)| {
            let momentum = (velocity.linear * body.mass()).as_dvec2();
            let spin = f64::from(0.5 * body.mass() * body.radius.powi(2) * velocity.angular);
            (
                sum.0 + momentum,
                sum.1 + position.as_dvec2().perp_dot(momentum) + spin,
                sum.2 + momentum.length(),
            )
        })
    };
    let mut app = CircleApp::with(&layout);
    app.run(300);
    let (before, after) = (sums(&layout), sums(&app.layout()));
    println!("momentum {} to {}, angular momentum {} to {}", before.0, after.0, before.1, after.1);
    assert!(before.0.distance(after.0) < 1e-5 * before.2);
    assert!((after.1 / before.1 - 1.0).abs() < 0.01);
    assert!(energy(&app.layout()) < 0.5 * energy(&layout));
}

#[test]
fn elastic_circles_keep_their_energy_and_stay_within_the_walls() {
    for (spread, gravity, squeeze) in
        [(1.0, 0.0, 1.0), (5.0, 0.0, 1.0), (1.0, 0.0, 0.7), (2.0, 9.81, 1.0)]
    {
        let mut layout = Layout::gas(250, spread);
        layout.circles.iter_mut().for_each(|it| it.0 *= squeeze);
        layout.settings.walls =
            layout.settings.walls.map(|it| Rect::from_corners(it.min * squeeze, it.max * squeeze));
        layout.settings.gravity = Vec2::NEG_Y * gravity;
        let mut rig = Rig::with(layout.settings, |_| ());
        layout.spawn(rig.world_mut());
        let (mut worst, mut collisions) = (0.0f64, 0);
        for _ in 0..10_000 {
            rig.run(1);
            let now = rig.layout();
            assert_within_walls(&now);
            worst = worst.max((energy(&now) / energy(&layout) - 1.0).abs());
            collisions += rig.heard::<CircleContactStarted>().len();
        }
        println!(
            "radii 1:{spread}, box × {squeeze}, gravity {gravity}: {collisions} contacts, energy within {:.5}%",
            100.0 * worst
        );
        assert!(worst < 0.01 && collisions > 50_000);
    }
}

fn assert_comes_to_rest(name: &str, layout: &Layout) {
    let mut app = CircleApp::with(layout);
    app.run(600);
    let pile = app.layout();
    assert_within_walls(&pile);
    let (mut deepest, mut fastest, mut mean) = (0.0f32, 0.0f32, 0.0);
    for (index, (position, body, velocity)) in pile.circles.iter().enumerate() {
        let speed = velocity.linear.length() / body.radius;
        (fastest, mean) = (fastest.max(speed), mean + speed / pile.circles.len() as f32);
        for (other, other_body, _) in &pile.circles[..index] {
            let depth = body.radius + other_body.radius - position.distance(*other);
            deepest = deepest.max(depth / body.radius.min(other_body.radius));
        }
    }
    println!(
        "{name}: overlaps up to {:.2}% of a radius; radii a second: {mean:.4} on average, {fastest:.3} at most",
        100.0 * deepest
    );
    assert!(deepest < 0.05 && fastest < 0.1 && mean < 0.005);
    assert!(energy(&pile) < 0.95 * energy(layout), "it never fell");
}

#[test]
fn a_pile_of_2000_comes_to_rest_with_small_overlaps() {
    assert_comes_to_rest("in rows", &Layout::pile(2000));
    let mut rain = Layout::gas(2000, 3.0);
    rain.settings.gravity = Vec2::NEG_Y * 9.81;
    rain.circles.iter_mut().for_each(|it| it.1 = CircleBody::new(it.1.radius));
    assert_comes_to_rest("rained, with radii 1:3", &rain);
}

#[test]
fn a_pile_rests_as_well_in_pixels() {
    let (mut pile, pixels) = (Layout::pile(500), 80.0);
    for (position, body, _) in &mut pile.circles {
        (*position, body.radius) = (*position * pixels, body.radius * pixels);
    }
    pile.settings.gravity *= pixels;
    pile.settings.walls =
        pile.settings.walls.map(|it| Rect::from_corners(it.min * pixels, it.max * pixels));
    assert_comes_to_rest("in pixels", &pile);
}

#[test]
fn a_heap_of_elastic_circles_does_not_cave_in() {
    let mut heap = Layout::pile(200);
    heap.circles.iter_mut().for_each(|it| it.1.restitution = 1.0);
    assert_comes_to_rest("elastic", &heap);
}

#[test]
fn every_detector_gives_the_same_motion() {
    let mut layout = Layout::gas(300, 10.0);
    layout.settings.gravity = Vec2::NEG_Y * 9.81;
    layout.circles.iter_mut().step_by(2).for_each(|it| it.1 = CircleBody::new(it.1.radius));
    let run = |detector_at: &dyn Fn(usize) -> CircleDetector| {
        let mut rig = Rig::with(layout.settings, |_| ());
        layout.spawn(rig.world_mut());
        for step in 0..200 {
            rig.settings().detector = detector_at(step);
            rig.run(1);
        }
        assert!(rig.circles().contacts().count() > 100);
        rig.layout().circles
    };
    let swapped = run(&|step| DETECTORS[step / 7 % 3]);
    assert!(DETECTORS.into_iter().all(|detector| run(&|_| detector) == swapped));
}

#[test]
fn circles_spawned_on_one_point_or_inside_another_part_gently() {
    let mut rig = Rig::new(0.0, None);
    let mut circles: Vec<_> =
        (0..60).map(|_| (rig.spawn(CircleBody::new(0.5), [0.0; 2], [0.0; 2]), 0.5)).collect();
    circles.push((rig.spawn(CircleBody::new(3.0), [0.3, 0.0], [0.0; 2]), 3.0));
    rig.run(200);
    for (index, &(circle, radius)) in circles.iter().enumerate() {
        assert!(rig.velocity(circle).linear.length() < 1.0, "{:?}", rig.velocity(circle));
        for &(other, other_radius) in &circles[..index] {
            assert!(
                rig.position(circle).distance(rig.position(other)) > radius + other_radius - 0.025
            );
        }
    }
}

#[test]
fn a_large_circle_rests_on_more_small_ones_than_there_are_colours() {
    let mut rig = Rig::new(9.81, None);
    let smooth = |radius| CircleBody::new(radius).with_friction(0.0);
    let large = rig.spawn(smooth(5.0), [0.0; 2], [0.0; 2]);
    for index in -40..=40 {
        let place = Vec2::from_angle(index as f32 * 0.03).rotate(Vec2::NEG_Y * 5.099);
        rig.fixed(smooth(0.1), place.into());
    }
    rig.run(120);
    assert!(rig.circles().contacts().count() > 64 && rig.position(large).length() < 0.005);
    let lift: f32 =
        rig.circles().contacts().map(|it| it.normal.y.abs() * it.impulse * STEP_RATE).sum();
    assert_near(lift / CircleBody::new(5.0).mass(), 9.81, 0.01);
}

#[test]
fn a_fixed_circle_stays_put_and_strikes_at_the_speed_that_it_is_moved_at() {
    let mut rig = Rig::new(0.0, None);
    let paddle = rig.fixed(CircleBody::elastic(0.5), [0.0; 2]);
    rig.insert(paddle, CircleVelocity::new(9.0, 9.0));
    let ball = rig.spawn(CircleBody::elastic(0.5), [2.0, 0.0], [0.0; 2]);
    for step in 0..60 {
        let x = 1.5 * step as f32 / STEP_RATE;
        rig.insert(paddle, Transform::from_xyz(x, 0.0, 0.0));
        rig.run(1);
        assert_eq!(rig.position(paddle), Vec2::new(x, 0.0));
    }
    assert_near(rig.velocity(ball).linear.x, 3.0, 1e-3);

    let resting = rig.spawn(CircleBody::elastic(0.5), [0.0, 50.9], [0.0; 2]);
    rig.insert(paddle, Transform::from_xyz(0.0, 50.0, 0.0));
    rig.run(10);
    assert!(rig.velocity(resting).linear.length() < 1e-3, "a jump has no speed");
}

#[test]
fn no_speed_carries_a_circle_through_a_wall() {
    let mut rig = Rig::new(9.81, Some(Rect::new(-2.0, -2.0, 2.0, 2.0)));
    rig.spawn(CircleBody::elastic(0.1), [0.0; 2], [1e6, 3e5]);
    rig.spawn(CircleBody::new(0.3), [40.0, 900.0], [0.0; 2]);
    for _ in 0..50 {
        rig.run(1);
        assert_within_walls(&rig.layout());
    }
    let too_wide = rig.spawn(CircleBody::new(3.0), [1.0, 1.0], [0.0; 2]);
    rig.run(50);
    assert_eq!(rig.position(too_wide), Vec2::ZERO);
    assert_eq!(rig.heard::<CircleError>(), []);
}

#[test]
fn a_slow_circle_far_from_the_origin_still_moves() {
    let mut rig = Rig::new(0.0, None);
    // Each step moves it by a quarter of what an `f32` resolves there.
    let circle = rig.spawn(CircleBody::new(1.0), [1e6, 0.0], [1.0, 0.0]);
    rig.run(120);
    assert_eq!(rig.position(circle).x, 1e6 + 2.0);
}

#[test]
fn taking_a_load_away_does_not_fling_the_circles_under_it() {
    let unloadings: [fn(&mut Rig, Entity); 3] = [
        |rig, load| _ = rig.world_mut().despawn(load),
        |rig, load| rig.insert(load, Transform::from_xyz(50.0, 0.1, 0.0)),
        |rig, load| rig.insert(load, CircleBody::new(0.1).with_mass(1.0)),
    ];
    for unload in unloadings {
        let mut rig = Rig::new(9.81, FLOOR);
        let [_, upper, load] = [(0.1, 1.0), (0.3, 1.0), (0.5, 200.0)]
            .map(|(y, mass)| rig.spawn(CircleBody::new(0.1).with_mass(mass), [0.0, y], [0.0; 2]));
        rig.run(300);
        assert_near(rig.position(load).y, 0.5, 0.005);
        unload(&mut rig, load);
        for _ in 0..30 {
            rig.run(1);
            assert_near(rig.velocity(upper).linear.y, 0.0, 0.05);
        }
    }
}

#[test]
fn a_turned_fixed_circle_drags_by_friction() {
    for (friction, expected) in [(0.3, -2.0), (0.0, 0.0)] {
        let mut rig = Rig::new(9.81, None);
        let body = CircleBody::new(0.45).with_friction(friction);
        let rollers = [-0.5, 0.5].map(|x| rig.fixed(body, [x, 0.0]));
        let disc = rig.spawn(body, [0.0, 0.76], [0.0; 2]);
        // Starting the rollers wakes it.
        rig.run(120);
        assert!(rig.circles().is_asleep(disc));
        for _ in 0..120 {
            rollers.into_iter().for_each(|it| rig.transform(it).rotate_z(2.0 / STEP_RATE));
            rig.run(1);
        }
        assert_near(rig.velocity(disc).angular, expected, 0.01);
        rig.run(60);
        assert_near(rig.velocity(disc).angular, 0.0, 0.01);
    }
}

#[test]
fn rolling_resistance_slows_a_disc_by_two_thirds_of_its_share_of_gravity() {
    let mut rig = Rig::new(9.81, FLOOR);
    let discs = [(0.05, 0.0), (0.0, -50.0)].map(|(resistance, x)| {
        let disc =
            rig.spawn(CircleBody::new(0.5).with_rolling_resistance(resistance), [x, 0.5], [0.0; 2]);
        rig.insert(disc, CircleVelocity { linear: Vec2::X, angular: -2.0 });
        disc
    });
    let slowing = 2.0 / 3.0 * 0.05 * 9.81;
    rig.run(120);
    assert_near(rig.velocity(discs[0]).linear.x, 1.0 - 2.0 * slowing, 0.005);
    rig.run(180);
    assert_near(rig.position(discs[0]).x, 0.5 / slowing, 0.01);
    assert!(rig.circles().is_asleep(discs[0]));
    assert_near(rig.velocity(discs[1]).linear.x, 1.0, 1e-4);
}

#[test]
fn rolling_resistance_holds_a_disc_on_a_large_circle_up_to_its_slope() {
    for (slope, stays) in [(0.09f32, true), (0.11, false)] {
        let mut rig = Rig::new(9.81, None);
        let body = |radius| CircleBody::new(radius).with_rolling_resistance(0.1);
        let start = Vec2::new(slope, 1.0).normalize() * 20.495;
        let disc = rig.spawn(body(0.5), start.into(), [0.0; 2]);
        rig.fixed(body(20.0), [0.0; 2]);
        rig.run(180);
        assert_eq!(
            rig.position(disc).distance(start) < 0.01,
            stays,
            "{}",
            rig.position(disc) - start
        );
    }
}

#[test]
fn a_pile_300_deep_does_not_squash_as_it_lands() {
    let (mut rig, circles) = Rig::of(&Layout::silo(8, 300));
    let height = |rig: &Rig| {
        circles.iter().map(|&it| rig.position(it).y).sum::<f32>() * 2.0 / circles.len() as f32
    };
    let (mut lowest, mut worst_mean) = (f32::MAX, 0.0f32);
    for _ in 0..240 {
        rig.run(1);
        (lowest, worst_mean) = (lowest.min(height(&rig)), worst_mean.max(rig.depths(RADIUS)[1]));
    }
    let [deepest, _] = rig.depths(RADIUS);
    println!(
        "height {} and at least {lowest}; mean overlap up to {worst_mean}; at the end up to {deepest}",
        height(&rig)
    );
    assert!(lowest > 0.99 * height(&rig) && worst_mean < 0.03 && deepest < 0.05);
}
