//! Scenes that must never intersect.

use std::f32::consts::TAU;

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{
    actors::{DANCER, actor, direct_actors},
    grid::Grid,
    headless::HeadlessOptions,
    layering::{self, wring},
    scenes::{self, level, on_its_edge},
};

use super::*;

pub fn sheet_on_its_edge(rig: &mut Rig) {
    scenes::floor(rig.world_mut());
    let cloth = rig.mesh(Grid::new(Vec2::ONE, UVec2::splat(12)).with_noise(2e-3, 1).mesh());
    rig.cloth((cloth, Fabric::SILK, on_its_edge(1.0)));
}

/// Its cells grow tenfold from one corner to the opposite one.
pub fn uneven_sheet(rig: &mut Rig, vertices: u32) {
    scenes::floor(rig.world_mut());
    let mut grid = Grid::new(Vec2::ONE, UVec2::splat(vertices)).irregular(2);
    let graded = |it: f32| 0.6 * ((16_f32.powf(it + 0.5) - 1.0) / 15.0 - 0.5);
    grid.positions.iter_mut().for_each(|it| *it = Vec3::new(graded(it.x), graded(it.y), 0.0));
    let sides: Vec<f32> =
        grid.positions[..vertices as usize].windows(2).map(|it| it[0].distance(it[1])).collect();
    assert!(greatest(sides.iter().copied()) > 10.0 * sides[0]);
    let cloth = rig.mesh(grid.with_noise(3e-4, 3).mesh());
    rig.cloth((cloth, Fabric::SILK, on_its_edge(0.6)));
}

pub fn sheets_on_a_rod(rig: &mut Rig, vertices: u32) {
    scenes::floor(rig.world_mut());
    layering::sheets_on_a_rod(rig.world_mut(), vertices);
}

pub fn ribbon(rig: &mut Rig, vertices: UVec2, seconds: f32) {
    rig.add_systems(FixedUpdate, wring);
    layering::ribbon(rig.world_mut(), vertices, seconds);
}

/// Each flies at 10 m/s, which a step of very strong gravity gives it.
pub fn two_sheets_thrown(rig: &mut Rig, vertices: u32) {
    let askew =
        Transform::from_xyz(0.05, 0.0, 0.4).with_rotation(Quat::from_scaled_axis(Vec3::splat(0.3)));
    let throws =
        [(vertices, Transform::from_xyz(0.0, 0.0, -0.5), 1200.0), (vertices + 1, askew, -600.0)];
    let cloths = throws.map(|(vertices, place, gravity)| {
        let cloth = rig.cloth((sheet(0.5, vertices), UNDAMPED, SURFACE, place));
        rig.settings().gravity = Vec3::Z * gravity;
        rig.run(1);
        cloth
    });
    rig.settings().gravity = Vec3::ZERO;
    assert_eq!(cloths.map(|it| rig.velocity(it).z.round()), [10.0, -10.0]);
}

/// Three sheets of any size, mesh, fabric and attitude, one above the other, over a ball.
pub fn random_drop(rig: &mut Rig, seed: u64, most_vertices: u32) {
    let mut rng = fastrand::Rng::with_seed(seed);
    scenes::floor(rig.world_mut());
    rig.spawn((ClothCollider::sphere(0.05 + 0.1 * rng.f32()), Transform::default()));
    for layer in 0..3 {
        let size = 0.2 + 0.15 * Vec2::new(rng.f32(), rng.f32());
        let vertices = UVec2::new(rng.u32(4..=most_vertices), rng.u32(4..=most_vertices));
        let cloth = rig.mesh(Grid::new(size, vertices).irregular(rng.u64(..)).mesh());
        let turn =
            Quat::from_euler(EulerRot::YXZ, TAU * rng.f32(), TAU * rng.f32(), TAU * rng.f32());
        let fabric = Fabric::PRESETS[rng.usize(..Fabric::PRESETS.len())].1.with_drag(0.0);
        let place = Transform::from_xyz(0.0, 0.41 + 0.5 * layer as f32, 0.0).with_rotation(turn);
        rig.cloth((cloth, fabric, place));
    }
}

fn dancer(backend: ClothBackend) -> Rig {
    let options = HeadlessOptions { assets: scenes::assets(), ..options_for(backend) };
    let mut rig = Rig::with(options, |app| _ = app.add_systems(Update, direct_actors));
    actor(rig.world_mut(), DANCER, Some(0));
    rig.wait_for_scene().unwrap();
    let cloths = rig.cloths();
    assert!(cloths.len() == 3 && cloths.iter().all(|&it| *rig.get::<SelfCollision>(it) == SURFACE));
    rig
}

pub fn check_layered_skirt(steps: u32) {
    let mut rig = dancer(BACKEND);
    rig.settings().substeps = sized(None, Some(12));
    check_rigs(dancer(ClothBackend::Cpu), &mut rig, steps);
}

#[test]
fn a_layered_skirt_on_a_runner() {
    check_layered_skirt(sized(120, 8));
}

#[test]
fn a_sheet_dropped_on_its_edge() {
    check_scene(sheet_on_its_edge, 45);
}

#[test]
fn a_mesh_whose_edges_vary_ten_to_one() {
    check_scene(|rig| uneven_sheet(rig, 12), 30);
}

#[test]
fn particles_let_the_uneven_mesh_through() {
    let mut rig = Rig::new(BACKEND);
    uneven_sheet(&mut rig, 12);
    let counts = count_intersections(&mut rig, SelfCollision::Particles, 60);
    assert!(counts[0] == 0 && counts.iter().any(|&it| it > 0), "{counts:?}");
}

#[test]
fn ten_stacked_sheets() {
    check_scene(|rig| sheets_on_a_rod(rig, sized(11, 4)), 25);
}

#[test]
fn a_ribbon_twisted_three_turns() {
    check_scene(|rig| ribbon(rig, UVec2::new(25, 4), 0.5), 35);
}

#[test]
fn two_sheets_thrown_together_at_10_metres_a_second() {
    check_scene(|rig| two_sheets_thrown(rig, 9), 6);
}

#[test]
fn random_drops() {
    for seed in 0..sized(6, 1) {
        check_scene(|rig| random_drop(rig, seed, sized(14, 6)), 40);
    }
}

/// Each particle is in many threats at once, and the GPU has room to note one for each.
#[test]
fn a_stack_slammed_on_the_floor_in_long_substeps() {
    let mut rig = rig_with_floor();
    rig.settings().substeps = Some(2);
    rig.settings().gravity.y = -300.0;
    for layer in 0..6 {
        let mut place = level(0.3 + 0.02 * layer as f32);
        place.rotate_y(0.4 * layer as f32);
        rig.cloth((sheet(0.5, 8), UNDAMPED, place));
    }
    let counts = count_intersections(&mut rig, SURFACE, 10);
    assert!(counts.iter().all(|&it| it == 0), "{counts:?}");
    let top = rig.cloths().into_iter().flat_map(|it| rig.positions(it)).map(|it| it.y);
    assert!(greatest(top) < 0.15);
}

/// A push must pass through more layers in one substep than CCD has rounds for.
#[test]
fn a_plate_rammed_into_sixty_layers() {
    let mut rig = Rig::new(BACKEND);
    (rig.settings().substeps, rig.settings().gravity) = (Some(1), Vec3::ZERO);
    let hand = rig.spawn(Transform::default());
    let mut cloths =
        vec![rig.cloth((sheet(0.1, 2), SURFACE, Pins::vertices(0..4).attached_to(hand)))];
    cloths.extend((1..=60).map(|layer| {
        let place = Transform::from_xyz(0.0, 0.0, 0.0105 * layer as f32);
        rig.cloth((sheet(0.1, 2), SURFACE, UNDAMPED, place))
    }));
    rig.run(0);
    for step in 1..=20 {
        rig.insert(hand, Transform::from_xyz(0.0, 0.0, 0.025 * step as f32));
        rig.run(1);
        assert_eq!(Soup::of(rig.world(), &cloths).intersections(), 0);
    }
    let depths: Vec<f32> = cloths.iter().map(|&it| center(&rig.positions(it)).z).collect();
    assert!(depths.is_sorted() && depths[0] > 0.45, "{depths:?}");
    assert!(!rig.errors().is_empty());
    assert!(rig.errors().iter().all(|it| it.problem == ClothProblem::HeldStill));
}
