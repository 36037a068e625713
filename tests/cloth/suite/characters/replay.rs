//! A garment that is recorded on one wearer and played on another.

use bevy::{mesh::skinning::SkinnedMesh, prelude::*};
use bevy_drape::prelude::*;

use super::{BACKEND, wardrobe::*};
use crate::rig::*;

#[test]
fn a_skinned_cape_plays_on_the_joint_of_another_wearer() {
    let mut rig = Rig::new(BACKEND);
    rig.keep_recordings();
    let mesh =
        on_joint(surface(4, 5, |uv| Vec3::new(0.15 * uv.x, 1.5 - 0.2 * uv.y, -0.2)).mesh(), 1);
    let elsewhere = Transform::from_xyz(5.0, 0.0, 1.0).with_rotation(Quat::from_rotation_y(2.0));
    let [actor, extra] = [Transform::IDENTITY, elsewhere].map(|it| Skeleton::new(&mut rig, it));
    let cape = actor.add_garment(&mut rig, mesh.clone(), Pins::edge(Vec3::Y));
    rig.insert(cape, ClothRecorder::new(0.25));
    rig.run(0);
    let bow = |step: u32| {
        Transform::from_translation(JOINTS[1] - JOINTS[0])
            .with_rotation(Quat::from_rotation_x(0.04 * step as f32))
    };
    for step in 1..=15 {
        rig.insert(actor.skin.joints[1], bow(step));
        rig.frame_of(1);
    }
    let (handle, recording) = rig.recording_of(cape);

    let player = extra.add_body(&mut rig, mesh);
    let own_mesh = rig.get::<Mesh3d>(player).clone();
    rig.insert(player, ClothPlayback::once(handle).with_start(0.25));
    rig.insert(extra.skin.joints[1], bow(15));
    (0..2).for_each(|_| rig.run(0));
    let (info, particles) = (rig.get::<ClothInfo>(cape), rig.positions(cape));
    let expected = Vec::from_iter(
        (0..20).map(|it| elsewhere * particles[info.particle_of_vertex(it).unwrap() as usize]),
    );
    assert!(furthest_apart(&rig.played(player), &expected) < recording.tolerance() + 2e-5);
    assert!(!rig.world().entity(player).contains::<SkinnedMesh>());

    rig.world_mut().entity_mut(player).remove::<ClothPlayback>();
    rig.run(0);
    assert_eq!(
        (rig.get::<Mesh3d>(player), &rig.get::<SkinnedMesh>(player).joints),
        (&own_mesh, &extra.skin.joints)
    );
    assert_eq!((*rig.get::<GlobalTransform>(player), rig.errors()), (elsewhere.into(), &[][..]));
}

mod real_meshes {
    use bevy::prelude::*;
    use bevy_drape::prelude::*;
    use drape_support::actors::{actor, direct_actors};

    use super::super::super::{real_meshes::folder, scene_files::rig_in};
    use crate::rig::*;

    #[test]
    #[ignore = "needs DRAPE_MESHES"]
    fn bought_garments_and_a_sail_play_in_place_of_their_cloth() {
        let cases = [
            ("Knight.glb", "Knight_Cape", None),
            ("Witch.glb", "Witch_Legs", Some("Purple, Gold")),
            ("Viking_boat.glb", "Sail", None),
        ];
        for (file, node, materials) in cases {
            let mut rig = rig_in(&folder());
            rig.add_systems(Update, direct_actors);
            rig.keep_recordings();
            rig.settings().wind = Vec3::new(1.0, 0.0, 3.0);
            let root = actor(rig.world_mut(), file, Some(1));
            let properties = ClothProperties::default().with(node, "cloth", true);
            let properties =
                materials.iter().fold(properties, |all, it| all.with(node, "cloth_materials", *it));
            rig.insert(root, properties);
            rig.wait_for_scene().unwrap();
            let cloth = rig.cloths()[0];
            rig.insert(cloth, ClothRecorder::new(0.5));
            rig.run(0);
            // The Knight's cape starts again with his clip, and so does its recording.
            for _ in 0..40 {
                if rig.world().entity(cloth).contains::<ClothRecorder>() {
                    rig.frame_of(1);
                    rig.run(0);
                }
            }
            rig.world_mut().resource_mut::<ClothClock>().paused = true;
            let (handle, recording) = rig.recording_of(cloth);

            let parts = rig.world().get::<ClothParts>(cloth).into_iter().flat_map(|it| &it.0);
            let parts = Vec::from_iter(parts.map(|it| it.entity));
            let drawn = |rig: &Rig| {
                Vec::from_iter([cloth].iter().chain(&parts).flat_map(|&it| rig.all_drawn(it)))
            };
            let live = drawn(&rig);
            let playback = ClothPlayback::once(handle).with_start(0.5);
            rig.world_mut()
                .entity_mut(cloth)
                .remove::<Cloth>()
                .insert((playback, ClothPlaybackParts(parts.clone())));
            rig.run(0);
            let played = drawn(&rig);
            let pairs = || live.iter().zip(&played);
            let error = greatest(pairs().map(|(a, b)| a.position.distance(b.position)));
            let mut angles =
                Vec::from_iter(pairs().map(|(a, b)| a.normal.angle_between(b.normal).to_degrees()));
            angles.sort_by(f32::total_cmp);
            let [median, high] = [50, 99].map(|it| angles[angles.len() * it / 100]);
            println!(
                "{file}: {recording:?}, {} bytes, within {error} m, {median}° and {high}°",
                recording.to_bytes().len()
            );
            assert!(live.len() == played.len() && pairs().all(|(a, b)| a.uv == b.uv));
            assert!(error < 5e-3 && median < 3.0, "{file}");
            assert_eq!(rig.errors(), []);
        }
    }
}
