//! Messages of colliders that start and stop touching cloth.

use super::*;

#[derive(Resource, Default)]
struct Heard {
    started: Vec<ClothContactStarted>,
    ended: Vec<ClothContactEnded>,
}

fn listening_rig() -> Rig {
    let listen = |mut started: MessageReader<ClothContactStarted>,
                  mut ended: MessageReader<ClothContactEnded>,
                  mut heard: ResMut<Heard>| {
        heard.started.extend(started.read());
        heard.ended.extend(ended.read());
    };
    Rig::with(options_for(BACKEND), |app| {
        app.add_plugins(PhysicsPlugins::default())
            .init_resource::<Heard>()
            .add_systems(Last, listen);
    })
}

fn heard(rig: &Rig) -> &Heard {
    rig.world().resource()
}

#[test]
fn a_landing_is_told_once_with_its_speed_and_place_and_lasts_through_sleep() {
    let mut rig = listening_rig();
    let floor = rig.spawn(ClothCollider::plane());
    let drop = |rig: &mut Rig, x: f32, height: f32| {
        rig.cloth((sheet(0.4, 5), UNDAMPED, level(0.0).with_translation(Vec3::new(x, height, 1.0))))
    };
    // From 0.2 m it would land just as a step ends, and that step would tell of a graze.
    let cloths = [(0.0, 0.21), (2.0, 0.8)].map(|(x, height)| drop(&mut rig, x, height));
    cloths.iter().for_each(|&it| rig.insert(it, ReportClothContacts));
    let unheard = drop(&mut rig, 4.0, 0.1);
    play(&mut rig, 40, 1);
    put_to_sleep(&mut rig, &[cloths[0], cloths[1], unheard]);
    rig.run(20);
    assert!(
        heard(&rig).started.len() == 2 && heard(&rig).ended.is_empty(),
        "{:?}",
        heard(&rig).started
    );
    for ((told, cloth), (x, height)) in
        heard(&rig).started.iter().zip(cloths).zip([(0.0, 0.21_f32), (2.0, 0.8)])
    {
        let speed = (2.0 * 9.81 * height).sqrt();
        let momentum = speed * 0.16 * Fabric::COTTON.density;
        println!("{told:?} at {speed} m/s and {momentum} N·s");
        assert!(
            (told.cloth, told.collider) == (cloth, floor)
                && told.position.distance(Vec3::new(x, 0.0, 1.0)) < 0.02
        );
        assert!(
            (0.5..1.05).contains(&(told.speed / speed))
                && (0.5..1.15).contains(&(told.impulse / momentum))
        );
    }
    rig.world_mut().despawn(cloths[0]);
    rig.run(1);
    rig.world_mut().despawn(floor);
    rig.run(8);
    assert_eq!(heard(&rig).ended.iter().map(|it| it.cloth).collect::<Vec<_>>(), cloths);
}

#[test]
fn a_body_that_a_net_throws_back_is_named_and_the_impulse_is_what_it_lost() {
    let mut rig = listening_rig();
    let net = rig.cloth((sheet(1.0, 11), border(11), Fabric::CANVAS.with_friction(0.0)));
    let ball = (
        RigidBody::Dynamic,
        Collider::sphere(0.11),
        Friction::ZERO,
        Mass(0.43),
        GravityScale(0.0),
        ReportClothContacts,
    );
    let ball = rig.spawn((ball, LinearVelocity(Vec3::NEG_Z * 6.0), at(0.1, -0.1, 0.8)));
    play(&mut rig, 60, USUAL);
    let (Heard { started, ended }, lost) =
        (heard(&rig), 0.43 * rig.get::<LinearVelocity>(ball).distance(Vec3::NEG_Z * 6.0));
    println!("{started:?} {ended:?}, and the ball's momentum changed by {lost}");
    assert!(started.len() == 1 && ended.len() == 1);
    assert!(
        [(started[0].cloth, started[0].collider), (ended[0].cloth, ended[0].collider)]
            == [(net, ball); 2]
    );
    // The place is as of the frame's end, by when the ball has gone up to 10 cm a step into the net.
    let miss = started[0].position - Vec3::new(0.1, -0.1, 0.0);
    assert!(
        miss.xy().length() < 0.05
            && miss.z.abs() < 0.1 * USUAL as f32
            && (4.0..12.0).contains(&started[0].speed)
    );
    assert!((0.95..1.25).contains(&(ended[0].impulse / lost)));
}
