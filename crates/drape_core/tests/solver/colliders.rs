//! Cloth stays out of colliders, and lies on them.

use bevy_math::prelude::*;

use crate::rig::{Mesh, Rig, SelfCollision, sphere};

/// Drops a sheet on what `add_collider` puts around the origin. `distance` is signed, from that surface.
fn drape(add_collider: impl Fn(&mut Rig), distance: impl Fn(Vec3) -> f32) {
    let mut rig = Rig::new(12);
    let cloth = rig.add_cloth(&Mesh::level_sheet(1.0, 21, 0.5), SelfCollision::Off);
    add_collider(&mut rig);
    let mut nearest = f32::MAX;
    for _ in 0..30 {
        rig.run(1);
        nearest = rig.positions(cloth).into_iter().map(&distance).fold(f32::MAX, f32::min);
        assert!(nearest > 0.0, "a particle is {nearest} m from the surface");
    }
    let positions = rig.positions(cloth);
    let (middle, corner) = (positions[positions.len() / 2], positions[0]);
    assert!(nearest < 0.005 && middle.y > 0.25 && corner.y < 0.1, "{nearest} {middle} {corner}");
}

#[test]
fn a_sheet_drapes_over_a_sphere() {
    drape(|rig| rig.frame.colliders.push(sphere(Vec3::ZERO, 0.3)), |it| it.length() - 0.3);
}

#[test]
fn a_sheet_drapes_over_a_mesh() {
    let ball = Mesh::ball(0.3, 3);
    // The ball is convex but for the slightest dents, so its faces' planes bound it.
    let distance = |point: Vec3| {
        let heights = ball.triangles.iter().map(|corners| {
            let [a, b, c] = corners.map(|it| ball.positions[it as usize]);
            (b - a).cross(c - a).normalize().dot(point - a)
        });
        heights.fold(f32::MIN, f32::max)
    };
    drape(|rig| rig.add_mesh_collider(&ball), distance);
}

#[test]
fn a_bead_smaller_than_a_cell_cannot_slip_between_particles() {
    let mut rig = Rig::new(12);
    let cloth = rig.add_cloth(&Mesh::level_sheet(1.0, 4, 0.1), SelfCollision::Off);
    rig.frame.colliders.push(sphere(Vec3::ZERO, 0.03));
    rig.run(20);
    // In free fall it would be 0.45 m below the bead.
    let highest = rig.positions(cloth).iter().map(|it| it.y).fold(f32::MIN, f32::max);
    assert!(highest > 0.0, "{highest}");
}
