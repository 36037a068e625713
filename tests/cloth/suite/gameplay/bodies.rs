//! Cloth and Avian's bodies push each other.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_drape::{ClothPush, prelude::*};
use drape_support::{games, grid::Grid, scenes::level};

use super::*;

/// Three steps a frame hold a push back as long as a real GPU's readback does.
const LATE: u32 = 3;
/// The steps in a frame that give this backend its delay in a game.
const USUAL: u32 = if ON_GPU { LATE } else { 1 };

/// A hammock's vertices. On the coarse one a box rests by its edges, between particles.
const FINE: UVec2 = UVec2::new(21, 31);
const COARSE: UVec2 = UVec2::new(9, 13);

/// A hammock 1.5 m long and 1 m wide, which sags to 0.25 m below its ends. It also gives those ends'
/// vertices, and where they are.
fn hammock(rig: &mut Rig, vertices: UVec2) -> (Entity, Vec<(u32, Vec3)>) {
    let mut grid = Grid::new(Vec2::new(1.0, 1.5), vertices);
    for it in &mut grid.positions {
        *it = Vec3::new(it.x, 0.25 * ((it.y / 0.75).powi(2) - 1.0), it.y);
    }
    let ends = (0..).zip(grid.positions.clone()).filter(|it| it.1.y > -1e-4).collect();
    let mesh = rig.mesh(grid.mesh());
    (rig.cloth((mesh, Fabric::CANVAS, SelfCollision::Off)), ends)
}

fn pinned_hammock(rig: &mut Rig) -> Entity {
    let (cloth, ends) = hammock(rig, sized(FINE, COARSE));
    rig.insert(cloth, Pins::vertices(ends.into_iter().map(|it| it.0)));
    cloth
}

fn spawn_box(rig: &mut Rig, height: f32, more: impl Bundle) -> Entity {
    let place = Transform::from_xyz(0.02, height, 0.03);
    rig.spawn((RigidBody::Dynamic, Collider::cuboid(0.25, 0.25, 0.25), place, more))
}

fn velocity_of(rig: &Rig, body: Entity) -> Vec3 {
    rig.get::<LinearVelocity>(body).0
}

/// The greatest speed of any of `bodies` during half a second.
fn unrest(rig: &mut Rig, bodies: &[Entity], per_frame: u32) -> f32 {
    greatest((0..30 / per_frame).map(|_| {
        rig.frame_of(per_frame);
        greatest(bodies.iter().map(|&it| velocity_of(rig, it).length()))
    }))
}

#[test]
fn a_box_of_1_kg_rests_in_a_hammock_however_late_the_force() {
    for per_frame in [1, LATE] {
        let mut rig = avian_rig();
        let cloth = pinned_hammock(&mut rig);
        let cargo = spawn_box(&mut rig, -0.05, Mass(1.0));
        play(&mut rig, 180, per_frame);
        let speed = unrest(&mut rig, &[cargo], per_frame);
        let (force, place) =
            (rig.get::<ClothPush>(cargo).acceleration, rig.get::<Position>(cargo).0);
        let worst = rig.strain(cloth).worst;
        println!("{per_frame} a frame: {force} N, {speed} m/s, at {place}, stretched by {worst}");
        assert!(force.distance(Vec3::Y * 9.81) < 0.05 * 9.81 && speed < 0.02);
        assert!((-0.2..-0.1).contains(&place.y) && worst < 0.1);
        let turn = rig.get::<Rotation>(cargo).0.inverse();
        let depth = greatest(
            rig.positions(cloth)
                .iter()
                .map(|&it| 0.125 - (turn * (it - place)).abs().max_element()),
        );
        assert!((-0.01..0.001).contains(&depth), "{depth}");
        assert_eq!(rig.errors(), []);
    }
}

#[test]
fn a_hammock_passes_on_the_weight_of_its_box() {
    sized(&[FINE, COARSE][..], &[COARSE]).iter().copied().for_each(check_carried_weight);
}

fn check_carried_weight(vertices: UVec2) {
    let mut rig = avian_rig();
    let (cloth, ends) = hammock(&mut rig, vertices);
    // A weightless frame of ten tonnes barely moves, and its momentum sums the force on it.
    let frame = (
        RigidBody::Dynamic,
        Mass(1e4),
        GravityScale(0.0),
        LockedAxes::ROTATION_LOCKED,
        SleepingDisabled,
    );
    let frame = rig.spawn((frame, Transform::IDENTITY));
    for (vertex, place) in ends {
        rig.spawn((
            ClothGrab::new(cloth, ClothPoint::vertex(vertex)),
            Transform::from_translation(place),
            ChildOf(frame),
        ));
    }
    spawn_box(&mut rig, -0.1, Mass(1.0));
    play(&mut rig, 90, LATE);
    let before = velocity_of(&rig, frame);
    play(&mut rig, 90, LATE);
    let force = 1e4 * (before - velocity_of(&rig, frame)).y / 1.5;
    let carried = force - 9.81 * Fabric::CANVAS.density * rig.get::<ClothInfo>(cloth).area();
    println!("it carries {carried} N");
    assert!((carried / 9.81 - 1.0).abs() < 0.05);
}

#[test]
fn stacked_boxes_and_one_as_light_as_air_come_to_rest_too() {
    for masses in [&[1.0, 1.0][..], &[0.25_f32.powi(3)]] {
        let mut rig = avian_rig();
        pinned_hammock(&mut rig);
        let boxes: Vec<Entity> = (0..)
            .zip(masses)
            .map(|(layer, &mass)| spawn_box(&mut rig, 0.25 * layer as f32 - 0.1, Mass(mass)))
            .collect();
        play(&mut rig, 300, USUAL);
        let (speed, height) = (unrest(&mut rig, &boxes, USUAL), rig.get::<Position>(boxes[0]).y);
        println!("{masses:?}: {speed} m/s at {height}");
        assert!(speed < 0.05 && (-0.22..-0.1).contains(&height));
    }
}

#[test]
fn a_ball_and_a_free_cloth_keep_their_momentum() {
    for per_frame in [1, LATE] {
        let mut rig = avian_rig();
        rig.insert_resource(Gravity::ZERO);
        rig.settings().gravity = Vec3::ZERO;
        let cloth = rig.cloth((sheet(1.0, sized(FINE, COARSE).y), UNDAMPED, SelfCollision::Off));
        let (mass, start) = (0.2, Vec3::new(0.5, 0.0, -4.0));
        let ball = (RigidBody::Dynamic, Collider::sphere(0.15), Mass(mass), LinearVelocity(start));
        let ball = rig.spawn((ball, Transform::from_xyz(0.0, 0.05, 0.6)));
        play(&mut rig, 60, per_frame);
        let (of_ball, of_cloth) = (mass * velocity_of(&rig, ball), momentum(&rig, cloth));
        let error = (of_ball + of_cloth).distance(mass * start) / (mass * start.length());
        println!("{per_frame} a frame: ball {of_ball}, cloth {of_cloth}, out by {error}");
        assert!(error < 0.05 && of_cloth.z < 0.25 * mass * start.z && of_ball.z < 0.0);
        assert!(rig.top_speed(cloth) < 3.0 * start.length());
    }
}

#[test]
fn a_net_catches_a_fast_ball_and_an_off_centre_push_turns_a_plank() {
    let mut rig = avian_rig();
    let size = sized(FINE, COARSE).y;
    rig.cloth((sheet(1.5, size), border(size), Fabric::CANVAS, SelfCollision::Off));
    let ball =
        (RigidBody::Dynamic, Collider::sphere(0.11), Mass(0.43), LinearVelocity(Vec3::Z * -12.0));
    let ball = rig.spawn((ball, GravityScale(0.0), Transform::from_xyz(0.1, 0.1, 3.0)));
    rig.cloth((
        sheet(1.0, 9),
        border(9),
        Fabric::CANVAS,
        level(0.0).with_translation(Vec3::X * 9.0),
    ));
    let plank = (RigidBody::Dynamic, Collider::cuboid(1.6, 0.05, 0.2), Mass(0.3));
    let plank = rig.spawn((plank, Transform::from_xyz(9.9, 0.03, 0.0)));
    play(&mut rig, 36, USUAL);
    let (velocity, spin) = (velocity_of(&rig, ball), rig.get::<AngularVelocity>(plank).0);
    println!(
        "the ball leaves at {velocity} from {}, and the plank spins at {spin}",
        rig.get::<Position>(ball).0
    );
    assert!((0.0..12.0).contains(&velocity.z) && rig.get::<Position>(ball).z > -0.1);
    assert!(spin.z < -1.0 && spin.z.abs() > 2.0 * spin.xy().length());
}

#[test]
fn a_parachute_slows_its_load_to_the_speed_that_its_drag_gives() {
    let mut rig = avian_rig();
    let [canopy, cargo] = games::parachute(rig.world_mut(), 0.0, sized(12, 4));
    rig.insert(canopy, (ClothReadback::default(), SelfCollision::Off));
    play(&mut rig, 90, USUAL);
    let before = rig.get::<Position>(cargo).y;
    play(&mut rig, 60, USUAL);
    let shadow: f32 =
        rig.triangles(canopy).iter().map(|it| area_of(it.map(|it| it.with_y(0.0)))).sum();
    let weight =
        9.81 * (games::CARGO_MASS + Fabric::SILK.density * rig.get::<ClothInfo>(canopy).area());
    // A plate meets the air face on, and a dome of the same shadow less so.
    let of_plate = (2.0 * weight / (1.2 * Fabric::SILK.drag * shadow)).sqrt();
    let speed = before - rig.get::<Position>(cargo).y;
    println!("{speed} m/s under {shadow} m², where a plate gives {of_plate}");
    assert!((0.9..1.45).contains(&(speed / of_plate)) && shadow > 0.8);
    assert!(center(&rig.positions(canopy)).y > rig.get::<Position>(cargo).y + 1.0);
}

#[test]
fn a_box_falls_freely_once_its_hammock_is_gone() {
    let mut rig = avian_rig();
    let cloth = pinned_hammock(&mut rig);
    let cargo = spawn_box(&mut rig, -0.1, Mass(1.0));
    play(&mut rig, 30, LATE);
    rig.world_mut().despawn(cloth);
    play(&mut rig, 3, 1);
    let before = velocity_of(&rig, cargo);
    play(&mut rig, 12, 1);
    assert!((velocity_of(&rig, cargo) - before).distance(Vec3::Y * -9.81 * 0.2) < 1e-3);
    assert!(rig.world().get::<ClothPush>(cargo).is_none());
}

#[test]
fn a_worn_cloth_does_not_propel_the_body_that_it_is_pinned_to_and_a_spinning_ball_is_still_caught()
{
    let mut rig = avian_rig();
    rig.insert_resource(Gravity::ZERO);
    let boat =
        rig.spawn((RigidBody::Dynamic, Collider::sphere(0.3), Mass(0.5), Transform::IDENTITY));
    rig.cloth((sheet(0.8, 9), Pins::above(0.4).attached_to(boat), ClothRole::Worn, level(0.32)));
    rig.cloth((sheet(1.0, 9), border(9), Fabric::CANVAS, Transform::from_xyz(9.0, 0.0, 0.0)));
    let flight = (LinearVelocity(Vec3::Z * -15.0), AngularVelocity(Vec3::X * 170.0));
    let ball = rig.spawn((
        RigidBody::Dynamic,
        Collider::sphere(0.05),
        Mass(0.05),
        flight,
        Transform::from_xyz(9.0, 0.0, 2.0),
    ));
    play(&mut rig, 24, 1);
    assert!(velocity_of(&rig, boat) == Vec3::ZERO && velocity_of(&rig, ball).z > -1.0);
}
