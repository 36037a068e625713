//! A sorting machine, which shows what a level is made of.
//!
//! Balls run from a funnel down a ramp. Its middle is a sieve, on a layer that only the blue ones meet. A roller throws
//! the green ones into a bin, where they sleep. The blue ones pass a wheel, and a sensor sends them back to the top.

use std::f32::consts::TAU;

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::circles::STEP_RATE;

pub const WALLS: Rect = Rect { min: Vec2::new(-4.0, -3.2), max: Vec2::new(4.0, 3.2) };
/// The layer of the green balls.
pub const GREEN: u32 = 1 << 1;
const BALL_RADIUS: f32 = 0.07;
const COLUMNS: u32 = 18;
const ROWS: u32 = 6;
/// The middle of the funnel's top row.
const SPOUT: Vec2 = Vec2::new(-2.0, 3.1);

/// Turns a fixed body, in radians a second.
#[derive(Component)]
struct Motor(f32);

pub fn plugin(app: &mut App) {
    app.add_systems(FixedUpdate, (run_motors, send_back));
}

pub fn spawn(commands: &mut Commands) {
    let segment = |start: [f32; 2], end: [f32; 2]| FixedSegment::new(start.into(), end.into());
    let at = |x: f32, y: f32| Transform::from_xyz(x, y, 0.0);
    commands.spawn_batch([
        segment([-4.0, 2.5], [-2.3, 1.5]),
        segment([-0.1, 2.4], [-1.7, 1.5]),
        segment([-4.0, 1.33], [-0.4, 0.5]),
        segment([1.5, 0.1], [2.2, -0.05]),
        segment([2.0, 0.0], [2.0, -2.2]),
        segment([2.0, -2.2], [3.2, -3.2]),
        segment([2.0, -0.6], [-1.1, -1.2]),
        segment([-1.5, -3.2], [-1.5, -1.9]),
    ]);
    commands.spawn((segment([-0.4, 0.5], [1.5, 0.1]), CircleLayers::new(1, !GREEN)));

    // One roller throws the green balls, and two turn a disc.
    let roller = (CircleBody::new(0.35).with_friction(1.0), FixedCircle);
    commands.spawn((roller, Motor(8.0), at(-1.3, -1.55)));
    commands.spawn_batch([-0.1, 0.7].map(|x| (roller, Motor(3.0), at(x, -2.8))));
    commands.spawn((CircleBody::new(0.4), at(0.3, -2.1)));
    for blade in [Vec2::X, Vec2::Y] {
        commands.spawn((
            FixedSegment::new(-0.7 * blade, 0.7 * blade).with_radius(0.03),
            Motor(-1.5),
            at(3.0, -1.2),
        ));
    }
    commands.spawn((CircleBody::new(0.5), FixedCircle, CircleSensor, at(3.5, -2.7)));

    // A bullet at 100 radii a step, in a cage without thickness.
    let corner =
        |index: u32| Vec2::new(2.5, 2.0) + Vec2::from_angle(TAU * (index % 5) as f32 / 5.0) * 0.9;
    commands.spawn_batch((0..5).map(move |it| FixedSegment::new(corner(it), corner(it + 1))));
    let velocity = Vec2::from_angle(1.0) * 100.0 * 0.05 * STEP_RATE;
    commands.spawn((
        CircleBody::elastic(0.05),
        CircleVelocity::new(velocity.x, velocity.y),
        at(2.5, 2.0),
    ));

    for index in 0..COLUMNS * ROWS {
        let place =
            Vec2::new((index % COLUMNS) as f32 - 0.5 * COLUMNS as f32, -((index / COLUMNS) as f32));
        let place = SPOUT + 2.2 * BALL_RADIUS * place + 0.01 * Vec2::from_angle(index as f32);
        let layers = CircleLayers::new(if index % 5 < 3 { GREEN } else { 1 }, u32::MAX);
        commands.spawn((
            CircleBody::new(BALL_RADIUS).with_rolling_resistance(0.03),
            layers,
            at(place.x, place.y),
        ));
    }
}

fn run_motors(time: Res<Time>, mut bodies: Query<(&mut Transform, &Motor)>) {
    bodies
        .iter_mut()
        .for_each(|(mut transform, motor)| transform.rotate_z(motor.0 * time.delta_secs()));
}

fn send_back(
    mut started: MessageReader<CircleContactStarted>,
    mut balls: Query<(&mut Transform, &mut CircleVelocity), Without<CircleSensor>>,
) {
    for entity in started
        .read()
        .filter(|it| it.is_sensed)
        .flat_map(|it| it.other.into_iter().chain([it.circle]))
    {
        if let Ok((mut transform, mut velocity)) = balls.get_mut(entity) {
            transform.translation =
                (SPOUT + Vec2::X * (transform.translation.y * 100.0).sin()).extend(0.0);
            *velocity = default();
        }
    }
}
