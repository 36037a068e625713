//! The curves in which coarse cloth is drawn, against circles and colliders.

use std::f32::consts::{FRAC_PI_2, TAU};

use bevy::{mesh::CylinderMeshBuilder, prelude::*};
use bevy_drape::prelude::*;
use drape_support::scenes::{floor, level};

use super::BACKEND;
use crate::rig::*;

/// The corners and the middles of the edges of some triangles.
fn samples(faces: impl IntoIterator<Item = [Vec3; 3]>) -> Vec<Vec3> {
    let of_face = |[a, b, c]: [Vec3; 3]| [a, b, c, a.midpoint(b), b.midpoint(c), c.midpoint(a)];
    faces.into_iter().flat_map(of_face).collect()
}

fn drawn_samples(rig: &Rig, cloth: Entity) -> Vec<Vec3> {
    samples(rig.drawn_faces(cloth).iter().map(|it| it.map(|it| it.position)))
}

#[test]
fn round_things_are_drawn_round_and_corners_facets_and_fine_cloth_stay() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().gravity = Vec3::ZERO;
    let tube = CylinderMeshBuilder::new(0.2, 0.4, 10).segments(3).without_caps().build();
    let faceted = tube.clone().with_duplicated_vertices().with_computed_flat_normals();
    let disc = Annulus::new(0.2, 0.3).mesh().resolution(14).build();
    let [tube, faceted, disc] = [tube, faceted, disc].map(|it| {
        let source = rig.mesh(it);
        rig.cloth((source, SelfCollision::Off))
    });
    let [flat, off, asked] = [None, Some(1), Some(2)].map(|it| {
        rig.cloth((sheet(0.6, 6), ClothDetail::default().with_smoothing(it), SelfCollision::Off))
    });
    let [fine, many] = [cape().0, sheet(3.0, 21)].map(|it| rig.cloth((it, SelfCollision::Off)));
    rig.run(0);

    let counts = [flat, off, asked, fine, many].map(|it| rig.all_drawn(it).len());
    assert_eq!(counts, [21 * 21, 6 * 6, 11 * 11, 13 * 21, 21 * 21]);
    assert!(furthest_apart(&rig.drawn_positions(flat), &rig.positions(flat)) < 1e-6);
    for Drawn { position, normal, uv, tangent } in rig.all_drawn(flat) {
        let painted = ((uv.unwrap() - 0.5) * Vec2::new(0.6, -0.6)).extend(0.0);
        assert!(position.distance(painted) < 1e-5 && position.z.abs() < 1e-6);
        assert!(
            normal.distance(Vec3::Z) < 1e-4
                && tangent.unwrap().distance(vec4(1.0, 0.0, 0.0, 1.0)) < 1e-4
        );
    }

    let off_tube = |all: Vec<Vec3>| greatest(all.iter().map(|it| (it.xz().length() - 0.2).abs()));
    let (before, after) =
        (off_tube(samples(rig.triangles(tube))), off_tube(drawn_samples(&rig, tube)));
    println!("the tube's triangles are {before} m off its circle, and its drawing {after}");
    assert!((before - 0.2 * (1.0 - (TAU / 20.0).cos())).abs() < 1e-4 && after < 0.25 * before);
    assert!(
        rig.all_drawn(tube)
            .iter()
            .all(|it| it.normal.xz().dot(it.position.xz().normalize()) > 0.995)
    );
    assert!((off_tube(drawn_samples(&rig, faceted)) - before).abs() < 1e-5);
    // A polygon's area falls short of the ring's by 3.3%.
    let faces = rig.drawn_faces(disc);
    let areas = faces.iter().map(|face| Triangle3d { vertices: face.map(|it| it.position) }.area());
    let share = areas.sum::<f32>() / Annulus::new(0.2, 0.3).area();
    assert!((share - 1.0).abs() < 0.007, "{share}");

    rig.insert(asked, ClothDetail::default().with_smoothing(9));
    rig.run(0);
    let [error] = rig.errors() else { panic!("{:?}", rig.errors()) };
    let text = error.problem.to_string();
    assert!(text.contains("smoothing` is 9") && text.contains("1 to 8"), "{text}");
}

#[test]
fn curves_lie_on_a_ball_and_stay_out_of_a_floor_and_a_wall_and_within_bounds() {
    let mut rig = Rig::new(BACKEND);
    floor(rig.world_mut());
    let center = Vec3::new(0.0, 0.6, 0.0);
    rig.spawn((ClothCollider::sphere(0.3), Transform::from_translation(center)));
    let draped = rig.cloth((sheet(0.9, 10), level(0.91), SelfCollision::Off));
    // These two hang from their top rows, and come to lie partly against a plane.
    let pooled = level(0.2).with_translation(Vec3::new(3.0, 0.15, 0.0));
    let pooled = rig.cloth((sheet(0.6, 6), Pins::above(0.3), pooled, SelfCollision::Off));
    let wall = Transform::from_xyz(0.0, 0.0, -6.0).with_rotation(Quat::from_rotation_x(FRAC_PI_2));
    rig.spawn((ClothCollider::plane(), wall));
    let blown = Transform::from_xyz(-3.0, 2.0, -5.9);
    rig.spawn((WindZone::sphere(2.0, Vec3::NEG_Z * 6.0), blown));
    let blown = rig.cloth((sheet(0.6, 6), Pins::above(0.3), blown, SelfCollision::Off));
    rig.run(45);
    rig.world_mut().resource_mut::<ClothClock>().paused = true;
    rig.run(0);

    for (cloth, axis, level) in [(pooled, 1, 0.0), (blown, 2, -6.0)] {
        let lowest = |all: Vec<Vec3>| -greatest(all.iter().map(|it| level - it[axis]));
        let (simulated, drawn) = (lowest(rig.positions(cloth)), lowest(drawn_samples(&rig, cloth)));
        assert!(simulated < 0.003 && drawn > simulated - 1e-5, "{simulated}, {drawn}");
        // The pinned row is a straight line.
        let pins = rig.positions(cloth);
        for it in rig.all_drawn(cloth).iter().filter(|it| it.uv.unwrap().y == 0.0) {
            assert!(it.position.distance(pins[0].lerp(pins[5], it.uv.unwrap().x)) < 1e-5);
        }
    }

    let gaps =
        |all: Vec<Vec3>| -> Vec<f32> { all.iter().map(|it| it.distance(center) - 0.3).collect() };
    let [before, after] = [samples(rig.triangles(draped)), drawn_samples(&rig, draped)]
        .map(|it| -greatest(gaps(it).into_iter().map(|it| -it)));
    println!("the triangles come within {before} m of the ball, and the drawing within {after}");
    assert!(before < 0.01 && after > 0.5 * before);
    let ([low, high], drawn) = (rig.bounds(draped), rig.all_drawn(draped));
    assert!(drawn.iter().all(|it| it.position.clamp(low, high) == it.position));

    // The hem is the Catmull-Rom spline through its particles, seen from above. It has three segments in each cell.
    let hem = &rig.positions(draped)[..10];
    for (cell, points) in (1..).zip(hem.windows(4)) {
        let spline = CubicCardinalSpline::new_catmull_rom(points.to_vec()).to_curve().unwrap();
        let uv = Vec2::new((cell as f32 + 1.0 / 3.0) / 9.0, 0.0);
        let vertex = drawn.iter().find(|it| it.uv.unwrap().distance(uv) < 1e-5).unwrap();
        assert!(vertex.position.xz().distance(spline.position(4.0 / 3.0).xz()) < 1e-5);
    }
}
