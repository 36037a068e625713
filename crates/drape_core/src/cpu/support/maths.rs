//! Symmetric 3×3 matrices, angles, and the friction that all contacts share.

use std::f32::consts::{FRAC_PI_2, PI};

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use crate::{
    abi::{ATAN_1ST, ATAN_3RD, ATAN_5TH, ATAN_7TH, ATAN_9TH, ATAN_11TH, LEAST_PIVOT_SHARE, TINY},
    simd::lanes::*,
};

/// `atan(x) / x` in powers of `x²` from 0 to 1, highest first.
const ARCTANGENT: [f32; 6] = [ATAN_11TH, ATAN_9TH, ATAN_7TH, ATAN_5TH, ATAN_3RD, ATAN_1ST];

/// One symmetric 3×3 matrix for each lane.
#[derive(Clone, Copy)]
pub(crate) struct Symmetric<S: Simd, F: ExtractToken<S = S> = Floats<S>> {
    pub diagonal: [F; 3],
    /// Entries 01, 12 and 20.
    pub coupling: [F; 3],
}

impl<S: Simd, F: Lanes<S>> Symmetric<S, F> {
    #[inline(always)]
    pub fn row(self, k: usize) -> Vectors<S, F> {
        Vectors(three!(l => match (l + 3 - k) % 3 {
            0 => self.diagonal[k],
            1 => self.coupling[k],
            _ => self.coupling[l],
        }))
    }

    #[inline(always)]
    pub fn multiply(self, vector: Vectors<S, F>) -> Vectors<S, F> {
        Vectors(three!(k => self.row(k).dot(vector)))
    }

    /// Solves a positive definite system by elimination, as `maths.wgsl` does.
    #[inline(always)]
    pub fn solve(self, right: Vectors<S, F>) -> Vectors<S, F> {
        let Vectors(right) = right;
        long_body!(right[0].token(), {
            let Self { diagonal, coupling } = self;
            let per_first = diagonal[0].recip();
            let from_first = [-coupling[0] * per_first, -coupling[2] * per_first];
            // Rounding must not turn a small pivot negative.
            let per_second = from_first[0]
                .mul_add(coupling[0], diagonal[1])
                .max(diagonal[1] * LEAST_PIVOT_SHARE)
                .recip();
            let coupled = from_first[0].mul_add(coupling[2], coupling[1]);
            let from_second = -coupled * per_second;
            let third_pivot = from_second
                .mul_add(coupled, from_first[1].mul_add(coupling[2], diagonal[2]))
                .max(diagonal[2] * LEAST_PIVOT_SHARE);

            let second_right = from_first[0].mul_add(right[0], right[1]);
            let z = from_second.mul_add(second_right, from_first[1].mul_add(right[0], right[2]))
                / third_pivot;
            let y = from_second.mul_add(z, second_right * per_second);
            let x = from_first[0].mul_add(y, from_first[1].mul_add(z, right[0] * per_first));
            Vectors([x, y, z])
        })
    }
}

/// For a `slope` from -1 to 1.
#[inline(always)]
pub(crate) fn atan<S: Simd, F: Lanes<S>>(slope: F) -> F {
    let (square, mut series) = (slope * slope, F::splat(slope.token(), ARCTANGENT[0]));
    for &term in &ARCTANGENT[1..] {
        series = series.mul_add(square, term);
    }
    series * slope
}

#[inline(always)]
pub(crate) fn atan2<S: Simd, F: Lanes<S>>(y: F, x: F) -> F {
    shared_body!(y.token(), {
        let (rise, run) = (y.abs(), x.abs());
        let octant = atan(rise.min(run) / rise.max(run));
        let quadrant = rise.simd_gt(run).select(-octant + FRAC_PI_2, octant);
        x.simd_lt(0.0).select(-quadrant + PI, quadrant).copysign(y)
    })
}

#[inline(always)]
pub(crate) fn transform<S: Simd>(matrix: Mat3, vectors: Vectors<S>) -> Vectors<S> {
    shared_body!(vectors.0[0].simd, {
        Vectors(three!(axis => Vectors::splat(vectors.0[0].simd, matrix.row(axis)).dot(vectors)))
    })
}

#[inline(always)]
pub(crate) fn safe_length<S: Simd, F: Lanes<S>>(vector: Vectors<S, F>) -> F {
    vector.square().max(TINY).sqrt()
}

#[inline(always)]
pub(crate) fn shortened<S: Simd>(vector: Vectors<S>, longest: Floats<S>) -> Vectors<S> {
    vector * (longest / safe_length(vector)).min(1.0)
}

#[inline(always)]
pub(crate) fn along_surface<S: Simd>(vector: Vectors<S>, normal: Vectors<S>) -> Vectors<S> {
    normal.mul_add(-vector.dot(normal), vector)
}

/// The way to `point` from the nearest point of a segment.
#[inline(always)]
pub(crate) fn from_segment<S: Simd>(point: Vectors<S>, start: Vec3, end: Vec3) -> Vectors<S> {
    let (simd, edge) = (point.0[0].simd, end - start);
    let arm = point - Vectors::splat(simd, start);
    let share = arm.dot(Vectors::splat(simd, edge / edge.length_squared().max(TINY)));
    Vectors::splat(simd, -edge).mul_add(share.max(0.0).min(1.0), arm)
}

/// The correction that lifts `motion` by `depth` along `normal`, with Coulomb friction.
#[inline(always)]
pub(crate) fn contact_correction<S: Simd>(
    motion: Vectors<S>,
    normal: Vectors<S>,
    depth: Floats<S>,
    friction: f32,
) -> Vectors<S> {
    normal * depth - shortened(along_surface(motion, normal), depth * friction)
}

/// The rotation by a scaled axis, of half a turn at most. It has the series of `maths.wgsl`, since
/// `sin` differs between platforms.
pub(crate) fn rotation_of(turn: Vec3) -> Quat {
    let square = 0.25 * turn.length_squared();
    let series = |divisors: &[f32]| divisors.iter().fold(1.0, |sum, it| 1.0 - square / it * sum);
    let sine_share = series(&[42.0, 20.0, 6.0]);
    Quat::from_vec4((0.5 * sine_share * turn).extend(series(&[56.0, 30.0, 12.0, 2.0]))).normalize()
}

#[cfg(test)]
mod tests {
    use fearless_simd::Level;

    use super::*;

    #[test]
    fn angles_match_the_standard_library_all_round_the_circle() {
        for step in -3000..=3000 {
            let (y, x) = (step as f32 * 1.047e-3).sin_cos();
            let angle = in_lanes!(Level::new(), simd =>
                atan2(Floats::splat(simd, 3.0 * y), Floats::splat(simd, 3.0 * x))[0]);
            assert!((angle - y.atan2(x)).abs() < 3e-6, "{angle}");
        }
    }
}
