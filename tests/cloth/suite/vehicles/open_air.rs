//! Cloth on something that moves, with no shelter.

use super::*;

/// Moves each entity along X from where it is, by its own function of the time.
fn travel(
    rig: &mut Rig,
    ways: &[(Entity, &dyn Fn(f32) -> f32)],
    rate: u32,
    frames: u32,
    mut look: impl FnMut(&Rig),
) {
    rig.run(0);
    for frame in 1..=frames {
        for &(entity, way) in ways {
            rig.world_mut().get_mut::<Transform>(entity).unwrap().translation.x =
                way(frame as f32 / rate as f32);
        }
        rig.frame(Duration::from_secs(1) / rate);
        look(rig);
    }
}

#[test]
fn a_flag_feels_the_true_airspeed_and_worn_cloth_no_more_than_its_limit() {
    let mut rig = Rig::new(BACKEND);
    // So heavy a cloth leans by the airspeed, and does not flutter.
    let fabric = Fabric::CANVAS.with_density(12.0).with_damping(9.0);
    let mut hang = |z: f32, dress: &dyn Fn(&mut Rig, Entity, Entity)| {
        let holder = rig.spawn((at(0.0, 0.0, z), Visibility::default()));
        let place = Transform::IDENTITY.looking_to(Vec3::X, Vec3::Y);
        let cloth = rig.cloth((
            sheet(0.5, 5),
            Pins::edge(Vec3::Y).attached_to(holder),
            fabric,
            place,
            ChildOf(holder),
        ));
        dress(&mut rig, holder, cloth);
        [holder, cloth]
    };
    let wind = |speed: f32| {
        move |rig: &mut Rig, holder, _| {
            _ = rig.spawn((WindZone::sphere(3.0, Vec3::X * -speed), ChildOf(holder)))
        }
    };
    let capsule = |radius: f32, length: f32| {
        move |rig: &mut Rig, holder, _| {
            rig.insert(holder, (ClothCollider::capsule(radius, length), ClothLayers::new(0, 0)))
        }
    };
    let [gale, breeze] = [hang(0.0, &wind(10.0)), hang(10.0, &wind(4.0))];
    let rigged = [
        hang(20.0, &|_, _, _| ()),
        hang(30.0, &capsule(0.03, 3.0)),
        hang(40.0, &|rig, _, cloth| rig.insert(cloth, (ClothMotion::default(), ClothRole::Rigged))),
        hang(50.0, &|rig, holder, _| {
            let cabin = WindZone::cuboid(Vec3::ONE, Vec3::ZERO).with_shelter(1.0);
            rig.spawn((cabin, at(0.0, 0.0, 1.05), ChildOf(holder)));
            let curtain = (sheet(0.4, 3), Pins::edge(Vec3::Y).attached_to(holder), ChildOf(holder));
            rig.cloth((curtain, at(0.0, 0.0, 0.65).looking_to(Vec3::X, Vec3::Y)));
        }),
    ];
    let worn = [
        hang(60.0, &|rig, _, cloth| rig.insert(cloth, ClothMotion::default())),
        hang(70.0, &|rig, _, cloth| rig.insert(cloth, ClothRole::Worn)),
        hang(80.0, &capsule(0.25, 1.2)),
        hang(90.0, &|rig, holder, _| rig.insert(holder, ClothWearer)),
        hang(100.0, &|rig, holder, _| {
            let skin = bevy::mesh::skinning::SkinnedMesh { joints: vec![holder], ..default() };
            rig.spawn(skin);
        }),
    ];
    let ways: Vec<(Entity, &dyn Fn(f32) -> f32)> =
        rigged.iter().chain(&worn).map(|it| (it[0], &(|time: f32| 10.0 * time) as _)).collect();
    travel(&mut rig, &ways, 30, 60, |_| ());
    let lean = |[holder, cloth]: [Entity; 2]| {
        -center(&seen_by(&rig, holder, rig.drawn_positions(cloth))).x
    };
    println!("{} {:?}, {} {:?}", lean(gale), rigged.map(lean), lean(breeze), worn.map(lean));
    assert!(lean(gale) > 3.0 * lean(breeze));
    assert!(rigged.iter().all(|&it| (lean(it) / lean(gale) - 1.0).abs() < 0.1));
    assert!(worn.iter().all(|&it| (lean(it) / lean(breeze) - 1.0).abs() < 0.1));
}

#[test]
fn the_recipes_cape_stays_whole_and_outside_a_hero_who_dashes_and_stops_dead() {
    let mut rig = Rig::new(BACKEND);
    let hero = rig.spawn((ClothCollider::from(Capsule3d::new(0.25, 1.2)), Visibility::default()));
    let cape = Cloth::sheet(Vec2::new(0.5, 1.1), sized(UVec2::new(15, 31), UVec2::new(8, 16)));
    let place = at(-0.27, 0.05, 0.0).looking_to(Vec3::X, Vec3::Y);
    let cape = rig.cloth((cape, Pins::edge(Vec3::Y).attached_to(hero), ChildOf(hero), place));
    let (mut stretch, mut depth, mut flight) = (0.0_f32, 0.0_f32, 0.0_f32);
    travel(&mut rig, &[(hero, &|time| 25.0 * (time - 0.1).clamp(0.0, 0.7))], 60, 80, |rig| {
        let points = seen_by(rig, hero, rig.drawn_positions(cape));
        stretch = stretch.max(rig.strain(cape).worst);
        depth = depth.max(greatest(
            points.iter().map(|it| 0.25 - it.distance(Vec3::Y * it.y.clamp(-0.6, 0.6))),
        ));
        flight = flight.max(-center(&points).x);
    });
    println!("stretched by {stretch}, {depth} m inside, and {flight} m behind");
    assert!(stretch < 0.1 && depth < 0.005 && flight > 0.55);
}

#[test]
fn a_tarpaulin_that_is_spawned_on_a_moving_flatbed_starts_with_it_and_is_drawn_on_it() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().air_density = 0.0;
    let truck = rig.spawn((ClothCollider::cuboid(Vec3::new(1.0, 0.1, 1.0)), Visibility::default()));
    let tarpaulins = [(0.25, 0.0), (-0.25, 3.0)].map(|(z, seconds)| {
        let (place, motion) =
            (Vec3::new(0.0, 0.052, z), ClothMotion::default().with_settle_seconds(seconds));
        rig.cloth((sheet(0.4, 7), motion, level(0.0).with_translation(place), ChildOf(truck)))
    });
    let (mut worst, mut frame) = (0.0_f32, 0);
    travel(&mut rig, &[(truck, &|time| 12.0 * time)], 144, 60, |rig| {
        frame += 1;
        let behind =
            tarpaulins.map(|it| center(&seen_by(rig, truck, rig.drawn_positions(it))).x.abs());
        worst = worst.max(if frame > 12 { greatest(behind) } else { 0.0 });
    });
    assert!(worst < 0.01, "{worst}");
}
