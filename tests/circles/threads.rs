//! The same bits at any number of threads.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::circles::Layout;

use crate::rig::*;

/// A pile that lands and sleeps in part, under bullets, a burst, a sensor and a moving segment.
fn busy_scene(threads: usize, detector: CircleDetector) -> Rig {
    let mut layout = Layout::silo(1000, 9);
    layout.settings =
        layout.settings.with_detector(detector).with_walls(Rect::new(-125.2, 0.0, 125.2, 30.0));
    layout
        .circles
        .iter_mut()
        .for_each(|it| it.1.rolling_resistance = if it.0.x < 0.0 { 0.1 } else { 0.0 });
    let gas = Layout::gas(400, 2.0).circles.into_iter().map(|(at, body, velocity)| {
        (
            at + Vec2::new(100.0, 20.0),
            body,
            CircleVelocity { linear: 8.0 * velocity.linear, ..velocity },
        )
    });
    layout
        .circles
        .extend(gas.chain(vec![(Vec2::new(60.0, 8.0), CircleBody::new(0.1), default()); 500]));
    let (mut rig, _) = Rig::of(&layout);
    let sensor = rig.fixed(CircleBody::new(4.0), [95.0, 2.0]);
    rig.insert(sensor, CircleSensor);
    rig.insert_resource(CircleThreads(Some(threads)));
    rig
}

#[test]
fn every_thread_count_and_detector_gives_the_same_bits_and_messages() {
    let mut rigs =
        [(1, CircleDetector::Diagram), (2, CircleDetector::Grid), (3, CircleDetector::Diagram)]
            .map(|(threads, detector)| busy_scene(threads, detector));
    let paddles = rigs.each_mut().map(|it| it.segment([80.0, 0.5], [80.0, 4.0]));
    for step in 0..100 {
        let states = [0, 1, 2].map(|index| {
            let rig = &mut rigs[index];
            rig.transform(paddles[index]).translation.x += 0.03;
            rig.run(1);
            let circles = if step % 10 == 9 { rig.layout().circles } else { Vec::new() };
            (circles, rig.heard::<CircleContactStarted>(), rig.heard::<CircleContactEnded>())
        });
        assert!(states[0] == states[1] && states[0] == states[2], "step {step}");
    }
    let world = rigs[0].world_mut();
    let circles: Vec<_> = world.query_filtered::<Entity, With<CircleBody>>().iter(world).collect();
    let asleep = circles.iter().filter(|&&it| rigs[0].circles().is_asleep(it)).count();
    assert!((300..9000).contains(&asleep), "{asleep}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_step_of_many_circles_starts_the_threads_that_it_is_allowed() {
    let has_thread = |name: &str| {
        let mut tasks = std::fs::read_dir("/proc/self/task").unwrap().flatten();
        tasks.any(|it| {
            std::fs::read_to_string(it.path().join("comm")).is_ok_and(|it| it.trim() == name)
        })
    };
    // No other test has enough circles for so many.
    let (mut rig, _) = Rig::of(&Layout::gas(18_000, 1.0));
    rig.insert_resource(CircleThreads(Some(5)));
    rig.run(2);
    assert!(has_thread("Circles (4)") && !has_thread("Circles (5)"));
}
