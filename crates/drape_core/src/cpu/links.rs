//! The lengths of a wave of links.

use fearless_simd::prelude::*;

use super::{
    cloth::Wave,
    support::{ChunkRows, Half, RowTable, safe_length},
};
use crate::simd::lanes::*;

/// In m: added to a gap and taken off again. A straight rope would otherwise show a fading ripple down to the subnormal
/// numbers, which processors are slow on.
const ROUNDING: f32 = 1.0 / 16384.0;

/// Gives the greatest strain that it takes back. A further sweep `skips_springs`, which it would stiffen.
pub(super) fn pull_links<S: Simd>(
    simd: S,
    wave: Wave,
    seconds: f32,
    rows: &mut RowTable,
    skips_springs: bool,
) -> f32 {
    apart!(simd, {
        let mut worst = S::f32s::splat(simd, 0.0);
        for index in 0..wave.chunk_count::<S>() {
            let chunk = wave.chunk(simd, index);
            let ends = two!(k => chunk.offsets(k));
            let starts = two!(k => ChunkRows::gather(simd, rows, ends[k], Half::Position));
            let velocities = two!(k => ChunkRows::gather(simd, rows, ends[k], Half::Velocity));
            let gap =
                (velocities[1] - velocities[0]).mul_add(seconds, starts[1] - starts[0]).vectors();
            let gap = Vectors(three!(axis => (gap.0[axis] + ROUNDING) - ROUNDING));
            let weights = two!(k => starts[k].split().1);

            let [length, compliance] = two!(k => chunk.load(&chunk.batch.shape[k]));
            let (apart, both) = (safe_length(gap), weights[0] + weights[1]);
            let weight = compliance.mul_add((seconds * seconds).recip(), both);
            let is_solved = weight.simd_gt(0.0)
                & (S::mask32s::splat(simd, !skips_springs) | compliance.simd_eq(0.0));
            let share = or_zero(is_solved, (apart - length) / weight) / apart;
            two!(k => ChunkRows::new(gap * (share * weights[k]))
                .add_to_velocities([1.0, -1.0][k] / seconds, rows, ends[k]));
            worst = worst.max(share * both);
        }
        worst.reduce_max()
    })
}
