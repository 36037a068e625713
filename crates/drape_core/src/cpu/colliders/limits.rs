//! Applies the *limits*, which are what feature edges ask of particles. `feature_edges.rs` finds them.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::{buffer::ColliderBuffer, candidates::TileColliders};
use crate::{cpu::support::Particles, simd::lanes::*};

/// Applies a pack's limits to its velocities.
#[inline(always)]
pub(crate) fn apply_limits<S: Simd>(
    simd: S,
    pack: usize,
    particles: &mut Particles<S>,
    found: &TileColliders,
    buffer: &ColliderBuffer,
    seconds: f32,
) {
    if !found.limits.is_empty() {
        let mut velocities = particles.velocity.columns();
        limit_velocities(found, buffer, pack, &mut velocities, seconds);
        particles.velocity = Vectors::load(simd, &velocities);
    }
}

#[inline(never)]
fn limit_velocities(
    TileColliders { candidates, limits }: &TileColliders,
    buffer: &ColliderBuffer,
    pack: usize,
    velocities: &mut [Column; 3],
    seconds: f32,
) {
    let first = limits.partition_point(|it| it.key.place / LANES < pack);
    let mut pushes = [Vec3::ZERO; LANES];
    // A chunk has the limits that one collider sets one particle.
    let chunks = limits[first..]
        .chunk_by(|a, b| a.key.place == b.key.place && a.key.candidate == b.key.candidate);
    for chunk in chunks.take_while(|it| it[0].key.place / LANES == pack) {
        let (lane, posed) = (chunk[0].key.place % LANES, &candidates[chunk[0].key.candidate].posed);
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
        if posed.is_felt() && pushes[lane] != before {
            posed.pass_on_once(&chunk[0].particle, (pushes[lane] - before) / seconds, buffer);
        }
    }
}
