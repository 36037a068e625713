//! The drawn lips of cuts, against the blade's own line.

use std::{collections::HashMap, f32::consts::TAU};

use bevy::{mesh::CylinderMeshBuilder, prelude::*};
use bevy_drape::prelude::*;
use drape_support::grid::Grid;

use super::BACKEND;
use crate::rig::*;

/// The side of each square sheet, in m.
const SIDE: f32 = 0.8;

fn weightless_rig() -> Rig {
    let mut rig = Rig::new(BACKEND);
    rig.settings().gravity = Vec3::ZERO;
    rig
}

fn slice(rig: &mut Rig, cloth: Entity, path: &[Vec2]) {
    for ends in path.windows(2) {
        let [from, to] = [ends[0], ends[1]].map(|it| [it.extend(-50.0), it.extend(50.0)]);
        rig.world_mut().write_message(ClothCut::stroke(from, to).only(cloth));
    }
}

/// The ends of the drawn edges that have one triangle.
fn outline(rig: &Rig, entity: Entity) -> Vec<Vec3> {
    let indices: Vec<usize> = rig.drawn_mesh(entity).indices().unwrap().iter().collect();
    let mut counts: HashMap<[usize; 2], u32> = HashMap::new();
    for [a, b] in indices.chunks(3).flat_map(|it| [0, 1, 2].map(|k| [it[k], it[(k + 1) % 3]])) {
        *counts.entry([a.min(b), a.max(b)]).or_default() += 1;
    }
    let drawn = rig.all_drawn(entity);
    counts.iter().filter(|it| *it.1 == 1).flat_map(|it| it.0.map(|it| drawn[it].position)).collect()
}

fn is_inside(point: &Vec2) -> bool {
    point.abs().max_element() < 0.5 * SIDE - 1e-4
}

/// The particles that a cut added, off the sheet's border.
fn simulated_lips(rig: &Rig, cloth: Entity, whole_count: usize) -> Vec<Vec2> {
    rig.positions(cloth)[whole_count..].iter().map(|it| it.xy()).filter(is_inside).collect()
}

/// Checks that the meshes cover the square once, face up, with the texture where it was.
fn assert_covers_the_square(rig: &Rig, meshes: &[Entity], name: &str) {
    let faces: Vec<[Drawn; 3]> = meshes.iter().flat_map(|&it| rig.drawn_faces(it)).collect();
    let areas = faces.iter().map(|face| {
        let [a, b, c] = face.map(|it| it.position.xy());
        0.5 * (b - a).perp_dot(c - a)
    });
    let (least, sum) = (-greatest(areas.clone().map(|it| -it)), areas.sum::<f32>());
    assert!(least > 0.005 * sum / faces.len() as f32, "{name}: a face has {least} m²");
    assert!((sum / (SIDE * SIDE) - 1.0).abs() < 1e-4, "{name}: {sum} m²");
    for Drawn { position, normal, uv, .. } in faces.as_flattened() {
        let painted = (uv.unwrap() - 0.5) * Vec2::new(SIDE, -SIDE);
        // Between particles, the texture goes with a curved lip.
        assert!(painted.distance(position.xy()) < 0.004, "{name}: {position} shows {painted}");
        assert!(
            position.xy().abs().max_element() < 0.5 * SIDE + 1e-5 && normal.z > 0.9999,
            "{name}"
        );
    }
}

/// The left or the right half of a sheet.
fn half(rig: &mut Rig, side: f32) -> Handle<Mesh> {
    let mut grid = Grid::new(Vec2::new(0.5 * SIDE, SIDE), UVec2::new(5, 9));
    grid.positions.iter_mut().for_each(|it| it.x += 0.25 * side * SIDE);
    let uvs: Vec<Vec2> =
        grid.positions.iter().map(|it| Vec2::new(it.x, -it.y) / SIDE + 0.5).collect();
    rig.world_mut().add_asset(grid.mesh().with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs))
}

#[test]
fn a_straight_stroke_leaves_straight_lips_at_any_angle_and_in_any_kind_of_mesh() {
    let mut rig = weightless_rig();
    let mut cases = Vec::new();
    for (index, degrees) in
        [3.0, 11.0, 24.0, 37.0, 49.0, 58.0, 71.0, 84.0, 152.0_f32].into_iter().enumerate()
    {
        let place = Transform::from_xyz(0.0, 0.0, index as f32);
        let (source, vertices) =
            [(sheet(SIDE, 17), 17), (sheet(SIDE, 9), 9)][index % 3 % 2].clone();
        let mut meshes = vec![rig.cloth((source, place, SelfCollision::Off))];
        let mut vertices: usize = vertices;
        if index % 3 == 2 {
            let [left, right] = [-1.0, 1.0].map(|it| half(&mut rig, it));
            let entity = rig.spawn(place);
            let parts = ClothParts(vec![ClothPart { entity, mesh: right }]);
            rig.insert(meshes[0], (Cloth::from_mesh(left), parts, ClothDetail::subdivided(1)));
            meshes.push(entity);
            vertices = 17;
        }
        cases.push((meshes, Vec2::from_angle(degrees.to_radians()), vertices));
    }
    rig.run(0);
    let through = Vec2::new(0.043, 0.016);
    for (meshes, way, _) in &cases {
        slice(&mut rig, meshes[0], &[through - 2.0 * *way, through + 2.0 * *way]);
    }
    rig.run(0);
    rig.run(0);

    for (meshes, way, vertices) in &cases {
        let (cell, name) =
            (SIDE / (vertices - 1) as f32, format!("{:.0}°", way.to_angle().to_degrees()));
        assert_covers_the_square(&rig, meshes, &name);
        let is_lip = |it: &Vec2| is_inside(it) && (meshes.len() == 1 || it.x.abs() > 1e-5);
        let lips = meshes.iter().flat_map(|&it| outline(&rig, it)).map(|it| it.xy()).filter(is_lip);
        let mut lips: Vec<Vec2> = lips.collect();
        lips.sort_by(|a, b| a.dot(*way).total_cmp(&b.dot(*way)));
        let off = |all: &[Vec2], start: Vec2, way: Vec2| {
            greatest(all.iter().map(|&it| way.perp_dot(it - start).abs() / cell))
        };
        let before = off(&simulated_lips(&rig, meshes[0], vertices * vertices), through, *way);
        let after = off(&lips, through, *way);
        let bent = off(&lips, lips[0], (lips[lips.len() - 1] - lips[0]).normalize());
        println!(
            "{name}: particles {before:.2} cells off the blade, lips {after:.2}, and {bent:.3} off straight"
        );
        assert!(before > 0.4 && after < 0.2 && bent < 0.1, "{name}");
    }

    // The lips go with their own sides, and new pins change none of them.
    let cloth = cases[3].0[0];
    rig.insert(cloth, Pins::above(0.4));
    rig.settings().gravity = Vec3::NEG_Y * 9.81;
    let at_rest = rig.drawn_faces(cloth);
    rig.run(12);
    let fallen = rig.drawn_faces(cloth);
    assert!(fallen.as_flattened().iter().any(|it| it.position.y < -0.5));
    for (now, before) in fallen.iter().zip(&at_rest) {
        let length =
            |face: &[Drawn; 3], k: usize| face[k].position.distance(face[(k + 1) % 3].position);
        assert!((0..3).all(
            |k| (length(now, k) - length(before, k)).abs() < 0.005 && now[k].uv == before[k].uv
        ));
    }
    assert_eq!(rig.errors(), []);
}

#[test]
fn curved_and_crossing_strokes_are_followed_and_the_lips_meet_on_a_tube() {
    let mut rig = weightless_rig();
    let [round, coarse, crossed] =
        [21, 11, 21].map(|it| rig.cloth((sheet(SIDE, it), SelfCollision::Off)));
    let tube =
        rig.mesh(CylinderMeshBuilder::new(0.15, 0.6, 20).segments(12).without_caps().build());
    let tube = rig.cloth((tube, SelfCollision::Off));
    rig.run(0);
    let (center, radius) = (Vec2::new(0.011, -0.007), 0.27);
    let circle: Vec<Vec2> =
        (0..=48).map(|it| center + radius * Vec2::from_angle(TAU * it as f32 / 48.0)).collect();
    [round, coarse].into_iter().for_each(|it| slice(&mut rig, it, &circle));
    let ways = [0.3, 2.1].map(Vec2::from_angle);
    ways.iter().for_each(|&it| slice(&mut rig, crossed, &[center - it, center + it]));
    slice(&mut rig, tube, &[center - ways[0], center + ways[0]]);
    rig.run(0);
    rig.run(0);

    let from_circle = |it: Vec2| (it.distance(center) - radius).abs();
    let from_cross =
        |it: Vec2| ways.map(|way| way.perp_dot(it - center).abs()).into_iter().fold(1.0, f32::min);
    let cases: [(&str, Entity, usize, &dyn Fn(Vec2) -> f32); 3] = [
        ("circle", round, 21, &from_circle),
        ("coarse circle", coarse, 11, &from_circle),
        ("cross", crossed, 21, &from_cross),
    ];
    for (name, cloth, vertices, distance) in cases {
        let cell = SIDE / (vertices - 1) as f32;
        let before =
            greatest(simulated_lips(&rig, cloth, vertices * vertices).into_iter().map(distance));
        let after =
            greatest(outline(&rig, cloth).iter().map(|it| it.xy()).filter(is_inside).map(distance));
        println!(
            "{name}: particles {:.2} cells off the blade, lips {:.2}",
            before / cell,
            after / cell
        );
        assert!(before > 0.5 * cell && after < 0.5 * before, "{name}");
        assert_covers_the_square(&rig, &[cloth], name);
    }

    // The tube's seam is at its own angle, and its rims at its ends.
    let is_lip = |it: &Vec3| it.y.abs() < 0.2 && it.xz().distance(Vec2::new(0.15, 0.0)) > 1e-4;
    let mut lips: Vec<Vec3> = outline(&rig, tube).into_iter().filter(is_lip).collect();
    let off = greatest(lips.iter().map(|it| ways[0].perp_dot(it.xy() - center).abs()));
    // Each point ends two edges of its own lip, and two of the other.
    let gap = greatest(lips.clone().into_iter().map(|point| {
        lips.sort_by(|a, b| a.distance(point).total_cmp(&b.distance(point)));
        lips[3].distance(point)
    }));
    println!("tube: {:.2} cells off the blade, with a gap of {gap} m", off / 0.05);
    assert!(off < 0.25 * 0.05 && gap < 5e-4);
}
