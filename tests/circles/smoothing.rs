//! What is drawn between steps.

use std::time::Duration;

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_drape::prelude::*;
use drape_support::circles::STEP_RATE;

use crate::rig::*;

fn rig_at(frame_rate: f32, settings: CircleSettings) -> Rig {
    let mut rig = Rig::with(settings, |app| _ = app.add_plugins(TransformPlugin));
    rig.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f32(
        frame_rate.recip(),
    )));
    rig
}

fn drawn(rig: &Rig, entity: Entity) -> Vec3 {
    rig.world().get::<GlobalTransform>(entity).unwrap().translation()
}

#[test]
fn steady_motion_is_drawn_one_step_behind_at_any_frame_rate() {
    #[derive(Component)]
    struct Driven;
    let drive = |mut all: Query<&mut Transform, With<Driven>>| {
        all.iter_mut().for_each(|mut it| it.translation.x += 3.0 / STEP_RATE);
    };
    for frame_rate in [25.0, 59.0, 144.0, 1000.0] {
        let mut rig = rig_at(frame_rate, CircleSettings::default().with_gravity(Vec2::ZERO));
        rig.add_systems(FixedUpdate, drive);
        let parent = rig
            .world_mut()
            .spawn(Transform::from_xyz(0.0, 0.0, 7.0).with_scale(Vec3::splat(2.0)))
            .id();
        let ball = rig.spawn(CircleBody::new(0.5), [0.0; 2], [0.0; 2]);
        rig.insert(ball, (CircleVelocity { linear: Vec2::X * 3.0, angular: 2.0 }, ChildOf(parent)));
        let holder = rig.world_mut().spawn((Transform::default(), ChildOf(ball))).id();
        let sprite =
            rig.world_mut().spawn((Transform::from_xyz(0.5, 0.0, 0.0), ChildOf(holder))).id();
        let driven =
            [rig.fixed(CircleBody::new(0.5), [0.0, 10.0]), rig.segment([0.0, 20.0], [1.0, 20.0])];
        driven.into_iter().for_each(|it| rig.insert(it, Driven));

        for frame in 1..frame_rate as u32 / 2 {
            rig.run(1);
            let time = frame as f32 / frame_rate - 1.0 / STEP_RATE;
            if time < 1.0 / STEP_RATE {
                continue;
            }
            let center = Vec3::new(3.0 * time, 0.0, 7.0);
            assert!(
                drawn(&rig, ball).abs_diff_eq(center, 1e-4),
                "{frame_rate}: {}",
                drawn(&rig, ball)
            );
            assert!(
                drawn(&rig, sprite)
                    .abs_diff_eq(center + Vec2::from_angle(2.0 * time).extend(0.0), 1e-4)
            );
            driven.into_iter().for_each(|it| assert_near(drawn(&rig, it).x, center.x, 1e-4));
            let stepped = rig.world().resource::<Time<Fixed>>().elapsed_secs();
            assert_near(2.0 * rig.position(ball).x, 3.0 * stepped, 1e-4);
        }
    }
}

#[test]
fn a_circle_is_drawn_at_its_transform_once_it_is_teleported_let_go_paused_or_not_interpolated() {
    let changes: [fn(&mut Rig, Entity); 2] = [
        |rig, ball| rig.transform(ball).translation.y = 50.0,
        |rig, ball| _ = rig.world_mut().entity_mut(ball).remove::<CircleBody>(),
    ];
    for change in changes {
        let mut rig = rig_at(1000.0, default());
        let ball = rig.spawn(CircleBody::new(0.5), [0.0; 2], [3.0, 0.0]);
        rig.run(20);
        assert!(drawn(&rig, ball).x < rig.position(ball).x - 0.01);
        change(&mut rig, ball);
        let frames = if rig.world().get::<CircleBody>(ball).is_some() { 1 } else { 20 };
        rig.run(frames);
        assert_eq!(drawn(&rig, ball).truncate(), rig.position(ball));
    }
    let mut rig = rig_at(1000.0, default());
    let is_early = |time: Res<Time>| time.elapsed_secs() < 0.05;
    rig.configure_sets(FixedPostUpdate, CircleSystems::Step.run_if(is_early));
    let ball = rig.spawn(CircleBody::new(0.5), [0.0; 2], [3.0, 0.0]);
    rig.run(90);
    assert!(rig.position(ball).x > 0.09 && drawn(&rig, ball).truncate() == rig.position(ball));

    let mut rig = rig_at(144.0, CircleSettings::default().with_interpolates(false));
    let ball = rig.spawn(CircleBody::new(0.5), [0.0; 2], [3.0, 0.0]);
    rig.run(20);
    assert!(rig.position(ball).x > 0.3 && drawn(&rig, ball).truncate() == rig.position(ball));
}
