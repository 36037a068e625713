//! When and how bones are written.

use std::time::Duration;

use bevy::prelude::*;
use bevy_drape::prelude::*;

use super::{BACKEND, Chain, drooping, limp};
use crate::rig::*;

/// The product of the local transforms from an entity up.
fn propagated(rig: &Rig, entity: Entity) -> GlobalTransform {
    let parent = rig.world().get::<ChildOf>(entity).map(|it| propagated(rig, it.parent()));
    parent.unwrap_or_default() * *rig.get::<Transform>(entity)
}

#[test]
fn at_144_hz_bones_move_smoothly_and_all_that_they_carry_is_drawn_on_them() {
    let mut rig = Rig::new(BACKEND);
    let chain = Chain::hanging(&mut rig, Vec3::ZERO, default());
    let bell = rig.spawn((
        ClothCollider::sphere(0.01),
        Transform::from_xyz(0.02, 0.0, 0.0),
        ChildOf(chain.bones[2]),
    ));
    let flag = rig.spawn((
        sheet(0.1, 3),
        Pins::vertices(0..3).attached_to(chain.bones[3]),
        ChildOf(chain.bones[3]),
    ));
    rig.run(2);
    let pin = rig
        .get::<GlobalTransform>(chain.bones[3])
        .affine()
        .inverse()
        .transform_point3(rig.drawn_positions(flag)[0]);

    let mut swings = Vec::new();
    for frame in 1..=100 {
        let seconds = frame as f32 / 144.0;
        let place = Vec3::new(0.2 - 0.2 * (6.0 * seconds).cos(), 0.0, 10.0 * seconds);
        rig.insert(chain.holder, Transform::from_translation(place));
        rig.frame(Duration::from_secs(1) / 144);
        assert!(chain.joints(&rig)[0].distance(place) < 1e-5);
        for &entity in chain.bones.iter().chain([&bell]) {
            let drawn = rig.get::<GlobalTransform>(entity).affine();
            assert!(drawn.abs_diff_eq(propagated(&rig, entity).affine(), 1e-5), "frame {frame}");
        }
        if frame % 9 == 0 {
            let held = *rig.get::<GlobalTransform>(chain.bones[3]) * pin;
            assert!(rig.drawn_positions(flag)[0].distance(held) < 1e-3, "frame {frame}");
        }
        swings.push(chain.tip(&rig) - place);
    }
    // Bones that moved only with the steps would stand still in most frames, and so have twice as much.
    let speeds = Vec::from_iter(swings.windows(2).map(|it| it[1] - it[0]));
    let (jerk, speed) = (
        greatest(speeds.windows(2).map(|it| it[0].distance(it[1]))),
        greatest(speeds.iter().map(|it| it.length())),
    );
    assert!(speed > 0.003 && jerk < 0.4 * speed, "{jerk} of {speed}");
    assert_eq!(rig.errors(), []);
}

#[test]
fn chains_follow_their_animation_and_return_to_it() {
    let mut rig = Rig::new(BACKEND);
    let [untracked, tracked, dropped] =
        [0.0, 1.0, 2.0].map(|z| Chain::level(&mut rig, z * Vec3::Z, default()));
    let raised = Quat::from_rotation_z(0.6);
    for _ in 0..20 {
        rig.insert(tracked.bones[0], Transform::from_rotation(raised));
        rig.frame_of(8);
    }
    untracked.assert_points_along(&rig, drooping(Vec3::X), 1.5);
    tracked.assert_points_along(&rig, drooping(raised * Vec3::X), 1.5);

    // Something that is hung on a bone rides on it at once, and does not start the chain again.
    let before = untracked.joints(&rig);
    let bead = rig.spawn((
        ClothCollider::sphere(0.01),
        Transform::from_xyz(0.1, 0.0, 0.0),
        ChildOf(untracked.bones[3]),
    ));
    rig.frame_of(1);
    assert!(furthest_apart(&before, &untracked.joints(&rig)) < 1e-3);
    assert!(rig.get::<GlobalTransform>(bead).translation().distance(before[4]) < 1e-3);

    let elsewhere = rig.spawn(ClothChains::from_root(dropped.bones[0]));
    for chain in [&untracked, &tracked, &dropped] {
        rig.world_mut().entity_mut(chain.holder).remove::<ClothChains>();
    }
    rig.frame_of(10);
    untracked.assert_points_along(&rig, Vec3::X, 0.05);
    tracked.assert_points_along(&rig, raised * Vec3::X, 0.05);
    assert!(dropped.tip(&rig).y < -0.03);
    rig.world_mut().despawn(elsewhere);
    rig.frame_of(1);
    assert!(dropped.bones.iter().all(|&it| rig.get::<Transform>(it).rotation == Quat::IDENTITY));
    dropped.assert_points_along(&rig, Vec3::X, 0.05);
    assert_eq!(rig.errors(), []);
}

#[test]
fn teleports_pauses_mirrors_and_scales_leave_no_swing() {
    let mut rig = Rig::new(BACKEND);
    let chains = [(); 6].map(|()| Chain::level(&mut rig, Vec3::ZERO, default()));
    let [jumped, told, reset, frozen, mirrored, shrunk] = &chains;
    let settled = Chain::level(&mut rig, Vec3::ZERO, limp());
    rig.insert(settled.holder, ClothMotion::default().with_settle_seconds(3.0));
    rig.frame_of(1);
    settled.assert_points_along(&rig, Vec3::NEG_Y, 1.0);
    rig.run(160);

    let (far, near) = (Transform::from_xyz(500.0, 0.0, 0.0), Transform::from_xyz(0.0, 0.5, 0.0));
    let about = Quat::from_rotation_y(1.5);
    rig.insert(jumped.holder, far.with_rotation(about));
    rig.insert(told.holder, (near, ClothTeleport::KeepShape));
    rig.insert(reset.holder, (near, ClothTeleport::ResetShape));
    rig.insert(frozen.holder, (near, ClothTimeScale(0.0)));
    rig.insert(mirrored.holder, Transform::from_scale(Vec3::new(-1.0, 1.0, 1.0)));
    for frame in 0..10 {
        rig.insert(
            shrunk.holder,
            Transform::from_scale(Vec3::splat([1e-2, 1e-7, 0.0, 1e-20, 1e-4, 1.0][frame.min(5)])),
        );
        rig.frame_of(1);
        jumped.assert_points_along(&rig, drooping(about * Vec3::X), 1.5);
        told.assert_points_along(&rig, drooping(Vec3::X), 1.5);
        frozen.assert_points_along(&rig, drooping(Vec3::X), 1.5);
        if frame == 0 {
            reset.assert_points_along(&rig, Vec3::X, 2.0);
        }
        // These two fall from their animated pose.
        mirrored.assert_points_along(&rig, Vec3::NEG_X, 50.0);
        assert!(shrunk.joints(&rig).iter().all(|it| it.is_finite() && it.y <= 1e-3 && it.x >= 0.0));
    }

    let swing = |rig: &Rig| reset.tip(rig) - reset.joints(rig)[0];
    rig.world_mut().resource_mut::<ClothClock>().paused = true;
    rig.frame_of(1);
    let before = swing(&rig);
    rig.insert(reset.holder, Transform::from_xyz(1.0, 0.0, 0.0));
    rig.frame_of(5);
    assert!(swing(&rig).distance(before) < 1e-5 && reset.joints(&rig)[0] == Vec3::X);
    rig.world_mut().resource_mut::<ClothClock>().paused = false;
    rig.run(160);
    mirrored.assert_points_along(&rig, drooping(Vec3::NEG_X), 1.5);
    [reset, shrunk].iter().for_each(|it| it.assert_points_along(&rig, drooping(Vec3::X), 1.5));
    assert_eq!(rig.errors(), []);
}
