//! Cloth that is hidden or blended out takes no steps, unless something depends on it.

use bevy_drape::ClothActivity::{Awake, Unseen};
use drape_support::headless::Headless;

use super::*;

#[test]
fn it_pauses_under_a_hidden_ancestor_and_goes_on_when_shown() {
    let mut rig = Rig::new(BACKEND);
    let room = rig.spawn((Transform::IDENTITY, Visibility::Hidden));
    let hidden = rig.spawn((swinging(Vec3::ZERO), ChildOf(room)));
    play(&mut rig, 10);
    let stats = rig.stats();
    assert_eq!((activity(&rig, hidden), stats.awake_particles, stats.substeps), (Unseen, 0, 0));

    rig.insert(room, Visibility::Visible);
    rig.run(0);
    assert!(center(&rig.drawn_positions(hidden)).y > -0.01);
    play(&mut rig, 15);
    assert!(activity(&rig, hidden) == Awake && center(&rig.drawn_positions(hidden)).y < -0.1);
}

#[test]
fn hidden_it_runs_for_a_readback_a_hand_and_a_neighbour_in_view() {
    let mut rig = Rig::new(BACKEND);
    let places = [0.0, 3.0, 6.0, 9.0].map(|x| Vec3::X * x);
    let cloths = places.map(|it| rig.spawn((swinging(it), Visibility::Hidden)));
    rig.insert(cloths[0], ClothReadback::default());
    rig.spawn((
        ClothGrab::new(cloths[1], ClothPoint::vertex(33)),
        Transform::from_translation(places[1]),
    ));
    rig.spawn(swinging(places[2] + Vec3::Y * 0.02));
    play(&mut rig, 5);
    assert_eq!(cloths.map(|it| activity(&rig, it)), [Awake, Awake, Awake, Unseen]);
}

#[test]
fn with_a_blend_of_0_it_pauses_and_then_starts_from_the_animated_pose() {
    let mut rig = Rig::new(BACKEND);
    let guide = |blend: f32| ClothGuide::default().with_blend(blend);
    let [cloth, read] = [0.0, 3.0].map(|x| rig.spawn((swinging(Vec3::X * x), guide(1.0))));
    rig.insert(read, ClothReadback::default());
    play(&mut rig, 15);
    assert!(center(&rig.drawn_positions(cloth)).y < -0.1);
    [cloth, read].into_iter().for_each(|it| rig.insert(it, guide(0.0)));
    play(&mut rig, 5);
    assert_eq!([cloth, read].map(|it| activity(&rig, it)), [Unseen, Awake]);
    assert!(
        rig.stats().awake_particles == 36 && center(&rig.drawn_positions(cloth)).y.abs() < 1e-4
    );

    rig.insert(cloth, guide(1.0));
    play(&mut rig, 2);
    assert!(activity(&rig, cloth) == Awake && center(&rig.drawn_positions(cloth)).y > -0.02);
    play(&mut rig, 15);
    assert!(center(&rig.drawn_positions(cloth)).y < -0.1);
}

#[test]
fn an_app_that_computes_no_visibility_runs_all_its_cloth() {
    let mut server = Headless::minimal(|_| ()).unwrap();
    let lod = ClothLod::default();
    let cloth = server.world_mut().spawn((swinging(Vec3::ZERO), lod, Visibility::default())).id();
    server.run(90).unwrap();
    assert_eq!(server.world().get(cloth), Some(&Awake));
}
