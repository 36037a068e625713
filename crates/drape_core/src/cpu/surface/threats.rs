//! Finds the pairs that a substep takes too near. `gpu/surface/threats.wgsl` explains it.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::{
    meetings::Batch,
    nearest::{Nearest, TOUCHING},
    sides::{ParticleId, Sides},
    tangles::is_exempt,
};
use crate::simd::lanes::*;

/// The share of their reach that no substep may bring a pair within.
pub(super) const FLOOR: f32 = 0.1;
/// The share within which the first round lets a pair come no nearer, whether or not it would cross.
pub(super) const SOFT_FLOOR: f32 = 0.4;

/// A pair that the substep may have taken through each other.
pub(super) struct Threat {
    pub particles: [ParticleId; 4],
    /// As in `Nearest`, where they are about to meet.
    pub weights: [f32; 4],
    /// What the gap there lacks at the substep's end.
    pub push: Vec3,
}

#[inline(always)]
pub(super) fn find_threats<S: Simd>(
    simd: S,
    sides: &Sides,
    (batch, is_soft): (&Batch, bool),
    threats: &mut Vec<Threat>,
) {
    apart(
        simd,
        #[inline(always)]
        || {
            let [start, motion] = sides.courses(&sides.paths(simd, batch.offsets()));
            let (reach, whole) = (batch.reach.load(simd), Floats::splat(simd, 1.0));
            let is_used = reach.simd_gt(0.0);
            let (mut lanes, [time, gap_at_start]) =
                start.may_cross(&motion, reach * FLOOR, is_used);
            if !lanes.any_true() && !is_soft {
                return;
            }
            let Nearest { weights, normal, distance } =
                start.moved(&motion, lanes.select(time, whole)).nearest();
            let kept = match is_soft {
                true => (reach * SOFT_FLOOR).min(gap_at_start),
                false => reach * (2.0 * FLOOR),
            };
            let depth = kept - start.moved(&motion, whole).mix(&weights).dot(normal);
            if is_soft {
                lanes |= is_used & depth.simd_gt(0.0) & distance.simd_gt(TOUCHING);
            }
            for lane in set_bits(lanes.to_bitmask()).filter(|&it| !is_exempt(sides, batch, it)) {
                let push = depth[lane].max(0.0) * Vec3::from(three!(axis => normal.0[axis][lane]));
                // A cloth that has blown up must not take others with it.
                threats.extend(push.is_finite().then(|| Threat {
                    particles: four!(k => [sides.ids[sides.side_of(k)][0], batch.offsets[k][lane]]),
                    weights: four!(k => weights[k][lane]),
                    push,
                }));
            }
        },
    );
}
