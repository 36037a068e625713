//! What sleeps, what does not, and what wakes it.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::circles::{Layout, RADIUS};

use crate::rig::*;

fn asleep(rig: &Rig, circles: &[Entity]) -> usize {
    circles.iter().filter(|&&it| rig.circles().is_asleep(it)).count()
}

/// A stack of three on a segment, and a lone circle beside it, all asleep.
fn sleeping_stack() -> (Rig, Entity, [Entity; 4]) {
    let mut rig = Rig::new(9.81, None);
    let shelf = rig.segment([-1.0, 0.0], [1.0, 0.0]);
    rig.segment([4.0, 0.0], [6.0, 0.0]);
    let circles = [[0.0, 0.1], [0.0, 0.3], [0.0, 0.5], [5.0, 0.1]]
        .map(|it| rig.spawn(CircleBody::new(0.1), it, [0.0; 2]));
    rig.run(90);
    assert_eq!(asleep(&rig, &circles), 4);
    (rig, shelf, circles)
}

#[test]
fn sleepers_keep_their_contacts_and_are_not_written() {
    let (mut rig, _, circles) = sleeping_stack();
    let falling = rig.spawn(CircleBody::new(0.1), [50.0, 0.0], [0.0; 2]);
    rig.heard::<CircleContactStarted>();
    rig.heard::<CircleContactEnded>();
    // A mere `&mut` is no change.
    rig.transform(circles[0]).set_changed();
    let ticks = |rig: &Rig, circle: Entity| {
        rig.world().entity(circle).get_change_ticks::<Transform>().unwrap().changed
    };
    let before = [circles[0], falling].map(|it| ticks(&rig, it));
    rig.run(30);
    assert!(ticks(&rig, circles[0]) == before[0] && ticks(&rig, falling) != before[1]);
    assert!(asleep(&rig, &circles) == 4 && rig.circles().contacts().count() == 4);
    assert_eq!(rig.velocity(circles[2]), CircleVelocity::default());

    rig.settings().sleeps = false;
    let top = rig.position(circles[2]);
    rig.run(90);
    assert!(asleep(&rig, &circles) == 0 && rig.position(circles[2]).distance(top) < 1e-3);
    assert!(
        rig.heard::<CircleContactStarted>().is_empty()
            && rig.heard::<CircleContactEnded>().is_empty()
    );
}

#[test]
fn each_kind_of_change_wakes_a_stack_and_leaves_the_rest_asleep() {
    let changes: [fn(&mut Rig, Entity, [Entity; 4]); 11] = [
        |rig, shelf, _| _ = rig.world_mut().despawn(shelf),
        |rig, shelf, _| rig.transform(shelf).translation.y -= 100.0,
        |rig, shelf, _| rig.insert(shelf, CircleLayers::new(2, 2)),
        |rig, shelf, _| rig.insert(shelf, CircleSensor),
        |rig, _, stack| _ = rig.world_mut().despawn(stack[0]),
        |rig, _, stack| rig.insert(stack[0], CircleVelocity::new(5.0, 0.0)),
        |rig, _, stack| rig.insert(stack[0], CircleBody::new(0.02)),
        |rig, _, stack| rig.transform(stack[1]).bypass_change_detection().translation.x = 0.7,
        |rig, _, _| _ = rig.spawn(CircleBody::new(0.1), [-0.3, 0.55], [3.0, 0.0]),
        |rig, _, _| _ = rig.spawn(CircleBody::new(0.02), [-30.0, 0.52], [1000.0, 0.0]),
        |rig, _, _| _ = rig.segment([0.05, 0.3], [0.05, 1.0]),
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let (mut rig, shelf, circles) = sleeping_stack();
        let top = rig.position(circles[2]);
        change(&mut rig, shelf, circles);
        rig.run(20);
        assert!(rig.position(circles[2]).distance(top) > 0.04, "change {index}");
        assert!(rig.circles().is_asleep(circles[3]), "change {index}");
    }
    let (mut rig, _, circles) = sleeping_stack();
    rig.settings().gravity = Vec2::Y;
    rig.run(30);
    assert_near(rig.position(circles[3]).y, 0.225, 0.01);
}

#[test]
fn what_moves_slowly_by_its_own_laws_does_not_sleep() {
    let mut rig = Rig::new(0.0, None);
    let drifting = rig.spawn(CircleBody::new(1.0), [0.0; 2], [1e-4, 0.0]);
    rig.run(300);
    assert_near(rig.position(drifting).x, 5e-4, 1e-6);

    let mut rig = Rig::new(9.81, None);
    rig.segment([-10.0, 0.1], [10.0, -0.1]);
    let rolling = rig.spawn(CircleBody::new(1.0), [0.0, 0.99], [0.0; 2]);
    rig.run(300);
    assert_near(rig.velocity(rolling).linear.x, 2.0 / 3.0 * 9.81 * 0.01 * 5.0, 0.005);
}

#[test]
fn a_large_pile_wakes_only_near_a_blow_and_falls_whole_when_its_floor_goes() {
    let mut layout = Layout::silo(250, 10);
    layout.settings.walls =
        layout.settings.walls.map(|it| Rect::new(it.min.x, -100.0, it.max.x, 100.0));
    let (mut rig, circles) = Rig::of(&layout);
    let floor = rig.segment([-40.0, 0.0], [40.0, 0.0]);
    rig.run(360);
    assert_eq!(asleep(&rig, &circles), circles.len());

    let contacts = rig.circles().contacts().count();
    rig.heard::<CircleContactEnded>();
    rig.spawn(CircleBody::new(0.2), [0.0, 3.0], [0.0, -5.0]);
    rig.run(30);
    let awake = circles.len() - asleep(&rig, &circles);
    assert!((50..circles.len() / 2).contains(&awake), "{awake}");
    assert!(
        rig.circles().contacts().count().abs_diff(contacts) < 100 && rig.depths(RADIUS)[0] < 0.2
    );

    let heights: Vec<_> = circles.iter().map(|&it| rig.position(it).y).collect();
    rig.world_mut().despawn(floor);
    rig.run(60);
    let fallen =
        circles.iter().zip(heights).filter(|&(&it, height)| rig.position(it).y < height - 4.0);
    assert!(fallen.count() > circles.len() * 9 / 10 && asleep(&rig, &circles) == 0);
}
