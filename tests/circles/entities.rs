//! Circles as entities: changes, messages, scenes and bad input.

use bevy::{prelude::*, world_serialization::WorldSerializationPlugin};
use bevy_drape::{
    prelude::*,
    voronoi::{CircleContact, CircleProblem, OverlapFinder},
};
use drape_support::{
    circles::{Layout, SCENE_FILE},
    scenes::assets,
};

use crate::rig::*;

fn ordered(a: Entity, b: Entity) -> [Entity; 2] {
    [a.min(b), a.max(b)]
}

#[test]
fn contacts_and_their_messages_follow_adding_removing_moving_and_resizing() {
    let (mut rig, mut rng) = (Rig::new(0.0, None), fastrand::Rng::with_seed(6));
    let (mut circles, mut announced) = (Vec::<Entity>::new(), std::collections::BTreeSet::new());
    for step in 0..200 {
        let place = |rng: &mut fastrand::Rng| [30.0 * rng.f32(), 30.0 * rng.f32()];
        // A crowd that comes and goes, so that its slots are closed up.
        for _ in 0..if step % 50 == 0 { 400 } else { rng.u32(0..3) } {
            circles.push(rig.spawn(
                CircleBody::new(0.3 + rng.f32()),
                place(&mut rng),
                [rng.f32(), 0.0],
            ));
        }
        for _ in 0..if step % 50 == 5 { circles.len() - 80 } else { rng.usize(0..2) } {
            let circle = circles.swap_remove(rng.usize(..circles.len()));
            if rng.bool() {
                rig.world_mut().despawn(circle);
            } else {
                rig.world_mut().entity_mut(circle).remove::<CircleBody>();
            }
        }
        let [moved, resized, named] = [(); 3].map(|()| circles[rng.usize(..circles.len())]);
        rig.insert(moved, Transform::from_translation(Vec2::from(place(&mut rng)).extend(0.0)));
        rig.insert(resized, CircleBody::new(0.1 + 3.0 * rng.f32()));
        rig.insert(named, Name::new("in another table"));

        let shape =
            |it: Entity| (it, rig.position(it), rig.world().get::<CircleBody>(it).unwrap().radius);
        let shapes: Vec<_> = circles.iter().map(|&it| shape(it)).collect();
        rig.run(1);
        for ended in rig.heard::<CircleContactEnded>() {
            assert!(announced.remove(&ordered(ended.circle, ended.other.unwrap())));
        }
        for started in rig.heard::<CircleContactStarted>() {
            assert!(announced.insert(ordered(started.circle, started.other.unwrap())));
        }
        assert_eq!(
            announced,
            rig.circles().contacts().map(|it| ordered(it.circle, it.other.unwrap())).collect()
        );
        let mut overlaps = 0;
        for (index, a) in shapes.iter().enumerate() {
            for b in &shapes[..index] {
                let (depth, is_announced) =
                    (a.2 + b.2 - a.1.distance(b.1), announced.contains(&ordered(a.0, b.0)));
                // Circles that were apart are announced only if they bounced within the step.
                let has_bounced = || {
                    let is_theirs = |it: &CircleContact| {
                        ordered(it.circle, it.other.unwrap()) == ordered(a.0, b.0)
                    };
                    depth > -3.0
                        && rig.circles().contacts().any(|it| is_theirs(&it) && it.impulse > 0.0)
                };
                assert!(
                    if is_announced { depth > -1e-5 || has_bounced() } else { depth < 1e-5 },
                    "step {step}"
                );
                overlaps += usize::from(is_announced);
            }
        }
        assert_eq!(overlaps, announced.len());
        let point = rig.position(moved);
        let owner = rig.circles().cell_at(point).unwrap();
        assert!(
            rig.position(owner).distance(point)
                < rig.world().get::<CircleBody>(owner).unwrap().radius
        );
        assert!(rig.circles().neighbors(owner).all(|it| circles.contains(&it)));
    }
}

#[test]
fn resting_on_a_wall_is_one_contact() {
    let mut rig = Rig::new(9.81, Some(Rect::new(-5.0, 0.0, 5.0, 9.0)));
    let ball = rig.spawn(CircleBody::new(0.5).with_restitution(0.0), [1.0, 1.0], [0.0; 2]);
    rig.run(200);
    let [started] = rig.heard::<CircleContactStarted>()[..] else { panic!("not one contact") };
    assert_eq!(
        (started.circle, started.other, started.normal, started.point),
        (ball, None, Vec2::Y, Vec2::X)
    );
    assert_eq!(rig.heard::<CircleContactEnded>(), []);
    rig.insert(ball, CircleVelocity::new(0.0, 3.0));
    rig.run(5);
    let [ended] = rig.heard::<CircleContactEnded>()[..] else { panic!("not one end") };
    assert_eq!((ended.circle, ended.other), (ball, None));
}

#[test]
fn children_collide_in_the_world_and_keep_their_depth() {
    let mut rig = Rig::new(0.0, None);
    let turned = Transform::from_xyz(10.0, 0.0, 3.0).with_rotation(Quat::from_rotation_z(1.0));
    let root = rig.world_mut().spawn(turned).id();
    let parent =
        rig.world_mut().spawn((Transform::from_scale(Vec3::splat(2.0)), ChildOf(root))).id();
    let child = rig.spawn(CircleBody::elastic(0.5), [0.0; 2], [2.0, 0.0]);
    rig.insert(child, (ChildOf(parent), Transform::from_xyz(0.0, 0.0, 1.0)));
    let other = rig.spawn(CircleBody::elastic(0.5), [12.01, 0.0], [0.0; 2]);
    rig.run(60);
    assert!(rig.velocity(other).linear.abs_diff_eq(Vec2::new(2.0, 0.0), 1e-5));
    let in_world = turned * (2.0 * rig.world().get::<Transform>(child).unwrap().translation);
    assert!(in_world.abs_diff_eq(Vec3::new(11.0, 0.0, 5.0), 0.04), "{in_world}");

    rig.insert(parent, Transform::from_scale(Vec3::ZERO));
    rig.run(3);
    let [error] = &rig.heard::<CircleError>()[..] else { panic!("not one error") };
    assert_eq!((error.entity, &error.problem), (Some(child), &CircleProblem::FlatParent));
    rig.insert(child, ChildOf(other));
    rig.run(3);
    let [error] = &rig.heard::<CircleError>()[..] else { panic!("not one error") };
    assert_eq!((error.entity, &error.problem), (Some(child), &CircleProblem::InsideCircle));
}

fn spawn_scene_file(rig: &mut Rig, path: &'static str) {
    let file = rig.world().resource::<AssetServer>().load(path);
    rig.world_mut().spawn(DynamicWorldRoot(file));
    let start = std::time::Instant::now();
    while rig.layout().circles.is_empty() {
        assert!(start.elapsed().as_secs() < 60, "the scene never spawned");
        rig.run(1);
    }
}

#[test]
fn circles_spawn_from_the_scene_file() {
    let walls = Some(Rect::new(-3.0, -2.4, 3.0, 2.4));
    let mut rig = Rig::with(CircleSettings::default().with_walls(walls), |app| {
        app.add_plugins((TransformPlugin, assets(), WorldSerializationPlugin));
    });
    spawn_scene_file(&mut rig, SCENE_FILE);
    let pegs = |rig: &mut Rig| {
        let world = rig.world_mut();
        world
            .query_filtered::<&Transform, With<FixedCircle>>()
            .iter(world)
            .copied()
            .collect::<Vec<_>>()
    };
    let before = pegs(&mut rig);
    rig.run(600);
    assert!(before.len() == 5 && pegs(&mut rig) == before);
    assert_eq!(
        rig.layout().circles.iter().filter(|it| it.0.y < -1.8).count(),
        4,
        "all balls reach the floor"
    );
    assert!(
        rig.heard::<CircleContactStarted>().iter().filter(|it| it.other.is_some()).count() >= 4
    );
}

#[test]
fn a_level_spawns_from_a_scene_file_with_fields_left_out() {
    let folder = tempfile::tempdir().unwrap();
    let text = r#"(resources: {}, entities: {
        4294967295: (components: { "bevy_drape::FixedSegment": (end: (9.0, 0.0), restitution: Some(0.0)) }),
        4294967294: (components: {
            "bevy_transform::components::transform::Transform": (translation: (0.0, 2.0, 0.0)),
            "bevy_drape::FixedSegment": (), "bevy_drape::CircleSensor": (), "bevy_drape::CircleLayers": (filters: 4),
        }),
        4294967293: (components: {
            "bevy_transform::components::transform::Transform": (translation: (0.0, 3.0, 0.0)),
            "bevy_drape::CircleBody": (rolling_resistance: 0.1), "bevy_drape::CircleLayers": (memberships: 4),
        }),
    })"#;
    std::fs::write(folder.path().join("level.scn.ron"), text).unwrap();
    let mut rig = Rig::with(default(), |app| {
        let assets = AssetPlugin { file_path: folder.path().display().to_string(), ..assets() };
        app.add_plugins((TransformPlugin, assets, WorldSerializationPlugin));
    });
    spawn_scene_file(&mut rig, "level.scn.ron");
    rig.run(120);
    let (position, body, _) = rig.layout().circles[0];
    assert!(position.abs_diff_eq(Vec2::Y * 0.5, 0.01) && body.rolling_resistance == 0.1);
    assert_eq!(rig.heard::<CircleContactStarted>().iter().filter(|it| it.is_sensed).count(), 1);
}

#[test]
fn circles_spawn_from_bsn() {
    let mut rig = Rig::with(default(), |app| {
        app.add_plugins((AssetPlugin::default(), bevy::scene::ScenePlugin));
    });
    let ball = rig.world_mut().spawn_scene(bsn! { CircleBody { radius: 2.0 } }).unwrap().id();
    rig.run(60);
    assert_near(rig.position(ball).y, -0.5 * 9.81, 1e-3);
}

#[test]
fn a_bad_circle_gets_one_error_and_the_others_go_on() {
    let layout = Layout::gas(50, 2.0);
    let start = || {
        let mut rig = Rig::with(layout.settings, |_| ());
        layout.spawn(rig.world_mut());
        rig
    };
    let (mut clean, mut rig, good) = (start(), start(), CircleBody::new(0.1));
    let mut faults = Vec::new();
    for radius in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        faults.push((rig.spawn(CircleBody::new(radius), [0.0; 2], [0.0; 2]), "radius"));
    }
    for x in [f32::NAN, f32::NEG_INFINITY, 1e30] {
        faults.push((rig.spawn(good, [x, 0.0], [0.0; 2]), "translation"));
        faults.push((rig.spawn(good, [0.0; 2], [0.0, x]), "linear"));
    }
    for (body, field) in [
        (good.with_mass(0.0), "mass"),
        (good.with_restitution(1.5), "restitution"),
        (good.with_friction(-1.0), "friction"),
    ] {
        faults.push((rig.spawn(body, [0.0; 2], [0.0; 2]), field));
    }
    clean.run(50);
    rig.run(50);
    assert_eq!(rig.layout().circles[..50], clean.layout().circles);
    let errors = rig.heard::<CircleError>();
    assert_eq!(errors.len(), faults.len());
    for (error, (circle, field)) in errors.iter().zip(&faults) {
        assert!(
            error.entity == Some(*circle) && error.problem.to_string().contains(field),
            "{error:?}"
        );
    }

    let mended = faults[0].0;
    rig.insert(mended, good);
    rig.run(5);
    assert!(!rig.circles().cell(mended).is_empty() && rig.heard::<CircleError>().is_empty());
    rig.insert(mended, CircleBody::new(0.0));
    rig.run(5);
    assert!(rig.circles().cell(mended).is_empty() && rig.heard::<CircleError>().len() == 1);
}

/// What `work` logs on this thread.
fn log_of(work: impl FnOnce()) -> String {
    let log = tempfile::NamedTempFile::new().unwrap();
    let subscriber = bevy::log::tracing_subscriber::fmt()
        .with_ansi(false)
        .with_writer(log.reopen().unwrap())
        .finish();
    bevy::log::tracing::subscriber::with_default(subscriber, work);
    std::fs::read_to_string(log).unwrap()
}

#[test]
fn the_log_names_the_entity() {
    let mut rig = Rig::new(0.0, None);
    let circle = rig.world_mut().spawn((CircleBody::new(-2.0), Name::new("Marble"))).id();
    let line = format!(
        "Entity {circle} \"Marble\": `CircleBody::radius` is -2; set it to a number above zero"
    );
    assert_eq!(log_of(|| rig.run(3)).matches(&line).count(), 1);
}

#[test]
fn a_finder_logs_its_refusal_once_while_it_lasts() {
    let (mut finder, discs) =
        (OverlapFinder::default().with_most_pairs(3), Layout::burst(4).discs());
    let log = log_of(|| {
        for (count, pairs) in [(4, 0), (4, 0), (3, 3), (4, 0)] {
            assert_eq!(finder.find(&discs[..count], CircleDetector::Diagram).len(), pairs);
        }
    });
    assert_eq!(log.matches("ERROR").count(), 2, "{log}");
}

#[test]
fn bad_settings_get_one_error_and_leave_the_last_good_ones() {
    let good = CircleSettings::default().with_gravity(Vec2::X);
    for bad in [
        good.with_gravity(Vec2::NAN),
        good.with_substeps(0),
        good.with_walls(Rect::EMPTY),
        good.with_walls(Rect { min: Vec2::NAN, max: Vec2::ONE }),
    ] {
        let mut rig = Rig::with(good, |_| ());
        let ball = rig.spawn(CircleBody::new(1.0), [0.0; 2], [0.0; 2]);
        rig.run(1);
        *rig.settings() = bad;
        rig.run(59);
        assert_near(rig.position(ball).x, 0.5, 1e-5);
        let [error] = &rig.heard::<CircleError>()[..] else { panic!("not one error") };
        assert!(error.entity.is_none() && error.problem.to_string().contains("CircleSettings"));
    }
}

#[test]
fn extreme_sizes_and_masses_stay_finite() {
    let mut rig = Rig::new(9.81, Some(Rect::new(-1e9, 0.0, 1e9, 1e9)));
    for (radius, mass) in
        [(1e-30, None), (1e-6, Some(1e15)), (1.0, Some(1e-30)), (1e8, None), (1.0, None)]
    {
        for x in [0.0, 0.5] {
            rig.spawn(CircleBody::new(radius).with_mass(mass), [x * radius, 1.0], [1.0, 0.0]);
        }
    }
    rig.run(100);
    assert!(rig.layout().circles.iter().all(|it| it.0.is_finite() && it.2.linear.is_finite()));
}

#[test]
fn removing_its_velocity_stops_a_circle_and_a_step_of_no_time_does_nothing() {
    let mut rig = Rig::new(0.0, None);
    let stopped = rig.spawn(CircleBody::elastic(0.5), [0.0; 2], [0.0, 5.0]);
    rig.spawn(CircleBody::elastic(0.5), [-0.9, 0.0], [2.0, 0.0]);
    rig.world_mut().entity_mut(stopped).remove::<CircleVelocity>();
    rig.insert_resource(Time::<()>::default());
    rig.world_mut().run_schedule(FixedPostUpdate);
    assert_eq!(rig.position(stopped), Vec2::ZERO);
    rig.run(5);
    assert_eq!(rig.velocity(stopped), CircleVelocity::new(2.0, 0.0));
}
