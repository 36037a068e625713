//! Cloth on cloth, in the default mode.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{
    scenes::{self, level},
    theory::G,
};

use super::BACKEND;
use crate::rig::*;

#[test]
fn a_sheet_of_4_cm_cells_rests_within_a_centimetre_of_another() {
    let mut rig = Rig::new(BACKEND);
    scenes::floor(rig.world_mut());
    let lower = rig.cloth((sheet(0.4, 11), level(0.003)));
    let upper =
        rig.cloth((sheet(0.24, 7), level(0.0).with_translation(Vec3::new(0.013, 0.12, 0.007))));
    rig.run(60);
    let floor = center(&rig.positions(lower)).y;
    let gaps: Vec<f32> = rig.positions(upper).iter().map(|it| it.y - floor).collect();
    assert!(gaps.iter().all(|it| (0.004..0.01).contains(it)), "{gaps:?}");
}

#[test]
fn a_sheet_holds_on_another_below_the_friction_angle_and_slides_above_it() {
    const FRICTION: f32 = 0.5;
    for slope in [22_f32, 32.0, 45.0].map(f32::to_radians) {
        let mut rig = Rig::new(BACKEND);
        let fabric = UNDAMPED.with_friction(FRICTION);
        let ramp = Cloth::sheet(Vec2::new(0.8, 0.28), UVec2::new(21, 8));
        rig.cloth((ramp, Pins::above(-1.0), fabric, level(0.0)));
        let start = level(0.0).with_translation(Vec3::new(-0.29, 0.009, 0.007));
        let cloth = rig.cloth((sheet(0.12, 4), fabric, start));
        rig.run(10);
        rig.settings().gravity = G * Vec3::new(slope.sin(), -slope.cos(), 0.0);
        rig.run(24);
        let speed = rig.velocity(cloth).x;
        if slope.tan() < FRICTION {
            assert!(speed.abs() < 0.005, "{speed} m/s");
        } else {
            let friction = slope.tan() - speed / (0.4 * G * slope.cos());
            println!("a friction of {friction} on {slope} radians");
            assert!((friction / FRICTION - 1.0).abs() < 0.1);
        }
    }
}
