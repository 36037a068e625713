//! Finds the particles that a pull on a point of a cloth acts on.

use bevy_math::prelude::*;

use super::baked_cloth::BakedCloth;

/// With fewer particles within a grip's radius, their mean would lie far from the point.
const LEAST_PARTICLES: usize = 6;
/// One thread of the GPU walks all of a grip's particles in every substep.
const MOST_PARTICLES: usize = 256;

impl BakedCloth {
    /// Particles with weights that add up to one: those that fabric within `radius` joins to the point
    /// with these barycentric weights of `corners`, or else the corners themselves.
    pub fn grip(&self, corners: [u32; 3], barycentric: Vec3, radius: f32) -> Vec<(u32, f32)> {
        let barycentric = barycentric.max(Vec3::splat(1e-20));
        let at = |particle: u32| self.positions[particle as usize];
        let center = Mat3::from_cols(at(corners[0]), at(corners[1]), at(corners[2])) * barycentric
            / barycentric.element_sum();
        let weight_of = |it: u32| self.masses[it as usize] * (radius - at(it).distance(center));

        let nearest = corners[barycentric.max_position()];
        let mut grip = vec![(nearest, weight_of(nearest).max(0.0))];
        let mut visited = 0;
        while let Some(&(particle, _)) = grip.get(visited).filter(|_| grip.len() < MOST_PARTICLES) {
            for &next in self.fans_even_if_compact().of(particle).as_flattened() {
                if weight_of(next) > 0.0 && grip.iter().all(|it| it.0 != next) {
                    grip.push((next, weight_of(next)));
                }
            }
            visited += 1;
        }
        if grip.len() < LEAST_PARTICLES {
            let is_used = |it: &(u32, f32)| it.1 > 1e-6 * barycentric.max_element();
            grip = corners.into_iter().zip(barycentric.to_array()).filter(is_used).collect();
        }
        let sum: f32 = grip.iter().map(|it| it.1).sum();
        grip.iter_mut().for_each(|it| it.1 /= sum);
        grip
    }
}
