//! Simulating one mesh and drawing another.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{grid::Grid, scenes::level};

use super::BACKEND;
use crate::{geometry::distance_to_triangle, rig::*};

#[test]
fn a_subdivided_mesh_hangs_as_one_that_was_made_that_fine() {
    let mut rig = Rig::new(BACKEND);
    let [coarse, fine] = [3, 9].map(|it| rig.mesh(Grid::new(Vec2::ONE, UVec2::splat(it)).mesh()));
    let parts =
        (Fabric::default().with_bending(0.1).with_damping(6.0), SelfCollision::Off, level(0.0));
    let cut = rig.cloth((coarse, ClothDetail::subdivided(2), Pins::vertices(0..6), parts));
    let made = rig.cloth((fine, Pins::above(0.0), parts));
    rig.run(90);
    let (cut, made) = (rig.drawn(cut), rig.drawn(made));
    assert!(cut.len() == 81 && made[80].position.y < -0.05);
    for vertex in cut {
        let twin = made.iter().find(|it| it.uv == vertex.uv).unwrap();
        assert!(
            twin.position.distance(vertex.position) < 0.005
                && twin.normal.dot(vertex.normal) > 0.99
        );
    }
}

#[test]
fn a_thick_detailed_mesh_rides_on_a_coarse_cloth() {
    let mut rig = Rig::new(BACKEND);
    let grid = Grid::new(Vec2::splat(0.9), UVec2::splat(20)).mesh().with_computed_smooth_normals();
    let mut quilt = grid.with_generated_tangents().unwrap().translated_by(Vec3::Z * 0.02);
    quilt.merge(&quilt.clone().rotated_by(Quat::from_rotation_y(180_f32.to_radians()))).unwrap();
    let place = level(0.0).with_scale(Vec3::splat(0.5));
    let authored: Vec<Vec3> = quilt
        .attribute(Mesh::ATTRIBUTE_POSITION)
        .unwrap()
        .as_float3()
        .unwrap()
        .iter()
        .map(|&it| place * Vec3::from(it))
        .collect();
    let detail = ClothDetail::drawn_as(rig.world_mut().add_asset(quilt));
    let cloth = rig.cloth((sheet(1.0, 9), detail, Pins::above(0.3), Fabric::LEATHER, place));
    rig.run(0);
    assert!(furthest_apart(&rig.drawn_positions(cloth), &authored) < 1e-5);

    rig.run(25);
    rig.world_mut().resource_mut::<ClothClock>().paused = true;
    rig.run(0);
    let (drawn, triangles, [low, high]) =
        (rig.drawn(cloth), rig.triangles(cloth), rig.bounds(cloth));
    assert!(rig.positions(cloth).len() == 81 && drawn[399].position.y < -0.2);
    for (index, front) in drawn[..400].iter().enumerate() {
        let across = front.position - drawn[400 + index / 20 * 20 + 19 - index % 20].position;
        let gap = -greatest(triangles.iter().map(|&it| -distance_to_triangle(front.position, it)));
        assert!(
            (across.length() - 0.02).abs() < 0.002 && (gap - 0.01).abs() < 0.003,
            "{across}, {gap}"
        );
        let tangent = front.tangent.unwrap().xyz();
        assert!(front.normal.dot(across.normalize()) > 0.999 && tangent.x > 0.99, "{tangent}");
        assert!(front.position.cmpge(low).all() && front.position.cmple(high).all());
    }
}
