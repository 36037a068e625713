//! Teleports and shifts of origin.

use super::*;

pub fn snapshot_of(rig: &mut Rig, cloth: Entity) -> ClothSnapshot {
    rig.insert(cloth, TakeClothSnapshot);
    let mut cursor = rig.world().resource::<Messages<ClothSnapshotTaken>>().get_cursor_current();
    let mut taken = None;
    rig.wait_until("a snapshot", |world| {
        taken = cursor.read(world.resource()).last().map(|it| it.snapshot.to_bytes());
        taken.is_some()
    })
    .unwrap();
    ClothSnapshot::from_bytes(&taken.unwrap()).unwrap()
}

/// A room at `z` with a cloth on its table, one pinned to the world, and one pinned to the room.
fn room(rig: &mut Rig, z: f32) -> (Entity, [Entity; 3]) {
    let room = rig.spawn((at(0.0, 0.0, z), Visibility::default()));
    rig.spawn((ClothCollider::cuboid(Vec3::new(0.4, 0.1, 0.4)), at(0.0, 0.45, 0.0), ChildOf(room)));
    let fabric = Fabric::COTTON.with_damping(6.0);
    let loose = rig.cloth((sheet(0.6, 7), fabric, level(0.51), ChildOf(room)));
    let hung = [(2.0, Pins::edge(Vec3::Y)), (-2.0, Pins::edge(Vec3::Y).attached_to(room))].map(
        |(x, pins)| {
            rig.cloth((
                sheet(0.4, 5),
                pins,
                fabric,
                level(0.0).with_translation(Vec3::new(x, 1.0, 0.0)),
                ChildOf(room),
            ))
        },
    );
    (room, [loose, hung[0], hung[1]])
}

fn shape(rig: &Rig, (room, cloths): (Entity, [Entity; 3])) -> [Vec<Vec3>; 2] {
    [cloths.map(|it| rig.positions(it)), cloths.map(|it| rig.drawn_positions(it))]
        .map(|it| seen_by(rig, room, it.concat()))
}

#[test]
fn a_room_takes_all_its_cloth_along_asleep_unless_it_is_tilted() {
    let mut rig = Rig::new(BACKEND);
    rig.spawn(ClothCollider::plane());
    // Declared and near, declared and turned, found by its length, and tilted.
    let moves = [
        (at(0.7, 0.0, 0.0), true),
        (at(1000.3, 0.0, -700.0).with_rotation(Quat::from_rotation_y(2.0)), true),
        (at(-300.0, 0.0, 55.5), false),
        (at(0.0, 0.0, 90.0).with_rotation(Quat::from_rotation_x(0.5)), true),
    ];
    let rooms = [0.0, 10.0, 20.0, 30.0].map(|z| room(&mut rig, z));
    put_to_sleep(&mut rig, &rooms.map(|it| it.1).concat());
    let before = rooms.map(|it| shape(&rig, it));
    for ((room, _), (place, is_declared)) in rooms.into_iter().zip(moves) {
        rig.insert(room, place);
        is_declared.then(|| rig.insert(room, ClothTeleport::KeepShape));
    }
    for frame in 0..8 {
        rig.frame_of(frame % 3);
        for (index, &room) in rooms[..3].iter().enumerate() {
            assert!(room.1.iter().all(|&it| is_asleep(&rig, it)), "room {index}, frame {frame}");
            assert!(
                furthest_apart(&shape(&rig, room)[1], &before[index][1]) < 1e-3,
                "room {index}, frame {frame}"
            );
        }
    }
    assert!((0..3).all(|it| furthest_apart(&shape(&rig, rooms[it])[0], &before[it][0]) < 1e-3));
    assert!(rooms[3].1.iter().all(|&it| !is_asleep(&rig, it)));
}

#[test]
fn a_shift_of_every_root_takes_torn_pieces_too_and_a_cloth_that_goes_alone_falls() {
    let mut rig = Rig::new(BACKEND);
    let floor = rig.spawn((ClothCollider::cuboid(Vec3::new(9.0, 0.2, 2.0)), at(0.0, -0.1, 0.0)));
    let hero = rig.spawn((at(-2.0, 0.4, 0.0), Visibility::default()));
    let fabric = Fabric::COTTON.with_damping(6.0);
    let banner = rig.cloth((sheet(0.6, 7), Pins::edge(Vec3::Y), fabric, at(0.0, 0.4, 0.0)));
    let cape = rig.cloth((
        sheet(0.6, 7),
        Pins::edge(Vec3::Y).attached_to(hero),
        ClothMotion::default(),
        fabric,
        ChildOf(hero),
    ));
    let rug = rig.cloth((sheet(0.4, 5), level(0.0).with_translation(Vec3::new(3.0, 0.003, 0.0))));
    rig.run(1);
    let [from, to] = [-3.0, 1.0].map(|x| [-1.0, 1.0].map(|z| Vec3::new(x, 0.22, z)));
    rig.world_mut().write_message(ClothCut::stroke(from, to));
    rig.run(90);
    let (cloths, shift) = ([banner, cape, rug], Vec3::new(-512.0, 3.0, 2048.5));
    let before = cloths.map(|it| rig.positions(it)).concat();
    assert!(before.len() > 49 + 49 + 25);
    let move_by = |rig: &mut Rig, entity: Entity, shift: Vec3| {
        rig.world_mut().get_mut::<Transform>(entity).unwrap().translation += shift;
        rig.insert(entity, ClothTeleport::KeepShape);
    };
    [floor, hero, banner, rug].into_iter().for_each(|it| move_by(&mut rig, it, shift));
    rig.run(2);
    let after: Vec<Vec3> =
        cloths.map(|it| rig.positions(it)).concat().iter().map(|&it| it - shift).collect();
    assert!(furthest_apart(&after, &before) < 0.005, "{}", furthest_apart(&after, &before));

    put_to_sleep(&mut rig, &[rug]);
    move_by(&mut rig, rug, Vec3::Z * 5.0);
    rig.run(20);
    assert!(center(&rig.positions(rug)).y < shift.y - 0.1);
}

#[test]
fn a_snapshot_is_restored_in_its_room_wherever_that_is_by_then() {
    let mut rig = Rig::new(BACKEND);
    let first = room(&mut rig, 0.0);
    rig.run(10);
    let (snapshots, before) = (first.1.map(|it| snapshot_of(&mut rig, it)), shape(&rig, first));
    rig.run(20);
    let later = shape(&rig, first);
    assert!(furthest_apart(&later[0], &before[0]) > 0.05);
    // The same room after a teleport, and one that a saved game spawns elsewhere.
    rig.insert(
        first.0,
        (at(400.0, 7.0, -90.0).with_rotation(Quat::from_rotation_y(1.0)), ClothTeleport::KeepShape),
    );
    let rooms = [first, room(&mut rig, 50.0)];
    rig.run(5);
    for (_, cloths) in rooms {
        cloths
            .iter()
            .zip(&snapshots)
            .for_each(|(&it, own)| rig.insert(it, RestoreClothSnapshot(own.clone())));
    }
    rig.run(0);
    assert!(rooms.iter().all(|&it| furthest_apart(&shape(&rig, it)[0], &before[0]) < 1e-3));
    rig.run(20);
    let gaps = rooms.map(|it| furthest_apart(&shape(&rig, it)[0], &later[0]));
    assert!(greatest(gaps) < 0.01, "{gaps:?}");
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_flag_at_speed_does_not_notice_a_shift_of_origin() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().air_density = 0.0;
    let cars = [0.0, 10.0].map(|z| {
        let car = rig.spawn((at(0.0, 0.0, z), Visibility::default()));
        let place = Transform::IDENTITY.looking_to(Vec3::X, Vec3::Y);
        [car, rig.cloth((sheet(0.5, 5), Pins::edge(Vec3::Y).attached_to(car), place, ChildOf(car)))]
    });
    rig.run(0);
    for frame in 0..40 {
        for [car, _] in cars {
            rig.world_mut().get_mut::<Transform>(car).unwrap().translation.x += 30.0 / 50.0;
        }
        if frame == 20 {
            rig.world_mut().get_mut::<Transform>(cars[1][0]).unwrap().translation.x -= 100.0;
            rig.insert(cars[1][0], ClothTeleport::KeepShape);
        }
        rig.frame(Duration::from_secs(1) / 50);
        let [steady, shifted] =
            cars.map(|[car, flag]| seen_by(&rig, car, rig.drawn_positions(flag)));
        assert!(
            furthest_apart(&steady, &shifted) < 0.002 && center(&steady).x.abs() < 0.005,
            "frame {frame}: {} {}",
            furthest_apart(&steady, &shifted),
            center(&steady)
        );
    }
}

#[test]
fn a_banner_that_is_spawned_again_after_a_shift_takes_its_snapshot_there_if_it_says_so() {
    let mut rig = Rig::new(BACKEND);
    let banner = || (sheet(0.4, 5), Pins::edge(Vec3::Y));
    let first = rig.cloth((banner(), level(0.0)));
    rig.run(10);
    let (snapshot, before) = (snapshot_of(&mut rig, first), center(&rig.positions(first)));
    rig.world_mut().despawn(first);
    let (shift, restore) = (Vec3::X * 500.0, RestoreClothSnapshot(snapshot));
    let place = level(0.0).with_translation(shift);
    let shifted = rig.cloth((banner(), place, restore.clone(), ClothTeleport::KeepShape));
    let plain = rig.cloth((banner(), place, restore));
    rig.run(0);
    let [shifted, plain] = [shifted, plain].map(|it| center(&rig.positions(it)));
    assert!(
        shifted.distance(before + shift) < 1e-3 && plain.distance(before) < 1e-3,
        "{shifted} {plain}"
    );
}

#[test]
fn a_lantern_stays_on_its_sagging_line_through_a_shift() {
    let mut rig = Rig::new(BACKEND);
    let cloth = rig.cloth((
        sheet(0.6, 5),
        Pins::edge(Vec3::Y),
        Fabric::COTTON.with_damping(8.0),
        level(0.0),
    ));
    let lantern = rig.spawn(ClothAttachment::new(cloth, ClothPoint::vertex(22)));
    put_to_sleep(&mut rig, &[cloth]);
    let (before, shift) = (rig.get::<Transform>(lantern).translation, Vec3::X * 100.0);
    rig.insert(cloth, (level(0.0).with_translation(shift), ClothTeleport::KeepShape));
    for frame in 0..5 {
        rig.frame_of(1);
        let place = rig.get::<Transform>(lantern).translation;
        assert!(
            before.y < -0.5 && place.distance(before + shift) < 0.005,
            "{place} in frame {frame}"
        );
    }
}
