use bevy::ecs::entity_disabling::Disabled;
use bevy_drape::ClothActivity::{Asleep, Awake};
use drape_support::games::GamesPlugin;

use super::*;

fn drowsy(mut rig: Rig) -> Rig {
    rig.insert_resource(ClothSleep::default().with_seconds(0.2));
    rig
}

fn fall_asleep(rig: &mut Rig, cloths: &[Entity]) {
    for _ in 0..60 {
        rig.run(10);
        if cloths.iter().all(|&it| activity(rig, it) == Asleep) {
            return;
        }
    }
    panic!(
        "{:?}",
        cloths.iter().map(|&it| (activity(rig, it), rig.top_speed(it))).collect::<Vec<_>>()
    );
}

#[test]
fn by_default_it_sleeps_after_a_second_at_rest_and_then_costs_nothing() {
    let mut rig = Rig::new(BACKEND);
    rig.insert_resource(ClothSleep::default());
    let cloth = rig.cloth(curtain(Vec3::ZERO));
    rig.run(0);
    play(&mut rig, 55);
    assert_eq!((activity(&rig, cloth), rig.stats().awake_particles), (Awake, 36));
    let awake = rig.drawn_positions(cloth);
    play(&mut rig, 20);
    let stats = rig.stats();
    assert_eq!((activity(&rig, cloth), stats.particles, stats.awake_particles), (Asleep, 36, 0));
    assert_eq!(
        (stats.substeps, stats.dispatches_per_step, stats.threads, stats.uploaded_bytes),
        (0, 0, 0, 0)
    );
    assert_eq!(rig.get::<ClothReadback>(cloth).step(), Some(rig.steps()));
    assert!(furthest_apart(&awake, &rig.drawn_positions(cloth)) < 1e-4);

    // It stays where it is in the world, whatever its entity and its mesh asset do.
    rig.insert(cloth, Transform::from_xyz(1.0, 2.0, 3.0));
    play(&mut rig, 4);
    let mesh = rig.get::<Mesh3d>(cloth).id();
    rig.world_mut().resource_mut::<Assets<Mesh>>().get_mut(mesh).unwrap().into_inner();
    play(&mut rig, 2);
    assert!(
        activity(&rig, cloth) == Asleep
            && furthest_apart(&awake, &rig.drawn_positions(cloth)) < 1e-4
    );
    // The bounds leave 3 cm on each side for the curves of so coarse a cloth.
    let [low, high] = rig.bounds(cloth);
    assert!(
        awake.iter().all(|it| it.cmpge(low - 1e-4).all() && it.cmple(high + 1e-4).all())
            && low.distance(high) < 0.7
    );
}

#[test]
fn whatever_touches_moves_or_changes_it_wakes_it_at_once_and_wakes_no_other() {
    type Cause = fn(&mut Rig, [Entity; 2], Vec3);
    let causes: [(&str, Cause); 10] = [
        ("a collider that appears", |rig, _, at| {
            rig.spawn((
                ClothCollider::sphere(0.1),
                Transform::from_translation(at + Vec3::Z * 0.08),
            ));
        }),
        ("a wind zone", |rig, _, at| {
            _ = rig.spawn((WindZone::sphere(1.0, Vec3::Z * 5.0), Transform::from_translation(at)))
        }),
        ("its anchor", |rig, [_, anchor], at| {
            rig.insert(anchor, Transform::from_translation(at + Vec3::Z * 0.02))
        }),
        ("a teleport that tilts it", |rig, [_, anchor], at| {
            let place = Transform::from_translation(at + Vec3::Y * 9.0);
            let place = place.with_rotation(Quat::from_rotation_x(0.3));
            rig.insert(anchor, (place, ClothTeleport::KeepShape))
        }),
        ("an impulse", |rig, [cloth, _], _| {
            rig.world_mut().get_mut::<ClothForces>(cloth).unwrap().apply_impulse(Vec3::Z * 0.01)
        }),
        ("a poke", |rig, [cloth, _], _| {
            let mut forces = rig.world_mut().get_mut::<ClothForces>(cloth).unwrap();
            forces.apply_impulse_at(ClothPoint::vertex(35), Vec3::Z * 1e-3)
        }),
        ("a grab", |rig, [cloth, _], at| {
            rig.spawn((
                ClothGrab::new(cloth, ClothPoint::vertex(35)),
                Transform::from_translation(at + Vec3::Z * 0.2),
            ));
        }),
        ("a new fabric", |rig, [cloth, _], _| {
            rig.insert(cloth, Fabric::default().with_warp_stiffness(2.0))
        }),
        ("losing its pins", |rig, [cloth, _], _| {
            _ = rig.world_mut().entity_mut(cloth).remove::<Pins>()
        }),
        ("a cut", |rig, _, at| {
            let [from, to] = [-0.5, 0.5].map(|x| [-1.0, 1.0].map(|z| at + Vec3::new(x, 0.01, z)));
            rig.world_mut().write_message(ClothCut::stroke(from, to));
        }),
    ];
    let mut rig = drowsy(Rig::new(BACKEND));
    let places: Vec<Vec3> = (0..causes.len()).map(|it| Vec3::X * 10.0 * it as f32).collect();
    let hang = |&at: &Vec3| {
        let (anchor, (cloth, pins, place)) =
            (rig.spawn(Transform::from_translation(at)), curtain(at));
        [rig.cloth((cloth, pins.attached_to(anchor), place)), anchor]
    };
    let pairs: Vec<[Entity; 2]> = places.iter().map(hang).collect();
    let cloths: Vec<Entity> = pairs.iter().map(|it| it[0]).collect();
    fall_asleep(&mut rig, &cloths);
    for (index, (name, cause)) in causes.into_iter().enumerate() {
        let before = rig.positions(cloths[index]);
        cause(&mut rig, pairs[index], places[index]);
        // The GPU cuts and repins once it has sent its particles back.
        play(&mut rig, if ON_GPU && index >= 8 { 2 } else { 1 });
        assert_eq!(activity(&rig, cloths[index]), Awake, "{name}");
        play(&mut rig, 4);
        let moved = furthest_apart(&before, &rig.positions(cloths[index])[..36]);
        assert!(moved > 1e-3, "{name} moved it {moved} m");
        assert!(cloths[index + 1..].iter().all(|&it| activity(&rig, it) == Asleep), "{name}");
    }
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_fast_ball_hits_it_as_it_hits_a_cloth_that_never_slept() {
    let [slept, awake] = [true, false].map(|sleeps| {
        let mut rig = if sleeps { drowsy(Rig::new(BACKEND)) } else { Rig::new(BACKEND) };
        let cloth = rig.cloth(curtain(Vec3::ZERO));
        let ball = rig.spawn((ClothCollider::sphere(0.15), Transform::from_xyz(0.0, -0.1, -1.55)));
        rig.run(60);
        for step in 1..=3 {
            assert_eq!(activity(&rig, cloth) == Asleep, sleeps);
            rig.insert(ball, Transform::from_xyz(0.0, -0.1, -1.55 + 0.5 * step as f32));
            play(&mut rig, 1);
        }
        rig.positions(cloth)
    });
    assert!(greatest(slept.iter().map(|it| it.z)) > 0.05 && furthest_apart(&slept, &awake) < 2e-3);
}

#[test]
fn it_catches_cloth_and_falls_when_what_bears_it_goes() {
    let mut rig = drowsy(Rig::new(BACKEND));
    let tray = rig.cloth((sheet(0.6, 9), border(9), level(0.0)));
    let table = rig.spawn((ClothCollider::cuboid(Vec3::ONE), Transform::from_xyz(9.0, -0.51, 0.0)));
    let mat = rig.cloth((sheet(0.3, 4), level(0.0).with_translation(Vec3::X * 9.0)));
    fall_asleep(&mut rig, &[tray, mat]);

    let napkin = rig.cloth((sheet(0.25, 5), level(0.5)));
    fall_asleep(&mut rig, &[tray, mat, napkin]);
    assert_lies_on(&rig, napkin, tray);

    rig.world_mut().despawn(tray);
    rig.insert(table, Disabled);
    rig.run(20);
    assert!([napkin, mat].iter().all(|&it| center(&rig.positions(it)).y < -0.1));
}

#[test]
fn a_sail_sleeps_in_steady_wind_alone_and_turns_with_it() {
    let mut rig = drowsy(Rig::new(BACKEND));
    let flag = (
        Cloth::sheet(Vec2::new(1.5, 1.0), UVec2::new(13, 9)),
        Pins::vertices((0..9).map(|it| 13 * it)),
    );
    let flag =
        rig.cloth((flag, ClothMotion::default().with_settle_seconds(4.0), SelfCollision::Off));
    let [indoors, lee] = [20.0, 40.0].map(|x| rig.cloth(curtain(Vec3::X * x)));
    rig.spawn((
        WindZone::cuboid(Vec3::splat(5.0), Vec3::ZERO).with_shelter(1.0),
        Transform::from_xyz(20.0, 0.0, 0.0),
    ));
    fall_asleep(&mut rig, &[flag, indoors, lee]);

    rig.settings().wind = Vec3::Z * 8.0;
    rig.run(180);
    let heading = (center(&rig.positions(flag)) + Vec3::X * 0.75).xz();
    assert!(heading.angle_to(Vec2::Y).abs() < 15_f32.to_radians(), "{heading}");
    assert_eq!(activity(&rig, indoors), Asleep);

    rig.world_mut().despawn(flag);
    rig.settings().wind = Vec3::X * 0.05;
    fall_asleep(&mut rig, &[lee]);
    rig.settings().gusts = 0.1;
    rig.run(40);
    assert!(
        rig.top_speed(lee) < 0.01 && [lee, indoors].map(|it| activity(&rig, it)) == [Awake, Asleep]
    );
}

#[test]
fn sewn_cloths_sleep_and_wake_together() {
    let mut rig = drowsy(Rig::new(BACKEND));
    let upper = rig.cloth(curtain(Vec3::ZERO));
    let lower = rig.cloth((sheet(0.4, 6), Transform::from_xyz(0.0, -0.4, 0.0)));
    let seam = rig.spawn(ClothSeam::new(upper, lower, (0..6).map(|it| [30 + it, it])));
    fall_asleep(&mut rig, &[upper, lower]);
    rig.world_mut().get_mut::<ClothForces>(lower).unwrap().apply_impulse(Vec3::X * 1e-3);
    play(&mut rig, 1);
    assert_eq!([upper, lower].map(|it| activity(&rig, it)), [Awake; 2]);
    fall_asleep(&mut rig, &[upper, lower]);
    assert!(center(&rig.positions(lower)).y > -0.41);
    rig.world_mut().despawn(seam);
    rig.run(20);
    assert!(center(&rig.positions(lower)).y < -0.6);
}

#[test]
fn a_sleeping_hammock_catches_a_body_and_goes_on_bearing_it() {
    use avian3d::prelude::*;
    let mut rig = drowsy(Rig::with(options_for(BACKEND), |app| _ = app.add_plugins(GamesPlugin)));
    let hammock =
        rig.cloth((sheet(1.0, 9), border(9), Fabric::CANVAS, SelfCollision::Off, level(0.0)));
    fall_asleep(&mut rig, &[hammock]);
    let ball = rig.spawn((
        RigidBody::Dynamic,
        Collider::sphere(0.15),
        Mass(0.3),
        Transform::from_xyz(0.0, 0.6, 0.0),
    ));
    play(&mut rig, sized(300, 120));
    assert!(rig.get::<Transform>(ball).translation.y > 0.0 && activity(&rig, hammock) == Awake);
    rig.world_mut().despawn(ball);
    fall_asleep(&mut rig, &[hammock]);
}

#[test]
fn a_snapshot_keeps_how_near_to_sleep_it_is() {
    let mut rig = drowsy(Rig::new(BACKEND));
    let cloth = rig.cloth(curtain(Vec3::ZERO));
    rig.run(0);
    play(&mut rig, 10);
    let taken = snapshot(&mut rig, cloth);
    let history = |rig: &mut Rig| -> Vec<ClothActivity> {
        (0..25).map(|_| (play(rig, 1), activity(rig, cloth)).1).collect()
    };
    let (first, end) = (history(&mut rig), rig.positions(cloth));
    rig.insert(cloth, RestoreClothSnapshot(taken));
    rig.run(0);
    assert!(first[0] == Awake && first[24] == Asleep);
    assert_eq!(history(&mut rig), first);
    assert!(rig.positions(cloth) == end);
}

#[test]
fn bad_settings_are_named_and_save_nothing() {
    let mut rig = Rig::new(BACKEND);
    rig.insert_resource(ClothSleep::default().with_speed(9.0).with_seconds(-1.0));
    let cloth = rig.cloth((curtain(Vec3::ZERO), ClothLod::default().with_distance(f32::NAN)));
    rig.run(70);
    let texts: Vec<String> = rig.errors().iter().map(|it| it.problem.to_string()).collect();
    assert!(
        texts.len() == 2
            && texts[1].contains("ClothSleep::seconds")
            && texts[0].contains("ClothLod::distance")
    );
    assert_eq!(activity(&rig, cloth), Awake);
}
