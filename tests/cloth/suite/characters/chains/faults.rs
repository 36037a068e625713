//! Whatever is wrong, the bones keep to their animation, and one error says why.

use bevy::prelude::*;
use bevy_drape::prelude::*;

use super::{BACKEND, Chain, drooping};
use crate::rig::*;

#[track_caller]
fn assert_one_error(rig: &Rig, entity: Entity, words: &str) {
    let own = rig.errors().iter().filter(|it| it.entity == Some(entity));
    let texts = Vec::from_iter(own.map(|it| it.problem.to_string()));
    assert!(texts.len() == 1 && texts[0].contains(words), "{texts:?}");
}

#[test]
fn a_faulty_root_is_left_out_and_bad_numbers_stop_only_their_own_chains() {
    let mut rig = Rig::new(BACKEND);
    let chains = [(); 9].map(|()| Chain::level(&mut rig, Vec3::ZERO, default()));
    let [cut, repeated, nested, shared, wide, massless, broken, lost, docked] = &chains;
    let childless = Chain::new(&mut rig, default(), Vec3::X, 1, default());
    let pointlike = Chain::new(&mut rig, default(), Vec3::ZERO, 3, default());
    let spare = rig.spawn((
        Transform::default(),
        ChildOf(cut.holder),
        children![Transform::from_xyz(0.1, 0.0, 0.0)],
    ));
    rig.insert(cut.holder, ClothChains::new([spare, cut.bones[0]]));
    rig.insert(repeated.holder, ClothChains::new([repeated.bones[0]; 2]));
    rig.insert(nested.bones[0], Name::new("Tail"));
    rig.insert(nested.bones[2], ClothChains::default());
    rig.insert(childless.bones[0], Name::new("Stub"));
    let rival = rig.spawn(ClothChains::from_root(shared.bones[0]));
    let unborn = Chain::new(&mut rig, default(), Vec3::NAN, 2, default());
    let adopted = Chain::level(&mut rig, Vec3::ZERO, default());
    rig.run(20);

    rig.insert(
        adopted.holder,
        (Transform::from_translation(shared.step), ChildOf(shared.bones[3])),
    );
    rig.world_mut().despawn(spare);
    rig.world_mut().despawn(docked.bones[2]);
    rig.insert(wide.holder, ClothChains::from_root(wide.bones[0]).with_max_angle(45.0));
    rig.insert(massless.holder, ClothChains::FABRIC.with_density(f32::NAN));
    rig.insert(broken.bones[3], Transform::from_xyz(f32::NAN, 0.0, 0.0));
    rig.insert(lost.holder, Transform::from_xyz(f32::INFINITY, 0.0, 0.0));
    rig.frame_of(1);
    for chain in [wide, massless, broken, lost, &childless, &pointlike] {
        assert!(chain.bones.iter().all(|&it| rig.get::<Transform>(it).rotation == Quat::IDENTITY));
    }
    [wide, massless].iter().for_each(|it| it.assert_points_along(&rig, Vec3::X, 0.05));
    rig.run(20);

    rig.insert(wide.holder, ClothChains::from_root(wide.bones[0]));
    rig.insert(massless.holder, ClothChains::FABRIC);
    rig.insert(broken.bones[3], Transform::from_translation(broken.step));
    rig.insert(lost.holder, Transform::default());
    rig.insert(unborn.bones[1], Transform::from_translation(shared.step));
    rig.run(160);
    for chain in chains[..8].iter().chain([&adopted]) {
        chain.assert_points_along(&rig, drooping(Vec3::X), 1.5);
    }
    assert!(unborn.joints(&rig)[1].angle_between(drooping(Vec3::X)) < 0.03);
    let stump = rig.get::<GlobalTransform>(docked.bones[1]).right();
    assert!(stump.angle_between(drooping(Vec3::X)) < 0.03);

    let errors = [
        (cut.holder, "is despawned"),
        (repeated.holder, "is named twice"),
        (nested.bones[2], "lies under the root \"Tail\""),
        (rival, "is named twice"),
        (wide.holder, "`ClothChains::max_angle` is 45"),
        (massless.holder, "`Fabric::density` is NaN"),
        (broken.holder, "NaN or infinite"),
        (unborn.holder, "NaN or infinite"),
        (adopted.holder, "lies under the root"),
        (lost.holder, "global transform is unusable"),
        (childless.holder, "\"Stub\" of its chains has no bone"),
        (pointlike.holder, "has no bone of any length"),
    ];
    errors.iter().for_each(|(entity, words)| assert_one_error(&rig, *entity, words));
    assert_eq!(rig.errors().len(), errors.len());
}
