//! The same circles in rapier2d, with its default solver, on one thread.

use bevy::math::{Rect, Vec2};
use drape_support::circles::{Layout, RADIUS, STEP_RATE};
use rapier2d::prelude::*;

/// Nothing sleeps, as in our timed steps.
pub fn world_of(layout: &Layout) -> PhysicsWorld {
    let theirs = |it: Vec2| Vector::from(it.to_array());
    let mut world = PhysicsWorld::new();
    world.gravity = theirs(layout.settings.gravity);
    world.integration_parameters.dt = STEP_RATE.recip();
    for &(position, body, velocity) in &layout.circles {
        let rigid_body = RigidBodyBuilder::dynamic()
            .translation(theirs(position))
            .linvel(theirs(velocity.linear))
            .angvel(velocity.angular)
            .can_sleep(false);
        let ball = ColliderBuilder::ball(body.radius)
            .restitution(body.restitution)
            .friction(body.friction);
        world.insert(rigid_body, ball);
    }
    let (walls, material) = (layout.settings.walls.unwrap_or(Rect::EMPTY), layout.circles[0].1);
    for side in [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y] {
        let half_size =
            Vec2::select(side.cmpeq(Vec2::ZERO), walls.half_size(), Vec2::ZERO) + 5.0 * RADIUS;
        let wall = ColliderBuilder::cuboid(half_size.x, half_size.y)
            .translation(theirs(walls.center() + side * (walls.half_size() + half_size)))
            .restitution(material.restitution)
            .friction(material.friction);
        world.insert_collider(wall, None);
    }
    world
}
