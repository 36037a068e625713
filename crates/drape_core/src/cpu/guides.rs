//! Keeps particles near their animated pose. `guides.wgsl` explains the steps.

use fearless_simd::prelude::*;

use super::{
    cloth::{CpuCloth, Goals, Tile, set_lane},
    support::{Particles, shortened},
};
use crate::{abi::ClothParams, simd::lanes::*};

/// Refills `goals` with the animated pose of each pack of a tile during this step.
#[inline(always)]
pub(super) fn find_goals(cloth: &CpuCloth, tile: &Tile, goals: &mut Vec<Goals>) {
    goals.resize(tile.rests.len(), Goals::default());
    let (ends, starts) = cloth.anchors.split_at(cloth.params.anchor_count as usize);
    for (pack, guides) in
        goals.iter_mut().zip(cloth.guides[tile.first..][..tile.count].chunks(LANES))
    {
        for (lane, guide) in guides.iter().enumerate() {
            let start = guide.mix(|it| starts[it].transform_point3a(guide.rest.into()));
            let end = guide.mix(|it| ends[it].transform_point3a(guide.rest.into()));
            let normal = guide.mix(|it| ends[it].transform_vector3a(guide.normal.into()));
            set_lane(&mut pack.start, lane, start.into());
            set_lane(&mut pack.travel, lane, (end - start).into());
            set_lane(&mut pack.normal, lane, normal.normalize_or_zero().into());
            pack.freedom.0[lane] = guide.freedom;
            pack.max_distance.0[lane] =
                (guide.freedom * cloth.params.max_distance).min(guide.max_distance);
        }
    }
}

/// Limits the particles' velocities by their goals. `progress` is the share of the step
/// at which the substep ends.
#[inline(always)]
pub(super) fn follow_goals<S: Simd>(
    particles: &mut Particles<S>,
    goals: &Goals,
    cloth: &ClothParams,
    progress: f32,
    seconds: f32,
) {
    let Particles { position, velocity, inverse_mass, .. } = *particles;
    let simd = inverse_mass.simd;
    let (normal, freedom) = (Vectors::load(simd, &goals.normal), goals.freedom.load(simd));
    let gap = (position - Vectors::load(simd, &goals.start))
        + Vectors::load(simd, &goals.travel).mul_add(-progress, velocity * seconds);
    let mut kept = gap * (freedom / (freedom + cloth.pull * seconds * seconds));
    kept = normal.mul_add((-freedom.mul_add(cloth.backstop, kept.dot(normal))).max(0.0), kept);
    kept = shortened(kept, goals.max_distance.load(simd));
    particles.velocity = velocity
        .or_else(inverse_mass.simd_eq(0.0), (kept - gap).mul_add(seconds.recip(), velocity));
}
