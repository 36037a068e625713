//! Chooses where an overloaded cloth tears.

use bevy_math::prelude::*;

use super::tension::{Load, TensionGauge};
use crate::bake::{BakedCloth, Slit};

/// The end of a slit gives way at this many times less tension. Real fabric does so too, and it keeps a
/// tear running where it would otherwise fray into scraps.
const NOTCH_WEAKNESS: f32 = 3.0;
/// The most tears that grow at once. Each must be overloaded by this share of the worst, and lie this
/// many particle sizes from the others.
const MOST_CRACKS: usize = 2;
const LEAST_SHARE: f32 = 0.8;
const LEAST_SPACING: f32 = 4.0;
/// A tear runs by an edge for each time that it is overloaded, up to this many.
const LONGEST_RUN: f32 = 6.0;
/// The cosine to the tension beyond which an edge is not pulled apart, but along.
const STEEPEST_EDGE: f32 = 0.8;

impl TensionGauge {
    /// The slits of each tear that `load` makes in a fabric of `strength` N/m.
    pub fn find_tears(&mut self, baked: &BakedCloth, load: &Load, strength: f32) -> Vec<Vec<Slit>> {
        self.measure(baked, load);
        let mut is_notch = vec![false; baked.positions.len()];
        baked.tears.slits.as_flattened().iter().for_each(|&it| is_notch[it as usize] = true);
        baked.tears.originals.iter().for_each(|&it| is_notch[it as usize] = false);
        let tension = |it: u32| self.tensions[it as usize].iter().sum::<f32>();
        let is_free = |it: &u32| baked.pin_groups[*it as usize].is_none();
        let overload_at = |particle: u32| {
            tension(particle) / strength
                * if is_notch[particle as usize] { NOTCH_WEAKNESS } else { 1.0 }
        };
        let particles = (0..baked.positions.len() as u32).filter(is_free);
        let mut overloaded: Vec<(f32, u32)> =
            particles.map(|it| (overload_at(it), it)).filter(|it| it.0 > 1.0).collect();
        overloaded.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));

        let (mut cracks, mut starts) = (Vec::new(), Vec::<(f32, Vec3)>::new());
        for (overload, particle) in overloaded {
            if cracks.len() == MOST_CRACKS
                || starts.first().is_some_and(|it| overload < LEAST_SHARE * it.0)
            {
                break;
            }
            let here = baked.positions[particle as usize];
            let spacing = LEAST_SPACING * baked.sizes[particle as usize];
            if starts.iter().any(|it| it.1.distance(here) < spacing)
                || baked.joined_edges(particle).next().is_none()
                || (!is_notch[particle as usize] && self.mean_tension(baked, particle) <= strength)
            {
                continue;
            }
            let direction = self.direction_at(baked, load, particle);
            let slits = baked.crack(particle, direction, overload.min(LONGEST_RUN) as usize);
            if !slits.is_empty() {
                starts.push((overload, here));
                cracks.push(slits);
            }
        }
        cracks
    }
}

impl BakedCloth {
    /// The far end of each edge at a particle that still joins two triangles.
    fn joined_edges(&self, particle: u32) -> impl Iterator<Item = u32> {
        let ends = self.fans.of(particle).as_flattened();
        let is_shared = |&(index, end): &(usize, &u32)| ends[..index].contains(end);
        let shared = ends.iter().enumerate().filter(is_shared).map(|it| *it.1);
        shared.filter(move |&end| !self.is_slit(particle, end))
    }

    /// Up to `run` edges across `direction` from a particle: one way from a border or the end of a slit,
    /// and otherwise both.
    fn crack(&self, start: u32, direction: Vec3, run: usize) -> Vec<Slit> {
        let at = |it: u32| self.positions[it as usize];
        let next_from = |particle: u32, onward: Vec3| {
            let steepness =
                |end: u32, from: u32| (at(end) - at(from)).normalize().dot(direction).abs();
            (self.joined_edges(particle))
                .filter(|&end| {
                    (at(end) - at(particle)).dot(onward) >= 0.0
                        && steepness(end, particle) < STEEPEST_EDGE
                })
                .min_by(|&a, &b| steepness(a, start).total_cmp(&steepness(b, start)))
        };
        let Some(first) = next_from(start, Vec3::ZERO) else { return Vec::new() };
        let onward = (at(first) - at(start)).reject_from_normalized(direction);
        let is_enclosed = self.joined_edges(start).count() == self.fans.of(start).len();

        let mut slits = Vec::new();
        for way in [onward, -onward].into_iter().take(1 + usize::from(is_enclosed)) {
            let mut tip = start;
            for _ in 0..run {
                let Some(next) = next_from(tip, way) else { break };
                slits.push(self.slit_of(std::mem::replace(&mut tip, next), next));
            }
        }
        slits
    }
}
