//! Applies painted stiffness and mass to a baked cloth.

use bevy_math::prelude::*;

use super::{
    baked_cloth::{BakedCloth, BakedPaint},
    elements::Element,
};
use crate::abi::Guide;

/// The paint of a particle that has none: its max distance in m, and its factors on stiffness and mass.
pub const UNPAINTED: Vec3 = Vec3::new(Guide::UNLIMITED, 1.0, 1.0);

impl BakedCloth {
    /// Paints a cloth that was just baked. `paint` has a value like [`UNPAINTED`] for each particle, or none.
    pub fn apply_paint(&mut self, paint: &[Vec3]) {
        if paint.iter().all(|it| it.yz() == Vec2::ONE) {
            return;
        }
        let (stiffnesses, masses): (Vec<f32>, Vec<f32>) =
            paint.iter().map(|it| (it.y, it.z)).unzip();
        let bare_mass: f32 = self.masses.iter().sum();
        self.masses.iter_mut().zip(&masses).for_each(|(mass, factor)| *mass *= factor);
        let lightest = masses.iter().copied().fold(f32::MAX, f32::min);
        for element in &mut self.elements {
            if let Element::Link { ends: [a, b], compliance, .. } = element {
                *compliance /= stiffnesses[*a as usize].midpoint(stiffnesses[*b as usize]);
            }
        }
        self.paint = BakedPaint {
            tether_load: self.tether_load(&stiffnesses, &masses),
            mass_ratio: self.masses.iter().sum::<f32>() / (bare_mass * lightest),
            factors: paint.iter().map(|it| it.yz()).collect(),
        };
    }

    /// A particle's painted factors on stiffness and on mass.
    pub fn factors_of(&self, particle: u32) -> Vec2 {
        self.paint.factors.get(self.original_of(particle) as usize).copied().unwrap_or(Vec2::ONE)
    }

    /// The painted factor on the stiffness of the triangle with these corners.
    pub(crate) fn stiffness_of(&self, corners: [u32; 3]) -> f32 {
        corners.into_iter().map(|it| self.factors_of(it).x).sum::<f32>() / 3.0
    }

    /// Hangs a strip along each way to the pins, once painted and once bare, and compares their stretch. Tethers that
    /// allowed less than the greatest ratio would keep a heavy hem or a soft band from stretching the fabric.
    fn tether_load(&self, stiffnesses: &[f32], masses: &[f32]) -> f32 {
        let depth = |it: usize| self.tethers[it][0].map_or(0.0, |it| it.length);
        let mut downwards: Vec<usize> = (0..masses.len()).filter(|&it| depth(it) > 0.0).collect();
        downwards.sort_by(|&a, &b| depth(a).total_cmp(&depth(b)));
        let above = |particle: usize| {
            let around = self.fans.of(particle as u32).as_flattened().iter().map(|&it| it as usize);
            around.filter(move |&it| depth(it) < depth(particle))
        };
        // In each `Vec2`, x is painted and y is bare.
        let between =
            |factors: &[f32], a: usize, b: usize| Vec2::new(factors[a].midpoint(factors[b]), 1.0);
        let weight =
            |low: usize, high: usize| between(masses, low, high) * (depth(low) - depth(high));

        let mut loads = vec![Vec2::ZERO; masses.len()];
        for &low in downwards.iter().rev() {
            for high in above(low) {
                loads[high] = loads[high].max(loads[low] + weight(low, high));
            }
        }
        let (mut stretches, mut greatest) = (vec![Vec2::ZERO; masses.len()], None::<f32>);
        for &low in &downwards {
            let fall = |high: usize| depth(low) - depth(high);
            let slope =
                |high: usize| fall(high) / self.positions[low].distance(self.positions[high]);
            let Some(high) = above(low).max_by(|&a, &b| slope(a).total_cmp(&slope(b))) else {
                continue;
            };
            let strain = (loads[low] + 0.5 * weight(low, high)) / between(stiffnesses, low, high);
            stretches[low] = stretches[high] + strain * fall(high);
            let ratio = stretches[low].x / stretches[low].y;
            greatest = Some(greatest.map_or(ratio, |it| it.max(ratio)));
        }
        greatest.filter(|it| it.is_normal()).unwrap_or(1.0)
    }
}
