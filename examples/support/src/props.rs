//! The gallery's scenes of fabrics, wind, gas and mesh colliders, as physics alone.

use std::f32::consts::PI;

use bevy::prelude::*;
use bevy_drape::prelude::*;

use crate::{
    grid::Grid,
    looks::{Dye, Pattern},
    scenes::{InScene, Swinging, level},
};

pub(crate) fn pole(world: &mut World, foot: Vec3, top: Vec3) {
    let turned = Quat::from_rotation_arc(Vec3::Y, (top - foot).normalize());
    let place = Transform::from_translation(foot.midpoint(top)).with_rotation(turned);
    world.spawn((InScene, ClothCollider::capsule(0.014, foot.distance(top)), place));
}

/// Every preset, in the order of `Fabric::PRESETS` from left to right, about to fall on a ball.
pub fn presets(world: &mut World) {
    for (index, &(name, fabric)) in Fabric::PRESETS.iter().enumerate() {
        let is_in_front = index % 2 == 0;
        let (z, height) = if is_in_front { (0.25, 0.27) } else { (-0.25, 0.56) };
        let center = Vec3::new(0.25 * (index as f32 - 3.0), height, z);
        pole(world, center.with_y(0.0), center);
        world.spawn((InScene, ClothCollider::sphere(0.06), Transform::from_translation(center)));
        let mut place = level(0.0).with_translation(center + Vec3::Y * 0.07);
        place.rotate_y(0.3);
        let sheet = Cloth::sheet(Vec2::splat(0.42), UVec2::splat(29));
        world.spawn((InScene, Name::new(name), sheet, fabric, place));
    }
}

/// A flag of `size` metres with cells of about `cell`, pinned along its left edge at the origin.
pub fn flag(size: Vec2, cell: f32) -> (Cloth, Pins, Transform) {
    let hoist = Pins::edge(Vec3::NEG_X);
    let vertices = (size / cell).round().as_uvec2() + 1;
    (Cloth::sheet(size, vertices), hoist, Transform::from_xyz(0.5 * size.x, 0.0, 0.0))
}

/// A row of flags of 1,000 particles, 2 m apart in a gusty wind, which touch nothing.
pub fn row_of_flags(world: &mut World, count: u32) {
    let mut settings = world.resource_mut::<ClothSettings>();
    *settings = settings.with_wind(Vec3::new(8.0, 0.0, 1.0)).with_gusts(0.3).with_turbulence(0.2);
    for index in 0..count {
        let (cloth, hoist, mut place) = flag(Vec2::new(39.0, 24.0) * 0.032, 0.032);
        place.translation += Vec3::new(0.0, 5.0, 2.0 * index as f32);
        world.spawn((InScene, cloth, hoist, place));
    }
}

/// Two flags and a square sail.
pub fn flags_and_sail(world: &mut World) {
    for (x, height, size, fabric) in [
        (-2.1, 2.0, Vec2::new(0.96, 0.64), Fabric::COTTON),
        (-1.1, 2.35, Vec2::new(0.96, 0.24), Fabric::SILK),
    ] {
        let top = Vec3::new(x, height, 0.0);
        pole(world, top.with_y(0.0), top + Vec3::Y * 0.04);
        let (cloth, hoist, mut place) = flag(size, 0.032);
        place.translation += top + Vec3::new(0.02, -0.5 * size.y, 0.0);
        world.spawn((InScene, cloth, hoist, fabric, place));
    }

    // The sail is cut with a belly, and hangs from its yard with its lower corners tied.
    let mut sail = Grid::new(Vec2::new(1.5, 1.4), UVec2::new(33, 31));
    for (position, uv) in sail.positions.iter_mut().zip(&sail.uvs) {
        let fullness = 4.0 * uv * (1.0 - uv);
        position.z = 0.22 * fullness.y + 0.2 * fullness.x * uv.y.sqrt();
        position.x *= 0.85 + 0.15 * uv.y;
    }
    let place = Transform::from_xyz(0.9, 1.25, 0.0).with_rotation(Quat::from_rotation_y(0.95));
    let at = |x: f32, y: f32| place.transform_point(Vec3::new(x, y, -0.025));
    pole(world, at(0.0, -1.25), at(0.0, 0.9));
    pole(world, at(-0.72, 0.71), at(0.72, 0.71));
    pole(world, at(-0.82, -0.71), at(0.82, -0.71));
    let pins = Pins::above(0.7).and(Pins::vertices([33 * 30, 33 * 31 - 1]));
    let sail = Cloth::from_mesh(world.add_asset(sail.mesh()));
    world.spawn((InScene, sail, pins, Pattern::Stripes.dyed(Dye::Peacock), place));
}

/// A cloth about to fall on a six-sided table, which is one mesh.
pub fn tablecloth(world: &mut World) -> Entity {
    let part = |radius: f32, height: f32, top: f32, sides: u32| {
        let mesh = Cylinder::new(radius, height).mesh().resolution(sides).build();
        mesh.translated_by(Vec3::Y * (top - 0.5 * height))
    };
    let mut table = part(0.45, 0.03, 0.7, 6);
    for leg in [part(0.04, 0.65, 0.675, 24), part(0.22, 0.025, 0.025, 32)] {
        table.merge(&leg).expect("cylinders have the same attributes");
    }
    let table = Mesh3d(world.add_asset(table));
    world.spawn((InScene, ClothCollider::mesh(), table));
    let cloth = Cloth::sheet(Vec2::splat(1.2), UVec2::splat(57));
    world.spawn((InScene, cloth, Pattern::Gingham.dyed(Dye::Madder), level(0.73))).id()
}

/// Two sheets `side` metres wide, sewn together along their borders. They lie nearly flat.
pub fn cushion_mesh(side: f32, vertices: u32) -> Mesh {
    let mut top = Grid::new(Vec2::splat(side), UVec2::splat(vertices))
        // No triangle may have all its corners on the seam, where the sheets would share it.
        .with_diagonals(|cell| (2 * cell.x + 1 < vertices) == (2 * cell.y + 1 < vertices));
    for (position, uv) in top.positions.iter_mut().zip(&top.uvs) {
        position.z = 0.12 * side * (16.0 * (uv * (1.0 - uv)).element_product()).sqrt();
    }
    let mut both = top.mesh();
    let bottom = top.mesh().rotated_by(Quat::from_rotation_y(PI));
    both.merge(&bottom).expect("the sheets have the same attributes");
    both
}

/// A rubber balloon about to swell and bounce, and a cushion that a ball presses as it passes.
pub fn balloon_and_cushion(world: &mut World) {
    let ball = Sphere::new(0.2).mesh().ico(9).expect("that is few enough subdivisions");
    let ball = Cloth::from_mesh(world.add_asset(ball));
    let place = Transform::from_xyz(-0.4, 0.65, 0.0);
    world.spawn((InScene, ball, Fabric::RUBBER, Pressure::new(1500.0), place));

    let cushion = Cloth::from_mesh(world.add_asset(cushion_mesh(0.6, 25)));
    let place = level(0.0).with_translation(Vec3::new(0.35, 0.13, 0.0));
    // Its corners are tied, or the ball would push it away.
    let ties = Pins::vertices([0, 24, 24 * 25, 25 * 25 - 1]);
    world.spawn((InScene, cushion, Pressure::new(120.0), ties, place));
    let roller =
        (ClothCollider::sphere(0.13).with_friction(0.0), Transform::from_xyz(0.35, 0.32, 0.5));
    world.spawn((InScene, roller, Swinging { amplitude: 0.5, spin: 0.0 }));
}
