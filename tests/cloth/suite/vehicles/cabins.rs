//! Cloth in a shelter that moves.

use super::*;

/// What moves a vehicle.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Drive {
    Update,
    FixedUpdate,
    Avian,
    /// With `TransformInterpolation`.
    EasedAvian,
}

/// In m/s, m/s² and rad/s.
#[derive(Component, Default)]
struct Course {
    velocity: Vec3,
    acceleration: Vec3,
    turning: f32,
}

#[derive(Component)]
struct InTicks;

fn drive(course: &mut Course, place: &mut Transform, seconds: f32) {
    let turn = Quat::from_rotation_y(course.turning * seconds);
    course.velocity = turn * course.velocity + course.acceleration * seconds;
    place.translation += course.velocity * seconds;
    place.rotation = turn * place.rotation;
}

fn rig() -> Rig {
    type Vehicles<'w, 's, F> = Query<'w, 's, (&'static mut Course, &'static mut Transform), F>;
    Rig::with(options_for(BACKEND), |app| {
        let in_frames = |mut all: Vehicles<Without<InTicks>>, time: Res<Time>| {
            all.iter_mut().for_each(|(mut course, mut place)| {
                drive(&mut course, &mut place, time.delta_secs())
            });
        };
        let in_ticks = |mut all: Vehicles<With<InTicks>>, time: Res<Time>| {
            all.iter_mut().for_each(|(mut course, mut place)| {
                drive(&mut course, &mut place, time.delta_secs())
            });
        };
        app.add_plugins(PhysicsPlugins::default())
            .add_systems(Update, in_frames)
            .add_systems(FixedUpdate, in_ticks);
    })
}

#[derive(Clone, Copy)]
struct Cabin {
    vehicle: Entity,
    curtain: Entity,
    tablecloth: Entity,
}

/// A cabin at `z`, with a curtain across it and a cloth about to fall on its table. It goes along +X.
fn cabin(rig: &mut Rig, z: f32, speed: f32, drive: Drive) -> Cabin {
    let vehicle = rig.spawn((at(0.0, 0.0, z), Visibility::default()));
    let (course, velocity) =
        (Course { velocity: Vec3::X * speed, ..default() }, LinearVelocity(Vec3::X * speed));
    let body = (
        RigidBody::Dynamic,
        Mass(2000.0),
        GravityScale(0.0),
        LockedAxes::ROTATION_LOCKED,
        velocity,
    );
    match drive {
        Drive::Update => rig.insert(vehicle, course),
        Drive::FixedUpdate => rig.insert(vehicle, (course, InTicks)),
        Drive::Avian => rig.insert(vehicle, body),
        Drive::EasedAvian => rig.insert(vehicle, (body, TransformInterpolation)),
    }
    // The curtain hangs 10 cm from the shelter's front.
    let shelter = WindZone::cuboid(Vec3::new(3.2, 2.5, 2.5), Vec3::ZERO).with_shelter(1.0);
    rig.spawn((shelter, at(0.0, 1.25, 0.0), ChildOf(vehicle)));
    let table = ClothCollider::cuboid(Vec3::new(0.5, 0.06, 0.5));
    rig.spawn((table, at(-0.5, 0.72, 0.0), ChildOf(vehicle)));
    let vertices = sized(17, 9);
    let tablecloth = rig.cloth((
        sheet(0.8, vertices),
        level(0.0).with_translation(Vec3::new(-0.5, 0.76, 0.0)),
        ChildOf(vehicle),
    ));
    let (rail, place) =
        (Pins::edge(Vec3::Y).attached_to(vehicle), at(1.5, 1.5, 0.0).looking_to(Vec3::X, Vec3::Y));
    Cabin {
        vehicle,
        curtain: rig.cloth((sheet(1.0, vertices), rail, place, ChildOf(vehicle))),
        tablecloth,
    }
}

impl Cabin {
    fn cloths(self) -> [Entity; 2] {
        [self.curtain, self.tablecloth]
    }

    fn drawn(self, rig: &Rig) -> Vec<Vec3> {
        seen_by(rig, self.vehicle, self.cloths().map(|it| rig.drawn_positions(it)).concat())
    }

    /// From the curtain's rail to its middle, in the cabin's frame.
    fn hang(self, rig: &Rig) -> Vec3 {
        center(&seen_by(rig, self.vehicle, rig.drawn_positions(self.curtain)))
            - Vec3::new(1.5, 2.0, 0.0)
    }

    fn course(self, rig: &mut Rig) -> Mut<'_, Course> {
        rig.world_mut().get_mut(self.vehicle).unwrap()
    }
}

#[test]
fn a_cabin_is_drawn_the_same_at_any_speed_and_frame_rate_whatever_moves_it() {
    use Drive::*;
    let all = [Update, FixedUpdate, Avian, EasedAvian].map(|it| [(6.0, it), (80.0, it)]).concat();
    let few = vec![(6.0, EasedAvian), (80.0, Update), (80.0, FixedUpdate), (80.0, Avian)];
    let cases = [vec![(0.0, Update), (250.0, Update)], sized(all, few)].concat();
    // Every twelfth of a second, both rates show one moment.
    let [slow, fast] = [60, 144].map(|rate| {
        let mut rig = rig();
        rig.spawn((ClothCollider::plane(), at(0.0, -1.0, 0.0)));
        let cabins: Vec<Cabin> = (0..)
            .zip(&cases)
            .map(|(index, it)| cabin(&mut rig, 8.0 * index as f32, it.0, it.1))
            .collect();
        rig.run(0);
        let mut moments = Vec::new();
        for frame in 1..=rate * sized(24, 8) / 12 {
            rig.frame(Duration::from_secs_f64(1.000_001 / f64::from(rate)));
            if frame % (rate / 12) == 0 || frame % 7 == 0 {
                let drawn: Vec<_> = cabins.iter().map(|it| it.drawn(&rig)).collect();
                for (own, case) in drawn.iter().zip(&cases) {
                    let gap = furthest_apart(own, &drawn[0]);
                    assert!(gap < 0.01, "{case:?} at {rate} Hz is {gap} m out in frame {frame}");
                }
                moments.extend((frame % (rate / 12) == 0).then_some(drawn));
            }
        }
        for cabin in cabins {
            let ([low, high], drawn) =
                (rig.bounds(cabin.tablecloth), rig.drawn_positions(cabin.tablecloth));
            assert!(
                drawn.iter().all(|it| it.cmpge(low - 1e-3).all() && it.cmple(high + 1e-3).all())
            );
            assert!(low.distance(high) < 3.0, "{low} to {high}");
        }
        assert_eq!(rig.errors(), []);
        moments
    });
    let gaps = slow
        .iter()
        .zip(&fast)
        .flat_map(|(slow, fast)| slow.iter().chain(fast).map(|it| furthest_apart(it, &slow[0])));
    let (gap, fall) = (greatest(gaps), furthest_apart(&slow[0][0], &slow[slow.len() - 1][0]));
    println!("at most {gap} m apart, while the tablecloth falls by {fall} m");
    assert!(gap < 0.01 && fall > 0.1);
}

#[test]
fn cloth_feels_braking_and_turning_as_a_tilt_of_gravity() {
    let mut rig = rig();
    let [braking, turning, skidding] =
        [0.0, 200.0, -200.0].map(|z| cabin(&mut rig, z, 20.0, Drive::FixedUpdate));
    for cabin in [braking, turning, skidding] {
        // It would swing out through the front, into the headwind.
        let shelter = rig.get::<Children>(cabin.vehicle)[0];
        rig.insert(shelter, at(0.5, 1.25, 0.0));
        rig.insert(cabin.curtain, Fabric::COTTON.with_damping(5.0));
        rig.insert(cabin.tablecloth, sheet(0.3, 5));
    }
    rig.spawn((
        ClothCollider::cuboid(Vec3::new(4.0, 0.1, 2.0)),
        at(0.5, 0.05, 0.0),
        ChildOf(skidding.vehicle),
    ));
    // This one heads along -Z in its own frame, so that its turn is across the curtain too.
    turning.course(&mut rig).velocity = Vec3::NEG_Z * 20.0;
    rig.run(12);
    braking.course(&mut rig).acceleration = Vec3::X * -2.0;
    turning.course(&mut rig).turning = 0.1;
    skidding.course(&mut rig).acceleration = Vec3::X * -9.0;
    rig.run(120);
    for (cabin, acceleration) in [(braking, 2.0), (turning, 20.0 * 0.1)] {
        let hang = cabin.hang(&rig);
        let slid =
            center(&seen_by(&rig, cabin.vehicle, rig.drawn_positions(cabin.tablecloth))).x + 0.5;
        println!("leans by {}, and the napkin has slid {slid} m", hang.x / -hang.y);
        assert!(
            (hang.x / -hang.y / (acceleration / 9.81) - 1.0).abs() < 0.15 && slid.abs() < 0.005
        );
    }
    let thrown = center(&seen_by(&rig, skidding.vehicle, rig.drawn_positions(skidding.tablecloth)));
    assert!(thrown.x > 0.0 && thrown.y < 0.5, "{thrown}");
}

#[test]
fn cloth_sleeps_in_a_steady_cabin_over_passing_ground_and_wakes_when_that_brakes() {
    let mut rig = rig();
    rig.spawn((ClothCollider::plane(), at(0.0, -1.0, 0.0)));
    let terrain = rig.mesh_collider(Cuboid::new(20_000.0, 0.2, 100.0));
    rig.spawn((terrain, at(0.0, -0.8, 0.0)));
    let wind = ClothSettings::default().with_wind(Vec3::Z * 5.0).with_gusts(0.5);
    *rig.settings() = wind;
    let cabins = [(0.0, Drive::Update), (8.0, Drive::Avian)]
        .map(|(z, drive)| cabin(&mut rig, z, 80.0, drive));
    for cabin in cabins {
        // Far out, the cabin's own coordinates round to a quarter of a millimetre.
        rig.world_mut().get_mut::<Transform>(cabin.vehicle).unwrap().translation.x = 3000.0;
        rig.insert(cabin.tablecloth, sheet(0.4, 7));
        let middle = at(0.8, 1.5, 0.0).looking_to(Vec3::X, Vec3::Y);
        rig.insert(cabin.curtain, (sheet(0.6, 7), middle));
    }
    let cloths = cabins.map(Cabin::cloths).concat();
    put_to_sleep(&mut rig, &cloths);
    let before = cabins.map(|it| it.drawn(&rig));
    for _ in 0..20 {
        rig.frame(Duration::from_secs(1) / 47);
        assert!(cloths.iter().all(|&it| is_asleep(&rig, it)));
    }
    assert!((0..2).all(|it| furthest_apart(&cabins[it].drawn(&rig), &before[it]) < 0.003));
    rig.run(0);
    // Readbacks are the world's, and go on with the cabin.
    let (read, drawn) = (rig.positions(cloths[3]), rig.drawn_positions(cloths[3]));
    assert!(
        furthest_apart(&read, &drawn) < 0.003
            && rig.velocity(cloths[3]).distance(Vec3::X * 80.0) < 0.2
    );

    cabins[0].course(&mut rig).acceleration = Vec3::X * -3.0;
    rig.run(20);
    assert!(
        !is_asleep(&rig, cloths[0])
            && cabins[0].hang(&rig).x > -0.7 + 0.05
            && is_asleep(&rig, cloths[2])
    );
}

#[test]
fn a_rug_that_is_no_child_of_the_cabin_rides_through_a_journey_and_one_on_the_platform_stays() {
    let mut rig = rig();
    let cabin = cabin(&mut rig, 0.0, 0.0, Drive::Update);
    cabin.cloths().into_iter().for_each(|it| _ = rig.world_mut().despawn(it));
    rig.spawn((
        ClothCollider::cuboid(Vec3::new(3.0, 0.1, 2.0)),
        at(0.0, -0.05, 0.0),
        ChildOf(cabin.vehicle),
    ));
    rig.spawn((ClothCollider::cuboid(Vec3::new(1.0, 0.1, 1.0)), at(0.0, -0.05, 2.0)));
    let [rug, mat] = [0.0, 2.0]
        .map(|z| rig.cloth((sheet(0.5, 7), level(0.0).with_translation(Vec3::new(0.3, 0.005, z)))));
    rig.run(12);
    let before = [rug, mat].map(|it| rig.positions(it));
    for (acceleration, steps) in [(3.0, 60), (0.0, 12), (-3.0, 60)] {
        cabin.course(&mut rig).acceleration = Vec3::X * acceleration;
        rig.run(steps);
    }
    *cabin.course(&mut rig) = default();
    rig.run(48);
    let gaps = [
        furthest_apart(&seen_by(&rig, cabin.vehicle, rig.positions(rug)), &before[0]),
        furthest_apart(&rig.positions(mat), &before[1]),
    ];
    assert!(
        greatest(gaps) < 0.01 && rig.get::<Transform>(cabin.vehicle).translation.x > 3.0,
        "{gaps:?}"
    );
    assert!(rig.top_speed(rug) < 0.01);
}

#[test]
fn a_shelter_that_passes_over_cloth_only_blows_on_it_and_a_fan_blows_the_same_at_any_speed() {
    let mut rig = rig();
    let hung = |rig: &mut Rig, z: f32, anchor: Option<Entity>| {
        let pins = anchor.into_iter().fold(Pins::edge(Vec3::Y), Pins::attached_to);
        rig.cloth((
            sheet(0.6, 7),
            pins,
            Fabric::COTTON.with_damping(3.0),
            at(0.0, 0.0, z).looking_to(Vec3::X, Vec3::Y),
        ))
    };
    // The air is the same for all three: it passes each cloth at 1.5 m/s.
    let cases = [(0.0, 1.5, true), (30.0, 1.5, true), (1.5, 0.0, false)];
    let leans: Vec<(Entity, Entity)> = (0..)
        .zip(cases)
        .map(|(index, (speed, wind, holds))| {
            let z = 40.0 * index as f32;
            let zone = WindZone::cuboid(Vec3::splat(20.0), Vec3::X * wind).with_shelter(1.0);
            let zone = rig.spawn((
                zone,
                Course { velocity: Vec3::X * speed, ..default() },
                at(0.0, 0.0, z),
            ));
            let post = rig.spawn(at(0.0, 0.0, z));
            let anchor = if holds { zone } else { post };
            (anchor, hung(&mut rig, z, Some(anchor)))
        })
        .collect();
    rig.run(90);
    let leans: Vec<f32> = leans
        .iter()
        .map(|&(anchor, cloth)| center(&seen_by(&rig, anchor, rig.positions(cloth))).x)
        .collect();
    println!("{leans:?}");
    assert!(leans[0] > 0.1 && leans.iter().all(|it| (it - leans[0]).abs() < 0.005));
}

#[test]
fn a_passengers_cape_and_hair_hang_still_and_a_walk_is_felt_as_on_land() {
    let mut rig = rig();
    let figures = [(0.0, 0.0), (8.0, 80.0)].map(|(z, speed)| {
        let cabin = cabin(&mut rig, z, speed, Drive::Update);
        cabin.cloths().into_iter().for_each(|it| _ = rig.world_mut().despawn(it));
        let figure = rig.spawn((at(-1.0, 1.4, 0.8), Visibility::default(), ChildOf(cabin.vehicle)));
        let place = Transform::IDENTITY.looking_to(Vec3::X, Vec3::Y);
        let cape = rig.cloth((
            sheet(0.5, 7),
            Pins::edge(Vec3::Y).attached_to(figure),
            ClothMotion::default(),
            place,
            ChildOf(figure),
        ));
        let root = rig.spawn((at(0.0, 0.5, -0.5), ClothChains::default(), ChildOf(figure)));
        let tip = (0..3).fold(root, |above, _| rig.spawn((at(0.0, -0.1, 0.0), ChildOf(above))));
        [figure, cape, tip]
    });
    rig.run(0);
    let shapes = |rig: &Rig| {
        figures.map(|[figure, cape, tip]| {
            seen_by(
                rig,
                figure,
                [rig.drawn_positions(cape), vec![rig.get::<GlobalTransform>(tip).translation()]]
                    .concat(),
            )
        })
    };
    rig.run(30);
    let [at_rest, moving] = shapes(&rig);
    assert!(furthest_apart(&at_rest, &moving) < 0.005, "{}", furthest_apart(&at_rest, &moving));
    figures
        .iter()
        .for_each(|it| rig.insert(it[0], Course { velocity: Vec3::X * 2.0, ..default() }));
    rig.run(20);
    let [walking, moving] = shapes(&rig);
    let swings = [0..49, 49..50].map(|it| furthest_apart(&walking[it.clone()], &at_rest[it]));
    assert!(
        furthest_apart(&walking, &moving) < 0.01 && swings.iter().all(|&it| it > 0.02),
        "{swings:?} {}",
        furthest_apart(&walking, &moving)
    );
}

#[test]
fn grabs_cuts_rays_and_bodies_work_in_a_moving_cabin() {
    let mut rig = rig();
    let cabin = cabin(&mut rig, 0.0, 40.0, Drive::Avian);
    let hammock = (
        sheet(1.0, 9),
        border(9).attached_to(cabin.vehicle),
        Fabric::CANVAS,
        ChildOf(cabin.vehicle),
    );
    rig.world_mut().despawn(cabin.tablecloth);
    rig.cloth((hammock, level(0.0).with_translation(Vec3::new(-0.5, 1.5, 0.0))));
    let cargo =
        (RigidBody::Dynamic, Collider::sphere(0.1), Mass(0.5), LinearVelocity(Vec3::X * 40.0));
    let cargo = rig.spawn((cargo, at(-0.5, 1.62, 0.0)));
    let hem = sized(17 * 17, 9 * 9) - 1;
    let hand = rig.spawn((
        ClothGrab::new(cabin.curtain, ClothPoint::vertex(hem)),
        at(1.1, 1.3, 0.0),
        ChildOf(cabin.vehicle),
    ));
    play(&mut rig, 48, USUAL);
    let place_of = |rig: &Rig, entity: Entity| rig.get::<GlobalTransform>(entity).translation();
    let rests_at = place_of(&rig, cargo) - place_of(&rig, cabin.vehicle);
    assert!(rests_at.distance(Vec3::new(-0.5, 1.56, 0.0)) < 0.06, "{rests_at}");
    assert!(rig.positions(cabin.curtain)[hem as usize].distance(place_of(&rig, hand)) < 0.01);

    let eye = place_of(&rig, cabin.vehicle) + Vec3::new(0.5, 1.9, 0.0);
    let cast = move |cloths: ClothRayCast| cloths.cast(Ray3d::new(eye, Dir3::X));
    let hit =
        bevy::ecs::system::RunSystemOnce::run_system_once(rig.world_mut(), cast).unwrap().unwrap();
    assert!(hit.cloth == cabin.curtain && (0.85..1.05).contains(&hit.distance), "{hit:?}");
    let count = rig.positions(cabin.curtain).len();
    let [from, to] = [-0.2, 0.2].map(|z| [0.5, 1.5].map(|x| eye + Vec3::new(x, -0.12, z)));
    rig.world_mut().write_message(ClothCut::stroke(from, to));
    play(&mut rig, 6, 1);
    assert!(rig.positions(cabin.curtain).len() > count);
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_ray_across_a_fast_cabin_hits_what_is_drawn_and_a_blade_cuts_only_where_it_moves_in_there() {
    let mut rig = rig();
    let cabin = cabin(&mut rig, 0.0, 80.0, Drive::Update);
    rig.run(6);
    let count = rig.positions(cabin.curtain).len();
    let in_world = |rig: &Rig, point: Vec3| *rig.get::<GlobalTransform>(cabin.vehicle) * point;
    // It is held 30 cm before the curtain, and then thrust through it.
    let blade = |rig: &Rig, x: f32| [-0.2, 0.2].map(|z| in_world(rig, Vec3::new(x, 1.3, z)));
    let mut last = blade(&rig, 1.8);
    for frame in 0..16 {
        rig.frame(Duration::from_secs(1) / 75);
        let ray = Ray3d::new(in_world(&rig, Vec3::new(-0.5, 2.0, 0.0)), Dir3::NEG_Y);
        let cast = move |cloths: ClothRayCast| cloths.cast(ray);
        let hit = bevy::ecs::system::RunSystemOnce::run_system_once(rig.world_mut(), cast).unwrap();
        let middle = sized(17 * 17, 9 * 9) / 2;
        let Some(ClothHit {
            point: ClothPoint { place: bevy_drape::ClothPlace::Triangle(index, _), .. },
            ..
        }) = hit
        else {
            panic!("a miss in frame {frame}")
        };
        assert!(
            rig.get::<ClothInfo>(cabin.tablecloth).triangles()[index as usize].contains(&middle)
        );
        assert!(frame > 10 || rig.get::<ClothReadback>(cabin.curtain).positions().len() == count);
        let now = blade(&rig, if frame < 10 { 1.8 } else { 1.2 });
        rig.world_mut().write_message(ClothCut::stroke(std::mem::replace(&mut last, now), now));
    }
    rig.run(2);
    assert!(rig.positions(cabin.curtain).len() > count);
}

#[test]
fn a_cart_leaves_the_rug_that_it_drives_over_and_its_own_cloth_flies_on_once_it_is_gone() {
    let mut rig = rig();
    rig.spawn(ClothCollider::plane());
    let cabin = cabin(&mut rig, 0.0, 0.0, Drive::Update);
    let hem = sized(17 * 17, 9 * 9) - 1;
    let tassel = rig.cloth((sheet(0.1, 3), at(1.5, 0.95, 0.5), ChildOf(cabin.vehicle)));
    rig.spawn(ClothSeam::new(cabin.curtain, tassel, [[hem, 1]]));
    // It starts over one and stops dead over the other.
    let rugs = [-0.5, 2.0]
        .map(|x| rig.cloth((sheet(0.5, 5), level(0.0).with_translation(Vec3::new(x, 0.003, 0.0)))));
    rig.run(6);
    let before = rugs.map(|it| rig.positions(it)).concat();
    for (speed, steps) in [(5.0, 30), (0.0, 12)] {
        cabin.course(&mut rig).velocity = Vec3::X * speed;
        rig.run(steps);
    }
    assert!(furthest_apart(&rugs.map(|it| rig.positions(it)).concat(), &before) < 0.01);

    cabin.course(&mut rig).velocity = Vec3::X * 20.0;
    rig.run(12);
    assert!(rig.positions(tassel)[1].distance(rig.positions(cabin.curtain)[hem as usize]) < 0.01);
    rig.insert(cabin.tablecloth, Fabric::COTTON.with_drag(0.0).with_lift(0.0));
    let from = center(&rig.positions(cabin.tablecloth));
    rig.world_mut().entity_mut(cabin.tablecloth).remove::<ChildOf>();
    rig.world_mut().despawn(cabin.vehicle);
    rig.run(6);
    let way = center(&rig.positions(cabin.tablecloth)) - from;
    assert!(way.distance(Vec3::new(2.0, -0.05, 0.0)) < 0.1, "{way}");
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_cabin_at_speed_keeps_its_cloth_through_a_shift_of_origin_and_a_snapshot() {
    let mut rig = rig();
    let [still, moving] =
        [(0.0, 0.0), (8.0, 80.0)].map(|(z, speed)| cabin(&mut rig, z, speed, Drive::Update));
    rig.run(8);
    let snapshots =
        [still, moving].map(|it| super::teleports::snapshot_of(&mut rig, it.tablecloth));
    rig.world_mut().get_mut::<Transform>(moving.vehicle).unwrap().translation -=
        Vec3::new(1000.3, 0.0, 77.0);
    rig.insert(moving.vehicle, ClothTeleport::KeepShape);
    for frame in 0..24 {
        if frame == 12 {
            [still, moving]
                .iter()
                .zip(&snapshots)
                .for_each(|(it, own)| rig.insert(it.tablecloth, RestoreClothSnapshot(own.clone())));
        }
        rig.frame(Duration::from_secs(1) / 75);
        let gap = furthest_apart(&still.drawn(&rig), &moving.drawn(&rig));
        assert!(gap < 0.01, "{gap} m in frame {frame}");
    }
}
