//! A circle as a rigid body.

use bevy_math::prelude::*;

/// A circle's motion and material. Its position is in the [`Disc`](crate::voronoi::Disc) of the same index.
#[derive(Clone, Copy, Default)]
pub struct Body {
    pub velocity: Vec2,
    /// The speed of the circle's rim, anticlockwise. Unlike an angular speed, it needs no moment of inertia.
    pub rim_speed: f32,
    /// Zero for walls, fixed circles and empty slots.
    pub inverse_mass: f32,
    pub restitution: f32,
    pub friction: f32,
    /// The angle in radians that the circle turned by in the last step.
    pub turn: f32,
}

impl Body {
    /// Whether forces and contacts move the circle.
    #[inline]
    pub fn is_free(&self) -> bool {
        self.inverse_mass > 0.0
    }
}
