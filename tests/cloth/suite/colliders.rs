//! Every shape of collider, still and moving, and friction on it.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{
    grid::Grid,
    scenes::{self, BALL_CENTER, BALL_RADIUS, level},
};

use super::{BACKEND, sized};
use crate::rig::*;

#[test]
fn a_sheet_rests_on_a_sphere_unstretched_and_outside_it() {
    let mut rig = Rig::new(BACKEND);
    let cloth = rig.scene(|world| scenes::sheet_over_sphere(world, 33));
    rig.insert(cloth, sized(sheet(1.0, 33), sheet(0.5, 17)));
    rig.settle(&[cloth]);
    let strain = rig.strain(cloth);
    assert!(strain.worst <= 0.03 && strain.mean_stretch <= 0.005, "{strain:?}");
    let gap =
        -greatest(rig.positions(cloth).iter().map(|it| BALL_RADIUS - it.distance(BALL_CENTER)));
    assert!((-0.001..0.005).contains(&gap), "{gap}");
    assert!(center(&rig.positions(cloth)).y < BALL_CENTER.y + BALL_RADIUS - 0.03);
}

#[test]
fn bevys_shapes_give_colliders_of_their_size() {
    let mut rig = Rig::new(BACKEND);
    let tops: [(ClothCollider, f32); 3] = [
        (Sphere::new(0.5).into(), 0.5),
        (Capsule3d::new(0.5, 0.4).into(), 0.7),
        (Cuboid::new(1.0, 0.6, 2.0).into(), 0.3),
    ];
    for (collider, top) in tops {
        let entities = [rig.spawn(collider), rig.cloth((sheet(0.1, 3), level(top + 0.05)))];
        rig.run(30);
        let height = rig.positions(entities[1])[4].y;
        assert!((height - top).abs() < 0.005, "{collider:?}: {height}");
        entities.into_iter().for_each(|it| _ = rig.world_mut().despawn(it));
    }
}

#[test]
fn a_dropped_sheet_lands_on_a_thin_box_at_every_tick_rate() {
    let mut rig = Rig::new(BACKEND);
    rig.spawn((
        ClothCollider::cuboid(Vec3::new(2.0, 0.1, 2.0)),
        Transform::from_xyz(0.0, -0.05, 0.0),
    ));
    // Without air it lands at 6 m/s.
    rig.settings().air_density = 0.0;
    for hz in [30.0, 60.0, 120.0, 240.0] {
        rig.insert_resource(Time::<Fixed>::from_hz(hz));
        let cloth = rig.cloth((sheet(1.0, sized(33, 7)), level(2.0)));
        rig.settle(&[cloth]);
        assert!(rig.positions(cloth).iter().all(|it| (0.0..0.005).contains(&it.y)), "at {hz} Hz");
        rig.world_mut().despawn(cloth);
    }
}

#[test]
fn a_fast_sheet_does_not_tunnel_through_a_box_of_no_thickness() {
    let mut rig = Rig::new(BACKEND);
    *rig.settings() = ClothSettings::default().with_gravity(Vec3::Y * -2000.0).with_substeps(2);
    rig.spawn(ClothCollider::cuboid(Vec3::new(2.0, 0.0, 2.0)));
    let cloth = rig.cloth((sheet(1.0, 5), UNDAMPED, level(3.0)));
    rig.run(20);
    assert!(rig.positions(cloth).iter().all(|it| (0.0..0.005).contains(&it.y)));
}

#[test]
fn friction_holds_below_its_angle_and_slides_as_coulomb_says_above() {
    let mut rig = Rig::new(BACKEND);
    // The mesh has a seam every few centimetres.
    let floor = Grid::new(Vec2::new(4.0, 0.6), UVec2::new(101, 16)).irregular(1).mesh();
    let floor = rig.mesh_collider(floor.rotated_by(level(0.0).rotation));
    for collider in
        [ClothCollider::plane(), ClothCollider::cuboid(Vec3::new(4.0, 0.0, 1.0)), floor.0]
    {
        for (degrees, steps, acceleration) in [(20_f32, 600, 0.0), (35.0, 60, 1.61)] {
            let slope = Transform::from_rotation(Quat::from_rotation_z(-degrees.to_radians()));
            let ground = rig.spawn((collider.with_friction(0.5), floor.1.clone(), slope));
            let fabric = UNDAMPED.with_friction(0.1);
            let cloth = rig.cloth((sheet(0.2, 5), fabric, slope * level(0.002)));
            rig.run(steps);
            let slid = center(&rig.positions(cloth)).dot(*slope.right());
            println!("{:?} slid {slid} m on {degrees}°", collider.shape);
            assert!((slid - 0.5 * acceleration).abs() < 1e-4 + 0.01 * acceleration);
            rig.world_mut().despawn(ground);
            rig.world_mut().despawn(cloth);
        }
    }
}

#[derive(Component)]
struct Moving {
    velocity: Vec3,
    spin: f32,
}

fn rig_with_movers() -> Rig {
    let advance = |mut movers: Query<(&Moving, &mut Transform)>, time: Res<Time>| {
        for (moving, mut transform) in &mut movers {
            transform.translation += moving.velocity * time.delta_secs();
            transform.rotate_y(moving.spin * time.delta_secs());
        }
    };
    Rig::with(options_for(BACKEND), |app| _ = app.add_systems(FixedUpdate, advance))
}

#[test]
fn every_shape_carries_a_sheet_along_by_friction() {
    let mut rig = rig_with_movers();
    let lying = Quat::from_rotation_z(90_f32.to_radians());
    // Each has its top at a height of zero, the scaled ones too.
    let shapes = [
        (ClothCollider::plane(), Transform::IDENTITY),
        (
            ClothCollider::sphere(0.5),
            Transform::from_xyz(0.0, -1.0, 0.0).with_scale(Vec3::splat(2.0)),
        ),
        (
            ClothCollider::capsule(0.5, 2.0),
            Transform::from_xyz(0.8, -0.5, 0.0).with_rotation(lying),
        ),
        (
            ClothCollider::cuboid(Vec3::ONE),
            Transform::from_xyz(0.0, -0.1, 0.0).with_scale(Vec3::new(1.0, 0.2, 1.0)),
        ),
        (ClothCollider::mesh(), Transform::from_xyz(0.0, -0.5, 0.0)),
    ];
    let (_, cube) = rig.mesh_collider(Cuboid::from_length(1.0));
    let velocity = Vec3::new(0.3, 0.2, -0.2);
    for shape in shapes {
        let collider = rig.spawn((shape, cube.clone()));
        let cloth = rig.cloth((sheet(0.1, 5), UNDAMPED, level(0.01)));
        rig.run(10);
        rig.insert(collider, Moving { velocity, spin: 0.0 });
        rig.run(60);
        assert!(
            rig.velocity(cloth).distance(velocity) < 0.005,
            "{shape:?}: {}",
            rig.velocity(cloth)
        );
        assert!((rig.positions(cloth)[12].y - velocity.y - 0.002).abs() < 0.002, "{shape:?}");
        rig.world_mut().despawn(collider);
        rig.world_mut().despawn(cloth);
    }
}

#[test]
fn a_turntable_turns_a_sheet_unless_it_has_no_friction() {
    let (cuboid, mesh) = (ClothCollider::cuboid(Vec3::new(1.0, 0.2, 1.0)), ClothCollider::mesh());
    for (table, friction, angle) in
        [(cuboid, 1.0, 1.0), (cuboid, 0.0, 0.0), (mesh, 1.0, 1.0), (mesh, 0.0, 0.0)]
    {
        let mut rig = rig_with_movers();
        let (_, disc) = rig.mesh_collider(Cylinder::new(0.5, 0.2));
        rig.spawn((
            table.with_friction(friction),
            disc,
            Transform::from_xyz(0.0, -0.1, 0.0),
            Moving { velocity: Vec3::ZERO, spin: 1.0 },
        ));
        let cloth = rig.cloth((sheet(0.3, 5), UNDAMPED, level(0.002)));
        rig.run(0);
        let turned: Vec<Vec3> =
            rig.positions(cloth).iter().map(|&it| Quat::from_rotation_y(angle) * it).collect();
        rig.run(60);
        assert!(furthest_apart(&rig.positions(cloth), &turned) < 0.005);
    }
}

#[test]
fn a_sheet_that_starts_inside_a_collider_comes_out_without_a_jump() {
    let mut rig = Rig::new(BACKEND);
    scenes::floor(rig.world_mut());
    let cloth = rig.cloth((sheet(0.3, 5), UNDAMPED, level(-0.1)));
    for _ in 0..10 {
        rig.run(2);
        assert!(center(&rig.positions(cloth)).y < 0.003);
    }
    assert!(center(&rig.positions(cloth)).y > 0.0);
}
