//! Chains against closed forms.

use std::f32::consts::TAU;

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::chains::bones;

use super::{BACKEND, Chain, GRAVITY, drooping, joints_of, limp};
use crate::rig::*;

#[test]
fn a_bone_swings_with_the_period_of_a_pendulum() {
    let mut rig = Rig::new(BACKEND);
    let (length, lean) = (0.5, 0.1);
    let step = length * Vec3::new(lean, -1.0, 0.0).normalize();
    // Each has a pull, a scale of gravity and one of time.
    let cases = [[0.0, 1.0, 1.0], [20.0, 1.0, 1.0], [0.0, 2.0, 1.0], [0.0, 1.0, 0.5]];
    let pendulums = cases.map(|[pull, gravity, time]| {
        let chain = Chain::new(&mut rig, default(), step, 2, limp().with_pull(pull));
        rig.insert(chain.bones[1], Name::new("Bob_end"));
        rig.insert(chain.holder, (UNDAMPED, ClothGravityScale(gravity), ClothTimeScale(time)));
        chain.bones[1]
    });
    let mut paths = cases.map(|_| Vec::new());
    for _ in 0..100 {
        rig.frame_of(2);
        for (path, &bob) in paths.iter_mut().zip(&pendulums) {
            path.push(rig.get::<GlobalTransform>(bob).translation().x);
        }
    }
    for ([pull, gravity, time], path) in cases.into_iter().zip(paths) {
        let middle = step.x * pull / (pull + GRAVITY * gravity);
        let crossings: Vec<f32> = (path.windows(2).zip(0..))
            .filter(|(it, _)| (it[0] > middle) != (it[1] > middle))
            .map(|(it, frame)| (frame as f32 + (it[0] - middle) / (it[0] - it[1])) / 30.0)
            .collect();
        let period =
            2.0 * (crossings[crossings.len() - 1] - crossings[0]) / (crossings.len() - 1) as f32;
        let expected = TAU * (length / (pull + GRAVITY * gravity)).sqrt() / time;
        assert!((period / expected - 1.0).abs() < 0.02, "{period} s, and not {expected}");
    }
}

#[test]
fn the_pull_bends_every_rig_by_the_same_angle_and_the_limit_holds() {
    let mut rig = Rig::new(BACKEND);
    let turned = Transform::from_rotation(Quat::from_euler(EulerRot::XYZ, -1.57, 0.3, 2.0));
    let scales = [
        Vec3::ONE,
        Vec3::splat(0.01),
        Vec3::splat(100.0),
        Vec3::new(-1.0, 1.0, 1.0),
        Vec3::new(1.0, 2.0, 0.5),
    ];
    let mut chains = Vec::new();
    for (scale, count) in scales.into_iter().zip([4, 3, 6, 4, 4]).chain([(Vec3::ONE, 24)]) {
        let place = turned.with_scale(scale).with_translation(Vec3::new(900.0, 0.0, -40.0));
        let step = place.compute_affine().inverse().transform_vector3(Vec3::X * 0.6 / count as f32);
        chains.push(Chain::new(&mut rig, place, step, count, default()));
    }
    let rope = Chain::level(&mut rig, Vec3::ZERO, limp());
    let [held, rigid] = [20.0_f32, 0.0]
        .map(|it| Chain::level(&mut rig, Vec3::ZERO, limp().with_max_angle(it.to_radians())));

    // A fork with a bone of no length in one of its branches.
    let trunk = Chain::new(&mut rig, default(), 0.2 * Vec3::X, 1, default());
    let branches = [-0.05, 0.05].map(|side| {
        let step = Vec3::new(0.15, 0.0, side);
        let first = bones(
            rig.world_mut(),
            trunk.bones[0],
            step,
            Vec3::ZERO,
            if side < 0.0 { 2 } else { 1 },
        );
        bones(rig.world_mut(), first[first.len() - 1], step, step, 2)
    });

    for _ in 0..30 {
        rig.frame_of(8);
        held.assert_points_along(&rig, Vec3::X, 20.01);
        rigid.assert_points_along(&rig, Vec3::X, 0.05);
    }
    for chain in &chains {
        chain.assert_points_along(&rig, drooping(Vec3::X), 1.5);
        let length: f32 = chain.joints(&rig).windows(2).map(|it| it[0].distance(it[1])).sum();
        // Under an uneven scale, a bone's length goes with its direction.
        let is_even = rig.get::<Transform>(chain.holder).scale.y != 2.0;
        assert!(!is_even || (length - 0.6).abs() < 1e-3, "{length}");
    }
    rope.assert_points_along(&rig, Vec3::NEG_Y, 0.5);
    held.assert_points_along(&rig, Quat::from_rotation_z(-20.0_f32.to_radians()) * Vec3::X, 0.5);
    for (branch, side) in branches.iter().zip([-0.05, 0.05]) {
        let step = Vec3::new(0.15, 0.0, side);
        let joints = joints_of(&rig, branch, step);
        let angle = (joints[2] - joints[0]).angle_between(drooping(step)).to_degrees();
        assert!(angle < 2.0, "{angle}");
    }
    assert_eq!(rig.errors(), []);
}

#[test]
fn chains_lean_by_their_drag_in_the_wind_a_zone_or_their_wearers_travel() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().wind = 4.0 * Vec3::X;
    let [plain, light, sheltered, blown, carried, travelling] =
        [0.0, 5.0, 10.0, 15.0, 20.0, 25.0].map(|z| Chain::hanging(&mut rig, z * Vec3::Z, limp()));
    rig.insert(light.holder, ClothChains::FABRIC.with_density(0.5));
    rig.insert(carried.holder, ClothMotion::default().with_linear(0.0));
    rig.spawn((
        WindZone::sphere(2.0, Vec3::ZERO).with_shelter(1.0),
        Transform::from_xyz(0.0, 0.0, 10.0),
    ));
    rig.spawn((WindZone::sphere(2.0, -7.0 * Vec3::X), Transform::from_xyz(0.0, 0.0, 15.0)));
    for frame in 0..=30 {
        for chain in [&carried, &travelling] {
            rig.world_mut().get_mut::<Transform>(chain.holder).unwrap().translation.x =
                frame as f32 * 2.0 * 0.1;
        }
        rig.frame_of(6);
    }
    let air = rig.settings().air_density;
    let leaning = |speed: f32, density: f32| {
        Vec3::new(
            0.5 * air * ClothChains::FABRIC.drag * speed * speed.abs() / density,
            -GRAVITY,
            0.0,
        )
    };
    plain.assert_points_along(&rig, leaning(4.0, 1.0), 1.0);
    light.assert_points_along(&rig, leaning(4.0, 0.5), 1.0);
    sheltered.assert_points_along(&rig, leaning(0.0, 1.0), 1.0);
    blown.assert_points_along(&rig, leaning(-3.0, 1.0), 1.0);
    carried.assert_points_along(&rig, leaning(4.0, 1.0), 1.0);
    travelling.assert_points_along(&rig, leaning(2.0, 1.0), 1.0);

    let steady = plain.tip(&rig);
    rig.settings().turbulence = 0.3;
    let stirred = (0..10).map(|_| {
        rig.frame_of(6);
        plain.tip(&rig).distance(steady)
    });
    assert!(greatest(stirred.collect::<Vec<_>>()) > 0.03);
    rig.settings().wind = 300.0 * Vec3::X;
    rig.settings().turbulence = 0.0;
    rig.run(40);
    plain.assert_points_along(&rig, Vec3::X, 2.0);
    assert_eq!(rig.errors(), []);
}
