//! Cloth starts outside colliders, and is drawn outside them.

use std::time::Duration;

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::scenes::level;

use super::BACKEND;
use crate::rig::*;

#[test]
fn a_curtain_is_drawn_outside_a_ball_that_moves_in_every_frame() {
    const RADIUS: f32 = 0.2;
    for rate in [144.0, 60.0, 25.0] {
        let mut rig = Rig::new(BACKEND);
        let curtain = rig.cloth((sheet(0.8, 11), Pins::edge(Vec3::Y)));
        let mut place = Vec3::new(0.0, -0.1, -0.4);
        let ball = rig.spawn((ClothCollider::sphere(RADIUS), Transform::from_translation(place)));
        rig.run(1);
        let mut depths = Vec::new();
        while place.z < 0.3 {
            place.z += 3.0 / rate;
            rig.insert(ball, Transform::from_translation(place));
            rig.frame(Duration::from_secs_f32(rate.recip()));
            depths
                .extend(rig.drawn_positions(curtain).iter().map(|it| RADIUS - it.distance(place)));
        }
        let depth = greatest(depths);
        assert!((-0.015..0.0).contains(&depth), "{depth} m inside at {rate} frames a second");
    }
}

#[test]
fn a_sheet_that_starts_inside_any_solid_is_lifted_out() {
    let mut rig = Rig::new(BACKEND);
    let at = |x: f32| Transform::from_xyz(x, 0.0, 0.0);
    let turned = at(6.0).with_rotation(Quat::from_rotation_z(std::f32::consts::FRAC_PI_2));
    let meshes =
        [Cuboid::from_length(1.0), Cuboid::new(0.5, 2.0, 1.0)].map(|it| rig.mesh_collider(it));
    for (mesh, place) in
        meshes.into_iter().zip([at(3.0), turned.with_scale(Vec3::new(2.0, 0.5, 1.0))])
    {
        rig.spawn((mesh, place));
    }
    rig.spawn((ClothCollider::cuboid(Vec3::ONE), at(0.0)));
    rig.spawn((ClothCollider::sphere(0.5), at(9.0)));
    rig.spawn((ClothCollider::capsule(0.4, 0.2), at(12.0)));
    let cloths = [0.0, 3.0, 6.0, 9.0, 12.0]
        .map(|x| rig.cloth((sheet(0.1, 3), level(0.0).with_translation(Vec3::new(x, 0.42, 0.0)))));
    rig.run(40);
    for cloth in cloths {
        let (middle, speed) = (rig.positions(cloth)[4], rig.top_speed(cloth));
        assert!((0.499..0.506).contains(&middle.y) && speed < 0.1, "{middle} at {speed} m/s");
    }
}
