use bevy_drape::ClothActivity::{Asleep, Awake, Distant, Unseen};

use super::*;

#[test]
fn unseen_it_pauses_on_its_wearer_and_goes_on_without_a_pop() {
    let mut rig = Rig::new(BACKEND);
    rig.eye();
    let behind = Vec3::new(0.0, 0.0, 14.0);
    let wearer = rig.spawn(Transform::from_translation(behind));
    let (cloth, pins, place) = curtain(behind);
    let worn = (
        cloth,
        pins.attached_to(wearer),
        place,
        Fabric::default().with_drag(0.0).with_damping(10.0),
        SelfCollision::Off,
    );
    let [cloth, twin] =
        [ClothLod::default(), ClothLod::OFF].map(|lod| rig.cloth((worn.clone(), lod)));
    rig.run(0);

    // It walks at 3 m/s through the camera and into view.
    let (mut history, mut last) = (Vec::new(), Vec::new());
    for step in 1..=330 {
        let at = behind - Vec3::Z * 0.05 * step as f32;
        rig.insert(wearer, Transform::from_translation(at));
        let stride = if (71..=240).contains(&step) { 10 } else { 1 };
        if step % stride != 0 {
            continue;
        }
        rig.frame_of(stride);
        let shape: Vec<Vec3> = rig.drawn_positions(cloth).iter().map(|it| it - at).collect();
        assert!(
            shape[0].distance(Vec3::new(-0.2, 0.2, 0.0)) < 1e-3,
            "{step}: its pins stay on the wearer"
        );
        if step > 70 {
            assert!(
                furthest_apart(&shape, &last) < 0.01,
                "{step}: {}",
                furthest_apart(&shape, &last)
            );
        }
        if at.z < 0.0 || step < 60 {
            assert_eq!(activity(&rig, cloth), Awake, "{step}");
        }
        history.push((activity(&rig, cloth), rig.stats().awake_particles));
        last = shape;
    }
    history.dedup();
    assert_eq!(history, [(Awake, 72), (Unseen, 36), (Awake, 72)]);
    rig.run(0);
    assert!(furthest_apart(&rig.positions(cloth), &rig.positions(twin)) < 0.03);
}

#[test]
fn unseen_it_keeps_going_while_something_needs_it() {
    let mut rig = Rig::new(BACKEND);
    let [alone, grabbed, neighbor] =
        [0.0, 9.0, 18.0].map(|x| rig.cloth((curtain(Vec3::X * x), ClothLod::default())));
    rig.spawn((
        ClothGrab::new(grabbed, ClothPoint::vertex(35)),
        Transform::from_xyz(9.2, -0.2, 0.0),
    ));
    rig.spawn(curtain(Vec3::new(18.0, 0.0, 0.1)));
    let hands = [-0.2, 0.2].map(|x| rig.spawn(Transform::from_xyz(27.0 + x, 0.2, 0.0)));
    let pins =
        Pins::vertices([0]).attached_to(hands[0]).and(Pins::vertices([5]).attached_to(hands[1]));
    let carried =
        rig.cloth((sheet(0.4, 6), pins, Transform::from_xyz(27.0, 0.0, 0.0), ClothLod::default()));
    rig.run(70);
    assert_eq!(
        [alone, grabbed, neighbor, carried].map(|it| activity(&rig, it)),
        [Unseen, Awake, Awake, Unseen]
    );
    rig.insert(hands[0], Transform::from_xyz(26.8, 0.2, 0.01));
    play(&mut rig, 1);
    assert_eq!(activity(&rig, carried), Awake);
}

#[test]
fn far_away_it_takes_half_the_substeps_and_crosses_over_without_a_pop() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().substeps = Some(10);
    let camera = rig.eye();
    let lod = ClothLod::default().with_pauses_unseen(false).with_distance(20.0);
    let hung =
        (sheet(1.0, 17), Pins::vertices([0, 16]), ClothMotion::default().with_settle_seconds(2.0));
    let cloth = rig.cloth((hung, SelfCollision::Off, lod));
    rig.run(20);

    let mut last = rig.drawn_positions(cloth);
    for (distance, expected, substeps) in
        [(25.0, Distant, 5), (19.5, Distant, 5), (15.0, Awake, 10), (19.5, Awake, 10)]
    {
        rig.insert(camera, Transform::from_xyz(distance + 0.5, 0.0, 0.0));
        for _ in 0..8 {
            rig.frame_of(1);
            assert_eq!((activity(&rig, cloth), rig.stats().substeps), (expected, substeps));
            let jump =
                furthest_apart(&std::mem::replace(&mut last, rig.drawn_positions(cloth)), &last);
            // A sixth of a pixel, at 15 m in a picture 1,080 high.
            assert!(jump < 0.002, "{jump} m in a step");
        }
    }
}

#[test]
fn a_distant_cloth_still_meets_colliders_and_cloth_that_is_not() {
    let mut rig = Rig::new(BACKEND);
    rig.eye();
    let lod = ClothLod::default().with_pauses_unseen(false).with_distance(5.0);
    let at = |x: f32, y: f32| level(0.0).with_translation(Vec3::new(x, y, 0.0));
    rig.spawn((ClothCollider::plane(), at(0.0, -1.0).with_rotation(Quat::IDENTITY)));
    let mat = rig.cloth((sheet(0.3, 4), at(20.0, -0.9), lod));
    let tray = rig.cloth((sheet(0.6, 9), border(9), at(30.0, 0.0), lod));
    let weak = rig.cloth((curtain(Vec3::X * 40.0), Fabric::default().with_strength(50.0), lod));
    rig.run(10);
    assert_eq!([mat, tray, weak].map(|it| activity(&rig, it)), [Distant, Distant, Awake]);
    let napkin = rig.cloth((sheet(0.25, 5), at(30.0, 0.5)));
    rig.run(60);
    assert_eq!([mat, tray].map(|it| activity(&rig, it)), [Distant, Awake]);
    assert_lies_on(&rig, napkin, tray);
    assert!(rig.positions(mat).iter().all(|it| (it.y + 0.998).abs() < 1e-3));
}

#[test]
fn a_crowd_that_turns_unseen_keeps_small_bounds_and_asks_for_nothing() {
    let mut rig = Rig::new(BACKEND);
    let wearers: Vec<Entity> =
        (0..20).map(|it| rig.spawn(Transform::from_xyz(9.0 * it as f32, 0.0, 0.0))).collect();
    let dress = |&wearer: &Entity| {
        let (cloth, pins, place) = curtain(rig.get::<Transform>(wearer).translation);
        rig.spawn((cloth, pins.attached_to(wearer), place, ClothLod::default()))
    };
    let capes: Vec<Entity> = wearers.iter().map(dress).collect();
    let bystander =
        rig.spawn((sheet(0.1, 12), Pins::above(0.05), Transform::from_xyz(0.0, 0.0, 50.0)));
    rig.run(70);
    for _ in 0..40 {
        for &wearer in &wearers {
            let mut place = rig.world_mut().get_mut::<Transform>(wearer).unwrap();
            place.rotate_y(0.3);
            place.translation.z -= 0.05;
        }
        rig.frame_of(1);
    }
    let size = |cloth: Entity| rig.bounds(cloth)[0].distance(rig.bounds(cloth)[1]);
    assert!(
        capes.iter().all(|&it| activity(&rig, it) == Unseen && size(it) < 10.0),
        "{}",
        size(capes[0])
    );
    assert!(
        size(bystander) < 3.0 && rig.stats().substeps == 10 && rig.errors().is_empty(),
        "{}",
        size(bystander)
    );
}

#[test]
fn a_sleeper_that_a_distant_cloth_wakes_keeps_its_seam() {
    let mut rig = Rig::new(BACKEND);
    rig.insert_resource(ClothSleep::default().with_seconds(0.2));
    rig.eye();
    let upper = rig.cloth(curtain(Vec3::X * 30.0));
    let lower = rig.cloth((sheet(0.4, 6), Transform::from_xyz(30.0, -0.4, 0.0)));
    rig.spawn(ClothSeam::new(upper, lower, (0..6).map(|it| [30 + it, it])));
    rig.run(100);
    assert_eq!(activity(&rig, lower), Asleep);
    let (before, lod) = (rig.positions(lower), ClothLod::default().with_pauses_unseen(false));
    let passer = rig.spawn((sheet(0.4, 6), Transform::from_xyz(30.0, -0.4, 0.2), lod));
    rig.run(10);
    assert!(
        [lower, passer].map(|it| activity(&rig, it)) == [Awake; 2]
            && furthest_apart(&rig.positions(lower), &before) < 1e-3
    );
}
