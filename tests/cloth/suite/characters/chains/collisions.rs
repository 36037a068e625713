//! Chains against colliders.

use std::{f32::consts::FRAC_PI_2, time::Duration};

use bevy::prelude::*;
use bevy_drape::{ChainJoin, prelude::*};
use drape_support::chains::{bones, skirt};

use super::{BACKEND, Chain, drooping, joints_of, limp, points_along};
use crate::rig::*;

#[test]
fn a_chain_comes_to_rest_on_every_collider_that_is_its_own_or_the_worlds() {
    let mut rig = Rig::new(BACKEND);
    let across = Quat::from_rotation_x(FRAC_PI_2);
    // Each is 10 cm under a level chain, and gives the distance of a point from its own origin.
    let slab = |it: Vec3| (it.abs() - Vec3::new(0.5, 0.05, 0.5)).max(Vec3::ZERO).length();
    let shapes: [(ClothCollider, Quat, fn(Vec3) -> f32); 6] = [
        (ClothCollider::plane(), default(), |it| it.y),
        (ClothCollider::sphere(0.05), default(), |it| it.length() - 0.05),
        (ClothCollider::capsule(0.01, 1.0), across, |it| it.xy().length() - 0.01),
        (ClothCollider::tapered_capsule(0.04, 0.06, 1.0), across, |it| it.xy().length() - 0.05),
        (ClothCollider::cuboid(Vec3::new(1.0, 0.1, 1.0)), default(), slab),
        (ClothCollider::mesh(), default(), slab),
    ];
    let offset = Vec3::new(0.225, -0.1, 0.0);
    // The plane is the lowest.
    let place = |index: usize| Vec3::new(0.0, 3.0 * index as f32, 0.0);
    let mesh = rig.mesh_collider(Cuboid::new(1.0, 0.1, 1.0)).1;
    let resting =
        Vec::from_iter(shapes.iter().enumerate().map(|(index, &(collider, rotation, _))| {
            let pose = Transform::from_translation(place(index) + offset).with_rotation(rotation);
            rig.spawn((collider, pose, mesh.clone()));
            Chain::level(&mut rig, place(index), limp().with_radius(0.02))
        }));

    let [filtered, passed_by, laden, worn] =
        [6, 7, 8, 9].map(|it| Chain::level(&mut rig, place(it), default()));
    let ball = ClothCollider::sphere(0.05);
    rig.spawn((ball, Transform::from_translation(place(6) + offset)));
    rig.insert(filtered.holder, ClothLayers::new(1, 2));
    rig.spawn((ball, ClothWearer, Transform::from_translation(place(7) + offset)));
    rig.insert(passed_by.holder, ClothWearer);
    rig.spawn((ball, Transform::from_xyz(0.08, -0.02, 0.0), ChildOf(laden.bones[1])));
    rig.spawn((ball, Transform::from_translation(offset), ChildOf(worn.holder)));
    rig.insert(worn.holder, ClothWearer);
    // The first two tips of this one cannot get out.
    let buried = Chain::level(&mut rig, place(10), default());
    rig.spawn((ClothCollider::sphere(0.25), Transform::from_translation(place(10))));

    rig.run(200);
    let all = || resting.iter().chain([&worn, &buried]);
    let before = Vec::from_iter(all().map(|it| it.joints(&rig)));
    for _ in 0..5 {
        rig.frame_of(1);
        let moved = Vec::from_iter(
            all().zip(&before).map(|(it, before)| furthest_apart(&it.joints(&rig), before)),
        );
        assert!(greatest(moved.clone()) < 5e-4, "{moved:?}");
    }
    for (index, (chain, (.., distance))) in resting.iter().zip(shapes).enumerate() {
        let joints = chain.joints(&rig);
        let gap = -greatest(points_along(&joints).map(|it| -distance(it - place(index) - offset)));
        assert!((0.016..0.024).contains(&gap), "shape {index} is {gap} m from {joints:?}");
    }
    for chain in [filtered, passed_by, laden] {
        chain.assert_points_along(&rig, drooping(Vec3::X), 1.5);
    }
    assert!(points_along(&worn.joints(&rig)).all(|it| it.distance(place(9) + offset) > 0.065));
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_fast_limb_is_never_drawn_through_a_chain_or_between_joined_ones() {
    let mut rig = Rig::new(BACKEND);
    // Four chains 25 cm apart, whose roots are named out of order. An upright limb goes for the middle gap.
    let sheets = [(0.0, ChainJoin::None), (5.0, ChainJoin::Sheet)].map(|(x, join)| {
        let holder = rig.spawn(Transform::from_xyz(x, 0.0, 0.0));
        let chains = [-0.125, 0.375, -0.375, 0.125]
            .map(|x| bones(rig.world_mut(), holder, x * Vec3::X, -0.15 * Vec3::Y, 4));
        rig.insert(holder, ClothChains::new(chains.iter().map(|it| it[0])).with_join(join));
        let limb =
            rig.spawn((ClothCollider::capsule(0.05, 0.3), Transform::from_xyz(x, -0.5, -0.3)));
        (chains, limb)
    });
    let struck =
        Chain::new(&mut rig, Transform::from_xyz(10.0, 0.0, 0.0), -0.3 * Vec3::Y, 3, default());
    let lying =
        Transform::from_xyz(10.0, -0.45, -0.3).with_rotation(Quat::from_rotation_z(FRAC_PI_2));
    let bar = rig.spawn((ClothCollider::capsule(0.02, 1.0), lying));
    rig.run(2);

    // At 6 m/s, which is twice a limb's radius in each step.
    for frame in 1..=24 {
        let z = (-0.3 + 6.0 * frame as f32 / 144.0).min(0.15);
        for limb in [sheets[0].1, sheets[1].1, bar] {
            rig.world_mut().get_mut::<Transform>(limb).unwrap().translation.z = z;
        }
        rig.frame(Duration::from_secs(1) / 144);
        let level_with_bar = points_along(&struck.joints(&rig)).find(|it| it.y < -0.45).unwrap();
        assert!(level_with_bar.z > z + 0.02, "frame {frame}: {level_with_bar} at {z}");
        let [left, right] = [0, 3].map(|it| joints_of(&rig, &sheets[1].0[it], -0.15 * Vec3::Y));
        let across = left[3].midpoint(right[3]);
        assert!(across.z > z + 0.04, "frame {frame}: {across} at {z}");
    }
    let untouched = joints_of(&rig, &sheets[0].0[0], -0.15 * Vec3::Y);
    assert!(untouched.iter().all(|it| it.z.abs() < 1e-3), "{untouched:?}");
}

#[test]
fn a_spinning_ring_flares_only_as_far_as_its_hem_allows() {
    let mut rig = Rig::new(BACKEND);
    let skirts = [ChainJoin::None, ChainJoin::Sheet, ChainJoin::Ring].map(|join| {
        let hips = rig.spawn(Transform::default());
        let pleats = skirt(rig.world_mut(), hips, 8);
        // The ring has one root, at the waist, and the others are shuffled.
        let roots = [0, 5, 2, 7, 4, 1, 6, 3].map(|it| pleats[it][0]);
        let chains = ClothChains::new(roots.into_iter().filter(|_| join != ChainJoin::Ring));
        let free = ClothMotion::default().with_max_angular_speed(20.0);
        rig.insert(hips, (chains.with_join(join), free, ClothChains::FABRIC.with_drag(0.0)));
        (hips, pleats)
    });
    rig.run(0);
    let widths = |rig: &Rig, pleats: &[Vec<Entity>]| {
        let hem =
            Vec::from_iter(pleats.iter().map(|it| rig.get::<GlobalTransform>(it[3]).translation()));
        Vec::from_iter((0..8).map(|it| hem[it].distance(hem[(it + 1) % 8])))
    };
    let at_rest = widths(&rig, &skirts[0].1)[0];
    for frame in 1..=90 {
        for (hips, _) in &skirts {
            rig.insert(
                *hips,
                Transform::from_rotation(Quat::from_rotation_y(8.0 * frame as f32 / 60.0)),
            );
        }
        rig.frame_of(1);
    }
    let [loose, sheet, ring] =
        skirts.map(|it| Vec::from_iter(widths(&rig, &it.1).iter().map(|it| it / at_rest)));
    assert!(loose.iter().all(|&it| it > 1.3), "{loose:?}");
    assert!(ring.iter().all(|it| (1.1..1.25).contains(it)), "{ring:?}");
    assert!(sheet.iter().filter(|&&it| it > 1.3).count() == 1, "{sheet:?}");
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_bone_does_not_cut_through_a_mesh_between_its_ends() {
    let mut rig = Rig::new(BACKEND);
    // Rails 2 cm wide lie under each part of a bone.
    let rail = rig.mesh_collider(Cuboid::new(0.02, 0.02, 1.0));
    let pairs = Vec::from_iter((0..5).map(|index| {
        let place = Vec3::Y * 3.0 * index as f32;
        let middle = place + Vec3::new(0.22 + 0.02 * index as f32, -0.05, 0.0);
        rig.spawn((rail.clone(), Transform::from_translation(middle)));
        (middle, Chain::level(&mut rig, place, limp()))
    }));
    rig.run(120);
    let before = Vec::from_iter(pairs.iter().map(|it| it.1.joints(&rig)));
    rig.run(1);
    for ((middle, chain), before) in pairs.iter().zip(before) {
        let joints = chain.joints(&rig);
        let distance = |it: Vec3| ((it - middle).xy().abs() - 0.01).max(Vec2::ZERO).length();
        let gap = -greatest(points_along(&joints).map(|it| -distance(it)));
        assert!(
            (0.005..0.024).contains(&gap) && joints[4].x > middle.x,
            "{gap} m at {middle}: {joints:?}"
        );
        assert!(furthest_apart(&joints, &before) < 1e-3, "{joints:?} after {before:?}");
    }
}
