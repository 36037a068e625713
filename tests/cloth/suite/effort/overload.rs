//! Cloth sheds work when it cannot keep up. No test here asserts a time: their loads are too much for any machine.

use std::time::{Duration, Instant};

use avian3d::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_drape::ClothActivity::{Awake, Distant, Lagging, Paused};
use drape_support::{games::GamesPlugin, headless::HeadlessOptions};

use super::*;

const NO_TIME: ClothBudget = ClothBudget::Milliseconds(1e-6);

fn timed_rig() -> Rig {
    let options = HeadlessOptions { gpu: with_timestamps(), ..options_for(BACKEND) };
    Rig::with(options, |app| _ = app.add_plugins(GamesPlugin))
}

/// Sets a budget that nothing meets, and runs frames of three ticks until the solver's cost is known.
fn starve(rig: &mut Rig) {
    rig.insert_resource(NO_TIME);
    rig.run(0);
    (0..6).for_each(|_| rig.frame_of(3));
}

fn overloads(rig: &Rig) -> usize {
    rig.errors().iter().filter(|it| it.problem == ClothProblem::Overloaded).count()
}

#[test]
fn over_its_budget_it_sheds_work_says_so_once_and_recovers() {
    let mut rig = timed_rig();
    let cloths = [0.0, 3.0, 6.0].map(|x| rig.cloth(swinging(Vec3::X * x)));
    starve(&mut rig);
    let mut turns = [0; 3];
    for _ in 0..12 {
        rig.frame_of(3);
        let activities = cloths.map(|it| activity(&rig, it));
        assert_eq!(activities.iter().filter(|&&it| it == Paused).count(), 2, "{activities:?}");
        turns[activities.iter().position(|&it| it == Lagging).unwrap()] += 1;
    }
    assert!(turns.iter().all(|&it| it > 0), "{turns:?}");
    assert!(cloths.iter().all(|&it| substeps(&rig, it) < 10 && rig.strain(it).worst < 0.1));

    rig.insert_resource(ClothBudget::Auto);
    rig.frame_of(3);
    assert_eq!(cloths.map(|it| activity(&rig, it)), [Awake; 3]);
    assert_eq!((overloads(&rig), rig.errors().len()), (1, 1));
}

#[test]
fn the_least_visible_cloth_sheds_first() {
    let mut rig = timed_rig();
    rig.eye();
    let cloths = [-1.5, -12.0, 1.5].map(|z| rig.spawn(swinging(Vec3::Z * z)));
    starve(&mut rig);
    let mut turns = [0; 3];
    for _ in 0..16 {
        rig.frame_of(3);
        turns[cloths.iter().position(|&it| activity(&rig, it) == Lagging).unwrap()] += 1;
    }
    let [near, far, behind] = turns;
    assert!(near > far && far > 0 && behind == 0, "{turns:?}");
}

#[test]
fn a_rug_out_of_view_stays_on_its_lift() {
    let mut rig = timed_rig();
    rig.eye();
    let deck = |frame: u32| Transform::from_xyz(0.0, 0.02 * frame as f32 - 0.05, 5.0);
    let lift = rig.spawn((ClothCollider::cuboid(Vec3::new(1.0, 0.1, 1.0)), deck(0)));
    let rug = rig.spawn((sheet(0.4, 6), level(0.0).with_translation(Vec3::new(0.0, 0.003, 5.0))));
    rig.insert_resource(NO_TIME);
    rig.run(0);
    for frame in 1..=20 {
        rig.insert(lift, deck(frame));
        rig.frame_of(3);
    }
    assert_eq!(activity(&rig, rug), Lagging);
    rig.insert(rug, ClothReadback::default());
    rig.run(0);
    assert!(lowest(&rig, rug) > 0.38, "{}", lowest(&rig, rug));
}

#[test]
fn substeps_that_were_set_are_never_shed() {
    for set in [None, Some(16)] {
        let mut rig = timed_rig();
        rig.settings().substeps = set;
        let cloth = rig.cloth(curtain(Vec3::ZERO));
        starve(&mut rig);
        assert_eq!((activity(&rig, cloth), substeps(&rig, cloth)), (Lagging, set.unwrap_or(5)));
        play(&mut rig, 3);
        let expected = if set.is_some() { Awake } else { Distant };
        assert_eq!((activity(&rig, cloth), substeps(&rig, cloth)), (expected, set.unwrap_or(5)));
    }
}

#[test]
fn cloth_that_is_being_recorded_sheds_nothing() {
    let mut rig = timed_rig();
    let [recorded, other] = [0.0, 3.0].map(|x| rig.cloth(swinging(Vec3::X * x)));
    rig.insert(recorded, ClothRecorder::new(10.0));
    starve(&mut rig);
    assert_eq!([recorded, other].map(|it| activity(&rig, it)), [Awake, Lagging]);
}

#[test]
fn a_hammock_that_bears_a_body_keeps_its_bits_while_other_cloth_sheds() {
    let [free, starved] = [ClothBudget::Unlimited, NO_TIME].map(|budget| {
        let mut rig = timed_rig();
        rig.insert_resource(budget);
        let hammock = rig.cloth((sheet(0.8, 9), border(9), Fabric::CANVAS, level(0.0)));
        let other = rig.cloth(swinging(Vec3::X * 9.0));
        let place = Transform::from_xyz(0.02, 0.13, 0.03);
        let cargo =
            rig.spawn((RigidBody::Dynamic, Collider::cuboid(0.2, 0.2, 0.2), Mass(1.0), place));
        rig.run(0);
        (0..15).for_each(|_| rig.frame_of(3));
        assert!(
            activity(&rig, hammock) == Awake
                && (activity(&rig, other) == Awake) == (budget != NO_TIME)
        );
        assert!(rig.get::<Position>(cargo).y > 0.0);
        (rig.positions(hammock), rig.get::<Position>(cargo).0)
    });
    assert!(free == starved);
}

#[test]
fn lagging_cloth_keeps_up_with_its_wearer_a_hand_and_a_ball() {
    for scene in ["wearer", "hand", "ball"] {
        let mut rig = timed_rig();
        let cloth = rig.cloth((sheet(0.6, 13), Pins::above(0.3)));
        let start = Vec3::new(0.0, -0.15, if scene == "ball" { -0.15 } else { 0.0 });
        let mover = rig.spawn(Transform::from_translation(start));
        match scene {
            "wearer" => rig.insert(cloth, Pins::above(0.3).attached_to(mover)),
            "hand" => rig.insert(mover, ClothGrab::new(cloth, ClothPoint::vertex(123))),
            _ => rig.insert(mover, ClothCollider::sphere(0.1)),
        }
        starve(&mut rig);
        let path = |frame: u32| start + Vec3::new(0.0, 0.012, 0.03) * frame as f32;
        for frame in 1..=8 {
            rig.insert(mover, Transform::from_translation(path(frame)));
            rig.frame_of(3);
            assert_eq!(activity(&rig, cloth), Lagging);
        }
        rig.frame_of(3);
        rig.run(0);
        let positions = rig.positions(cloth);
        let miss = match scene {
            "wearer" => positions[6].distance(path(8) - start + Vec3::Y * 0.3),
            "hand" => positions[123].distance(path(8)),
            _ => path(8).z + 0.09 - positions[97].z,
        };
        let stretch = rig.strain(cloth).worst;
        assert!(miss < 0.01 && stretch < 0.1, "{scene}: {miss} m, stretched by {stretch}");
    }
}

/// An app whose ticks are a fifth of the time that a step takes, and its cloth.
fn overloaded_rig() -> (Rig, Entity) {
    let mut rig = Rig::new(BACKEND);
    let cloth =
        rig.cloth((sheet(1.0, sized(40, 16)), Pins::above(0.5), ClothSubsteps(100), level(0.0)));
    rig.run(2);
    let time = |_| {
        let start = Instant::now();
        rig.frame_of(1);
        start.elapsed()
    };
    let step = (0..3).map(time).min().unwrap();
    rig.world_mut().resource_mut::<Time<Fixed>>().set_timestep(step / 5);
    rig.world_mut()
        .resource_mut::<Time<Virtual>>()
        .set_max_delta(Duration::from_millis(50).max(2 * step));
    (rig, cloth)
}

/// Gives each of so many frames the time that the last one took, and says whether the cloth lagged in any.
fn follow_the_clock(rig: &mut Rig, cloth: Entity, frames: u32) -> bool {
    let mut delta = rig.timestep();
    (0..frames).any(|_| {
        let start = Instant::now();
        rig.frame(delta);
        delta = start.elapsed();
        activity(rig, cloth) == Lagging
    })
}

#[test]
fn by_default_it_sheds_once_its_time_makes_the_ticks_grow_and_not_when_stepped_by_hand() {
    let (mut rig, cloth) = overloaded_rig();
    let tick = rig.timestep();
    for delta in [
        4 * tick,
        4 * tick,
        tick.mul_f32(3.3),
        tick.mul_f32(3.3),
        tick.mul_f32(2.1),
        tick.mul_f32(4.7),
    ] {
        rig.frame(delta);
        assert_eq!(activity(&rig, cloth), Awake);
    }
    rig.insert_resource(ClothBudget::Unlimited);
    assert!(!follow_the_clock(&mut rig, cloth, 4) && rig.errors().is_empty());
    rig.insert_resource(ClothBudget::Auto);
    assert!(follow_the_clock(&mut rig, cloth, 100));
}

#[test]
fn on_bevys_own_clock_it_sheds_and_recovers_as_soon_as_a_step_fits_its_tick() {
    let (mut rig, cloth) = overloaded_rig();
    rig.insert_resource(TimeUpdateStrategy::Automatic);
    assert!((0..200).any(|_| {
        rig.update();
        activity(&rig, cloth) == Lagging && overloads(&rig) == 1
    }));
    let tick = Duration::from_secs(100);
    rig.world_mut().resource_mut::<Time<Fixed>>().set_timestep(tick);
    rig.world_mut().resource_mut::<Time<Virtual>>().set_max_delta(3 * tick);
    rig.insert_resource(ClothSettings::default().with_gravity(Vec3::ZERO));
    rig.frame(tick.mul_f32(2.1));
    assert_eq!((activity(&rig, cloth), overloads(&rig)), (Awake, 1));
}

#[test]
fn a_bad_budget_is_named_and_sheds_nothing() {
    let mut rig = Rig::new(BACKEND);
    rig.insert_resource(ClothBudget::Milliseconds(-1.0));
    let cloth = rig.cloth(swinging(Vec3::ZERO));
    rig.run(20);
    let [error] = rig.errors() else { panic!("{:?}", rig.errors()) };
    assert!(error.problem.to_string().contains("ClothBudget") && activity(&rig, cloth) == Awake);
}

#[test]
fn every_tick_of_a_long_frame_is_taken_or_reported() {
    let mut rig = Rig::new(BACKEND);
    *rig.settings() = ClothSettings::default().with_substeps(1).with_gravity(Vec3::NEG_Y * 0.01);
    rig.world_mut().resource_mut::<Time<Virtual>>().set_max_delta(Duration::from_secs(60));
    let cloth = rig.cloth((sheet(0.4, 2), UNDAMPED, SelfCollision::Off));
    rig.run(0);
    rig.frame_of(180);
    rig.run(0);
    assert!(
        rig.steps() == 180
            && (rig.velocity(cloth).y + 0.03).abs() < 3e-4
            && rig.errors().is_empty()
    );

    rig.frame_of(1100);
    let [error] = rig.errors() else { panic!("{:?}", rig.errors()) };
    let ClothProblem::TicksDropped { limit } = error.problem else { panic!("{error:?}") };
    assert_eq!(rig.steps(), 180 + u64::from(limit));
}
