//! Colliders that follow a skin and morph targets.

use std::time::Duration;

use bevy::{
    mesh::{
        VertexAttributeValues::{Float32x4, Uint16x4},
        morph::{MeshMorphWeights, MorphAttributes},
        skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    },
    prelude::*,
};
use bevy_drape::prelude::*;
use drape_support::{grid::Grid, scenes::level};

use super::{super::ON_GPU, BACKEND, sized};
use crate::{
    geometry::{crossings, depth_inside, distance_to_triangle},
    rig::*,
};

fn positions_of(mesh: &Mesh) -> Vec<Vec3> {
    let positions = mesh.attribute(Mesh::ATTRIBUTE_POSITION).unwrap().as_float3().unwrap();
    positions.iter().map(|&it| it.into()).collect()
}

/// The triangles of an entity's mesh where Bevy would draw them.
fn drawn_triangles(rig: &Rig, entity: Entity) -> Vec<[Vec3; 3]> {
    let (world, mesh) = (rig.world(), rig.drawn_mesh(entity));
    let mut points = positions_of(mesh);
    if let Some(MeshMorphWeights::Value { weights }) = world.get(entity) {
        for (target, weight) in mesh.morph_targets().unwrap().chunks(points.len()).zip(weights) {
            points.iter_mut().zip(target).for_each(|(it, by)| *it += *weight * by.position);
        }
    }
    let attributes = [Mesh::ATTRIBUTE_JOINT_INDEX, Mesh::ATTRIBUTE_JOINT_WEIGHT];
    if let [Some(Uint16x4(joints)), Some(Float32x4(weights))] =
        attributes.map(|it| mesh.attribute(it))
    {
        let skin = rig.get::<SkinnedMesh>(entity);
        let bindposes = world.resource::<Assets<SkinnedMeshInverseBindposes>>();
        let maps: Vec<Mat4> =
            (skin.joints.iter().zip(&bindposes.get(&skin.inverse_bindposes).unwrap()[..]))
                .map(|(&joint, &bindpose)| rig.get::<GlobalTransform>(joint).to_matrix() * bindpose)
                .collect();
        for ((point, joints), weights) in points.iter_mut().zip(joints).zip(weights) {
            *point = (0..4)
                .map(|k| weights[k] * maps[joints[k] as usize].transform_point3(*point))
                .sum();
        }
    } else {
        points.iter_mut().for_each(|it| *it = *rig.get::<GlobalTransform>(entity) * *it);
    }
    let indices: Vec<usize> =
        mesh.indices().map_or((0..points.len()).collect(), |it| it.iter().collect());
    indices.as_chunks().0.iter().map(|corners| corners.map(|it| points[it])).collect()
}

/// An arm that hangs from y = 0.4 to -0.4. Its mesh's own entity is elsewhere, as an exporter may leave it.
struct Arm {
    shoulder: Entity,
    elbow: Entity,
    skin: Entity,
}

impl Arm {
    fn new(rig: &mut Rig, place: Transform) -> Self {
        let mesh = Capsule3d::new(0.07, 0.7).mesh().rings(9).longitudes(10).latitudes(6).build();
        let weights = positions_of(&mesh).into_iter().map(|it| (0.5 + 4.0 * it.y).clamp(0.0, 1.0));
        let weights: Vec<[f32; 4]> = weights.map(|it| [it, 1.0 - it, 0.0, 0.0]).collect();
        let mesh = mesh
            .with_inserted_attribute(
                Mesh::ATTRIBUTE_JOINT_INDEX,
                Uint16x4(vec![[0, 1, 0, 0]; weights.len()]),
            )
            .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, weights);
        let shoulder = rig.spawn(place);
        let elbow = rig.spawn((Transform::default(), ChildOf(shoulder)));
        let bindposes = SkinnedMeshInverseBindposes::from(vec![Mat4::IDENTITY; 2]);
        let inverse_bindposes = rig.world_mut().add_asset(bindposes);
        let skin = (
            ClothCollider::deforming_mesh(),
            Mesh3d(rig.world_mut().add_asset(mesh)),
            SkinnedMesh { inverse_bindposes, joints: vec![shoulder, elbow] },
            Transform::from_xyz(9.0, 0.0, 0.0),
        );
        Self { shoulder, elbow, skin: rig.spawn(skin) }
    }

    /// Swings the forearm towards +Z.
    fn bend(&self, rig: &mut Rig, angle: f32) {
        rig.insert(self.elbow, Transform::from_rotation(Quat::from_rotation_x(-angle)));
    }

    /// A curtain in front of the arm.
    fn curtain(rig: &mut Rig) -> Entity {
        let cloth = Cloth::sheet(Vec2::new(0.5, 0.9), UVec2::new(14, 25));
        rig.cloth((cloth, Pins::above(0.45), Transform::from_xyz(0.0, -0.1, 0.1)))
    }
}

/// A deforming collider with one morph target, which moves each point by `offset`.
fn morphing(rig: &mut Rig, mesh: Mesh, offset: fn(Vec3) -> Vec3, place: Transform) -> Entity {
    let target = |it: Vec3| MorphAttributes::new(offset(it), Vec3::ZERO, Vec3::ZERO);
    let targets = positions_of(&mesh).into_iter().map(target).collect();
    let mesh = Mesh3d(rig.world_mut().add_asset(mesh.with_morph_targets(targets)));
    rig.spawn((ClothCollider::deforming_mesh(), mesh, weight(0.0), place))
}

fn weight(weight: f32) -> MeshMorphWeights {
    MeshMorphWeights::Value { weights: vec![weight] }
}

/// An open square of 0.6 m that looks up.
fn plate() -> Mesh {
    Grid::new(Vec2::splat(0.6), UVec2::splat(5))
        .mesh()
        .rotated_by(Quat::from_rotation_arc(Vec3::Z, Vec3::Y))
}

#[test]
fn a_forearm_that_swings_at_8_metres_a_second_takes_a_curtain_with_it_also_in_a_mirror() {
    for scale in [Vec3::ONE, Vec3::new(-1.0, 1.0, 1.0)].into_iter().take(sized(2, 1)) {
        let mut rig = Rig::new(BACKEND);
        let (arm, curtain) =
            (Arm::new(&mut rig, Transform::from_scale(scale)), Arm::curtain(&mut rig));
        rig.run(1);
        for step in 1..=sized(20, 6) {
            arm.bend(&mut rig, (0.33 * step as f32).min(1.3));
            rig.frame_of(1);
            rig.frame_of(0);
            let skin = drawn_triangles(&rig, arm.skin);
            assert_eq!(depth_inside(&rig.positions(curtain), &skin), 0.0, "in step {step}");
        }
        let skin = drawn_triangles(&rig, arm.skin);
        assert_eq!(crossings(&rig.triangles(curtain), &skin), 0);
        assert!(greatest(rig.positions(curtain).iter().map(|it| it.z)) > 0.39);
        assert_eq!(rig.errors(), []);
    }
}

#[test]
fn cloth_is_drawn_outside_a_bending_arm_at_any_frame_rate() {
    for rate in [144, 25].into_iter().take(sized(2, 1)) {
        let mut rig = Rig::new(BACKEND);
        let (arm, curtain) = (Arm::new(&mut rig, default()), Arm::curtain(&mut rig));
        rig.insert(curtain, Pins::above(0.45).attached_to(arm.shoulder));
        rig.run(1);
        let (mut deepest, mut nearest) = (0.0_f32, f32::MAX);
        for frame in 1..=rate / 6 {
            let time = frame as f32 / rate as f32;
            arm.bend(&mut rig, 6.0 * time);
            rig.insert(arm.shoulder, Transform::from_xyz(0.0, 0.0, 0.5 * time));
            rig.frame(Duration::from_secs(1) / rate);
            deepest = deepest
                .max(depth_inside(&rig.drawn_positions(curtain), &drawn_triangles(&rig, arm.skin)));
        }
        let skin = drawn_triangles(&rig, arm.skin);
        for point in
            rig.drawn_positions(curtain).into_iter().filter(|it| it.z > 0.3 && it.x.abs() < 0.07)
        {
            nearest =
                skin.iter().map(|&it| distance_to_triangle(point, it)).fold(nearest, f32::min);
        }
        assert!(deepest == 0.0 && nearest < 0.012, "at {rate} Hz: {deepest}, {nearest}");
    }
}

#[test]
fn a_swelling_morph_wakes_and_lifts_cloth_and_a_still_one_uploads_nothing() {
    let mut rig = Rig::new(BACKEND);
    rig.insert_resource(ClothSleep::default());
    let ball =
        morphing(&mut rig, Sphere::new(0.1).mesh().ico(3).unwrap(), |it| 1.5 * it, default());
    let cloth = rig.cloth((sheet(0.4, 11), border(11), Fabric::RUBBER, level(0.2)));
    let is_asleep = |rig: &Rig| *rig.get::<ClothActivity>(cloth) == ClothActivity::Asleep;
    let falls_asleep = |rig: &mut Rig| {
        (0..40).any(|_| {
            rig.run(10);
            is_asleep(rig)
        })
    };
    let uploaded = |rig: &mut Rig| {
        (0..2).for_each(|_| rig.frame_of(1));
        rig.stats().uploaded_bytes
    };
    assert!(falls_asleep(&mut rig) && uploaded(&mut rig) < 1000);
    for share in [0.5, 1.0] {
        rig.insert(ball, weight(share));
        rig.frame_of(1);
    }
    rig.frame_of(0);
    let positions = rig.positions(cloth);
    assert!(!is_asleep(&rig) && positions[60].y > 0.25, "{}", positions[60]);
    assert_eq!(depth_inside(&positions, &drawn_triangles(&rig, ball)), 0.0);
    assert_eq!(rig.stats().uploaded_bytes > 320 * 80, ON_GPU);
    rig.run(2);
    assert!(uploaded(&mut rig) < 2000);
}

#[test]
fn a_sliding_surface_drags_cloth_by_coulombs_law() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().air_density = 0.0;
    let frictions = [0.0, 0.1, 1.0];
    let belts = [0, 1, 2].map(|index| {
        let place = Vec3::Z * index as f32;
        let belt = morphing(&mut rig, plate(), |_| Vec3::X, Transform::from_translation(place));
        rig.insert(belt, ClothCollider::deforming_mesh().with_friction(frictions[index]));
        (
            belt,
            rig.cloth((
                sheet(0.1, 4),
                UNDAMPED,
                level(0.0).with_translation(place + 0.008 * Vec3::Y),
            )),
        )
    });
    rig.run(6);
    for step in 1..=18 {
        belts.iter().for_each(|it| rig.insert(it.0, weight(0.5 * step as f32 / 60.0)));
        rig.frame_of(1);
    }
    rig.frame_of(0);
    for ((_, cloth), friction) in belts.into_iter().zip(frictions) {
        let (speed, expected) = (rig.velocity(cloth).x, (friction * 9.81 * 0.3).min(0.5));
        assert!((speed - expected).abs() < 0.02, "{speed} m/s with {friction}");
    }
}

#[test]
fn cloth_just_behind_an_open_face_comes_to_its_front_and_two_faces_back_to_back_hold_it_on_either_side()
 {
    let mut rig = Rig::new(BACKEND);
    rig.settings().gravity = Vec3::ZERO;
    let mut two_sided = plate();
    two_sided.merge(&plate().with_inverted_winding().unwrap()).unwrap();
    // Two layers that look the same way are a shirt over its body.
    let mut layered = plate();
    layered.merge(&plate().translated_by(-0.008 * Vec3::Y)).unwrap();
    let cases = [
        (plate(), Vec2::new(0.0, -0.015), true),
        (layered, Vec2::new(0.0, -0.015), true),
        (plate(), Vec2::new(0.0, -0.03), false),
        (plate(), Vec2::new(0.36, -0.004), false),
        (two_sided, Vec2::new(0.0, -0.015), false),
    ];
    let cloths = (0..).zip(cases).map(|(index, (mesh, start, comes_out))| {
        let z = index as f32;
        morphing(&mut rig, mesh, |_| Vec3::ZERO, Transform::from_xyz(0.0, 0.0, z));
        (
            rig.cloth((sheet(0.1, 4), level(0.0).with_translation(start.extend(z)))),
            start.extend(z),
            comes_out,
        )
    });
    let cloths: Vec<_> = cloths.collect();
    rig.run(15);
    for (cloth, start, comes_out) in cloths {
        let place = center(&rig.positions(cloth));
        let is_right =
            if comes_out { (0.002..0.03).contains(&place.y) } else { place.distance(start) < 1e-3 };
        assert!(is_right, "from {start} to {place}");
    }
}

#[test]
fn a_skin_belongs_to_its_skeletons_wearer_and_its_faults_are_named() {
    let mut rig = Rig::new(BACKEND);
    let (arm, curtain) = (Arm::new(&mut rig, default()), Arm::curtain(&mut rig));
    [arm.shoulder, curtain].into_iter().for_each(|it| rig.insert(it, ClothWearer));
    for angle in [0.0, 1.0] {
        arm.bend(&mut rig, angle);
        rig.run(1);
    }
    // Games hide a limb so.
    rig.insert(arm.elbow, Transform::from_scale(Vec3::ZERO));
    rig.run(1);
    assert!(rig.extent(curtain).z < 0.002 && rig.errors().is_empty(), "{:?}", rig.errors());

    let [short, orphan] = [(); 2].map(|_| Arm::new(&mut rig, default()));
    rig.world_mut().get_mut::<SkinnedMesh>(short.skin).unwrap().joints.pop();
    rig.world_mut().despawn(orphan.elbow);
    let wild = morphing(&mut rig, plate(), |it| it, default());
    rig.insert(wild, weight(f32::NAN));
    rig.spawn(ClothCollider::deforming_mesh());
    rig.run(2);
    let texts: Vec<String> = rig.errors().iter().map(|it| it.problem.to_string()).collect();
    for cause in ["its skin has 1", "is gone", "NaN", "no `Mesh3d`"] {
        assert_eq!(texts.iter().filter(|it| it.contains(cause)).count(), 1, "{cause}: {texts:?}");
    }
    assert!(texts.len() == 4 && rig.extent(curtain).z < 0.002);
}

mod real_meshes {
    use drape_support::actors::{Actor, actor, direct_actors};

    use super::{
        super::super::{real_meshes::folder, scene_files::rig_in},
        *,
    };

    #[test]
    #[ignore = "needs DRAPE_MESHES"]
    fn a_blanket_stays_on_the_outside_of_the_running_fox() {
        let mut rig = rig_in(&folder());
        rig.add_systems(Update, direct_actors);
        let root = actor(rig.world_mut(), "Fox.glb", None);
        // The file is in centimetres.
        rig.insert(root, Transform::from_scale(Vec3::splat(0.01)));
        rig.wait_for_scene().unwrap();
        let world = rig.world_mut();
        let fox = world.query_filtered::<Entity, With<SkinnedMesh>>().single(world).unwrap();
        rig.insert(fox, ClothCollider::deforming_mesh().with_friction(0.3));
        rig.world_mut().get_mut::<Actor>(root).unwrap().clip = Some(2);
        (0..3).for_each(|_| rig.run(0));

        let (spine, side) = (rig.named("b_Spine01_02")[0], sized(29, 17));
        let back = drawn_triangles(&rig, fox)
            .into_iter()
            .flatten()
            .filter(|it| (-0.35..0.15).contains(&it.z));
        let place =
            level(0.0).with_translation(Vec3::new(0.0, greatest(back.map(|it| it.y)) + 0.03, -0.1));
        let blanket = Cloth::sheet(Vec2::new(0.8, 0.45), UVec2::new(side, side / 2 + 1));
        let pins = Pins::vertices([side / 2, side * (side / 2) + side / 2]).attached_to(spine);
        let blanket = rig.cloth((blanket, pins, place));
        rig.run(0);
        let (mut deepest, mut touches) = (0.0_f32, 0);
        for _ in 0..sized(90, 30) {
            rig.frame_of(1);
            rig.frame_of(0);
            deepest =
                deepest.max(depth_inside(&rig.positions(blanket), &drawn_triangles(&rig, fox)));
            touches = touches.max(rig.stats().contacts);
        }
        println!("{deepest} m inside, with up to {touches} contacts");
        assert!(deepest < 0.002 && touches > 10 && rig.extent(blanket).y > 0.2);
        assert_eq!(rig.errors(), []);
    }
}
