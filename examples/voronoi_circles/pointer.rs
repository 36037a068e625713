//! The left button drags a circle, or the view from empty space. The right one spawns a burst, and the wheel zooms.

use bevy::{
    input::mouse::{AccumulatedMouseScroll, MouseScrollUnit},
    prelude::*,
};
use bevy_drape::prelude::*;
use bevy_egui::input::EguiWantsInput;
use drape_support::circles::RADIUS;

use crate::view::View;

/// How far outside a circle a press still takes it, in logical pixels.
const GRACE: f32 = 6.0;
/// The share of its way to the pointer that a held circle goes in a step.
const PULL: f32 = 0.3;
/// A burst adds a tenth to the circles, and at least this many.
const LEAST_BURST: usize = 30;

#[derive(Resource, Default)]
struct Hand {
    grip: Option<Grip>,
    /// In the world.
    point: Vec2,
}

#[derive(Clone, Copy)]
enum Grip {
    Circle(Entity),
    /// The point of the world to keep under the pointer.
    World(Vec2),
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Hand>()
        .add_systems(Update, (follow_mouse, spawn_burst).chain())
        .add_systems(FixedUpdate, pull_circle);
}

fn follow_mouse(
    (mut hand, mut view): (ResMut<Hand>, ResMut<View>),
    (buttons, scroll): (Res<ButtonInput<MouseButton>>, Res<AccumulatedMouseScroll>),
    (window, egui): (Single<&Window>, Res<EguiWantsInput>),
    (world, settings): (Res<CircleWorld>, Res<CircleSettings>),
    circles: Query<(&Transform, &CircleBody)>,
) {
    hand.grip = hand.grip.filter(|_| buttons.pressed(MouseButton::Left));
    let (Some(cursor), Some(walls)) = (window.cursor_position(), settings.walls) else { return };
    let point =
        Vec2::new(view.shown.min.x, view.shown.max.y) + cursor * Vec2::new(1.0, -1.0) * view.pixel;
    hand.point = point.max(walls.min).min(walls.max);
    if let Some(Grip::World(held)) = hand.grip {
        view.pan += held - point;
    }
    if egui.wants_any_pointer_input() {
        return;
    }
    if buttons.just_pressed(MouseButton::Left) {
        let is_under_pointer = |&circle: &Entity| {
            circles.get(circle).is_ok_and(|(transform, body)| {
                transform.translation.truncate().distance(point) < body.radius + GRACE * view.pixel
            })
        };
        hand.grip = Some(
            world.cell_at(point).filter(is_under_pointer).map_or(Grip::World(point), Grip::Circle),
        );
    }
    let notches = scroll.delta.y / if scroll.unit == MouseScrollUnit::Pixel { 50.0 } else { 1.0 };
    let zoom = (view.zoom + 0.25 * notches).clamp(0.0, 10.0);
    let towards_pointer = (point - walls.center() - view.pan) * (1.0 - (view.zoom - zoom).exp2());
    view.pan = if zoom > 0.0 { view.pan + towards_pointer } else { Vec2::ZERO };
    view.zoom = zoom;
}

fn spawn_burst(
    mut commands: Commands,
    (hand, buttons, egui): (Res<Hand>, Res<ButtonInput<MouseButton>>, Res<EguiWantsInput>),
    circles: Query<&CircleBody, Without<FixedCircle>>,
) {
    if buttons.just_pressed(MouseButton::Right) && !egui.wants_any_pointer_input() {
        let model = circles.iter().last().copied().unwrap_or(CircleBody::new(RADIUS));
        let count = (circles.iter().len() / 10).max(LEAST_BURST);
        commands
            .spawn_batch(vec![(model, Transform::from_translation(hand.point.extend(0.0))); count]);
    }
}

fn pull_circle(
    (hand, time): (Res<Hand>, Res<Time>),
    mut circles: Query<(&mut Transform, &mut CircleVelocity, Has<FixedCircle>)>,
) {
    let Some(Grip::Circle(circle)) = hand.grip else { return };
    let Ok((mut transform, mut velocity, is_fixed)) = circles.get_mut(circle) else { return };
    let shift = (hand.point - transform.translation.truncate()) * PULL;
    // A fixed circle's velocity announces its move, which then is no jump however long it is.
    velocity.linear = shift / time.delta_secs();
    if is_fixed {
        transform.translation += shift.extend(0.0);
    }
}
