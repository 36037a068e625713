//! The Knight and the Fox, from the folder that `DRAPE_MESHES` names.

use std::time::Duration;

use bevy::{gltf::Gltf, prelude::*};
use bevy_drape::prelude::*;
use drape_support::actors::{Actor, actor, direct_actors};

use super::{
    super::{real_meshes::folder, scene_files::rig_in, sized},
    bodies::Balls,
    motion::drawn_stretch,
    skin::skinned_pose,
};
use crate::rig::*;

/// The rig, the scene's root and its cloth.
fn stage(file: &'static str, properties: ClothProperties) -> (Rig, Entity, Entity) {
    let mut rig = rig_in(&folder());
    rig.add_systems(Update, direct_actors);
    let root = actor(rig.world_mut(), file, None);
    rig.insert(root, properties);
    rig.wait_for_scene().unwrap();
    let cloth = rig.cloths()[0];
    rig.insert(cloth, ClothReadback::default());
    (rig, root, cloth)
}

/// Cuts to the start of a clip, and gives its length in steps.
fn play(rig: &mut Rig, root: Entity, name: &str) -> u32 {
    let file = rig.world().resource::<Assets<Gltf>>().get(&rig.get::<Actor>(root).file).unwrap();
    let clip = &file.named_animations[name];
    let seconds = rig.world().resource::<Assets<AnimationClip>>().get(clip).unwrap().duration();
    let index = file.animations.iter().position(|it| it == clip);
    rig.world_mut().get_mut::<Actor>(root).unwrap().clip = index;
    (0..2).for_each(|_| rig.run(0));
    rig.insert(root, ClothTeleport::ResetShape);
    rig.run(0);
    (60.0 * seconds) as u32
}

fn knight() -> (Rig, Entity, Entity) {
    let cape = [("cloth", "true"), ("cloth_pin_above", "-0.05"), ("cloth_settle_seconds", "0.5")];
    let properties =
        cape.iter().fold(ClothProperties::default(), |all, it| all.with("Knight_Cape", it.0, it.1));
    stage("Knight.glb", properties.with("Rig", "cloth_collider", "body"))
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn the_knights_cape_goes_through_its_clips() {
    let (mut rig, root, cape) = knight();
    let rest = rig.get::<ClothParticles>(cape).positions.clone();
    let pins: Vec<usize> = (0..rest.len()).filter(|&it| rest[it].y >= -0.05).collect();
    assert!(rest.len() == 56 && pins.len() == 7 && Balls::of_all(&mut rig).len() >= 10);
    let clips = [
        "Idle",
        "Walking_A",
        "Running_A",
        "Jump_Full_Long",
        "Dodge_Backward",
        "2H_Melee_Attack_Spin",
        "Sit_Floor_Down",
        "Lie_Down",
        "Death_A",
        "T-Pose",
    ];
    let clips = sized(&clips[..], &["Running_A", "Dodge_Backward", "Death_A"]);
    let figures = clips.iter().map(|clip| {
        let (mut worst, mut deepest, mut swing) = (0.0_f32, 0.0_f32, 0.0_f32);
        for _ in 1..play(&mut rig, root, clip).max(10) {
            rig.frame_of(1);
            rig.frame_of(0);
            let positions = rig.positions(cape);
            worst = worst.max(rig.strain(cape).worst);
            let pose = *rig.get::<GlobalTransform>(cape);
            swing = swing
                .max(greatest(rest.iter().zip(&positions).map(|(&a, &b)| b.distance(pose * a))));
            for capsule in Balls::of_all(&mut rig) {
                for (particle, &position) in positions.iter().enumerate() {
                    let held = pins.iter().map(|&it| {
                        capsule.depth(positions[it]) - rest[it].distance(rest[particle])
                    });
                    deepest = deepest.max(capsule.depth(position) - greatest(held).max(0.0));
                }
            }
        }
        println!("{clip}: stretched by {worst}, {deepest} m inside");
        [worst, deepest, swing]
    });
    let figures: Vec<_> = figures.collect();
    assert!(figures.iter().all(|it| it[0] < 0.1 && it[1] < 0.005 && it[2] > 0.02), "{figures:?}");
    assert_eq!(rig.errors(), []);
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn the_knights_pins_are_drawn_on_his_chest_at_10_metres_a_second_and_144_hz() {
    let (mut rig, root, cape) = knight();
    play(&mut rig, root, "Running_A");
    let (info, rest) = (rig.get::<ClothInfo>(cape), &rig.get::<ClothParticles>(cape).positions);
    let vertices =
        (0..).map_while(|it| Some((it as usize, rest[info.particle_of_vertex(it)? as usize])));
    let pins: Vec<(usize, Vec3)> = vertices.filter(|it| it.1.y >= -0.05).collect();
    for frame in 1..=150 {
        rig.insert(root, Transform::from_xyz(0.0, 0.0, 10.0 * frame as f32 / 144.0));
        rig.frame(Duration::from_secs(1) / 144);
        let (drawn, pose) = (rig.drawn_positions(cape), *rig.get::<GlobalTransform>(cape));
        assert!(
            greatest(pins.iter().map(|&(vertex, rest)| drawn[vertex].distance(pose * rest))) < 1e-3
        );
        assert!(drawn_stretch(&rig, cape) < 0.1, "{} in frame {frame}", drawn_stretch(&rig, cape));
    }
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn the_running_fox_keeps_within_its_max_distance() {
    let properties = [("cloth", "true"), ("cloth_pinned", "false"), ("cloth_max_distance", "0")];
    let properties =
        properties.iter().fold(ClothProperties::default(), |all, it| all.with("fox", it.0, it.1));
    let (mut rig, root, fox) = stage("Fox.glb", properties);
    // The file is in centimetres, and the fox is 1.55 m long.
    rig.insert(root, Transform::from_scale(Vec3::splat(0.01)));
    rig.frame_of(0);
    let source = rig.get::<Cloth>(fox).clone();
    rig.insert(fox, source);
    for limit in [0.0, 0.05 * 1.55] {
        rig.insert(fox, ClothGuide::default().with_max_distance(limit));
        let mut furthest = 0.0_f32;
        for _ in 1..play(&mut rig, root, "Run") {
            rig.frame_of(1);
            rig.frame_of(0);
            let (info, positions) = (rig.get::<ClothInfo>(fox), rig.positions(fox));
            let by_vertex: Vec<Vec3> = (0..1728)
                .map(|it| positions[info.particle_of_vertex(it).unwrap() as usize])
                .collect();
            for shape in [by_vertex, rig.drawn_positions(fox)] {
                furthest = furthest.max(furthest_apart(&shape, &skinned_pose(&rig, fox)));
            }
        }
        println!("{furthest} m from the pose, with a limit of {limit}");
        assert!((furthest - limit).abs() < 0.001 * 1.55);
    }
}
