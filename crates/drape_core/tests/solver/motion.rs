//! Gravity, stretch and drag against their closed forms.

use bevy_math::prelude::*;

use crate::rig::{DENSITY, GRAVITY, Mesh, Rig, STEP_SECONDS, SelfCollision};

#[test]
fn a_sheet_falls_as_symplectic_euler_has_it() {
    let (mut rig, sheet) = (Rig::new(8), Mesh::level_sheet(1.0, 30, 0.0));
    let cloth = rig.add_cloth(&sheet, SelfCollision::Particles);
    rig.run(60);
    // It falls far enough to change its origin.
    let (substeps, seconds) = (60.0 * 8.0, STEP_SECONDS / 8.0);
    let fall = GRAVITY * seconds * seconds * substeps * (substeps + 1.0) / 2.0;
    for (start, end) in sheet.positions.iter().zip(rig.positions(cloth)) {
        assert!(end.distance(start - fall * Vec3::Y) < 1e-3, "{end} after a fall of {fall}");
    }
}

#[test]
fn a_hanging_strip_stretches_by_half_its_weight_over_its_stiffness() {
    let (length, stiffness) = (1.0, 20.0);
    let strip = Mesh::sheet(Vec2::new(0.2, length), UVec2::new(5, 21));
    let mut rig = Rig::new(40);
    let cloth = rig.add_pinned_cloth(&strip, SelfCollision::Off, |it| it.y > 0.499);
    rig.set_stiffness(cloth, stiffness);
    // Tethers would give the same stretch by themselves.
    (rig.params(cloth).damping, rig.params(cloth).tether_stiffness) = (20.0, 0.0);
    rig.run(90);
    let stretch = -0.5 - rig.positions(cloth)[..5].iter().map(|it| it.y).sum::<f32>() / 5.0;
    let expected = 0.5 * DENSITY * GRAVITY * length * length / stiffness;
    assert!((stretch / expected - 1.0).abs() < 0.03, "{stretch} and not {expected}");
}

#[test]
fn a_level_sheet_falls_through_air_at_its_terminal_speed() {
    let mut rig = Rig::new(10);
    rig.inputs.air_density = 1.2;
    let cloth = rig.add_cloth(&Mesh::level_sheet(1.0, 8, 0.0), SelfCollision::Off);
    rig.run(60);
    let speed = -rig.cloth(cloth).state.summary.velocity_sum.y / 64.0;
    let expected = (2.0 * DENSITY * GRAVITY / (1.2 * rig.params(cloth).drag)).sqrt();
    assert!((speed / expected - 1.0).abs() < 0.02, "{speed} and not {expected}");
}

/// Where the far corner of a clamped, level sheet comes to rest, and the speed that is left.
fn clamped_sheet(substeps: u32) -> (Vec3, f32) {
    let mut rig = Rig::new(substeps);
    let sheet = Mesh::level_sheet(0.4, 9, 0.0);
    let cloth = rig.add_pinned_cloth(&sheet, SelfCollision::Off, |it| it.z > 0.149);
    (rig.params(cloth).bending_compliance, rig.params(cloth).damping) = (100.0, 8.0);
    rig.run(150);
    (rig.positions(cloth)[80], rig.cloth(cloth).state.summary.top_speed)
}

#[test]
fn a_clamped_sheet_rests_in_one_shape_however_long_its_bending_is_held() {
    // With the fewest it bends in every substep, and with the most in every fifth.
    let (finest, _) = clamped_sheet(80);
    assert!((-0.3..-0.1).contains(&finest.y), "{finest}");
    for substeps in (14..44).step_by(3) {
        let (corner, speed) = clamped_sheet(substeps);
        println!("{substeps} substeps: {corner} at {speed} m/s");
        assert!(corner.distance(finest) < 0.003 && speed < 1e-3);
    }
}
