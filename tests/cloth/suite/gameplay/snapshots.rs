//! Saving a cloth and restoring it.

use bevy::{
    prelude::*,
    window::{ExitSystems, exit_on_all_closed},
};
use bevy_drape::{SnapshotError, prelude::*};
use drape_support::{headless::Headless, scenes::level};

use super::*;

fn take(rig: &mut Rig, cloth: Entity) -> ClothSnapshot {
    rig.insert(cloth, TakeClothSnapshot);
    rig.run(0);
    let step = rig.steps();
    let mut taken = std::mem::take(&mut rig.world_mut().resource_mut::<Heard>().snapshots);
    assert!(taken.len() == 1 && (taken[0].cloth, taken[0].step) == (cloth, step));
    taken.remove(0).snapshot
}

fn restore(rig: &mut Rig, cloth: Entity, snapshot: &ClothSnapshot) {
    rig.insert(cloth, RestoreClothSnapshot(snapshot.clone()));
    rig.run(0);
}

/// A weak sheet that a walker drags through gusts and over a ball. It gives the sheet and the walker.
fn stage(rig: &mut Rig, size: u32, mode: SelfCollision) -> [Entity; 2] {
    *rig.settings() = ClothSettings::default()
        .with_wind(Vec3::Z * -3.0)
        .with_gusts(0.5)
        .with_turbulence(0.3)
        .with_substeps(sized(None, Some(12)));
    rig.spawn((ClothCollider::sphere(0.2), Transform::from_xyz(0.0, -0.4, -0.1)));
    rig.spawn((ClothCollider::plane(), Transform::from_xyz(0.0, -0.6, 0.0)));
    let walker = rig.spawn(Transform::IDENTITY);
    let fabric = Fabric::default().with_strength(sized(12.0, 1.2));
    let cloth = rig.cloth((
        sheet(1.0, size),
        Pins::above(0.5).attached_to(walker),
        fabric,
        mode,
        level(0.0),
    ));
    [cloth, walker]
}

fn walk(rig: &mut Rig, walker: Entity, frames: std::ops::Range<u32>) {
    for frame in frames {
        rig.insert(walker, Transform::from_xyz(1e-4 * (frame * frame) as f32, 0.0, 0.0));
        rig.frame_of(1);
    }
    rig.run(0);
}

fn state(rig: &Rig, cloth: Entity) -> (Vec<Vec3>, Vec<Vec3>, Vec<[u32; 3]>) {
    let velocities = rig.get::<ClothReadback>(cloth).velocities().to_vec();
    (rig.positions(cloth), velocities, rig.get::<ClothInfo>(cloth).triangles().to_vec())
}

#[test]
fn a_rollback_and_a_saved_game_go_on_as_the_cloth_that_never_stopped() {
    let (size, [middle, end]) = sized((27, [35, 90]), (9, [8, 24]));
    for mode in MODES {
        let begin = || {
            let mut rig = plain_rig();
            let [cloth, walker] = stage(&mut rig, size, mode);
            rig.run(0);
            cut(&mut rig, Vec2::new(0.2, -1.0), Vec2::new(0.2, 1.0));
            walk(&mut rig, walker, 0..middle);
            (rig, cloth, walker)
        };
        let (mut rig, cloth, walker) = begin();
        let (then, place) = (state(&rig, cloth), *rig.get::<Transform>(walker));
        let snapshot = take(&mut rig, cloth);
        walk(&mut rig, walker, middle..end);
        let expected = state(&rig, cloth);
        println!("{} particles, and then {}", then.0.len(), expected.0.len());
        assert!(then.0.len() as u32 > size * size && expected.0.len() > then.0.len());
        let check = |rig: &Rig, cloth: Entity| assert!(state(rig, cloth) == expected, "{mode:?}");
        if mode == SelfCollision::Particles {
            let (mut untouched, cloth, walker) = begin();
            walk(&mut untouched, walker, middle..end);
            check(&untouched, cloth);
        }

        cut(&mut rig, Vec2::new(-1.0, -0.2), Vec2::new(2.0, -0.2));
        rig.insert(walker, place);
        // The ticks of the frame that restores it are not taken.
        rig.insert(cloth, RestoreClothSnapshot(snapshot.clone()));
        rig.frame_of(2);
        rig.run(0);
        assert!(state(&rig, cloth) == then);
        walk(&mut rig, walker, middle..end);
        check(&rig, cloth);

        let mut loaded = plain_rig();
        let [cloth, walker] = stage(&mut loaded, size, mode);
        loaded.run(7);
        loaded.insert(walker, place);
        let json = serde_json::to_string(&snapshot).unwrap();
        restore(&mut loaded, cloth, &serde_json::from_str(&json).unwrap());
        walk(&mut loaded, walker, middle..end);
        check(&loaded, cloth);
    }
}

#[test]
fn a_cloth_resumes_to_the_bit_while_its_substeps_change_and_while_it_is_slowed() {
    let mut rig = plain_rig();
    let corners = Pins::vertices([0, 8, 72, 80]);
    let cloth =
        rig.cloth((sheet(1.0, 9), corners, Fabric::default().with_damping(8.0), level(0.0)));
    for wait in [10, 80] {
        play(&mut rig, wait, 2);
        let snapshot = ClothSnapshot::from_bytes(&take(&mut rig, cloth).to_bytes()).unwrap();
        play(&mut rig, 20, 2);
        let expected = state(&rig, cloth);
        restore(&mut rig, cloth, &snapshot);
        assert!(state(&rig, cloth) != expected);
        play(&mut rig, 20, 1);
        assert!(state(&rig, cloth) == expected, "after {wait} steps");
    }
}

#[test]
fn a_snapshot_moves_to_the_other_backend_and_to_a_cloth_spawned_elsewhere() {
    let mut rigs = [if ON_GPU { ClothBackend::Cpu } else { ClothBackend::Gpu }, BACKEND]
        .map(|it| rig_with(options_for(it), |_| ()));
    let [source, target] = &mut rigs;
    let bundle = (sheet(1.0, 11), Pins::above(0.5), SelfCollision::Off);
    let original = source.cloth((bundle.clone(), level(0.0)));
    source.run(0);
    cut(source, Vec2::new(0.12, -1.0), Vec2::new(0.12, 1.0));
    source.run(15);
    let snapshot = ClothSnapshot::from_bytes(&take(source, original).to_bytes()).unwrap();

    let copy =
        target.cloth((bundle, Transform::from_xyz(7.3, 1.0, 2.0), RestoreClothSnapshot(snapshot)));
    target.run(0);
    assert!(state(target, copy) == state(source, original) && target.positions(copy).len() == 132);
    source.run(10);
    target.run(10);
    assert!(furthest_apart(&target.positions(copy), &source.positions(original)) < 2e-3);
    assert_eq!(target.drawn(copy).len(), 132);
}

#[test]
fn a_snapshot_in_every_frame_shows_that_frames_step() {
    let mut rig = plain_rig();
    let cloth = rig.cloth((sheet(1.0, 3), UNDAMPED));
    rig.run(0);
    for _ in 0..6 {
        rig.insert(cloth, TakeClothSnapshot);
        rig.frame_of(2);
    }
    rig.run(0);
    let taken = std::mem::take(&mut rig.world_mut().resource_mut::<Heard>().snapshots);
    assert!(taken.iter().map(|it| it.step).eq([2, 4, 6, 8, 10, 12]));
    for it in taken {
        rig.insert(cloth, RestoreClothSnapshot(it.snapshot));
        rig.frame_of(3);
        rig.run(1);
        assert!((rig.velocity(cloth).y + 9.81 * (it.step + 1) as f32 / 60.0).abs() < 1e-3);
    }
}

#[test]
fn a_bad_snapshot_is_refused_with_its_cause_and_the_cloth_stays_as_it_was() {
    let mut rig = plain_rig();
    let cloth = rig.cloth((sheet(1.0, 5), Pins::above(0.5), level(0.0)));
    let others = [sheet(1.0, 6), sheet(1.1, 5), Cloth::sheet(Vec2::new(2.0, 0.5), UVec2::splat(5))]
        .map(|it| rig.cloth((it, SelfCollision::Off)));
    rig.run(5);
    let bytes = take(&mut rig, cloth).to_bytes();
    for length in 0..bytes.len() {
        assert_eq!(
            ClothSnapshot::from_bytes(&bytes[..length]),
            Err(SnapshotError::Truncated { length })
        );
    }
    for index in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[index] ^= 4;
        let error = ClothSnapshot::from_bytes(&changed).unwrap_err();
        match index {
            0..8 => assert_eq!(error, SnapshotError::NotASnapshot),
            8 => assert_eq!(error, SnapshotError::LaterVersion { version: 6, supported: 2 }),
            16.. => assert_eq!(error, SnapshotError::Damaged),
            _ => {}
        }
    }

    cut(&mut rig, Vec2::new(0.1, -1.0), Vec2::new(0.1, 1.0));
    let before = state(&rig, cloth);
    for other in others {
        let snapshot = take(&mut rig, other);
        restore(&mut rig, cloth, &snapshot);
        assert!(
            state(&rig, cloth) == before
                && rig.world().get::<RestoreClothSnapshot>(cloth).is_none()
        );
    }
    let is_refusal = |it: &ClothError| {
        it.entity == Some(cloth) && it.problem.to_string().contains("another mesh")
    };
    assert!(rig.errors().len() == 3 && rig.errors().iter().all(is_refusal));
}

#[test]
fn a_cloth_that_is_restored_and_not_stepped_gives_the_same_snapshot_and_keeps_still() {
    let mut saver = plain_rig();
    *saver.settings() = ClothSettings::default().with_substeps(Some(7));
    let cloth = saver.cloth((sheet(1.0, 8), Pins::above(0.5), level(0.0)));
    saver.run(5);
    let saved = take(&mut saver, cloth);

    let mut rig = plain_rig();
    *rig.settings() = ClothSettings::default().with_substeps(Some(13));
    let cloth = rig.cloth((sheet(1.0, 8), Pins::above(0.5), level(0.0)));
    rig.run(5);
    restore(&mut rig, cloth, &saved);
    assert!(take(&mut rig, cloth).to_bytes() == saved.to_bytes());

    let last_changed = |rig: &mut Rig| {
        (0..8).for_each(|_| rig.frame_of(0));
        rig.world().entity(cloth).get_ref::<ClothReadback>().unwrap().last_changed()
    };
    assert_eq!(last_changed(&mut rig), last_changed(&mut rig));
}

#[test]
fn a_snapshot_arrives_though_its_cloth_is_despawned_or_restarts_or_the_app_exits() {
    let mut rig = plain_rig();
    let cloths = [0.0, 2.0, 4.0]
        .map(|x| rig.cloth((sheet(0.4, 4), Pins::above(0.2), SelfCollision::Off, level(x))));
    rig.run(5);
    let heard =
        |rig: &mut Rig| std::mem::take(&mut rig.world_mut().resource_mut::<Heard>().snapshots);
    let [despawned, restarted, _] = cloths;
    let saved = [despawned, restarted].map(|it| (it, take(&mut rig, it).to_bytes()));
    saved.iter().for_each(|it| rig.insert(it.0, TakeClothSnapshot));
    rig.frame_of(0);
    rig.world_mut().despawn(despawned);
    rig.world_mut().entity_mut(restarted).remove::<Cloth>().insert(sheet(0.4, 3));
    rig.run(0);
    let taken = Vec::from_iter(heard(&mut rig).iter().map(|it| (it.cloth, it.snapshot.to_bytes())));
    assert!(taken.len() == 2 && saved.iter().all(|it| taken.contains(it)));

    rig.insert(cloths[2], TakeClothSnapshot);
    rig.world_mut().write_message(AppExit::Success);
    let frames = (1..=5).find(|_| {
        // A frame fails once the app is to exit.
        Headless::frame(&mut rig, default()).is_err() && rig.should_exit() == Some(AppExit::Success)
    });
    assert!(frames.is_some_and(|it| ON_GPU || it == 1), "{frames:?}");
    assert_eq!(heard(&mut rig).len(), 1);
}

#[test]
fn closing_the_last_window_waits_for_a_snapshot() {
    let mut rig = plain_rig();
    let cloth = rig.cloth((sheet(0.4, 4), Pins::above(0.2), SelfCollision::Off));
    rig.run(5);
    rig.insert(cloth, TakeClothSnapshot);
    // The rig has no window, so Bevy's system asks to exit in every frame from here on.
    rig.add_systems(Last, exit_on_all_closed.in_set(ExitSystems));
    let frames = (1..=5).find(|_| Headless::frame(&mut rig, default()).is_err());
    assert!(frames.is_some_and(|it| ON_GPU || it == 1), "{frames:?}");
    assert_eq!(rig.should_exit(), Some(AppExit::Success));
    assert_eq!(rig.world().resource::<Heard>().snapshots.len(), 1);
}
