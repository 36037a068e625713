//! Weighted sums of particles.

use bevy_math::prelude::*;

/// A weight under this is a rounding error.
const LEAST_WEIGHT: f32 = 1e-5;

/// Particles and their weights. These add up to one for a point, and to zero for a vector. Either follows the cloth
/// through any affine map.
#[derive(Debug, Clone, Default)]
pub struct Stencil(pub Vec<(u32, f32)>);

impl Stencil {
    pub fn add(&mut self, particle: u32, weight: f32) {
        match self.0.iter_mut().find(|it| it.0 == particle) {
            Some(known) => known.1 += weight,
            None => self.0.push((particle, weight)),
        }
    }

    /// Adds `weight` times the vector from `start` to `end`.
    pub fn add_edge(&mut self, start: u32, end: u32, weight: f32) {
        self.add(start, -weight);
        self.add(end, weight);
    }

    pub fn add_scaled(&mut self, other: &Self, factor: f32) {
        other.0.iter().for_each(|&(particle, weight)| self.add(particle, factor * weight));
    }

    /// Drops the weights that are only rounding, and keeps the sum.
    #[must_use]
    pub fn pruned(mut self) -> Self {
        let dropped = self.0.extract_if(.., |it| it.1.abs() < LEAST_WEIGHT);
        let rest: f32 = dropped.map(|it| it.1).sum();
        self.0.iter_mut().take(1).for_each(|it| it.1 += rest);
        self
    }

    pub fn applied_to(&self, positions: &[Vec3]) -> Vec3 {
        self.0.iter().map(|&(particle, weight)| weight * positions[particle as usize]).sum()
    }
}

impl FromIterator<(u32, f32)> for Stencil {
    fn from_iter<T: IntoIterator<Item = (u32, f32)>>(terms: T) -> Self {
        let mut sum = Self::default();
        terms.into_iter().for_each(|(particle, weight)| sum.add(particle, weight));
        sum.pruned()
    }
}

/// Of the `faces` around a point, each with its two edges from there, the one that reaches `offset` with the least
/// extrapolation, and the weights of its edges.
pub fn reach_among<T>(
    faces: impl Iterator<Item = (T, [Vec3; 2])>,
    offset: Vec3,
) -> Option<(T, Vec2)> {
    let reaches = faces.filter_map(|(face, [first, second])| {
        let normal = first.cross(second);
        let weights = Vec2::new(offset.cross(second).dot(normal), first.cross(offset).dot(normal))
            / normal.length_squared();
        let missed = (weights.x * first + weights.y * second).distance(offset) / offset.length();
        let cost = weights.abs().element_sum() + (1.0 - weights.element_sum()).abs() + missed;
        cost.is_finite().then_some((cost, face, weights))
    });
    reaches.min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| (it.1, it.2))
}
