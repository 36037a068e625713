//! Cloth against cloth in both modes, and what `Surface` does when it cannot keep up.

use bevy_math::{DAffine3, DVec3, prelude::*};
use drape_core::abi::{Pose, SHORTFALL_HELD};

use crate::rig::{Mesh, Rig, SelfCollision};

/// The least and the greatest of a cloth's coordinates along one axis.
fn extent(rig: &Rig, cloth: usize, axis: usize) -> [f32; 2] {
    let along = rig.positions(cloth).into_iter().map(|it| it[axis]);
    along.fold([f32::MAX, f32::MIN], |[low, high], it| [low.min(it), high.max(it)])
}

fn shortfalls(rig: &Rig, cloth: usize) -> u32 {
    rig.cloth(cloth).state.summary.shortfalls
}

/// Drops a sheet on a pinned one at a height of zero, and gives its lowest point.
fn drop_on_pinned_sheet(mode: SelfCollision, pinned_vertices: u32) -> f32 {
    let mut rig = Rig::new(20);
    rig.add_pinned_cloth(&Mesh::level_sheet(1.0, pinned_vertices, 0.0), mode, |_| true);
    let falling = rig.add_cloth(&Mesh::level_sheet(0.3, 9, 0.2), mode);
    rig.run(40);
    assert_eq!(shortfalls(&rig, falling), 0);
    extent(&rig, falling, 1)[0]
}

#[test]
fn without_self_collision_a_sheet_falls_through_another() {
    assert!(drop_on_pinned_sheet(SelfCollision::Off, 26) < -1.0);
}

#[test]
fn particles_hold_a_sheet_a_fifth_of_a_cell_above_another() {
    let lowest = drop_on_pinned_sheet(SelfCollision::Particles, 26);
    assert!((0.006..0.009).contains(&lowest), "{lowest}");
}

#[test]
fn a_surface_holds_a_sheet_a_thickness_above_two_triangles() {
    let lowest = drop_on_pinned_sheet(SelfCollision::Surface, 2);
    assert!((0.09..0.11).contains(&lowest), "{lowest}");
}

#[test]
fn surfaces_that_overflow_are_held_still_by_themselves_and_do_not_cross() {
    let mut rig = Rig::new(4);
    let sheet = |height: f32| Mesh::level_sheet(0.03, 32, height);
    let lower = rig.add_pinned_cloth(&sheet(0.0), SelfCollision::Surface, |_| true);
    let upper = rig.add_cloth(&sheet(0.002), SelfCollision::Surface);
    let far = |x: f32| Mesh::level_sheet(1.0, 4, 0.0).moved(x * Vec3::X);
    let far_surface = rig.add_cloth(&far(10.0), SelfCollision::Surface);
    let far_particles = rig.add_cloth(&far(20.0), SelfCollision::Particles);
    // Every triangle of the two is now within reach of every other.
    let thickness = std::mem::replace(&mut rig.params(upper).surface_thickness, 0.05);
    rig.params(lower).surface_thickness = 0.05;
    let start = rig.positions(upper);
    rig.run(10);
    assert_eq!(rig.positions(upper), start);
    assert!([far_surface, far_particles].iter().all(|&it| extent(&rig, it, 1)[1] < -0.1));
    let all_shortfalls = [lower, upper, far_surface, far_particles].map(|it| shortfalls(&rig, it));
    assert_eq!(all_shortfalls, [SHORTFALL_HELD, SHORTFALL_HELD, 0, 0]);

    [lower, upper].into_iter().for_each(|it| rig.params(it).surface_thickness = thickness);
    rig.run(10);
    assert!(rig.positions(upper) != start, "it moves again");
    assert!(extent(&rig, upper, 1)[0] > 0.0);
}

/// A push must pass through more layers in one substep than CCD has rounds for.
#[test]
fn a_plate_rammed_into_sixty_layers_is_held_still_and_crosses_none() {
    let mut rig = Rig::new(1);
    rig.inputs.gravity = Vec3::ZERO;
    let plate = Mesh::sheet(Vec2::splat(0.1), UVec2::splat(2));
    rig.add_pinned_cloth(&plate, SelfCollision::Surface, |_| true);
    for layer in 1..=60 {
        let place = 0.0105 * layer as f32 * Vec3::Z;
        rig.add_cloth(&plate.clone().moved(place), SelfCollision::Surface);
    }
    for step in 1..=20 {
        let hand = DAffine3::from_translation(0.025 * f64::from(step) * DVec3::Z);
        rig.frame.anchors[0] = Pose::from(hand);
        rig.run(1);
        let depths: Vec<Vec<Vec3>> = (0..=60).map(|it| rig.positions(it)).collect();
        let is_in_order = |corner: usize| depths.is_sorted_by(|a, b| a[corner].z < b[corner].z);
        assert!((0..4).all(is_in_order), "in step {step}");
    }
    assert_eq!(shortfalls(&rig, 60), SHORTFALL_HELD);
    assert!(extent(&rig, 0, 2)[0] > 0.45, "{:?}", extent(&rig, 0, 2));
}
