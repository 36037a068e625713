//! The solver against closed forms and stated tolerances.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{
    grid::Grid,
    scenes::{self, level},
    theory::G,
};

use super::{BACKEND, sized};
use crate::rig::*;

#[test]
fn a_sheet_hung_from_two_corners_rests_without_stretching() {
    let mut rig = Rig::new(BACKEND);
    let cloth = rig.scene(|world| scenes::hanging_sheet(world, sized(32, 12)));
    rig.settle(&[cloth]);
    let strain = rig.strain(cloth);
    assert!(strain.worst <= 0.03 && strain.mean <= 0.003, "{strain:?}");
    assert!((center(&rig.positions(cloth)) - Vec3::new(0.0, 1.0, -0.5)).length() < 0.03);
    assert_eq!(rig.stats().substeps, 10);
}

#[test]
fn free_fall_with_self_collision_covers_half_g_t_squared() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().air_density = 0.0;
    let fabric = Fabric::default().with_damping(0.0);
    let cloths = [level(0.0), Transform::from_xyz(3.0, 0.0, 0.0)]
        .map(|place| rig.cloth((sheet(0.3, 16), fabric, place)));
    rig.run(120);
    for cloth in cloths {
        let fallen = -center(&rig.positions(cloth)).y;
        println!("fell {fallen} m in 2 s");
        assert!((fallen / (0.5 * G * 4.0) - 1.0).abs() < 0.01, "{fallen}");
        assert!(rig.strain(cloth).worst < 1e-3);
    }
}

#[test]
fn a_cloth_10_km_away_hangs_as_it_does_at_the_origin() {
    let mut rig = Rig::new(BACKEND);
    let far = Vec3::new(10_000.3, 0.4, -9_999.6);
    let [here, there] = [Vec3::ZERO, far].map(|place| {
        let side = sized(20, 8);
        rig.cloth((
            sheet(1.0, side),
            Pins::vertices([0, side - 1]),
            level(0.0).with_translation(place),
        ))
    });
    rig.settle(&[here, there]);
    let brought_back: Vec<Vec3> = rig.positions(there).iter().map(|it| it - far).collect();
    let gap = furthest_apart(&rig.positions(here), &brought_back);
    println!("they differ by {gap} m");
    assert!(gap < 0.005 && center(&brought_back).y < -0.45, "{gap}");
}

#[test]
fn a_cloth_keeps_its_shape_after_falling_for_kilometres() {
    let mut rig = Rig::new(BACKEND);
    (rig.settings().gravity, rig.settings().substeps) = (Vec3::new(0.0, -300.0, 100.0), Some(10));
    let cloth = rig.cloth((sheet(0.1, sized(6, 3)), UNDAMPED));
    rig.run(300);
    let fallen = center(&rig.positions(cloth));
    assert!(fallen.distance(Vec3::new(0.0, -3750.0, 1250.0)) < 10.0, "{fallen}");
    let velocities = rig.get::<ClothReadback>(cloth).velocities();
    assert!(greatest(velocities.iter().map(|it| it.distance(velocities[0]))) < 0.05);
}

#[test]
fn damping_takes_relative_speed_at_its_rate_and_can_change_live() {
    let mut rig = Rig::new(BACKEND);
    let beads = ClothParticles::new([Vec3::NEG_X, Vec3::X]).with_mass_each(1.0);
    let beads = rig.cloth((beads, UNDAMPED));
    let mut forces = rig.world_mut().get_mut::<ClothForces>(beads).unwrap();
    forces.apply_impulse_at(ClothPoint::vertex(1), Vec3::X);
    rig.run(30);
    rig.insert(beads, UNDAMPED.with_damping(2.0));
    rig.run(30);
    let velocities = rig.get::<ClothReadback>(beads).velocities();
    assert!(((velocities[1] - velocities[0]).x / (-1.0_f32).exp() - 1.0).abs() < 0.01);
    assert!(rig.velocity(beads).distance(Vec3::new(0.5, -G, 0.0)) < 0.02, "{velocities:?}");
}

#[test]
fn damping_brakes_neither_a_fall_nor_a_cloth_that_is_carried() {
    let mut rig = Rig::new(BACKEND);
    let fabric = UNDAMPED.with_damping(5.0);
    let carrier = rig.spawn(Transform::IDENTITY);
    let carried = rig.cloth((sheet(0.5, 4), Pins::above(0.25).attached_to(carrier), fabric));
    let falling = rig.cloth((sheet(1.0, 4), fabric, level(-2.0)));
    rig.run(0);
    for step in 1..=120 {
        rig.insert(carrier, Transform::from_xyz(0.0, 0.0, 0.02 * step as f32));
        rig.frame_of(1);
    }
    rig.run(0);
    assert!(
        (rig.velocity(falling).y / (-2.0 * G) - 1.0).abs() < 0.005,
        "{}",
        rig.velocity(falling)
    );
    // Damping through the world would have it trail by 13 cm.
    let trailing = 2.4 - center(&rig.positions(carried)).z;
    assert!(trailing.abs() < 0.01, "{trailing} m");
}

#[test]
fn a_stiff_fold_springs_back_to_its_rest_angle() {
    let mut rig = Rig::new(BACKEND);
    let mut grid = Grid::new(Vec2::splat(0.4), UVec2::splat(9));
    grid.positions
        .iter_mut()
        .filter(|it| it.y < 0.0)
        .for_each(|it| *it = Vec3::new(it.x, 0.0, it.y));
    let mesh = rig.mesh(grid.mesh());
    let cloth =
        rig.cloth((mesh, Pins::above(0.01), UNDAMPED.with_bending(0.003).with_damping(8.0)));
    rig.run(40);
    assert!(furthest_apart(&rig.positions(cloth), &grid.positions) > 0.03);
    rig.settings().gravity = Vec3::ZERO;
    rig.run(180);
    assert!(furthest_apart(&rig.positions(cloth), &grid.positions) < 0.001);
}

#[test]
fn a_rope_hangs_as_a_catenary_and_a_spring_as_hooke_says() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().substeps = Some(30);
    let fabric = Fabric::default().with_damping(4.0);
    // A V of 1 m between ends 0.8 m apart.
    let rope = rig.cloth((
        ClothParticles::new(
            (-10..=10).map(|it| Vec3::new(0.04 * it as f32, 0.03 * (it as f32).abs() - 0.3, 0.0)),
        )
        .with_mass_each(0.01),
        ClothConstraints::from_links((0..20).map(|it| Link::new(it, it + 1))),
        Pins::vertices([0, 20]),
        fabric,
    ));
    let spring = rig.cloth((
        ClothParticles::new([Vec3::Z, Vec3::Z - Vec3::Y]).with_mass_each(0.5),
        ClothConstraints::from_links([Link::new(0, 1).with_stiffness(50.0)]),
        Pins::vertices([0]),
        fabric,
    ));
    rig.settle(&[rope, spring]);
    // 2·a·sinh(0.4 / a) = 1 gives a = 0.3382.
    let sag = 0.3382 * ((0.4_f32 / 0.3382).cosh() - 1.0);
    assert!((-rig.positions(rope)[10].y / sag - 1.0).abs() < 0.01, "{}", rig.positions(rope)[10]);
    assert!((rig.positions(spring)[1].y + 1.0 + 0.5 * G / 50.0).abs() < 0.002);
}
