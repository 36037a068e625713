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
