//! Work that would cause a hitch is done off the main thread.

use avian3d::prelude::*;
use bevy_drape::ClothActivity::{Asleep, Awake};
use drape_support::games::GamesPlugin;

use super::*;

/// A level square of 4 m, with too many triangles to be indexed within a frame.
fn fine_ground(height: f32) -> Mesh {
    let plane = Plane3d::new(Vec3::Y, Vec2::splat(2.0)).mesh().subdivisions(150).build();
    plane.translated_by(Vec3::Y * height)
}

fn height(rig: &Rig, cloth: Entity) -> f32 {
    center(&rig.positions(cloth)).y
}

#[test]
fn a_large_mesh_is_indexed_while_other_cloth_runs_and_what_would_fall_through_it_waits() {
    let mut rig = Rig::new(BACKEND);
    let far = rig.cloth((sheet(0.4, 3), UNDAMPED, Transform::from_xyz(50.0, 0.0, 0.0)));
    rig.run(0);
    let ground = rig.mesh_collider(fine_ground(0.0));
    rig.spawn(ground);
    let rug = rig.cloth((sheet(0.4, 5), UNDAMPED, level(0.01)));
    rig.frame_of(10);
    assert!(
        rig.stats().background_jobs == 1 && *rig.get::<ClothStatus>(rug) == ClothStatus::Building
    );
    rig.run(10);
    assert!((0.0..0.005).contains(&height(&rig, rug)), "{}", height(&rig, rug));
    assert!((rig.velocity(far).y + 9.81 / 3.0).abs() < 0.01 && rig.errors().is_empty());
}

#[test]
fn running_cloth_waits_for_a_mesh_only_where_it_is_loose() {
    let mut rig = Rig::new(BACKEND);
    let at = |x: f32| Vec3::new(x, 0.0, 0.0);
    let [banner, valance] = [-1.5, -0.5].map(|x| rig.cloth((curtain(at(x)), UNDAMPED)));
    let hem = rig.cloth((sheet(0.4, 6), Transform::from_xyz(-0.5, -0.4, 0.0)));
    rig.spawn(ClothSeam::new(valance, hem, [[30, 0], [35, 5]]));
    let [rug, grabbed] = [0.5, 1.5]
        .map(|x| rig.cloth((sheet(0.2, 3), UNDAMPED, level(0.0).with_translation(at(x)))));
    rig.spawn((
        ClothGrab::new(grabbed, ClothPoint::vertex(4)),
        Transform::from_translation(at(1.5)),
    ));
    rig.run(0);
    cut_at(&mut rig, Vec3::new(-2.0, 0.01, 0.0));
    play(&mut rig, 6);

    // The 15 ticks of the mesh's first frame would take the piece and the rug through it.
    let ground = rig.mesh_collider(fine_ground(-0.4));
    rig.spawn(ground);
    rig.frame_of(15);
    assert_eq!(rig.stats().background_jobs, 1);
    assert_eq!([hem, grabbed, rug].map(|it| activity(&rig, it)), [Awake, Awake, Asleep]);
    rig.run(40);
    let lowest = [banner, rug].map(|it| lowest(&rig, it));
    assert!(lowest.iter().all(|it| (it + 0.4).abs() < 0.01), "{lowest:?}");
}

#[test]
fn a_large_mesh_of_avians_is_indexed_before_cloth_comes_near_it() {
    let mut rig = Rig::with(options_for(BACKEND), |app| _ = app.add_plugins(GamesPlugin));
    let ground = Collider::heightfield(vec![vec![0.0; 100]; 100], Vec3::splat(4.0));
    rig.spawn((RigidBody::Static, ground, Transform::from_xyz(0.0, -9.0, 0.0)));
    let rug = rig.cloth((sheet(0.4, 3), UNDAMPED, level(0.0)));
    rig.wait_until("the indexing", |world| world.resource::<ClothStats>().background_jobs == 1)
        .unwrap();
    rig.run(0);
    for _ in 0..100 {
        rig.frame_of(1);
        assert_eq!((rig.stats().background_jobs, activity(&rig, rug)), (0, Awake));
    }
    assert!((height(&rig, rug) + 9.0).abs() < 0.01, "{}", height(&rig, rug));
}

#[test]
fn a_mesh_that_comes_or_goes_touches_no_other_and_an_edited_one_holds_meanwhile() {
    let mut rig = Rig::new(BACKEND);
    rig.insert_resource(ClothSleep::default().with_seconds(0.2));
    let ground = rig.mesh_collider(fine_ground(0.0));
    rig.spawn(ground.clone());
    let rug = rig.cloth((sheet(0.4, 5), level(0.003)));
    rig.run(60);
    assert_eq!(activity(&rig, rug), Asleep);

    let rock = rig.mesh_collider(Sphere::new(0.5).mesh().ico(1).unwrap());
    let rock = rig.spawn((rock, Transform::from_xyz(9.0, 0.0, 0.0)));
    for frame in 0..6 {
        (frame == 3).then(|| rig.world_mut().despawn(rock));
        rig.frame_of(1);
        // The ground's BVH is some megabytes.
        assert!(rig.stats().background_jobs == 0 && rig.stats().uploaded_bytes < 50_000);
        assert_eq!(activity(&rig, rug), Asleep);
    }

    rig.insert_resource(ClothSleep::NEVER);
    rig.world_mut().resource_mut::<Assets<Mesh>>().insert(&ground.1.0, fine_ground(-0.5)).unwrap();
    while rig.stats().background_jobs == 0 {
        rig.frame_of(1);
        assert!(rig.steps() < 70 && *rig.get::<ClothStatus>(rug) == ClothStatus::Running);
    }
    assert!(height(&rig, rug) > 0.0);
    rig.run(60);
    assert!((height(&rig, rug) + 0.5).abs() < 0.01, "{}", height(&rig, rug));
}

#[test]
fn a_first_cut_in_the_background_gives_what_it_would_at_once() {
    let [at_once, later] = [ClothBudget::Unlimited, ClothBudget::Auto].map(|budget| {
        let mut rig = Rig::new(BACKEND);
        rig.insert_resource(budget);
        let cloth =
            rig.cloth((sheet(1.0, 48), Pins::above(0.5), ClothSubsteps(4), SelfCollision::Off));
        rig.run(1);
        cut_at(&mut rig, Vec3::Y * 0.2);
        let has_begun = |world: &mut World| match budget {
            ClothBudget::Auto => world.resource::<ClothStats>().background_jobs == 1,
            _ => world.get::<ClothReadback>(cloth).unwrap().positions().len() > 48 * 48,
        };
        rig.wait_until("the cut", has_begun).unwrap();
        // This one comes while the first is under way.
        cut_at(&mut rig, Vec3::Y * -0.2);
        rig.run(0);
        rig.run(6);
        assert_eq!(rig.errors(), []);
        (rig.positions(cloth), rig.drawn_positions(cloth))
    });
    assert!(at_once.0.len() == 48 * 50 && furthest_apart(&at_once.0, &later.0) < 1e-4);
    assert!(furthest_apart(&at_once.1, &later.1) < 1e-4);
}

#[test]
fn a_snapshot_during_a_first_cut_has_it() {
    let mut rig = Rig::new(BACKEND);
    let [cut, whole] =
        [0.0, 9.0].map(|x| rig.cloth((sheet(1.0, 48), Transform::from_xyz(x, 0.0, 0.0))));
    rig.run(0);
    cut_at(&mut rig, Vec3::ZERO);
    // The CPU finds the cut in the snapshot's own frame.
    let has_begun = |world: &mut World| world.resource::<ClothStats>().background_jobs == 1;
    ON_GPU.then(|| rig.wait_until("the cut", has_begun).unwrap());
    let taken = snapshot(&mut rig, cut);
    rig.insert(whole, RestoreClothSnapshot(taken));
    rig.run(0);
    assert_eq!((rig.positions(whole).len(), rig.errors()), (48 * 49, &[][..]));
}

#[test]
fn a_cloth_runs_on_during_its_first_cut_and_can_be_despawned_then() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().substeps = Some(2);
    let [kept, gone] = [0.0, 0.5].map(|z| {
        rig.cloth((sheet(1.0, 48), UNDAMPED, SelfCollision::Off, Transform::from_xyz(0.0, 0.0, z)))
    });
    rig.run(0);
    cut_at(&mut rig, Vec3::ZERO);
    rig.wait_until("the cuts", |world| world.resource::<ClothStats>().background_jobs == 2)
        .unwrap();
    rig.world_mut().despawn(gone);
    rig.frame_of(3);
    rig.run(3);
    assert!(rig.positions(kept).len() > 48 * 48 && (rig.velocity(kept).y + 0.981).abs() < 0.01);
    assert!(rig.stats().cloths == 1 && rig.errors().is_empty());
}
