//! Colliders that are small, sharp or fast for the cloth that they meet.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{
    grid::Grid,
    scenes::{self, level},
};

use super::BACKEND;
use crate::{geometry::*, rig::*};

const STRETCHY: Fabric =
    Fabric::COTTON.with_warp_stiffness(100.0).with_weft_stiffness(100.0).with_shear_stiffness(20.0);

/// Shoots `collider` along Z at 30 m/s until it is 0.3 m past the origin, and checks each step.
fn shoot(rig: &mut Rig, collider: Entity, mut place: Transform, check: impl Fn(&Rig, Transform)) {
    place.translation.z = -1.2;
    rig.insert(collider, place);
    rig.run(2);
    for _ in 0..20 {
        place.translation.z = (place.translation.z + 0.5).min(0.3);
        rig.insert(collider, place);
        rig.run(1);
        check(rig, place);
    }
    rig.world_mut().despawn(collider);
}

/// At a particle, an edge, a diagonal, a triangle, and near the border.
const TARGETS: [Vec3; 5] = [
    Vec3::ZERO,
    Vec3::new(0.05, 0.0, 0.0),
    Vec3::new(0.05, 0.05, 0.0),
    Vec3::new(0.13, -0.32, 0.0),
    Vec3::new(-0.57, 0.41, 0.0),
];

#[test]
fn a_ball_at_30_metres_a_second_stays_behind_a_coarse_sheet() {
    let mut rig = Rig::new(BACKEND);
    for (radius, fabric) in [(0.11, STRETCHY), (0.03, STRETCHY), (0.03, Fabric::COTTON)] {
        for target in TARGETS {
            let net = rig.cloth((sheet(2.0, 21), border(21), fabric));
            let ball = rig.spawn(ClothCollider::sphere(radius));
            shoot(&mut rig, ball, Transform::from_translation(target), |rig, place| {
                let (at, triangles) = (place.translation, rig.triangles(net));
                let ahead =
                    triangles.iter().filter_map(|&it| ray_hit(at, Vec3::new(1e-3, 2e-3, 1.0), it));
                let gap = -greatest(triangles.iter().map(|&it| -distance_to_triangle(at, it)));
                assert!(
                    ahead.count() % 2 == 1 && gap > radius - 0.001,
                    "{radius} m at {at}: {gap}"
                );
            });
            rig.world_mut().despawn(net);
        }
    }
}

#[test]
fn a_net_of_links_stops_a_ball_that_is_wider_than_its_holes() {
    let mut rig = Rig::new(BACKEND);
    let knots = ClothParticles::new(Grid::new(Vec2::splat(2.0), UVec2::splat(21)).positions)
        .with_mass_each(0.002);
    let across = (0..441).filter(|it| it % 21 < 20).map(|it| Link::new(it, it + 1));
    let links =
        across.chain((0..420).map(|it| Link::new(it, it + 21))).map(|it| it.with_stiffness(300.0));
    let threads = ClothConstraints::from_links(links);
    for target in TARGETS {
        let net = rig.cloth((knots.clone(), threads.clone(), border(21)));
        let ball = rig.spawn(ClothCollider::sphere(0.11));
        shoot(&mut rig, ball, Transform::from_translation(target), |rig, place| {
            let knots = rig.positions(net);
            let ends = threads.links.iter().map(|link| link.ends.map(|it| knots[it as usize]));
            let gap = -greatest(ends.map(|[a, b]| -distance_to_segment(place.translation, a, b)));
            assert!(
                gap > 0.109 && greatest(knots.iter().map(|it| it.z)) > place.translation.z,
                "{gap}"
            );
        });
        rig.world_mut().despawn(net);
    }
}

#[test]
fn corners_spikes_and_blades_do_not_pierce_coarse_cloth_at_speed() {
    let mut rig = Rig::new(BACKEND);
    let on_corner = Quat::from_rotation_arc(Vec3::ONE.normalize(), Vec3::Z);
    let tip_first = Quat::from_rotation_arc(Vec3::Y, Vec3::Z);
    let shapes: [(Mesh, Quat, bool); 4] = [
        (Cuboid::from_length(0.06).into(), on_corner, false),
        (Cuboid::from_length(0.3).into(), on_corner, false),
        (Cone::new(0.05, 0.2).mesh().resolution(7).build(), tip_first, true),
        (Rectangle::new(0.15, 0.1).into(), tip_first, true),
    ];
    for (index, (mesh, rotation, is_mesh)) in shapes.into_iter().enumerate() {
        for target in &TARGETS[2..4] {
            let net = rig.cloth((sheet(2.0, 21), border(21), STRETCHY));
            let size = 2.0 * triangles_of(&mesh, default())[0][0].abs();
            let parts = rig.mesh_collider(mesh.clone());
            let collider =
                rig.spawn((if is_mesh { parts.0 } else { ClothCollider::cuboid(size) }, parts.1));
            shoot(
                &mut rig,
                collider,
                Transform::from_translation(*target).with_rotation(rotation),
                |rig, place| {
                    assert_eq!(
                        crossings(&triangles_of(&mesh, place), &rig.triangles(net)),
                        0,
                        "shape {index}, {place:?}"
                    );
                    assert!(
                        greatest(rig.positions(net).iter().map(|it| it.z)) > place.translation.z
                    );
                },
            );
            rig.world_mut().despawn(net);
        }
    }
}

#[test]
fn a_ball_scaled_to_a_needle_does_not_slip_through() {
    let mut rig = Rig::new(BACKEND);
    let (mesh, net) = (Sphere::new(1.0).mesh().ico(3).unwrap(), sheet(0.3, 11));
    let (net, parts) = (rig.cloth((net, border(11), STRETCHY)), rig.mesh_collider(mesh));
    let needle = rig.spawn(parts);
    for step in 0..12 {
        let place = Transform::from_xyz(0.01, 0.02, 0.005 * step as f32 - 1.01);
        rig.insert(needle, place.with_scale(Vec3::new(0.005, 0.005, 1.0)));
        rig.run(1);
    }
    assert!(greatest(rig.positions(net).iter().map(|it| it.z)) > 0.04);
}

#[test]
fn a_coarse_sheet_rests_on_a_thin_rod_and_over_a_boxs_edges() {
    let mut rig = Rig::new(BACKEND);
    let lying = Transform::from_rotation(
        Quat::from_rotation_y(0.2) * Quat::from_rotation_x(90_f32.to_radians()),
    );
    rig.spawn((ClothCollider::capsule(0.005, 2.0), lying));
    let place = Transform::from_xyz(3.0, -0.2, 0.0).with_rotation(Quat::from_rotation_y(0.4));
    rig.spawn((ClothCollider::cuboid(Vec3::splat(0.4)), place));
    let cloths = [0.0, 3.0]
        .map(|x| rig.cloth((sheet(0.9, 10), level(0.0).with_translation(Vec3::new(x, 0.1, 0.0)))));
    rig.settle(&cloths);
    let solids = [
        triangles_of(&Cuboid::new(0.007, 2.0, 0.007).into(), lying),
        triangles_of(&Cuboid::from_length(0.4).into(), place),
    ];
    for (cloth, solid) in cloths.into_iter().zip(solids) {
        let height = center(&rig.positions(cloth)).y;
        println!("at {height} m, {:?}", rig.strain(cloth));
        assert!((-0.3..-0.05).contains(&height) && rig.strain(cloth).worst < 0.05);
        assert_eq!(crossings(&solid, &rig.triangles(cloth)), 0);
    }
}

#[test]
fn a_triangle_tips_off_a_small_ball_that_is_not_under_its_middle() {
    let mut rig = Rig::new(BACKEND);
    rig.spawn((
        ClothCollider::sphere(0.01).with_friction(0.1),
        Transform::from_xyz(0.03, -0.02, 0.01),
    ));
    let cloth = rig.cloth((sheet(0.2, 2), UNDAMPED, level(0.0)));
    rig.run(40);
    assert!(center(&rig.positions(cloth)).y < -0.2);
}

#[test]
fn a_turning_box_passes_under_a_curtain_without_snagging_it() {
    let mut rig =
        Rig::with(options_for(BACKEND), |app| _ = app.add_systems(FixedUpdate, scenes::swing));
    let swinging = scenes::Swinging { amplitude: 0.7, spin: 1.0 };
    let cuboid = rig.spawn((
        ClothCollider::cuboid(Vec3::splat(0.25)),
        swinging,
        Transform::from_xyz(0.0, -0.2, 0.7),
    ));
    let curtain = rig.cloth((sheet(0.8, 25), Pins::above(0.4)));
    for _ in 0..33 {
        rig.run(10);
        let solid = triangles_of(&Cuboid::from_length(0.25).into(), *rig.get(cuboid));
        assert_eq!(crossings(&solid, &rig.triangles(curtain)), 0);
        assert!(rig.strain(curtain).worst < 0.3, "{:?}", rig.strain(curtain));
    }
}
