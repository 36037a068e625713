//! Thousands of circles on one point, or in one row.

use std::f32::consts::TAU;

use bevy::prelude::*;
use bevy_drape::{prelude::*, voronoi::OverlapFinder};
use drape_support::circles::{CircleApp, Layout, RADIUS};
use fastrand::Rng;

use crate::rig::*;

/// The deepest overlap, in radii.
fn deepest(layout: &Layout) -> f64 {
    let discs = layout.discs();
    let mut finder = OverlapFinder::default();
    let pairs = finder.try_find(&discs, CircleDetector::Grid).unwrap();
    let depth = |&[a, b]: &[u32; 2]| {
        let [a, b] = [a, b].map(|it| discs[it as usize]);
        (a.radius + b.radius - a.center.distance(b.center)) / a.radius.min(b.radius)
    };
    pairs.iter().map(depth).fold(0.0, f64::max)
}

/// Runs a layout on the test's thread, and gives its end and the most bytes that a circle took.
fn spread(layout: &Layout, steps: u32) -> (Layout, u64) {
    let mut app = CircleApp::with(layout);
    app.insert_resource(CircleThreads(Some(1)));
    let memory = allocation_counter::measure(|| app.run(steps));
    (app.layout(), memory.bytes_max / layout.circles.len() as u64)
}

#[test]
fn a_burst_spreads_in_a_third_of_a_second_and_in_memory_that_follows_its_size() {
    for count in [100, 1000, 10_000] {
        let (end, bytes) = spread(&Layout::burst(count), 20);
        let widest = end.circles.iter().map(|it| it.0.length()).fold(0.0, f32::max);
        println!("{count}: {bytes} bytes a circle, overlaps up to {}", deepest(&end));
        assert!(
            deepest(&end) < 0.05 && widest < 1.5 * RADIUS * (count as f32).sqrt() && bytes < 3000
        );
        assert!(end.circles.iter().all(|it| it.2.linear == Vec2::ZERO));
    }
}

#[test]
fn an_explosion_keeps_its_momentum_and_still_strikes_what_is_around_it() {
    let (mut rig, mut rng) = (Rig::new(0.0, None), Rng::with_seed(1));
    for _ in 0..2000 {
        let out = Vec2::from_angle(TAU * rng.f32()) * rng.f32().sqrt();
        rig.spawn(CircleBody::default(), (0.5 * out).into(), (100.0 * out).into());
    }
    let target = rig.spawn(CircleBody::new(2.0), [4.0, 0.0], [0.0; 2]);
    let momentum =
        |layout: Layout| layout.circles.iter().map(|it| it.2.linear * it.1.mass()).sum::<Vec2>();
    let before = momentum(rig.layout());
    for _ in 0..60 {
        rig.run(1);
        assert!(rig.circles().contacts().count() < 8 * 2000);
    }
    assert!(momentum(rig.layout()).distance(before) < 1.0);
    assert!(rig.velocity(target).linear.x > 30.0 && deepest(&rig.layout()) < 0.3);
}

#[test]
fn a_burst_in_a_corner_or_in_a_pile_finds_room() {
    let mut corner = Layout::burst(1500);
    let walls = corner.settings.walls.unwrap();
    corner.circles.iter_mut().enumerate().for_each(|(index, it)| {
        (it.0, it.1.radius) = (walls.min, RADIUS * (0.6 + 0.2 * (index % 4) as f32));
    });
    let mut buried = Layout::pile(900);
    buried.settings.walls =
        buried.settings.walls.map(|it| Rect { max: it.max.with_y(100.0), ..it });
    buried.circles.extend(vec![(Vec2::new(0.0, 2.0), CircleBody::new(RADIUS), default()); 600]);
    for layout in [corner, buried] {
        let (end, _) = spread(&layout, 240);
        println!("overlaps up to {}", deepest(&end));
        assert!(deepest(&end) < 0.1);
    }
}

#[test]
fn a_row_spreads_however_closely_it_stands() {
    for (pitch, direction, gravity) in
        [(0.01, Vec2::X, 0.0), (0.5, Vec2::Y, 0.0), (1.5, Vec2::X, 9.81), (2.0, Vec2::X, 9.81)]
    {
        let place = |index: u32| RADIUS * (Vec2::Y + direction * pitch * index as f32);
        let circles = (0..2000).map(|it| (place(it), CircleBody::new(RADIUS), default())).collect();
        let settings =
            CircleSettings::default().with_gravity(Vec2::NEG_Y * gravity).with_walls(FLOOR);
        let (end, bytes) = spread(&Layout { circles, settings }, 180);
        println!("{pitch} radii apart: {bytes} bytes a circle, overlaps up to {}", deepest(&end));
        assert!(deepest(&end) < 0.12 && bytes < 6000);
    }
}

#[test]
fn circles_that_do_not_meet_each_other_stay_on_one_point_and_still_meet_the_level() {
    let mut rig = Rig::new(9.81, None);
    let ghosts: Vec<_> =
        (0..1000).map(|_| rig.spawn(CircleBody::new(0.1), [0.0, 1.0], [0.0; 2])).collect();
    ghosts.iter().for_each(|&it| rig.insert(it, CircleLayers::new(2, 1)));
    rig.fixed(CircleBody::new(0.5), [0.0; 2]);
    rig.run(60);
    assert!(ghosts.iter().all(|&it| rig.position(it).abs_diff_eq(Vec2::new(0.0, 0.6), 0.003)));
}

#[test]
fn a_burst_fills_a_shaft_and_a_stream_of_small_ones_fills_a_room() {
    for (half_width, count, per_step) in [(0.4, 150, 150), (1.5, 360, 6)] {
        let mut rig = Rig::new(9.81, None);
        rig.segment([-half_width, 0.0], [half_width, 0.0]);
        for x in [-half_width, half_width] {
            rig.segment([x, 0.0], [x, 30.0]);
        }
        for _ in 0..count / per_step {
            (0..per_step).for_each(|_| _ = rig.spawn(CircleBody::new(0.1), [0.0, 1.0], [0.0; 2]));
            rig.run(1);
        }
        rig.run(150);
        let circles = rig.layout().circles;
        let height = 2.0 * circles.iter().map(|it| it.0.y).sum::<f32>() / count as f32;
        let cover = count as f32 * circles[0].1.mass() / (2.0 * half_width * height);
        assert!(cover < 1.0, "{per_step} a step cover their pile {cover} times");
        assert!(circles.iter().all(|it| it.0.x.abs() < half_width && it.0.y > 0.0));
    }
}
