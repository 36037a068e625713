//! Continuous collision detection (CCD): finds the *impacts*, the pairs that a substep takes too near.
//! `impact_zones.rs` resolves them, and `ccd.wgsl` explains the steps.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::{
    closest_points::{ClosestPoints, TimeOfImpact},
    pairs::{ClusterPair, PairBatch, is_exempt},
    primitives::ParticleId,
};
use crate::{
    abi::{CCD_FLOOR, CCD_SOFT_FLOOR, TOUCHING_DISTANCE},
    simd::lanes::*,
};

/// A pair that the substep may have taken through each other.
pub(super) struct Impact {
    pub particles: [ParticleId; 4],
    /// The weights of [`ClosestPoints`], where the two sides are about to meet.
    pub weights: [f32; 4],
    /// What the gap between those points lacks at the substep's end.
    pub push: Vec3,
}

/// Adds a batch's impacts to `impacts`. With `is_soft`, a pair that closes in within the soft floor is one too.
pub(super) fn find_impacts<S: Simd>(
    simd: S,
    sides: &ClusterPair,
    batch: &PairBatch,
    is_soft: bool,
    impacts: &mut Vec<Impact>,
) {
    apart!(simd, {
        let [start, motion] = sides.courses(&sides.paths(simd, batch.offsets()));
        let (reach, whole) = (batch.reach.load(simd), Floats::splat(simd, 1.0));
        let is_used = reach.simd_gt(0.0);
        let TimeOfImpact { may_cross: mut lanes, time, gap_at_start } =
            start.time_of_impact(&motion, reach * CCD_FLOOR, is_used);
        if !lanes.any_true() && !is_soft {
            return;
        }
        let ClosestPoints { weights, normal, distance } =
            start.moved(&motion, lanes.select(time, whole)).closest_points();
        let kept = match is_soft {
            true => (reach * CCD_SOFT_FLOOR).min(gap_at_start),
            false => reach * (2.0 * CCD_FLOOR),
        };
        let depth = kept - start.moved(&motion, whole).mix(&weights).dot(normal);
        if is_soft {
            lanes |= is_used & depth.simd_gt(0.0) & distance.simd_gt(TOUCHING_DISTANCE);
        }
        for lane in set_bits(lanes.to_bitmask()).filter(|&it| !is_exempt(sides, batch, it)) {
            let push = depth[lane].max(0.0) * Vec3::from(three!(axis => normal.0[axis][lane]));
            // A cloth that has blown up must not take others with it.
            impacts.extend(push.is_finite().then(|| Impact {
                particles: four!(k => [sides.ids[sides.side_of(k)][0], batch.offsets[k][lane]]),
                weights: four!(k => weights[k][lane]),
                push,
            }));
        }
    });
}
