//! The limit on a bone's angle: a cone around its animated direction.

use bevy_math::{Vec3A, ops};

#[derive(Clone, Copy)]
pub struct Cone {
    sine: f32,
    pub(super) cosine: f32,
}

impl Cone {
    /// `half_angle` is in radians.
    pub fn new(half_angle: f32) -> Self {
        let (sine, cosine) = ops::sin_cos(half_angle);
        Self { sine, cosine }
    }

    /// Whether two vectors of any length are within the angle of each other.
    #[inline(always)]
    pub(super) fn holds(self, vector: Vec3A, axis: Vec3A) -> bool {
        let along = vector.dot(axis);
        let squares = vector.length_squared() * axis.length_squared();
        along * along.abs() >= self.cosine * self.cosine.abs() * squares
    }

    /// The direction of the cone's surface that is nearest to `vector`. `axis` has unit length.
    #[inline]
    pub(super) fn nearest_to(self, vector: Vec3A, axis: Vec3A) -> Vec3A {
        axis * self.cosine + (vector - axis * vector.dot(axis)).normalize_or_zero() * self.sine
    }
}
