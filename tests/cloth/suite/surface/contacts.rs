//! Thickness, friction, rest, and what the guard must leave alone.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{grid::Grid, scenes::level};

use super::*;

/// After `steps` of falling, the mean fall over ½gt².
pub fn share_of_free_fall(cloth: impl FnOnce(&mut Rig) -> Cloth, steps: u32) -> f32 {
    let mut rig = Rig::new(BACKEND);
    let cloth = cloth(&mut rig);
    let cloth = rig.cloth((cloth, UNDAMPED, SURFACE));
    rig.run(0);
    let start = rig.positions(cloth);
    rig.run(steps);
    let fall = center(&start) - center(&rig.positions(cloth));
    let carried: Vec<Vec3> = start.iter().map(|&it| it - fall).collect();
    assert!(furthest_apart(&carried, &rig.positions(cloth)) < 1e-3);
    assert_eq!(rig.errors(), []);
    fall.y / (0.5 * 9.81 * (steps as f32 / 60.0).powi(2))
}

/// Its folds lie 1 mm apart, and so are within reach of each other from the start.
fn pleated(rig: &mut Rig) -> Cloth {
    let mut grid = Grid::new(Vec2::splat(0.3), UVec2::splat(6));
    for (index, point) in grid.positions.iter_mut().enumerate() {
        (point.x, point.z) = (0.06 * (index % 2) as f32, 0.001 * (index % 6) as f32);
    }
    rig.mesh(grid.mesh())
}

#[test]
fn close_folds_fall_freely() {
    let share = share_of_free_fall(pleated, sized(120, 15));
    assert!((share - 1.0).abs() < 0.01, "{share}");
}

#[test]
fn close_folds_at_rest_stay_at_rest() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().gravity = Vec3::ZERO;
    let cloth = pleated(&mut rig);
    // Both take on their slight imperfection.
    let [cloth, twin] = [SURFACE, SelfCollision::Off].map(|it| rig.cloth((cloth.clone(), it)));
    rig.run(20);
    let start = rig.positions(cloth);
    assert!(furthest_apart(&start, &rig.positions(twin)) < 1e-5);
    rig.settings().gravity.y = -9.81;
    rig.run(3);
    assert!(center(&rig.positions(cloth)).y < center(&start).y - 0.01, "it is not stuck");
}

/// A small sheet, just over one triangle of a large one that is pinned all over.
fn on_a_platform(rig: &mut Rig, fabric: Fabric, more: impl Bundle) -> Entity {
    rig.cloth((sheet(4.0, 2), Pins::vertices(0..4), fabric, SURFACE, level(0.0)));
    let place = level(0.0).with_translation(Vec3::new(0.3, fabric.thickness + 0.005, 0.1));
    rig.cloth((sheet(0.2, 3), fabric, SURFACE, place, more))
}

/// Thicker than a tenth of the platform's cell, so that it is the distance kept.
const THICK: Fabric = UNDAMPED.with_thickness(0.5).with_friction(0.5);

#[test]
fn a_sheet_rests_a_thickness_above_the_middle_of_a_triangle() {
    let mut rig = Rig::new(BACKEND);
    let top = on_a_platform(&mut rig, THICK, ());
    rig.run(20);
    assert!(greatest(rig.positions(top).iter().map(|it| (it.y - 0.5).abs())) < 1e-3);
    assert!(rig.top_speed(top) < 0.01);
}

#[test]
fn layers_hold_below_the_friction_angle_and_slide_above_it() {
    for (slope, acceleration) in [(0.4, 0.0), (0.8, 9.81 * (0.8 - 0.5))] {
        let mut rig = Rig::new(BACKEND);
        let top = on_a_platform(&mut rig, THICK, ());
        rig.run(5);
        rig.settings().gravity.x = 9.81 * slope;
        rig.run(30);
        let speed = rig.velocity(top).x;
        assert!((speed - 0.5 * acceleration).abs() < 0.005 + 0.025 * acceleration, "{speed}");
    }
}

#[test]
fn cloths_in_other_layers_fall_through() {
    let mut rig = Rig::new(BACKEND);
    let top = on_a_platform(&mut rig, THICK, ClothLayers::new(2, 2));
    rig.run(25);
    assert!(center(&rig.positions(top)).y < -0.2);
    assert_eq!(rig.errors(), []);
}

#[test]
fn edges_hold_where_no_vertex_is_over_a_triangle() {
    let mut rig = Rig::new(BACKEND);
    let band = |size: Vec2| (Cloth::sheet(size, UVec2::splat(2)), Fabric::LEATHER, SURFACE);
    rig.cloth((band(Vec2::new(1.0, 0.2)), Pins::vertices(0..4), level(0.0)));
    let top = rig.cloth((band(Vec2::new(0.2, 1.0)), level(0.1)));
    assert_never_intersects(&mut rig, 20, 0.01);
    assert!(center(&rig.positions(top)).y > 0.0);
}

#[test]
fn a_surface_meets_the_particles_of_a_cloth_that_has_none() {
    let mut rig = Rig::new(BACKEND);
    rig.cloth((sheet(0.5, 8), Pins::vertices(0..64), SURFACE, level(0.0)));
    let top = rig.cloth((sheet(0.3, 5), level(0.1)));
    rig.run(20);
    assert!(rig.positions(top).iter().all(|it| (0.0..0.09).contains(&it.y)));
}

#[test]
fn the_mode_changes_while_the_cloth_runs() {
    let mut rig = Rig::new(BACKEND);
    let platform = rig.cloth((sheet(1.0, 2), Pins::vertices(0..4), SelfCollision::Off, level(0.0)));
    let top = rig.cloth((sheet(0.2, 3), UNDAMPED, SelfCollision::Off, level(0.3)));
    rig.run(5);
    let plain_bytes = rig.solver_bytes();
    [platform, top].into_iter().for_each(|it| rig.insert(it, SURFACE));
    rig.run(0);
    assert!(rig.solver_bytes() > plain_bytes + 4000);
    assert!(rig.velocity(top).y < -0.7);
    rig.run(25);
    assert!(rig.positions(top).iter().all(|it| it.y > 0.0));
    rig.insert(platform, SelfCollision::Off);
    rig.run(25);
    assert!(rig.positions(top).iter().all(|it| it.y < 0.0));
}

#[test]
fn a_small_heap_comes_to_rest() {
    let mut rig = rig_with_floor();
    for layer in 1..4 {
        let mut place = level(0.02 * layer as f32);
        place.rotate_y(0.5 * layer as f32);
        rig.cloth((sheet(0.3, 4), SURFACE, place));
    }
    rig.run(40);
    let cloths = rig.cloths();
    assert!(greatest(cloths.iter().map(|&it| rig.top_speed(it))) < 0.01);
    assert_eq!(Soup::of(rig.world(), &cloths).intersections(), 0);
    assert!(cloths.iter().all(|&it| center(&rig.positions(it)).y < 0.035));
}

#[test]
fn a_fine_sheet_lands_hard_on_a_coarse_one_that_gives() {
    let mut rig = Rig::new(BACKEND);
    let coarse = rig.cloth((sheet(1.0, 3), border(3), Fabric::RUBBER, level(0.0)));
    let fine = rig.cloth((sheet(0.1, 8), UNDAMPED, level(0.3)));
    rig.settings().gravity.y = -200.0;
    assert_never_intersects(&mut rig, 6, 0.1);
    assert!(center(&rig.positions(fine)).y > rig.positions(coarse)[4].y);
}

#[test]
fn a_cloth_that_is_disabled_despawned_or_blown_up_harms_no_other() {
    let mut rig = rig_with_floor();
    let [lowest, disabled, despawned, blown_up] =
        [1.0, 2.0, 3.0, 4.0].map(|it| rig.cloth((sheet(0.3, 4), SURFACE, level(0.011 * it))));
    rig.run(4);
    rig.insert(disabled, bevy::ecs::entity_disabling::Disabled);
    rig.run(1);
    rig.world_mut().despawn(despawned);
    rig.run(6);
    rig.insert(blown_up, Fabric::default().with_density(1e-37).with_drag(1e37));
    rig.run(4);
    assert!(rig.positions(lowest).iter().all(|it| it.y < 0.01 && it.length() < 0.25));
    assert!(rig.errors().iter().all(|it| it.entity == Some(blown_up)), "{:?}", rig.errors());
    assert!(rig.errors().iter().any(|it| it.problem == ClothProblem::BlownUp));
}

#[test]
fn two_runs_give_the_same_bits() {
    let [first, second] = [1, 2].map(|threads| {
        let mut rig = Rig::new(BACKEND);
        rig.insert_resource(ClothThreads(Some(threads)));
        heaps::two_sheets_thrown(&mut rig, sized(30, 7));
        let start = all_positions(&mut rig);
        rig.run(4);
        let end = all_positions(&mut rig);
        assert!(furthest_apart(&start, &end) > 0.2);
        end
    });
    assert!(first == second);
}
