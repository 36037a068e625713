//! The Fox's tail, from the folder that `DRAPE_MESHES` names.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::actors::{actor, direct_actors};

use super::{
    super::super::{real_meshes::folder, scene_files::rig_in},
    joints_of,
};
use crate::rig::*;

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn the_running_foxs_tail_swings_about_its_animation_and_returns_to_it() {
    let mut rig = rig_in(&folder());
    rig.add_systems(Update, direct_actors);
    for _ in 0..2 {
        let root = actor(rig.world_mut(), "Fox.glb", Some(2));
        rig.insert(root, Transform::from_scale(Vec3::splat(0.01)));
    }
    rig.wait_for_scene().unwrap();
    let child = |rig: &Rig, bone: Entity| rig.get::<Children>(bone)[0];
    let tails = Vec::from_iter(
        rig.named("b_Tail01_012")
            .into_iter()
            .map(|it| [it, child(&rig, it), child(&rig, child(&rig, it))]),
    );
    rig.insert(tails[0][0], ClothChains::default());
    let both = |rig: &Rig| [0, 1].map(|it| joints_of(rig, &tails[it], 24.24 * Vec3::X));

    let mut gaps = Vec::new();
    for _ in 0..120 {
        rig.frame_of(1);
        let [swinging, animated] = both(&rig);
        assert!(swinging[0].distance(animated[0]) < 1e-5);
        assert!((swinging[2].distance(swinging[3]) - 0.2424).abs() < 1e-4);
        gaps.push(swinging[3].distance(animated[3]));
    }
    println!("{} m from its animation at most", greatest(gaps.clone()));
    assert!((0.1..0.7).contains(&greatest(gaps.clone())), "{gaps:?}");
    rig.world_mut().entity_mut(tails[0][0]).remove::<ClothChains>();
    rig.frame_of(1);
    let [released, animated] = both(&rig);
    assert!(furthest_apart(&released, &animated) < 1e-5);
    assert_eq!(rig.errors(), []);
}
