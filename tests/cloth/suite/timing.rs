//! Fixed steps under any frame rate, pauses, interpolation and readback.

use std::time::Duration;

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::scenes::{self, hanging_sheet, level};

use super::{BACKEND, sized};
use crate::rig::*;

#[test]
fn a_paused_cloth_is_unchanged_and_a_settled_one_ignores_the_time_scale() {
    let mut rig = Rig::new(BACKEND);
    let cloth = rig.scene(|world| hanging_sheet(world, sized(33, 10)));
    rig.run(20);
    let before = (rig.positions(cloth), rig.drawn_positions(cloth));
    rig.world_mut().resource_mut::<Time<Virtual>>().pause();
    (0..100).for_each(|_| rig.frame_of(1));
    assert!(before == (rig.positions(cloth), rig.drawn_positions(cloth)));
    assert!(furthest_apart(&before.0, &before.1) < 0.05 && center(&before.1).y < 1.4);

    rig.world_mut().resource_mut::<Time<Virtual>>().unpause();
    rig.settle(&[cloth]);
    for frame in 0..60 {
        rig.world_mut()
            .resource_mut::<Time<Virtual>>()
            .set_relative_speed([1.0, 0.1][frame / 5 % 2]);
        rig.frame_of(1);
        assert!(rig.top_speed(cloth) < 0.01);
    }
}

#[test]
fn the_cloth_clock_pauses_and_takes_single_steps() {
    let mut rig = Rig::new(BACKEND);
    let cloth = rig.cloth((sheet(1.0, 4), UNDAMPED));
    rig.world_mut().resource_mut::<ClothClock>().paused = true;
    rig.run(5);
    assert_eq!((rig.steps(), rig.velocity(cloth)), (0, Vec3::ZERO));
    rig.world_mut().resource_mut::<ClothClock>().step_once();
    rig.run(5);
    assert_eq!(rig.steps(), 1);
    assert!((rig.velocity(cloth).y + 9.81 / 60.0).abs() < 1e-4);
    assert!(furthest_apart(&rig.drawn_positions(cloth), &rig.positions(cloth)) < 1e-6);
}

#[test]
fn the_frame_rate_does_not_change_the_state() {
    let after_120_steps = |fps: f64| {
        let sway = |mut anchor: Single<&mut Transform, With<ClothCollider>>, time: Res<Time>| {
            anchor.translation.z = 0.3 * (3.0 * time.elapsed_secs()).sin();
        };
        let mut rig = Rig::with(options_for(BACKEND), |app| _ = app.add_systems(FixedUpdate, sway));
        let anchor = rig.spawn((ClothCollider::sphere(0.2), Transform::IDENTITY));
        let cloth =
            rig.cloth((sheet(1.0, 16), Pins::vertices([0, 15]).attached_to(anchor), level(0.5)));
        rig.run(0);
        while rig.steps() < 120 {
            rig.frame(Duration::from_secs_f64(1.0 / fps) + Duration::from_nanos(2));
        }
        rig.run(0);
        assert_eq!(rig.get::<ClothReadback>(cloth).step(), Some(120));
        rig.positions(cloth)
    };
    let [slow, usual, fast] = [30.0, 60.0, 144.0].map(after_120_steps);
    assert!(slow == usual && usual == fast);
}

#[test]
fn a_frame_of_half_a_second_stretches_nothing() {
    let mut rig = Rig::new(BACKEND);
    scenes::floor(rig.world_mut());
    let cloth = rig.scene(|world| hanging_sheet(world, 33));
    rig.run(10);
    rig.frame(Duration::from_millis(500));
    rig.run(0);
    assert!(rig.steps() > 20 && rig.strain(cloth).worst < 0.1);
}

#[test]
fn frames_between_steps_are_drawn_between_them() {
    let mut rig = Rig::new(BACKEND);
    let cloth = rig.cloth((sheet(1.0, 4), UNDAMPED));
    rig.run(30);
    let start = rig.positions(cloth);
    rig.run(1);
    let end = rig.positions(cloth);
    for quarter in 0..4 {
        let between: Vec<Vec3> =
            start.iter().zip(&end).map(|(a, b)| a.lerp(*b, quarter as f32 / 4.0)).collect();
        assert!(furthest_apart(&rig.drawn_positions(cloth), &between) < 1e-5);
        let quarter_step = rig.timestep() / 4;
        rig.frame(quarter_step);
    }
}

#[test]
fn readback_is_opt_in_and_stamped_with_its_step() {
    let mut rig = Rig::new(BACKEND);
    let cloth = rig.spawn((sheet(1.0, 4), UNDAMPED));
    rig.run(10);
    assert!(rig.world().get::<ClothReadback>(cloth).is_none());

    rig.insert(cloth, ClothReadback::default());
    let timestep = rig.timestep();
    rig.insert_resource(bevy::time::TimeUpdateStrategy::ManualDuration(timestep));
    let mut arrivals = 0;
    // Plain updates, with nothing waiting for the GPU, as in a game.
    for _ in 0..40 {
        rig.update();
        if let Some(step) = rig.get::<ClothReadback>(cloth).step() {
            assert!(step <= rig.steps() && (step == rig.steps()) == (BACKEND == ClothBackend::Cpu));
            assert!((rig.velocity(cloth).y + 9.81 * step as f32 / 60.0).abs() < 0.01);
            arrivals += 1;
        }
    }
    assert!(arrivals > 0);
}

#[test]
fn a_run_condition_on_the_sets_pauses_cloth_without_resetting_it() {
    #[derive(Resource)]
    struct InMenu;
    let mut rig = Rig::with(options_for(BACKEND), |app| {
        app.configure_sets(FixedLast, ClothSystems::Tick.run_if(not(resource_exists::<InMenu>)));
        app.configure_sets(PostUpdate, ClothSystems::Queue.run_if(not(resource_exists::<InMenu>)));
    });
    let cloth = rig.cloth((sheet(1.0, 4), UNDAMPED));
    rig.run(20);
    rig.insert_resource(InMenu);
    rig.run(20);
    rig.world_mut().remove_resource::<InMenu>();
    rig.run(10);
    assert!((rig.velocity(cloth).y + 0.5 * 9.81).abs() < 1e-3);
}
