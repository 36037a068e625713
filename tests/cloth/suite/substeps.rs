//! Substeps follow the load.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{props::flag, scenes::level};

use super::{BACKEND, sized};
use crate::rig::*;

/// A sail of 10 cm cells, pinned at its corners.
fn sail(vertices: UVec2) -> (Cloth, Pins) {
    let count = vertices.element_product();
    let corners = Pins::vertices([0, vertices.x - 1, count - vertices.x, count - 1]);
    (Cloth::sheet(0.1 * (vertices - 1).as_vec2(), vertices), corners)
}

/// A rig at default settings, and one on the CPU with so many substeps.
fn beside_reference(substeps: u32) -> [Rig; 2] {
    let mut rigs = [BACKEND, ClothBackend::Cpu].map(Rig::new);
    rigs[1].settings().substeps = Some(substeps);
    rigs
}

#[test]
fn they_rise_when_a_ball_strikes_and_fall_when_the_cloth_rests() {
    let mut rig = Rig::new(BACKEND);
    let cloth = rig.cloth((sheet(0.5, 11), border(11), level(0.0)));
    let ball = rig.spawn((ClothCollider::sphere(0.1), Transform::from_xyz(0.0, 0.15, 0.0)));
    let substeps_after = |rig: &mut Rig, steps: u32| {
        rig.stretches(cloth, steps);
        rig.stats().substeps
    };
    let before = substeps_after(&mut rig, 20);
    rig.insert(ball, Transform::from_xyz(0.0, 0.02, 0.0));
    let pressed = substeps_after(&mut rig, 20);
    rig.world_mut().despawn(ball);
    rig.settle(&[cloth]);
    let after = substeps_after(&mut rig, 4);
    assert!(before <= 15 && pressed > 30 && after <= 12, "{before}, {pressed} and {after}");
}

#[test]
fn a_sail_stretches_within_4_points_of_what_200_substeps_give() {
    let [usual, fine] = beside_reference(200).map(|mut rig| {
        *rig.settings() = rig.settings().with_wind(Vec3::Z * 8.0).with_turbulence(0.25);
        let sail = rig.cloth(sail(sized(UVec2::new(33, 41), UVec2::new(13, 16))));
        greatest(rig.stretches(sail, sized(240, 60)).split_off(sized(120, 30)))
    });
    assert!(usual < fine + 0.04, "{usual} against {fine}");
}

#[test]
fn the_bits_are_the_same_however_the_steps_fall_into_frames() {
    let outcomes = [1, 3, 12].map(|per_frame| {
        let mut rig = Rig::new(BACKEND);
        let flag = rig.cloth(flag(Vec2::new(0.4, 0.3), 0.05));
        rig.run(0);
        let mut counts = Vec::new();
        for step in (0..48).step_by(per_frame) {
            rig.settings().wind = Vec3::X * if step < 12 { 0.0 } else { 6.0 };
            rig.frame_of(per_frame as u32);
            counts.push(rig.stats().substeps);
        }
        rig.run(0);
        assert!(per_frame > 1 || counts[47] > counts[5], "{counts:?}");
        rig.positions(flag)
    });
    assert!(outcomes[0] == outcomes[1] && outcomes[0] == outcomes[2]);
}

#[test]
fn cloth_swings_slides_and_falls_in_the_time_that_it_takes_with_100() {
    let [usual, fine] = beside_reference(100).map(|mut rig| {
        let vertices = sized(32, 9);
        let at = |x: f32| level(0.0).with_translation(Vec3::X * x);
        rig.spawn((
            ClothCollider::sphere(0.25).with_friction(0.1),
            Transform::from_xyz(5.1, -0.3, 0.0),
        ));
        let swinging = rig.cloth((sheet(1.0, vertices), Pins::edge(Vec3::Y), at(0.0)));
        let [sliding, falling] = [5.0, 10.0].map(|x| rig.cloth((sheet(1.0, vertices), at(x))));
        rig.run(0);
        let mut steps = [None; 3];
        while steps.contains(&None) && rig.steps() < 200 {
            rig.run(1);
            let [swung, slid, fallen] =
                [swinging, sliding, falling].map(|it| center(&rig.positions(it)));
            for (step, is_done) in
                steps.iter_mut().zip([swung.z < -0.45, slid.y < -1.2, fallen.y < -1.5])
            {
                *step = step.or(is_done.then_some(rig.steps() as f32));
            }
        }
        steps.map(Option::unwrap)
    });
    println!("{usual:?} steps against {fine:?}");
    assert!(usual.iter().zip(fine).all(|(usual, fine)| (usual / fine - 1.0).abs() <= 0.1));
}
