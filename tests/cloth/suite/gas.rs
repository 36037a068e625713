//! Pressure in closed cloths.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{
    props::cushion_mesh,
    scenes::{self, level},
    theory::balloon_radius,
};

use super::{BACKEND, sized};
use crate::rig::*;

fn volume(rig: &Rig, cloth: Entity) -> f32 {
    let middle = center(&rig.positions(cloth));
    rig.triangles(cloth).iter().map(|&[a, b, c]| (a - middle).dot((b - a).cross(c - a)) / 6.0).sum()
}

#[test]
fn a_balloon_swells_as_laplace_and_boyle_say() {
    let mut rig = Rig::new(BACKEND);
    for pressure in
        [Pressure::new(500.0), Pressure::new(2000.0), Pressure::new(1e4).with_ambient(101_325.0)]
    {
        let [radius, right] = balloon_radius(&mut rig, pressure, Some(100)).unwrap();
        println!("{pressure:?}: {radius} m for {right}");
        assert!(((radius - 0.25) / (right - 0.25) - 1.0).abs() < 0.05, "{radius} is not {right}");
    }
}

#[test]
fn a_cushion_rests_plump_and_goes_flat_when_its_gas_is_taken() {
    let mut rig = Rig::new(BACKEND);
    scenes::floor(rig.world_mut());
    let mesh = rig.mesh(cushion_mesh(0.5, sized(17, 11)));
    let cushion = rig.cloth((mesh, Pressure::new(100.0), SelfCollision::Off, level(0.15)));
    rig.run(0);
    let sewn = volume(&rig, cushion);
    rig.settle(&[cushion]);
    println!("from {sewn} m³ to {}, {:?}", volume(&rig, cushion), rig.strain(cushion));
    assert!(volume(&rig, cushion) > 1.3 * sewn && rig.strain(cushion).worst < 0.12);
    rig.world_mut().entity_mut(cushion).remove::<Pressure>();
    rig.run(90);
    assert!(volume(&rig, cushion) < 0.3 * sewn && rig.errors().is_empty());
}

#[test]
fn a_pinned_or_inside_out_balloon_swells_like_any_other_and_none_drifts() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().gravity = Vec3::ZERO;
    // Enough particles for several tiles and blocks.
    let ball = Sphere::new(0.5).mesh().ico(7).unwrap();
    let balls = [ball.clone(), ball.clone().with_inverted_winding().unwrap(), ball].map(|mesh| {
        let mesh = rig.mesh(mesh);
        rig.cloth((
            mesh,
            Pressure::new(300.0),
            Fabric::RUBBER.with_damping(10.0),
            SelfCollision::Off,
        ))
    });
    rig.insert(balls[2], Pins::vertices([0]));
    rig.run(40);
    let [plain, inverted, pinned] = balls.map(|it| volume(&rig, it));
    assert!(
        plain > 0.62
            && (inverted / plain + 1.0).abs() < 0.01
            && (pinned / plain - 1.0).abs() < 0.02,
        "{plain}, {inverted}, {pinned}"
    );
    assert!(center(&rig.positions(balls[0])).length() < 0.002);
}

#[test]
fn an_absurd_pressure_stays_finite() {
    let mut rig = Rig::new(BACKEND);
    let ball = rig.mesh(Sphere::new(0.05).mesh().ico(2).unwrap());
    let ball = rig.cloth((ball, Pressure::new(1e9), Fabric::SILK, SelfCollision::Off));
    rig.run(60);
    println!("{:?}", rig.strain(ball));
    assert!(rig.strain(ball).worst < 20.0 && rig.errors().is_empty());
}
