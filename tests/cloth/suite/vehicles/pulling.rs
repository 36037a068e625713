//! Pins pull on Avian's bodies.

use drape_support::{boat, games::GamesPlugin, measure::rest_positions};

use super::*;

fn afloat(rig: &mut Rig, mass: f32, z: f32) -> Entity {
    let inertia = AngularInertia::new(Vec3::splat(0.3 * mass));
    rig.spawn((RigidBody::Dynamic, Mass(mass), inertia, GravityScale(0.0), at(0.0, 0.0, z)))
}

fn velocity_of(rig: &Rig, body: Entity) -> Vec3 {
    rig.get::<LinearVelocity>(body).0
}

#[test]
fn a_pinned_sail_drives_its_boat_as_a_grabbed_one_does_and_a_worn_one_does_not() {
    let mut rig = avian_rig();
    rig.settings().wind = Vec3::X * 8.0;
    let side = sized(21, 7);
    let corners = [0, side - 1, side * (side - 1), side * side - 1];
    let cases = [(20.0, None), (20.0, None), (20.0, Some(ClothRole::Worn)), (50_000.0, None)];
    let boats: Vec<Entity> = (0..)
        .zip(cases)
        .map(|(index, (mass, role))| {
            let z = 10.0 * index as f32;
            let (boat, place) =
                (afloat(&mut rig, mass, z), at(0.0, 1.5, z).looking_to(Vec3::X, Vec3::Y));
            rig.insert(boat, LockedAxes::ROTATION_LOCKED.lock_translation_y());
            let sail = rig.cloth((sheet(2.0, side), Fabric::CANVAS, place));
            role.into_iter().for_each(|it| rig.insert(sail, it));
            if index > 0 {
                rig.insert(sail, Pins::vertices(corners).attached_to(boat));
                return boat;
            }
            for (vertex, [x, y]) in
                corners.into_iter().zip([[-1.0, 1.0], [1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]])
            {
                let cleat = Transform::from_translation(place * Vec3::new(x, y, 0.0));
                rig.spawn((ClothGrab::new(sail, ClothPoint::vertex(vertex)), cleat, ChildOf(boat)));
            }
            boat
        })
        .collect();
    play(&mut rig, 60, USUAL);
    let speeds: Vec<f32> = boats.iter().map(|&it| velocity_of(&rig, it).x).collect();
    // The ship barely moves, so its sail has the drag of a plate in the whole wind.
    let (force, of_plate) = (50_000.0 * speeds[3], 0.5 * 1.2 * Fabric::CANVAS.drag * 4.0 * 64.0);
    println!("{speeds:?} m/s; {force} N on the ship, where a plate has {of_plate}");
    assert!(speeds[0] > 2.0 && (speeds[1] / speeds[0] - 1.0).abs() < 0.1 && speeds[2] == 0.0);
    assert!((0.75..1.05).contains(&(force / of_plate)));
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_body_and_the_cloth_on_it_keep_their_momentum_and_their_spin() {
    for (mass, per_frame) in [(2.0, 1), (2.0, 3), (0.1, USUAL)] {
        let mut rig = avian_rig();
        (rig.settings().gravity, rig.settings().air_density) = (Vec3::ZERO, 0.0);
        let body = afloat(&mut rig, mass, 0.0);
        let side = sized(15, 7);
        let pins = Pins::vertices([0, side - 1]).attached_to(body);
        let cloth = rig.cloth((
            sheet(1.0, side),
            pins,
            Fabric::CANVAS.with_damping(0.0),
            ClothForces::default(),
            at(0.3, -0.5, 0.0),
        ));
        play(&mut rig, 6, 1);
        let impulse = Vec3::new(0.1, -0.8, 0.15);
        rig.world_mut().get_mut::<ClothForces>(cloth).unwrap().apply_impulse(impulse);
        play(&mut rig, 48, per_frame);

        let (rests, readback) =
            (rest_positions(rig.world().entity(cloth)).unwrap(), rig.get::<ClothReadback>(cloth));
        let of_body = mass * velocity_of(&rig, body);
        let mut momentum = of_body;
        let mut spin = rig.get::<Position>(body).cross(of_body)
            + 0.3 * mass * rig.get::<AngularVelocity>(body).0;
        for corners in rig.get::<ClothInfo>(cloth).triangles() {
            let [a, b, c] = corners.map(|it| rests[it as usize]);
            for corner in corners.map(|it| it as usize) {
                let own = Fabric::CANVAS.density * (b - a).cross(c - a).length() / 6.0
                    * readback.velocities()[corner];
                (momentum, spin) = (momentum + own, spin + readback.positions()[corner].cross(own));
            }
        }
        let given = Vec3::new(0.3, -0.5, 0.0).cross(impulse);
        let errors =
            [momentum.distance(impulse) / impulse.length(), spin.distance(given) / given.length()];
        println!(
            "{mass} kg, {per_frame} a frame: the body has {of_body}, and the sums are out by {errors:?}"
        );
        assert!(errors[0] < 0.05 && errors[1] < 0.1 && of_body.y < 0.1 * impulse.y);
    }
}

#[test]
fn a_load_hangs_from_a_rope_that_is_pinned_to_it_and_swings_as_a_pendulum() {
    let mut rig = avian_rig();
    let loads = [(0.0, 0.0, 20.0), (5.0, 0.3_f32, 2.0)].map(|(z, angle, mass)| {
        let (top, way) = (Vec3::Z * z, Vec3::new(angle.sin(), -angle.cos(), 0.0));
        let load = rig.spawn((
            RigidBody::Dynamic,
            Mass(mass),
            AngularInertia::new(Vec3::splat(0.01 * mass)),
            Transform::from_translation(top + way),
        ));
        let pins = Pins::vertices([0]).and(Pins::vertices([20]).attached_to(load));
        [load, rig.cloth((rope((0..=20).map(|it| top + way * 0.05 * it as f32), |_| 0.005), pins))]
    });
    rig.run(0);
    let mut places = Vec::new();
    for _ in 0..150 / USUAL {
        rig.frame_of(USUAL);
        places.push(rig.get::<Position>(loads[1][0]).x);
    }
    rig.run(0);
    let crossings: Vec<usize> =
        (1..places.len()).filter(|&it| places[it - 1] * places[it] < 0.0).collect();
    let period = 2.0 * ((crossings[1] - crossings[0]) as u32 * USUAL) as f32 / 60.0;
    let (hung, length) =
        (rig.get::<Position>(loads[0][0]).0, length_of(&rig.positions(loads[0][1])));
    let swing = greatest(places[crossings[1]..].iter().copied());
    println!("hangs at {hung} on {length} m; swings in {period} s, to {swing} m");
    assert!(
        hung.distance(Vec3::NEG_Y) < 0.03
            && length < 1.03
            && velocity_of(&rig, loads[0][0]).length() < 0.03
    );
    assert!(
        (period / (std::f32::consts::TAU / 9.81_f32.sqrt()) - 1.0).abs() < 0.07
            && (0.2..0.31).contains(&swing)
    );
}

#[test]
fn a_parachute_that_is_pinned_to_its_load_slows_it_to_the_speed_that_its_drag_gives() {
    let mut rig = avian_rig();
    let load = rig.spawn((
        RigidBody::Dynamic,
        Mass(2.0),
        LockedAxes::ROTATION_LOCKED,
        Transform::IDENTITY,
    ));
    let side = sized(15, 7);
    rig.cloth((sheet(1.5, side), border(side).attached_to(load), Fabric::COTTON, level(1.0)));
    play(&mut rig, 90, USUAL);
    // The pinned border meets no air.
    let area = (1.5 * (side - 2) as f32 / (side - 1) as f32).powi(2);
    let of_plate = (2.0 * 9.81 * (2.0 + Fabric::COTTON.density * area)
        / (1.2 * Fabric::COTTON.drag * area))
        .sqrt();
    let speed = -velocity_of(&rig, load).y;
    println!("{speed} m/s, where a plate gives {of_plate}");
    assert!((speed / of_plate - 1.0).abs() < 0.05);
}

#[test]
fn a_cape_does_not_move_a_capsule_of_avians_and_a_flag_sleeps_on_a_parked_car() {
    let mut rig = avian_rig();
    rig.spawn((RigidBody::Static, Collider::half_space(Vec3::Y)));
    let hero = rig.spawn((
        RigidBody::Dynamic,
        Collider::capsule(0.3, 1.0),
        GravityScale(0.0),
        at(0.0, 3.0, 0.0),
    ));
    rig.cloth((
        sheet(0.6, 5),
        Pins::edge(Vec3::Y).attached_to(hero),
        level(0.0).with_translation(Vec3::new(0.0, 3.5, 0.7)),
    ));
    let car = rig.spawn((
        RigidBody::Dynamic,
        Collider::cuboid(1.0, 0.4, 1.0),
        Mass(300.0),
        at(9.0, 0.2, 0.0),
    ));
    let flag = (
        sheet(0.6, 5),
        Pins::edge(Vec3::Y).attached_to(car),
        Fabric::COTTON.with_damping(4.0),
        at(9.0, 1.5, 0.0),
    );
    let flag = rig.cloth(flag);
    put_to_sleep(&mut rig, &[flag]);
    assert_eq!(velocity_of(&rig, hero), Vec3::ZERO);
}

#[test]
fn a_wind_wakes_a_ship_and_its_upright_sailor_stays_upright() {
    let mut rig = avian_rig();
    let (ship, raft) = (afloat(&mut rig, 5000.0, 0.0), afloat(&mut rig, 30.0, 20.0));
    rig.insert(ship, LockedAxes::ROTATION_LOCKED.lock_translation_y());
    rig.insert(
        raft,
        (Collider::cuboid(2.0, 0.2, 2.0), LockedAxes::TRANSLATION_LOCKED, AngularDamping(20.0)),
    );
    let sailor =
        (RigidBody::Dynamic, Collider::sphere(0.2), Mass(5.0), LockedAxes::ROTATION_LOCKED);
    let sailor = rig.spawn((sailor, at(0.0, 0.3, 20.0)));
    for (body, z) in [(ship, 0.0), (raft, 20.0)] {
        let place = at(0.0, 1.7, z).looking_to(Vec3::X, Vec3::Y);
        rig.cloth((
            sheet(1.0, 5),
            Pins::vertices([0, 4, 20, 24]).attached_to(body),
            Fabric::CANVAS,
            place,
        ));
    }
    play(&mut rig, 60, USUAL);
    assert!(rig.world().get::<Sleeping>(ship).is_some());
    rig.settings().wind = Vec3::X * 8.0;
    play(&mut rig, 60, USUAL);
    // A square metre in this wind bears about 45 N.
    let (speed, heel) =
        (velocity_of(&rig, ship).x, rig.get::<Rotation>(raft).0.to_scaled_axis().length());
    assert!((0.006..0.011).contains(&speed) && heel > 0.02, "{speed} m/s, {heel} rad");
    assert_eq!(rig.get::<Rotation>(sailor).0, Quat::IDENTITY);
}

#[test]
fn the_gallerys_boat_sails_with_its_tablecloth_in_place() {
    let mut rig = Rig::with(options_for(BACKEND), |app| _ = app.add_plugins(GamesPlugin));
    let boat = boat::boat(rig.world_mut(), sized(0.08, 0.2));
    [boat.sail, boat.flag, boat.tablecloth]
        .into_iter()
        .for_each(|it| rig.insert(it, ClothReadback::default()));
    rig.settings().wind = boat::WIND;
    let mut furthest = 0.0_f32;
    rig.run(0);
    for _ in 0..sized(900, 90) / USUAL {
        rig.frame_of(USUAL);
        furthest = furthest.max(rig.get::<Position>(boat.hull).x);
    }
    rig.run(0);
    let (speed, place) = (
        velocity_of(&rig, boat.hull).x,
        center(&seen_by(&rig, boat.hull, rig.drawn_positions(boat.tablecloth))),
    );
    println!(
        "{speed} m/s after {furthest} m; the tablecloth is at {place}, and the sail is stretched by {}",
        rig.strain(boat.sail).worst
    );
    assert!(
        (1.0..boat::WIND.x).contains(&speed)
            && place.xz().distance(Vec2::new(-1.1, 0.0)) < 0.03
            && place.y > 0.45
    );
    // In full, the run passes a shift of origin.
    assert!(sized(rig.get::<Position>(boat.hull).x < furthest - 1.0, true));
    assert_eq!(rig.errors(), []);
}
