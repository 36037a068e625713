//! Records cloth of every kind, against its particles and against what it drew.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::grid::Grid;

use super::BACKEND;
use crate::{
    recordings::{positions_at, vectors_of},
    rig::*,
};

const STEP: f32 = 1.0 / 60.0;

fn stripe(rig: &mut Rig, x: f32) -> Handle<Mesh> {
    let mesh = Grid::new(Vec2::new(0.1, 0.2), UVec2::new(3, 5)).mesh().translated_by(Vec3::X * x);
    rig.world_mut().add_asset(mesh)
}

#[test]
fn a_sail_of_two_parts_is_recorded_on_its_moving_mast_through_uneven_frames() {
    let mut rig = Rig::new(BACKEND);
    rig.keep_recordings();
    rig.settings().wind = Vec3::Z * 2.0;
    let pose_at = |step: u64| {
        let time = step as f32 * STEP;
        Transform::from_xyz(30.0 + 2.0 * time * time, 0.0, 0.0)
            .with_rotation(Quat::from_rotation_y(time))
    };
    let mast = rig.spawn(pose_at(0));
    let (own, mesh, entity) = (stripe(&mut rig, 0.0), stripe(&mut rig, 0.1), rig.spawn(pose_at(0)));
    let parts = ClothParts(vec![ClothPart { entity, mesh }]);
    let held = Pins::edge(Vec3::Y).attached_to(mast);
    let sail = rig.cloth((Cloth::from_mesh(own), parts, held, pose_at(0), ClothRecorder::new(0.5)));
    rig.run(0);

    let mut truth = BTreeMap::new();
    for ticks in [1, 0, 1, 2, 1, 0, 0, 4, 1].repeat(3).into_iter().chain([0]) {
        rig.insert(mast, pose_at(rig.steps() + u64::from(ticks)));
        rig.frame_of(ticks);
        let step = rig.get::<ClothReadback>(sail).step().unwrap();
        let (info, particles) = (rig.get::<ClothInfo>(sail), rig.positions(sail));
        let from_world = pose_at(step).compute_affine().inverse();
        let vertices = (0..30).map(|it| particles[info.particle_of_vertex(it).unwrap() as usize]);
        truth.insert(step, Vec::from_iter(vertices.map(|it| from_world.transform_point3(it))));
    }
    let (handle, recording) = rig.recording_of(sail);
    assert_eq!((recording.frame_count(), recording.part_count()), (31, 2));
    let played = |step: u64| positions_at(&recording, step as f32 * STEP, false);
    assert!(truth.len() >= 18 && furthest_apart(&truth[&1], &truth[&30]) > 0.03);
    for (&step, truth) in &truth {
        assert!(furthest_apart(truth, &played(step)) < recording.tolerance() + 3e-5, "step {step}");
    }
    // The steps that no frame showed lie on the way, and the pins stay on the mast.
    for step in 1..30 {
        let between = Vec::from_iter(
            played(step - 1).iter().zip(played(step + 1)).map(|(a, b)| a.midpoint(b)),
        );
        assert!(furthest_apart(&between, &played(step)) < 4e-3, "step {step}");
        assert!(played(step)[0].distance(Vec3::new(-0.05, 0.1, 0.0)) < recording.tolerance());
    }

    // On another mast, with an entity for each part or with one for both.
    let (place, playback) = (pose_at(50), ClothPlayback::once(handle).with_start(0.5));
    let [whole, first] = [(); 2].map(|()| rig.spawn((playback.clone(), place)));
    let second = rig.spawn((Transform::default(), ChildOf(first)));
    rig.insert(first, ClothPlaybackParts(vec![second]));
    rig.run(0);
    let expected = Vec::from_iter(truth[&30].iter().map(|&it| place * it));
    assert!(furthest_apart(&rig.played(whole), &expected) < 1e-3);
    assert!(furthest_apart(&[rig.played(first), rig.played(second)].concat(), &expected) < 1e-3);
    for (played, live) in [(first, sail), (second, entity)] {
        let [played, live] = [played, live].map(|it| rig.drawn_mesh(it));
        assert_eq!(played.attribute(Mesh::ATTRIBUTE_UV_0), live.attribute(Mesh::ATTRIBUTE_UV_0));
        assert!(played.indices().unwrap().iter().eq(live.indices().unwrap().iter()));
    }
    assert_eq!(rig.errors(), []);
}

#[test]
fn what_is_drawn_is_recorded_until_a_cut_a_restart_or_the_recorder_goes() {
    let mut rig = Rig::new(BACKEND);
    rig.keep_recordings();
    rig.insert_resource(ClothSleep::default().with_seconds(0.05));
    let mut count = 0.0;
    let mut add = |rig: &mut Rig, cloth: Cloth| {
        count += 1.0;
        let place =
            Transform::from_xyz(3.0 * count, 0.0, 0.0).with_rotation(Quat::from_rotation_x(-1.0));
        rig.spawn((cloth, Pins::edge(Vec3::Y), place, ClothRecorder::new(0.4)))
    };
    let [plain, thick, cut, restarted, stopped, asleep] =
        [(); 6].map(|()| add(&mut rig, sheet(0.4, 4)));
    let slab = Mesh::from(Cuboid::new(0.4, 0.4, 0.02));
    let slab = ClothDetail::drawn_as(rig.world_mut().add_asset(slab));
    rig.insert(thick, slab);
    rig.insert(asleep, Pins::above(-1.0));
    // Unless it were recorded, this one would pause.
    rig.insert(stopped, Visibility::Hidden);
    let coarse = Cloth::from_mesh(stripe(&mut rig, 0.0));
    let (fine, rope) = (add(&mut rig, coarse), add(&mut rig, Cloth::ByHand));
    rig.insert(fine, ClothDetail::subdivided(1));
    let beads =
        ClothParticles::new((0..5).map(|it| Vec3::Y * -0.1 * it as f32)).with_mass_each(0.1);
    rig.insert(rope, (beads, ClothConstraints::from_links((0..4).map(|it| Link::new(it, it + 1)))));
    let no_cloth = rig.spawn(ClothRecorder::default());
    rig.run(0);

    (0..12).for_each(|_| rig.frame_of(1));
    // A frame that ends on a tick draws the start of its last step.
    let drawn = [plain, thick, fine, rope].map(|it| (it, rig.all_drawn(it)));
    let [from, to] = [-1.0, 1.0].map(|y| [-1.0, 1.0].map(|z| Vec3::new(9.02, y, z)));
    rig.world_mut().write_message(ClothCut::stroke(from, to).only(cut));
    rig.insert(restarted, sheet(0.4, 4));
    rig.world_mut().entity_mut(stopped).remove::<ClothRecorder>();
    rig.run(0);
    (0..12).for_each(|_| rig.frame_of(1));
    assert_eq!(*rig.get::<ClothActivity>(asleep), ClothActivity::Asleep);

    for (cloth, drawn) in drawn {
        let (recording, pose) = (rig.recording_of(cloth).1, *rig.get::<GlobalTransform>(cloth));
        let mesh = recording.mesh_at(11.0 * STEP, false);
        let [positions, normals] =
            [Mesh::ATTRIBUTE_POSITION, Mesh::ATTRIBUTE_NORMAL].map(|it| vectors_of(&mesh, it));
        assert_eq!((positions.len(), recording.frame_count()), (drawn.len(), 25));
        assert_eq!(mesh.primitive_topology(), rig.drawn_mesh(cloth).primitive_topology());
        assert!(furthest_apart(&positions, &positions_at(&recording, 0.0, false)) > 0.05);
        let tangents = mesh
            .attribute(Mesh::ATTRIBUTE_TANGENT)
            .map(|it| bytemuck::cast_slice::<_, [f32; 4]>(it.get_bytes()));
        // The slab's faces are too coarse to follow the normals of the cloth under their corners.
        let least_cosine = if cloth == thick { 0.9 } else { 0.98 };
        for (vertex, drawn) in drawn.iter().enumerate() {
            assert!(
                (pose * positions[vertex]).distance(drawn.position) < recording.tolerance() + 2e-5
            );
            assert!((pose.rotation() * normals[vertex]).dot(drawn.normal) > least_cosine);
            if let Some(tangent) = drawn.tangent {
                let own = Vec4::from(tangents.unwrap()[vertex]);
                assert!(
                    (pose.rotation() * own.xyz()).dot(tangent.xyz()) > 0.98 && own.w == tangent.w
                );
            }
        }
    }
    assert_eq!(rig.recording_of(asleep).1.frame_count(), 25);
    let whole = rig.recording_of(plain).1;
    for cloth in [cut, restarted, stopped] {
        let recording = rig.recording_of(cloth).1;
        let [own, whole] = [&recording, &whole].map(|it| positions_at(it, 12.0 * STEP, false));
        assert!(
            recording.frame_count() == 13 && furthest_apart(&own, &whole) < 2e-3,
            "{recording:?}"
        );
    }
    let problems =
        BTreeMap::from_iter(rig.errors().iter().map(|it| (it.entity, it.problem.to_string())));
    assert_eq!(rig.errors().len(), 3, "{problems:?}");
    for (entity, cause) in
        [(cut, "was cut"), (restarted, "started again"), (no_cloth, "no `Cloth`")]
    {
        assert!(problems[&Some(entity)].contains(cause), "{problems:?}");
    }
}
