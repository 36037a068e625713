//! Painted max distance, stiffness and mass.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{
    grid::Grid,
    scenes::level,
    theory::{G, KNIT, elastica_angle, fabric_of_gamma},
};

use super::BACKEND;
use crate::rig::*;

/// A value for each share of the way down a strip.
type Profile = fn(f32) -> f32;

const BARE: Profile = |_| 1.0;
const CELLS: u32 = 12;

fn damped(fabric: Fabric) -> Fabric {
    fabric.with_damping(8.0).with_drag(0.0)
}

/// A strip of 1 m that hangs from its top, `index` metres along X.
fn strip(index: usize, stiffness: Profile, mass: Profile) -> impl Bundle {
    let downs = (0..3 * (CELLS + 1)).map(|it| (it / 3) as f32 / CELLS as f32);
    (
        Cloth::sheet(Vec2::new(2.0 / CELLS as f32, 1.0), UVec2::new(3, CELLS + 1)),
        Pins::above(0.5),
        SelfCollision::Off,
        ClothPaint::default()
            .with_stiffness(downs.clone().map(stiffness))
            .with_mass(downs.map(mass)),
        Transform::from_xyz(index as f32, 0.0, 0.0),
    )
}

#[test]
fn a_painted_strip_lengthens_as_its_load_over_its_stiffness_says() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().substeps = Some(20);
    let fabric = damped(KNIT.with_warp_stiffness(60.0));
    let profiles: [(Profile, Profile); 5] = [
        (BARE, BARE),
        (BARE, |down| 1.0 + 4.0 * down.powi(4)),
        (|down| 0.3 + 0.7 * down, BARE),
        (|down| 4.0 - 3.0 * down, BARE),
        (|_| 3.0, |_| 3.0),
    ];
    let strips: Vec<Entity> = profiles
        .iter()
        .enumerate()
        .map(|(index, it)| rig.cloth((strip(index, it.0, it.1), fabric)))
        .collect();
    rig.run(100);
    for (cloth, (stiffness, mass)) in strips.into_iter().zip(profiles) {
        let (mut load, mut truth) = (0.0, 0.0);
        for down in (0..1000).rev().map(|it| (it as f32 + 0.5) / 1000.0) {
            load += fabric.density * G * mass(down) / 1000.0;
            truth += load / (fabric.warp_stiffness * stiffness(down)) / 1000.0;
        }
        let lengthening = -0.5 - center(&rig.positions(cloth)[3 * CELLS as usize..]).y;
        println!("it lengthens by {lengthening} m, and should by {truth}");
        assert!((lengthening / truth - 1.0).abs() < 0.05, "{lengthening} m is not {truth}");
    }
}

#[test]
fn a_painted_cantilever_droops_as_the_elastica_of_its_stiffness_and_mass() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().substeps = Some(20);
    let grid = Grid::new(Vec2::new(13.0, 4.0) / 12.0, UVec2::new(14, 5));
    let clamp = Pins::inside(Vec3::splat(-1.0), grid.positions[1].with_y(1.0).with_z(1.0));
    let factors = [(1.0, 1.0), (10.0, 1.0), (10.0, 3.0)];
    let strips = factors.map(|(stiffness, mass)| {
        let paint = ClothPaint::default().with_stiffness([stiffness; 70]).with_mass([mass; 70]);
        let (mesh, fabric) = (rig.mesh(grid.mesh()), damped(fabric_of_gamma(40.0)));
        rig.cloth((mesh, clamp.clone(), paint, fabric, SelfCollision::Off, level(0.0)))
    });
    rig.run(150);
    for (cloth, (stiffness, mass)) in strips.into_iter().zip(factors) {
        let positions = rig.positions(cloth);
        let reach = positions[28 + 13] - positions[28 + 1];
        let (angle, truth) =
            ((-reach.y).atan2(reach.x).to_degrees(), elastica_angle(40.0 * mass / stiffness));
        println!("it droops by {angle}°, and should by {truth}°");
        assert!((angle - truth).abs() < 2.0, "{angle}° is not {truth}°");
    }
}

#[test]
fn a_weighted_hem_holds_a_banner_against_the_wind_and_a_spring_obeys_its_paint() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().wind = Vec3::Z * 1.5;
    let fabric = Fabric::COTTON.with_damping(4.0);
    let bare = rig.cloth((strip(0, BARE, BARE), fabric));
    let weighted = rig.cloth((strip(1, BARE, |down| if down > 0.9 { 10.0 } else { 1.0 }), fabric));
    let spring = rig.cloth((
        ClothParticles::new([Vec3::NEG_X, Vec3::NEG_X - Vec3::Y]).with_mass_each(0.5),
        ClothConstraints::from_links([Link::new(0, 1).with_stiffness(50.0)]),
        ClothPaint::default().with_stiffness([3.0, 5.0]).with_mass([1.0, 2.0]),
        Pins::vertices([0]),
        damped(fabric),
    ));
    rig.run(120);
    let [bare, held] = [bare, weighted].map(|it| rig.positions(it).last().unwrap().z);
    println!("the hem blows out by {held} m, and by {bare} m without its weight");
    assert!(bare > 0.3 && held < 0.6 * bare && rig.strain(weighted).worst < 0.02);
    assert!((rig.positions(spring)[1].y + 1.0 + G / 200.0).abs() < 0.001);
}

#[test]
fn a_strip_tears_by_its_painted_weight_and_not_by_its_painted_stretch() {
    let mut rig = Rig::new(BACKEND);
    // The top bears 1.96 N/m when bare.
    let fabric = KNIT
        .with_warp_stiffness(400.0)
        .with_weft_stiffness(400.0)
        .with_damping(20.0)
        .with_strength(6.0);
    let profiles: [(Profile, Profile); 4] =
        [(|_| 0.1, BARE), (BARE, |_| 2.0), (BARE, |_| 5.0), (|_| 30.0, |_| 5.0)];
    let strips: Vec<Entity> = profiles
        .iter()
        .enumerate()
        .map(|(index, it)| rig.cloth((strip(index, it.0, it.1), fabric)))
        .collect();
    rig.run(60);
    let is_torn = |it: &Entity| rig.positions(*it).len() > 3 * (CELLS as usize + 1);
    assert_eq!(Vec::from_iter(strips.iter().map(is_torn)), [false, false, true, true]);
}

#[test]
fn each_vertex_keeps_its_painted_distance_with_or_without_a_guide() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().wind = Vec3::Z * 8.0;
    let rests = Grid::new(Vec2::ONE, UVec2::splat(9)).positions;
    let limits =
        rests.iter().map(|it| if it.y > -0.1 { 0.1 * (0.5 - it.y) } else { f32::INFINITY });
    let limits: Vec<f32> = limits.collect();
    let rail = rig.spawn(Transform::IDENTITY);
    let [alone, guided, unpinned] =
        [Pins::above(0.5), Pins::above(0.5), Pins::default()].map(|pins| {
            let paint = ClothPaint::default().with_max_distance(limits.clone());
            rig.cloth((sheet(1.0, 9), pins.attached_to(rail), paint, SelfCollision::Off))
        });
    rig.insert(guided, ClothGuide::default().with_max_distance(0.03));
    rig.run(0);
    rig.insert(rail, Transform::from_xyz(0.1, 0.0, 0.0));
    rig.run(40);
    for (cloth, most) in [(alone, f32::INFINITY), (guided, 0.03), (unpinned, f32::INFINITY)] {
        let positions = rig.positions(cloth);
        let distances: Vec<f32> =
            positions.iter().zip(&rests).map(|(a, b)| a.distance(b + 0.1 * Vec3::X)).collect();
        assert!(
            distances.iter().zip(&limits).all(|(it, limit)| *it < limit.min(most) + 1e-4),
            "{distances:?}"
        );
        // The wind takes the middle to its limit, and the hem as far as it may go.
        assert!(
            distances[40] > 0.95 * limits[40].min(most) && distances[76] > 0.95 * most.min(0.3)
        );
    }
    assert_eq!(rig.errors(), []);
}

#[test]
fn neutral_paint_changes_no_bit_the_wildest_holds_together_and_bad_paint_is_named() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().wind = Vec3::Z * 4.0;
    let mut rng = fastrand::Rng::with_seed(3);
    let mut either = |values: [f32; 2]| Vec::from_iter((0..64).map(|_| values[rng.usize(..2)]));
    let none = ClothPaint::default;
    let paints = [
        none(),
        none()
            .with_max_distance([f32::INFINITY; 64])
            .with_stiffness([1.0; 64])
            .with_mass([1.0; 64]),
        none().with_stiffness(either([0.001, 1000.0])).with_mass(either([0.01, 100.0])),
        none().with_mass([1.0; 63]),
        none().with_mass([0.0; 64]),
        none().with_stiffness([f32::NAN; 64]),
        none().with_max_distance([-0.1; 64]),
    ];
    let [bare, neutral, wild, faulty @ ..] =
        paints.map(|it| rig.cloth((sheet(0.5, 8), Pins::above(0.25), SelfCollision::Off, it)));
    rig.run(60);
    assert!(rig.positions(bare) == rig.positions(neutral));
    println!("the wildest paint spans {}", rig.extent(wild));
    assert!(rig.extent(wild).max_element() < 1.5);
    let remedies =
        ["has 63 values", "from 0.01 to 100", "from 0.001 to 1,000", "zero or more metres"];
    for (cloth, remedy) in faulty.into_iter().zip(remedies) {
        let ClothStatus::Failed(problem) = rig.get::<ClothStatus>(cloth) else {
            panic!("{remedy}")
        };
        assert!(problem.to_string().contains(remedy), "{problem}");
    }
    assert_eq!(rig.errors().len(), 4);
}
