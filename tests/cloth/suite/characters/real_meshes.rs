//! Characters and props that others made, from the folder that `DRAPE_MESHES` names.

use std::time::Duration;

use bevy::{gltf::Gltf, mesh::skinning::SkinnedMesh, prelude::*};
use bevy_drape::prelude::*;
use drape_core::geometry::bounding_box;
use drape_support::{
    actors::{Actor, actor, direct_actors},
    measure::strain_between,
};

use super::{
    super::{real_meshes::folder, scene_files::rig_in, sized},
    bodies::Balls,
    motion::drawn_stretch,
    skin::{skinned, skinned_pose},
    wardrobe::pinned_positions,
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
    let steps = start_clip(rig, root, name);
    rig.insert(root, ClothTeleport::ResetShape);
    rig.run(0);
    steps
}

/// As `play`, but the cloth is not told.
fn start_clip(rig: &mut Rig, root: Entity, name: &str) -> u32 {
    let file = rig.world().resource::<Assets<Gltf>>().get(&rig.get::<Actor>(root).file).unwrap();
    let clip = &file.named_animations[name];
    let seconds = rig.world().resource::<Assets<AnimationClip>>().get(clip).unwrap().duration();
    let index = file.animations.iter().position(|it| it == clip);
    rig.world_mut().get_mut::<Actor>(root).unwrap().clip = index;
    (0..2).for_each(|_| rig.run(0));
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

/// The triangles of each skinned mesh that is not cloth, as it is posed.
fn body_of(rig: &mut Rig) -> Vec<Vec<[Vec3; 3]>> {
    let mut meshes = rig.world_mut().query::<(&Mesh3d, &SkinnedMesh)>();
    let triangles = |(mesh, skin): (&Mesh3d, &SkinnedMesh)| {
        let positions = skinned(rig, mesh, &skin.inverse_bindposes, &skin.joints);
        let mesh = rig.world().resource::<Assets<Mesh>>().get(mesh).unwrap();
        let corners: Vec<Vec3> = mesh.indices().unwrap().iter().map(|it| positions[it]).collect();
        corners.as_chunks().0.to_vec()
    };
    meshes.iter(rig.world()).map(triangles).collect()
}

/// By the winding number, which also serves a surface with holes.
fn is_inside(triangles: &[[Vec3; 3]], point: Vec3) -> bool {
    let half_solid_angle = |corners: &[Vec3; 3]| {
        let [a, b, c] = corners.map(|it| Vec3A::from(it - point).normalize_or_zero());
        a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a))
    };
    triangles.iter().map(half_solid_angle).sum::<f32>() > std::f32::consts::PI
}

/// The share of a garment's area below its top quarter that is inside the body. `up` is in the mesh's space.
fn share_inside(rig: &mut Rig, cloth: Entity, up: Vec3) -> f32 {
    let body: Vec<_> = body_of(rig)
        .into_iter()
        .map(|it| (bounding_box(it.as_flattened().iter().copied()), it))
        .collect();
    let (rest, now) = (&rig.get::<ClothParticles>(cloth).positions, rig.positions(cloth));
    let [low, high] = bounding_box(rest.iter().map(|it| Vec3::splat(it.dot(up))));
    let triangles = rig.get::<ClothInfo>(cloth).triangles();
    let (mut inside, mut all) = (0.0, 0.0);
    for (index, corners) in triangles.iter().cycle().take(triangles.len().max(600)).enumerate() {
        let spot = (index as f32 * Vec2::new(0.754_877_7, 0.569_840_3)).fract();
        let spot = if spot.element_sum() > 1.0 { 1.0 - spot } else { spot };
        let [[a, b, c], [p, q, r]] = [rest, &now].map(|at| corners.map(|it| at[it as usize]));
        if (a + spot.x * (b - a) + spot.y * (c - a)).dot(up) < high.x.lerp(low.x, 0.25) {
            let (point, area) =
                (p + spot.x * (q - p) + spot.y * (r - p), (b - a).cross(c - a).length());
            let mut near = body.iter().filter(|([low, high], _)| point.clamp(*low, *high) == point);
            (inside, all) =
                (inside + area * f32::from(near.any(|it| is_inside(&it.1, point))), all + area);
        }
    }
    inside / all
}

/// The mean stretch of a cloth whose node is scaled evenly, but for the triangles that the skin stretches by their pins.
fn stretch_in_world(rig: &Rig, cloth: Entity) -> f32 {
    let (info, scale) = (rig.get::<ClothInfo>(cloth), rig.get::<GlobalTransform>(cloth).scale().x);
    let rest: Vec<Vec3> =
        rig.get::<ClothParticles>(cloth).positions.iter().map(|&it| scale * it).collect();
    let free: Vec<[u32; 3]> = info
        .triangles()
        .iter()
        .copied()
        .filter(|it| it.iter().all(|&it| !info.is_pinned(it)))
        .collect();
    strain_between(&rest, &rig.positions(cloth), &free).unwrap().mean_stretch
}

/// Checks a garment while its wearer stands, and runs at 3 m/s.
fn check_garment(file: &'static str, properties: &[[&str; 3]], clips: [&str; 2], up: Vec3) {
    let properties =
        properties.iter().fold(ClothProperties::default(), |all, it| all.with(it[0], it[1], it[2]));
    let (mut rig, root, cloth) = stage(file, properties);
    assert_eq!(rig.cloths().len(), 1);
    // The Witch's materials are single-sided in her file. Only the GPU's app has a renderer to make twins for.
    if rig.get_sub_app(bevy::render::RenderApp).is_some() {
        let parts = rig.world().get::<ClothParts>(cloth).into_iter().flat_map(|it| &it.0);
        for drawer in parts.map(|it| it.entity).chain([cloth]) {
            let handle = rig.get::<MeshMaterial3d<StandardMaterial>>(drawer);
            let materials = rig.world().resource::<Assets<StandardMaterial>>();
            let color = materials.get(handle).unwrap().base_color;
            assert!(
                materials.iter().any(|it| it.1.base_color == color && it.1.cull_mode.is_none())
            );
        }
    }
    for (clip, speed) in clips.into_iter().zip([0.0, 3.0]) {
        // It goes from the file's own pose to standing as a game would, and then cuts.
        (if speed == 0.0 { start_clip } else { play })(&mut rig, root, clip);
        let (mut shares, mut swing, mut worst) = (Vec::new(), 0.0_f32, 0.0_f32);
        for step in 1..=sized(140, 56) {
            rig.insert(root, Transform::from_xyz(0.0, 0.0, speed * step as f32 / 60.0));
            rig.frame_of(1);
            if step > 30 && step % sized(11, 14) == 0 {
                rig.frame_of(0);
                shares.push(share_inside(&mut rig, cloth, up));
                let posed = match rig.world().get::<bevy_drape::ClothSkin>(cloth) {
                    Some(_) => skinned_pose(&rig, cloth),
                    None => {
                        let Cloth::Mesh(source) = rig.get(cloth) else { panic!() };
                        let source = rig.world().resource::<Assets<Mesh>>().get(source).unwrap();
                        let positions = source
                            .attribute(Mesh::ATTRIBUTE_POSITION)
                            .unwrap()
                            .as_float3()
                            .unwrap();
                        positions
                            .iter()
                            .map(|&it| *rig.get::<GlobalTransform>(cloth) * Vec3::from(it))
                            .collect()
                    }
                };
                swing =
                    swing.max(furthest_apart(&posed, &rig.drawn_positions(cloth)[..posed.len()]));
                worst = worst.max(stretch_in_world(&rig, cloth));
            }
        }
        let (most, size) = (greatest(shares.clone()), rig.extent(cloth).length());
        let mean = shares.iter().sum::<f32>() / shares.len() as f32;
        println!(
            "{file}, {clip}: {mean} inside and {most} at most, {swing} m from the pose, mean stretch {worst}; {} particles, {} capsules",
            rig.positions(cloth).len(),
            Balls::of_all(&mut rig).len()
        );
        // The worst moment is that of a pinch, which differs with the processor's rounding.
        assert!(mean < 0.03 && most < 0.04, "{shares:?}");
        assert!(swing > 0.04 * speed * size && worst < 0.02);
    }
    // Cloth that a hand squeezes off a thigh can outrun the GPU's lists of neighbours.
    assert_eq!(rig.errors().iter().find(|it| it.problem != ClothProblem::TooFast), None);
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn the_mage_is_dressed_by_one_property() {
    check_garment("Mage.glb", &[["Mage_Cape", "cloth", "true"]], ["Idle", "Running_A"], Vec3::Y);
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn the_knight_is_dressed_by_one_property() {
    check_garment(
        "Knight.glb",
        &[["Knight_Cape", "cloth", "true"]],
        ["Idle", "Running_A"],
        Vec3::Y,
    );
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn the_witch_is_dressed_by_two_properties() {
    let properties =
        [["Witch_Legs", "cloth", "true"], ["Witch_Legs", "cloth_materials", "Purple, Gold"]];
    check_garment("Witch.glb", &properties, ["Idle", "Run"], Vec3::Z);
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn garments_with_pins_and_a_body_given_stay_outside_too() {
    for (file, cape) in [("Mage.glb", "Mage_Cape"), ("Knight.glb", "Knight_Cape")] {
        let properties = [
            [cape, "cloth", "cotton"],
            [cape, "cloth_pin_above", "-0.05"],
            ["Rig", "cloth_collider", "body"],
        ];
        check_garment(file, &properties, ["Idle", "Running_A"], Vec3::Y);
    }
    let properties = [
        ["Witch_Legs", "cloth", "cotton"],
        ["Witch_Legs", "cloth_materials", "Purple, Gold"],
        ["Witch_Legs", "cloth_pin_top", "0.02"],
        ["RootNode", "cloth_collider", "body"],
    ];
    check_garment("Witch.glb", &properties, ["Idle", "Run"], Vec3::Z);
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn the_viking_sail_is_one_cloth_between_its_yards_and_fills() {
    let (mut rig, _, sail) =
        stage("Viking_boat.glb", ClothProperties::default().with("Sail", "cloth", true));
    assert!(rig.cloths().len() == 1 && rig.get::<ClothParts>(sail).0.len() == 1);
    let stripes = [sail, rig.get::<ClothParts>(sail).0[0].entity];
    let drawn = |rig: &Rig| stripes.map(|it| rig.drawn_positions(it));
    rig.run(0);
    let [white, red] = drawn(&rig);
    let seams = white
        .iter()
        .enumerate()
        .filter_map(|(own, &at)| Some([own, red.iter().position(|it| it.distance(at) < 1e-5)?]));
    let seams: Vec<[usize; 2]> = seams.collect();
    let bellies = [4.0, -4.0].map(|speed| {
        rig.settings().wind = Vec3::Z * speed;
        rig.run(sized(150, 90));
        let [white, red] = drawn(&rig);
        assert!(greatest(seams.iter().map(|it| white[it[0]].distance(red[it[1]]))) < 1e-3);
        assert!(
            rig.extent(sail).y > 1.6
                && rig.extent(sail).x > 1.0
                && stretch_in_world(&rig, sail) < 0.01
        );
        center(&rig.positions(sail)).z - center(&pinned_positions(&rig, sail)).z
    });
    println!("{bellies:?}, {} particles", rig.positions(sail).len());
    assert!(seams.len() > 100 && bellies[0] > 0.05 && bellies[1] < -0.05, "{bellies:?}");
    assert_eq!(rig.errors(), []);
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn the_dungeons_banner_swings_from_brackets_that_stay() {
    let (mut rig, _, banner) =
        stage("banner_red.glb", ClothProperties::default().with("banner_red", "cloth", true));
    rig.run(0);
    let before = rig.drawn_positions(banner);
    rig.settings().wind = Vec3::Z * 3.0;
    rig.run(40);
    let moves: Vec<(Vec3, f32)> = before
        .iter()
        .zip(rig.drawn_positions(banner))
        .map(|(&at, now)| (at, at.distance(now)))
        .collect();
    assert!(greatest(moves.iter().filter(|it| it.0.y > 3.5 && it.0.z > 0.6).map(|it| it.1)) < 1e-4);
    assert!(moves.iter().filter(|it| it.0.y < 1.0).all(|it| it.1 > 0.1));
}
