//! Bodies wait for the cloth that they were spawned with.

use drape_support::headless::HeadlessOptions;

use super::*;

fn cargo(rig: &mut Rig, place: Transform) -> Entity {
    rig.spawn((RigidBody::Dynamic, Collider::cuboid(0.3, 0.3, 0.3), Mass(1.0), place))
}

fn is_running(rig: &Rig) -> bool {
    rig.world().resource::<ClothClock>().is_running()
}

#[test]
fn boxes_wait_over_a_hammock_whose_mesh_is_late_and_nothing_else_does() {
    let mut rig = avian_rig();
    let floor = (
        RigidBody::Static,
        Collider::cuboid(4.0, 0.2, 1.0),
        Friction::ZERO.with_combine_rule(CoefficientCombine::Min),
    );
    rig.spawn((floor, at(0.0, -0.1, 2.0)));
    let player = cargo(&mut rig, at(-1.0, 0.15, 2.0));
    let other = rig.cloth((sheet(0.3, 3), UNDAMPED, at(50.0, 0.0, 0.0)));
    assert!(!is_running(&rig));
    play(&mut rig, 6, 1);
    assert!(is_running(&rig));

    let mesh = rig.world().resource::<Assets<Mesh>>().reserve_handle();
    rig.cloth((Cloth::from_mesh(mesh.clone()), border(9), Fabric::CANVAS));
    let [lower, upper, far] = [at(0.02, 0.16, 0.03), at(0.02, 0.46, 0.03), at(30.0, 0.0, 0.0)]
        .map(|it| cargo(&mut rig, it));
    rig.insert(player, LinearVelocity(Vec3::X));
    for _ in 0..30 {
        rig.frame_of(1);
        assert!(!is_running(&rig));
    }
    assert!(
        rig.get::<Position>(far).y < -1.0
            && rig.get::<Position>(player).x > -0.55
            && rig.velocity(other).y < -5.0
    );

    let plane = Plane3d::default().mesh().size(1.5, 1.5).subdivisions(7).build();
    rig.world_mut().resource_mut::<Assets<Mesh>>().insert(&mesh, plane).unwrap();
    play(&mut rig, 120, USUAL);
    let heights = [lower, upper].map(|it| rig.get::<Position>(it).y);
    assert!(
        is_running(&rig)
            && (-0.1..0.155).contains(&heights[0])
            && (0.2..0.455).contains(&heights[1]),
        "{heights:?}"
    );
}

#[test]
fn what_is_spawned_on_the_ground_or_on_a_deck_goes_on_and_what_waits_rides_along() {
    let mut rig = avian_rig();
    let ice = Friction::ZERO.with_combine_rule(CoefficientCombine::Min);
    let mesh = rig.world().resource::<Assets<Mesh>>().reserve_handle();
    rig.spawn((RigidBody::Static, Collider::cuboid(9.0, 0.2, 9.0), ice, at(0.0, -0.1, 0.0)));
    rig.spawn((Cloth::from_mesh(mesh.clone()), border(9), at(0.0, 1.0, 2.0)));
    let [player, parcel] = [0.18, 0.49].map(|y| cargo(&mut rig, at(0.0, y, 0.0)));
    [player, parcel].into_iter().for_each(|it| rig.insert(it, LinearVelocity(Vec3::X)));

    let pace = LinearVelocity(Vec3::X * 12.0);
    let cart = rig.spawn((
        RigidBody::Kinematic,
        Collider::cuboid(4.0, 0.2, 2.0),
        pace,
        at(0.0, -0.1, 50.0),
    ));
    let hammock = (
        Cloth::from_mesh(mesh.clone()),
        border(9).attached_to(cart),
        Fabric::CANVAS.with_drag(0.0).with_lift(0.0),
    );
    rig.spawn((hammock, at(0.0, 1.1, 0.0), ChildOf(cart)));
    let [load, on_deck] = [at(0.0, 1.16, 50.0), at(1.5, 0.15, 50.0)].map(|it| cargo(&mut rig, it));
    [load, on_deck].into_iter().for_each(|it| rig.insert(it, pace));
    (0..30).for_each(|_| rig.frame_of(1));
    let is_held = |it: Entity| rig.world().get::<RigidBodyDisabled>(it).is_some();
    assert!(is_held(load) && ![player, parcel, on_deck].into_iter().any(is_held));
    assert!([player, parcel].iter().all(|&it| rig.get::<Position>(it).x > 0.45));

    let plane = Plane3d::default().mesh().size(1.5, 1.5).subdivisions(7).build();
    rig.world_mut().resource_mut::<Assets<Mesh>>().insert(&mesh, plane).unwrap();
    play(&mut rig, 45, 3);
    let place = rig.get::<Position>(load).0 - rig.get::<Position>(cart).0;
    assert!(place.distance(Vec3::Y * 1.2) < 0.15, "{place}");
}

#[test]
fn a_box_and_a_shot_wait_while_shaders_compile_and_a_cloth_is_built_and_again_when_it_restarts() {
    let options = HeadlessOptions { compiles_in_background: true, ..options_for(BACKEND) };
    let mut rig = Rig::with(options, |app| _ = app.add_plugins(PhysicsPlugins::default()));
    // So large a cloth is built in the background.
    let hammock =
        rig.cloth((sheet(1.5, 46), border(46), Fabric::CANVAS, SelfCollision::Off, level(0.0)));
    let resting = cargo(&mut rig, at(0.3, 0.16, 0.0));
    let shot =
        (RigidBody::Dynamic, Collider::sphere(0.1), Mass(0.3), LinearVelocity(Vec3::NEG_Y * 8.0));
    let shot = rig.spawn((shot, at(-0.4, 1.2, 0.0)));
    for _ in 0..2 {
        // However fast the machine is, a quarter of a second passes before the cloth can run.
        rig.frame_of(0);
        rig.frame_of(15);
        while !is_running(&rig) {
            rig.frame_of(1);
            std::thread::sleep(Duration::from_millis(if ON_GPU { 30 } else { 1 }));
        }
        play(&mut rig, 12, USUAL);
        let heights = [resting, shot].map(|it| rig.get::<Position>(it).y);
        assert!(
            heights.iter().all(|&it| it > -0.1)
                && rig.world().get::<RigidBodyDisabled>(resting).is_none(),
            "{heights:?}"
        );
        rig.insert(hammock, sheet(1.5, 46));
    }
}

#[test]
fn the_clock_does_not_wait_for_cloth_that_has_failed_or_is_disabled() {
    let mut rig = Rig::new(BACKEND);
    let never = rig.world().resource::<Assets<Mesh>>().reserve_handle();
    rig.spawn((Cloth::from_mesh(never), bevy::ecs::entity_disabling::Disabled));
    rig.spawn(Cloth::sheet(Vec2::NAN, UVec2::splat(3)));
    rig.run(2);
    assert!(is_running(&rig) && rig.errors().len() == 1);
}

#[test]
fn bodies_wait_on_paused_cloth_and_take_its_single_steps_while_a_player_jumps_through() {
    let mut rig = avian_rig();
    rig.settings().substeps = sized(None, Some(12));
    rig.cloth((sheet(1.5, 9), border(9), Fabric::CANVAS, SelfCollision::Off, level(0.0)));
    let resting = cargo(&mut rig, at(0.35, 0.16, 0.0));
    play(&mut rig, 24, USUAL);
    rig.world_mut().resource_mut::<ClothClock>().paused = true;
    let before = rig.get::<Position>(resting).0;
    let [falling, far] = [-0.35, 30.0].map(|x| cargo(&mut rig, at(x, 0.7, 0.0)));
    let player = rig.spawn((RigidBody::Dynamic, Collider::capsule(0.1, 0.4), at(0.0, 1.0, 0.5)));
    (0..20).for_each(|_| rig.frame_of(3));
    let height = |rig: &Rig, body: Entity| rig.get::<Position>(body).y;
    assert_eq!(rig.get::<Position>(resting).0, before);
    assert!((0.13..0.6).contains(&height(&rig, falling)), "{}", height(&rig, falling));
    assert!(height(&rig, far) < -3.0 && height(&rig, player) < -3.0);

    let waited_at = height(&rig, falling);
    for _ in 0..30 {
        rig.world_mut().resource_mut::<ClothClock>().step_once();
        rig.frame_of(2);
    }
    let heights = [resting, falling].map(|it| height(&rig, it));
    assert!(heights[1] < waited_at && heights.iter().all(|&it| it > 0.0), "{heights:?}");
    rig.world_mut().resource_mut::<ClothClock>().paused = false;
    play(&mut rig, 18, USUAL);
    for body in [resting, falling] {
        assert!(height(&rig, body) > 0.0 && rig.world().get::<RigidBodyDisabled>(body).is_none());
    }
}
