//! Chains from scenes and from a glTF file.

use bevy::{prelude::*, world_serialization::DynamicWorldBuilder};
use bevy_drape::{ChainJoin, prelude::*};
use drape_support::{
    actors::{SCOUT, actor, direct_actors},
    headless::HeadlessOptions,
    scenes::assets,
};

use super::{super::bodies::Balls, BACKEND, drooping, joints_of, points_along};
use crate::rig::*;

#[test]
fn bsn_names_a_root_and_a_scene_keeps_it() {
    let mut rig = Rig::with(options_for(BACKEND), |_| ());
    let scene = bsn! {
        #Hips
        Transform
        ClothChains::from_root(#Tail)
        ClothChains { max_angle: 1.0, join: ChainJoin::Sheet }
        Children [(#Tail Transform Children [(#Tip Transform::from_xyz(0.3, 0.0, 0.0))])]
    };
    rig.world_mut().spawn_scene(scene).unwrap();
    let entities = ["Hips", "Tail", "Tip"].map(|it| rig.named(it)[0]);
    let expected =
        ClothChains::from_root(entities[1]).with_max_angle(1.0).with_join(ChainJoin::Sheet);
    assert_eq!(*rig.get::<ClothChains>(entities[0]), expected);

    let registry = rig.world().resource::<AppTypeRegistry>().clone();
    let copy = DynamicWorldBuilder::from_world(rig.world(), &registry.read())
        .extract_entities(entities.into_iter())
        .build();
    copy.write_to_world(rig.world_mut(), &mut default()).unwrap();
    rig.run(160);
    let tips = rig.named("Tip");
    assert_eq!(tips.len(), 2);
    for tip in tips {
        assert!(
            rig.get::<GlobalTransform>(tip).translation().angle_between(drooping(Vec3::X)) < 0.03
        );
    }
    assert_eq!(rig.errors(), []);
}

#[test]
fn the_scouts_ponytail_and_skirt_swing_clear_of_her_body() {
    let options = HeadlessOptions { assets: assets(), ..options_for(BACKEND) };
    let mut rig = Rig::with(options, |app| _ = app.add_systems(Update, direct_actors));
    actor(rig.world_mut(), SCOUT, Some(0));
    rig.wait_for_scene().unwrap();
    rig.run(0);
    let mut chain = |name: &str, count| {
        Vec::from_iter((0..count).map(|it| rig.named(&format!("{name}.{it}"))[0]))
    };
    let ponytail = chain("Ponytail", 5);
    let pleats = Vec::from_iter((0..8).map(|it| chain(&format!("Skirt.{it}"), 4)));
    let joints = |rig: &Rig, bones: &[Entity]| {
        joints_of(rig, bones, rig.get::<Transform>(bones[bones.len() - 1]).translation)
    };
    let root_rotation = |rig: &Rig, bones: &[Entity]| rig.get::<Transform>(bones[0]).rotation;
    let at_rest = [&ponytail, &pleats[0]].map(|it| root_rotation(&rig, it));

    let (mut swings, mut depths) = ([0.0_f32; 2], Vec::new());
    for _ in 0..240 {
        rig.frame_of(1);
        for ((swing, bones), rest) in swings.iter_mut().zip([&ponytail, &pleats[0]]).zip(at_rest) {
            *swing = swing.max(root_rotation(&rig, bones).angle_between(rest).to_degrees());
        }
        // All below the first bones, with the lines from each pleat to the next.
        let mut lines = Vec::from_iter(
            pleats.iter().chain([&ponytail]).map(|it| joints(&rig, it)[1..].to_vec()),
        );
        lines.extend(Vec::from_iter(
            (0..4).map(|row| Vec::from_iter((0..=8).map(|it| lines[it % 8][row]))),
        ));
        let body = Balls::of_all(&mut rig);
        let points = lines.iter().flat_map(|it| points_along(it).step_by(4));
        depths.push(greatest(points.map(|point| greatest(body.iter().map(|it| it.depth(point))))));
    }
    println!("{swings:?} degrees, and {} m inside", greatest(depths.clone()));
    assert!(swings.iter().all(|it| (15.0..90.1).contains(it)), "{swings:?}");
    assert!(greatest(depths) < 0.01);
    assert_eq!(rig.errors(), []);
}
