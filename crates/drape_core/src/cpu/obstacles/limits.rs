//! What feature edges ask of particles: `feature_edges.rs` finds it, and `advance.rs` applies it.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::Nearby;
use crate::{
    abi::Particle,
    cpu::{bodies::Reaction, rows::Particles},
    simd::lanes::*,
};

/// One corner's part in a feature edge's contact. `least` is apart from how the collider carries it.
pub(super) struct Limit {
    /// Its particle's place in the tile, its obstacle, its facet, and the limits found before it.
    pub order: (usize, usize, u32, usize),
    pub particle: Particle,
    pub normal: Vec3,
    pub least: f32,
    pub push: f32,
    pub carried: Vec3,
    pub friction: f32,
}

/// Applies a pack's limits to its velocities.
#[inline(always)]
pub(crate) fn apply_limits<S: Simd>(
    simd: S,
    (pack, particles): (usize, &mut Particles<S>),
    (nearby, reactions): (&Nearby, &[Reaction]),
    seconds: f32,
) {
    if !nearby.limits.is_empty() {
        let mut velocities = particles.velocity.columns();
        limit_velocities((nearby, reactions), pack, &mut velocities, seconds);
        particles.velocity = Vectors::load(simd, &velocities);
    }
}

#[inline(never)]
fn limit_velocities(
    (Nearby { limits, obstacles }, reactions): (&Nearby, &[Reaction]),
    pack: usize,
    velocities: &mut [Column; 3],
    seconds: f32,
) {
    let first = limits.partition_point(|it| it.order.0 / LANES < pack);
    let mut pushes = [Vec3::ZERO; LANES];
    // A chunk has the limits that one obstacle sets one particle.
    let chunks = limits[first..].chunk_by(|a, b| a.order.0 == b.order.0 && a.order.1 == b.order.1);
    for chunk in chunks.take_while(|it| it[0].order.0 / LANES == pack) {
        let (lane, (obstacle, _)) = (chunk[0].order.0 % LANES, &obstacles[chunk[0].order.1]);
        let before = pushes[lane];
        for limit in chunk {
            let velocity = Vec3::from(three!(axis => velocities[axis].0[lane]));
            let motion = velocity * seconds - limit.carried;
            let owed = limit.push - pushes[lane].dot(limit.normal).max(0.0);
            let depth = owed.max(limit.least - motion.dot(limit.normal));
            if depth > 0.0 {
                let slip = motion.reject_from_normalized(limit.normal);
                let correction =
                    depth * limit.normal - slip.clamp_length_max(limit.friction * depth);
                pushes[lane] += correction;
                three!(axis => velocities[axis].0[lane] += correction[axis] / seconds);
            }
        }
        // A body takes less of an impulse the more mass touches it, so a particle's must count once.
        if obstacle.recoils && pushes[lane] != before {
            obstacle.recoil_once(&chunk[0].particle, (pushes[lane] - before) / seconds, reactions);
        }
    }
}
