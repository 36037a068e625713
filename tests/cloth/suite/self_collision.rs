//! Cloth against itself and against other cloth.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{
    grid::Grid,
    scenes::{self, level},
};

use super::{BACKEND, sized};
use crate::{intersections::Soup, rig::*};

/// The least distance between two particles that are over 3 cm apart at rest.
pub fn closest_layers(rig: &Rig, cloth: Entity) -> f32 {
    let (rest, now) = (&rig.get::<ClothParticles>(cloth).positions, rig.positions(cloth));
    let pairs = (0..now.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    -greatest(
        pairs
            .filter(|&(a, b)| rest[a].distance(rest[b]) > 0.03)
            .map(|(a, b)| -now[a].distance(now[b])),
    )
}

pub fn check_piling_strip(vertices: UVec2) {
    let pile = |backend: ClothBackend, mode: SelfCollision| {
        let mut rig = Rig::new(backend);
        scenes::floor(rig.world_mut());
        let strip = rig.scene(|world| scenes::piling_strip(world, vertices));
        rig.insert(strip, mode);
        rig.settle(&[strip]);
        assert!(mode == SelfCollision::Off || Soup::of(rig.world(), &[strip]).intersections() == 0);
        assert_eq!(rig.errors(), []);
        println!(
            "{mode:?}: rested by step {}, layers {} m apart",
            rig.steps(),
            closest_layers(&rig, strip)
        );
        closest_layers(&rig, strip)
    };
    let gap = pile(BACKEND, SelfCollision::Particles);
    assert!(gap >= 0.0015, "layers are {gap} m apart");
    assert!(gap < 0.004, "the layers do not touch");
    assert!(pile(ClothBackend::Cpu, SelfCollision::Off) < 0.0015, "the scene shows nothing");
}

#[test]
fn a_strip_piles_up_and_rests_with_its_layers_apart() {
    check_piling_strip(sized(UVec2::new(12, 80), UVec2::new(6, 48)));
}

/// The height of a cloth above each of `points` that it covers, less the point's own.
fn heights_over(rig: &Rig, cloth: Entity, points: &[Vec3]) -> Vec<f32> {
    let positions = rig.positions(cloth);
    let mut heights = Vec::new();
    for triangle in &rig.get::<ClothConstraints>(cloth).triangles {
        let [a, b, c] = triangle.map(|it| positions[it as usize]);
        let to_weights = Mat2::from_cols((b - a).xz(), (c - a).xz()).inverse();
        for point in points {
            let weights = to_weights * (point - a).xz();
            if weights.min_element() >= 0.0 && weights.element_sum() <= 1.0 {
                heights.push(a.y + weights.dot(Vec2::new(b.y - a.y, c.y - a.y)) - point.y);
            }
        }
    }
    heights
}

pub fn check_stack(sheets: &[(f32, u32)]) {
    let mut rig = Rig::new(BACKEND);
    scenes::floor(rig.world_mut());
    let stack = scenes::stacked_sheets(rig.world_mut(), sheets);
    stack.iter().for_each(|&cloth| rig.insert(cloth, ClothReadback::default()));
    rig.run(sized(300, 120));
    let speed = greatest(stack.iter().map(|&cloth| rig.top_speed(cloth)));
    println!("in the end the fastest particle moves at {speed} m/s");
    assert!(stack.iter().all(|&cloth| rig.velocity(cloth).length() < 0.01), "it has landed");
    let top = center(&rig.positions(stack[stack.len() - 1])).y;
    assert!(top < 0.08 * stack.len() as f32, "it has fallen");
    for (layer, &lower) in stack.iter().enumerate() {
        for &upper in &stack[layer + 1..] {
            assert!(
                greatest(heights_over(&rig, lower, &rig.positions(upper))) < 0.0,
                "under layer {layer}"
            );
            assert!(
                heights_over(&rig, upper, &rig.positions(lower)).iter().all(|&it| it > 0.0),
                "over layer {layer}"
            );
        }
    }
    assert_eq!(rig.errors(), []);
}

#[test]
fn five_stacked_sheets_keep_their_order() {
    check_stack(&[sized((0.4, 14), (0.18, 7)); 5]);
}

#[test]
fn fine_and_coarse_sheets_keep_their_order() {
    let full = [(0.6, 7), (0.2, 21), (0.4, 5), (0.2, 21), (0.16, 17)];
    check_stack(&sized(full, [(0.4, 5), (0.1, 11), (0.2, 3), (0.08, 9), (0.06, 7)]));
}

#[test]
fn an_uneven_cloth_at_rest_stays_at_rest() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().gravity = Vec3::ZERO;
    // Cells from 0.2 mm to 15 cm, rolled up so that its layers are far closer than its thickness.
    let mut grid = Grid::new(Vec2::splat(2.0), UVec2::splat(21)).irregular(3);
    for position in &mut grid.positions {
        let [x, y] = [position.x, position.y].map(|it| 0.5 * it * it * it + 0.002 * it);
        *position =
            Vec3::new((9.0 * x).cos(), 0.0, (9.0 * x).sin()) * (0.1 + 0.002 * x) + Vec3::Y * y;
    }
    let mesh = rig.mesh(grid.mesh());
    // Both take on their slight imperfection.
    let [cloth, twin] = [SelfCollision::Particles, SelfCollision::Off]
        .map(|mode| rig.cloth((mesh.clone(), UNDAMPED.with_thickness(0.01), mode)));
    rig.run(60);
    let pushed = furthest_apart(&rig.positions(cloth), &rig.positions(twin));
    let moved = furthest_apart(&rig.positions(cloth), &grid.positions);
    assert!(pushed < 1e-4 && moved < 2e-3, "{pushed} m of {moved} m");
    assert_eq!(rig.errors(), []);
}

/// Free particles 2 cm thick and of 1 kg each, far enough apart not to touch.
fn beads(positions: impl IntoIterator<Item = Vec3>) -> impl Bundle {
    (
        ClothParticles::new(positions).with_mass_each(1.0),
        UNDAMPED.with_thickness(0.02).with_friction(0.0),
    )
}

/// Throws a row of beads at another that is at rest, and gives the app and both rows.
fn throw_beads(speed: f32, struck_thickness: f32) -> (Rig, [Entity; 2]) {
    let mut rig = Rig::new(BACKEND);
    *rig.settings() =
        ClothSettings::default().with_gravity(Vec3::X * 2.0 * speed).with_substeps(10);
    // The stagger meets them at different moments of a substep.
    let row = |x: f32, stagger: f32| {
        (0..9).map(move |it| Vec3::new(x + stagger * it as f32, 0.0, it as f32))
    };
    let thrown = rig.cloth(beads(row(0.0, 0.0)));
    rig.run(30);
    rig.settings().gravity = Vec3::ZERO;
    let struck = rig.cloth(beads(row(0.35 * speed, 0.011)));
    rig.insert(struck, UNDAMPED.with_thickness(struck_thickness));
    rig.run(30);
    (rig, [thrown, struck])
}

#[test]
fn particles_that_outrun_their_lists_still_collide_and_keep_momentum() {
    // At 8 m/s a step covers four times the range of a list. At 30 m/s a substep leaps a bead.
    for (speed, thickness) in [(8.0, 0.02), (8.0, 0.1), (30.0, 0.02)] {
        let (rig, rows) = throw_beads(speed, thickness);
        for row in rows {
            let velocities = rig.get::<ClothReadback>(row).velocities();
            let error = greatest(velocities.iter().map(|it| it.distance(Vec3::X * 0.5 * speed)));
            assert!(error < 0.3, "{speed} m/s: {velocities:?}");
        }
        assert!((rig.velocity(rows[0]) + rig.velocity(rows[1])).distance(Vec3::X * speed) < 0.01);
        assert_eq!(rig.errors(), []);
    }
}

#[test]
fn particles_of_no_size_touch_nothing() {
    let (rig, [thrown, struck]) = throw_beads(8.0, 0.0);
    assert!((rig.velocity(thrown).x - 8.0).abs() < 1e-3 && rig.top_speed(struck) == 0.0);
    assert_eq!(rig.errors(), []);
}

#[test]
fn particles_too_fast_to_follow_are_reported() {
    let (rig, _) = throw_beads(200.0, 0.02);
    assert!(
        rig.errors().len() == 2
            && rig.errors().iter().all(|it| it.problem == ClothProblem::TooFast)
    );
}

#[test]
fn a_sheet_thrown_at_a_taut_one_does_not_pass_through() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().gravity = Vec3::Y * -20.0;
    let thrown = rig.cloth((sheet(0.3, 11), UNDAMPED, level(2.5)));
    let net = rig.cloth((sheet(0.6, 21), border(21), level(0.0)));
    rig.run(28);
    assert!(rig.velocity(thrown).y < -9.0);
    rig.run(20);
    let heights = heights_over(&rig, net, &rig.positions(thrown));
    assert!(heights.len() >= 121 && greatest(heights) < 0.0);
}

#[test]
fn friction_holds_a_sheet_on_a_sloping_one() {
    let slid = |friction: f32| {
        let mut rig = Rig::new(BACKEND);
        rig.settings().gravity = Quat::from_rotation_z(0.6) * Vec3::NEG_Y * 9.81;
        // Thickness far above the cell size makes the lower sheet smooth.
        let fabric = UNDAMPED.with_friction(friction).with_thickness(0.04);
        rig.cloth((sheet(0.5, 26), Pins::above(-1.0), fabric, level(0.0)));
        let upper = rig.cloth((
            sheet(0.1, 5),
            fabric,
            level(0.04).with_translation(Vec3::new(-0.15, 0.04, 0.0)),
        ));
        rig.run(20);
        center(&rig.positions(upper)).x + 0.15
    };
    let (held, free) = (slid(1.0), slid(0.0));
    assert!(held < 0.02 && free > 0.15, "{held} and {free}");
}

#[test]
fn layers_hold_on_each_other_below_the_friction_angle() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().substeps = Some(10);
    rig.spawn(ClothCollider::plane().with_friction(2.0));
    // One pair of like sheets, which nest, and one that is too thick to.
    let stacks = [(0.0, 0.001), (2.0, 0.06)].map(|(x, thickness)| {
        let fabric = UNDAMPED.with_thickness(thickness);
        let at = |layer: f32| {
            level(0.0).with_translation(Vec3::new(x, thickness + layer * thickness.max(0.03), 0.0))
        };
        rig.cloth((sheet(0.39, 14), fabric, at(0.0)));
        rig.cloth((sheet(0.15, 6), fabric, at(1.0)))
    });
    rig.run(30);
    rig.settings().gravity = Quat::from_rotation_z(20_f32.to_radians()) * Vec3::NEG_Y * 9.81;
    rig.run(60);
    let starts = stacks.map(|it| center(&rig.positions(it)));
    let seconds = sized(10, 4);
    rig.run(60 * seconds);
    for (upper, (start, x)) in stacks.into_iter().zip(starts.into_iter().zip([0.0, 2.0])) {
        let crept = center(&rig.positions(upper)).distance(start);
        println!("settled at {start}, then crept {crept} m in {seconds} s");
        assert!((start.x - x).abs() < 0.03 && crept / (seconds as f32) < 1e-4);
    }
}

#[test]
fn a_crowd_too_large_for_the_lists_is_still_kept_apart() {
    // Each of these has over a hundred neighbours, and the lists have room for 16.
    let mut rig = Rig::new(BACKEND);
    let fabric = Fabric::default().with_thickness(0.05);
    rig.cloth((sized(sheet(0.3, 31), sheet(0.16, 17)), Pins::above(-1.0), fabric, level(0.0)));
    let upper = rig.cloth((sheet(0.1, 11), fabric, level(0.08)));
    rig.run(30);
    assert!(rig.positions(upper).iter().all(|it| (it.y - 0.05).abs() < 0.004));
    assert_eq!(rig.errors(), []);
}

#[test]
fn passing_the_work_limit_is_reported_once() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().substeps = sized(None, Some(4));
    let crushed = rig.cloth((sheet(0.03, sized(60, 48)), Fabric::default().with_thickness(0.1)));
    rig.run(5);
    rig.run(5);
    let problems: Vec<_> = rig.errors().iter().map(|it| (it.entity, it.problem.clone())).collect();
    assert_eq!(problems, [(Some(crushed), ClothProblem::ContactsCut { limit: 512 })]);
    assert!(center(&rig.positions(crushed)).y < -0.1);
}

#[test]
fn leaves_of_one_mesh_that_have_scattered_land_on_each_other() {
    for mode in [SelfCollision::Particles, SelfCollision::Surface] {
        let mut rig = Rig::new(BACKEND);
        *rig.settings() =
            ClothSettings::default().with_substeps(10).with_gravity(Vec3::NEG_Y * 2.0);
        // The leaves start in pairs. Every other pair falls to a lower tread, so that neighbours in memory part.
        let count = sized(120, 40);
        let leaf = |it: u32| {
            let (pair, is_upper) = (it / 2, it % 2);
            let place =
                Vec3::new(0.1 * (pair % 4) as f32, 0.04 * is_upper as f32, 0.1 * (pair / 4) as f32);
            [-Vec3::X - Vec3::Z, Vec3::X - Vec3::Z, Vec3::Z - Vec3::X, Vec3::X + Vec3::Z]
                .map(|it| place + it * 0.025)
        };
        let faces =
            (0..count).flat_map(|it| [[0, 2, 1], [2, 3, 1]].map(|face| face.map(|k| 4 * it + k)));
        let particles = ClothParticles::new((0..count).flat_map(leaf).collect::<Vec<_>>());
        let cloth = rig.cloth((particles, ClothConstraints::from_triangles(faces), UNDAMPED, mode));
        let tread = |column: u32| -0.05 - 0.6 * (column % 2) as f32;
        for column in 0..4 {
            let place = Transform::from_xyz(0.1 * column as f32, tread(column) - 0.05, 0.7);
            rig.spawn((ClothCollider::cuboid(Vec3::new(0.08, 0.1, 2.0)), place));
        }
        rig.run(60);
        for (pair, corners) in (0..).zip(rig.positions(cloth).chunks(8)) {
            let [lower, upper] =
                [&corners[..4], &corners[4..]].map(|it| center(it).y - tread(pair % 4));
            assert!(
                (0.0..0.004).contains(&lower) && upper > lower + 0.001,
                "{mode:?}, {pair}: {lower}, {upper}"
            );
        }
    }
}
