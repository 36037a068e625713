//! Sixteen particles or elements side by side: numbers and vectors.
//!
//! Only exactly rounded operations are used, so processors with fused multiply-add agree to the bit.
//! `dispatch.rs` says how a function that takes lanes must be declared.

use std::ops::{Add, Mul, Neg, Sub};

use bevy_math::Vec3;
use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x16, mask32x16, prelude::*};

pub(crate) use super::dispatch::{apart, in_lanes, long_body, shared_body};

pub(crate) const LANES: usize = 16;
pub(crate) type Floats<S> = f32x16<S>;
pub(crate) type Mask<S> = mask32x16<S>;

/// Numbers side by side: [`Floats`], or a register of them.
pub(crate) trait Lanes<S: Simd>: SimdFloat<S, Element = f32> {}

impl<S: Simd, F: SimdFloat<S, Element = f32>> Lanes<S> for F {}

/// One number for each lane, in one cache line.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Column(pub [f32; LANES]);

/// An array of `$value` for `$k` from 0 to 2.
macro_rules! three {
    ($k:ident => $value:expr) => {
        [three!($k = 0, $value), three!($k = 1, $value), three!($k = 2, $value)]
    };
    ($k:ident = $index:literal, $value:expr) => {{
        let $k: usize = $index;
        $value
    }};
}
pub(crate) use three;

/// An array of `$value` for `$k` from 0 to 1.
macro_rules! two {
    ($k:ident => $value:expr) => {
        [three!($k = 0, $value), three!($k = 1, $value)]
    };
}
pub(crate) use two;

/// An array of `$value` for `$k` from 0 to 3.
macro_rules! four {
    ($k:ident => $value:expr) => {
        [
            three!($k = 0, $value),
            three!($k = 1, $value),
            three!($k = 2, $value),
            three!($k = 3, $value),
        ]
    };
}
pub(crate) use four;

impl Column {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Floats<S> {
        Floats::load_array_ref(simd, &self.0)
    }
}

impl<S: Simd> From<Floats<S>> for Column {
    #[inline(always)]
    fn from(lanes: Floats<S>) -> Self {
        Self(lanes.to_array())
    }
}

#[inline(always)]
pub(crate) fn or_zero<S: Simd, F: Lanes<S>>(mask: F::Mask, value: F) -> F {
    mask.select(value, F::splat(value.token(), 0.0))
}

/// The lanes whose bits are set, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lane)
    })
}

/// One vector for each lane, by axis.
#[derive(Clone, Copy)]
pub(crate) struct Vectors<S: Simd, F: ExtractToken<S = S> = Floats<S>>(pub [F; 3]);

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    pub fn splat(simd: S, vector: Vec3) -> Self {
        shared_body!(simd, { Self(three!(axis => Floats::splat(simd, vector[axis]))) })
    }

    #[inline(always)]
    pub fn load(simd: S, columns: &[Column]) -> Self {
        shared_body!(simd, { Self(three!(axis => columns[axis].load(simd))) })
    }

    #[inline(always)]
    pub fn columns(self) -> [Column; 3] {
        three!(axis => self.0[axis].into())
    }
}

impl<S: Simd, F: Lanes<S>> Vectors<S, F> {
    #[inline(always)]
    pub fn extend(self, last: F) -> [F; 4] {
        [self.0[0], self.0[1], self.0[2], last]
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> F {
        shared_body!(self.0[0].token(), {
            let ([x, y, z], other) = (self.0, other.0);
            z.mul_add(other[2], y.mul_add(other[1], x * other[0]))
        })
    }

    #[inline(always)]
    pub fn square(self) -> F {
        self.dot(self)
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        shared_body!(self.0[0].token(), {
            let (a, b) = (self.0, other.0);
            Self(
                three!(k => a[(k + 1) % 3].mul_sub(b[(k + 2) % 3], a[(k + 2) % 3] * b[(k + 1) % 3])),
            )
        })
    }

    /// `self * factor + other`.
    #[inline(always)]
    pub fn mul_add(self, factor: impl SimdInto<F, S>, other: Self) -> Self {
        shared_body!(self.0[0].token(), {
            let factor: F = factor.simd_into(self.0[0].token());
            Self(three!(axis => self.0[axis].mul_add(factor, other.0[axis])))
        })
    }

    /// `self` in the lanes of `mask`, and `other` in the rest.
    #[inline(always)]
    pub fn or_else(self, mask: F::Mask, other: Self) -> Self {
        shared_body!(self.0[0].token(), {
            Self(three!(axis => mask.select(self.0[axis], other.0[axis])))
        })
    }
}

impl<S: Simd, F: Lanes<S>> Add for Vectors<S, F> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        shared_body!(self.0[0].token(), { Self(three!(axis => self.0[axis] + other.0[axis])) })
    }
}

impl<S: Simd, F: Lanes<S>> Sub for Vectors<S, F> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        shared_body!(self.0[0].token(), { Self(three!(axis => self.0[axis] - other.0[axis])) })
    }
}

impl<S: Simd, F: Lanes<S>> Neg for Vectors<S, F> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        shared_body!(self.0[0].token(), { Self(three!(axis => -self.0[axis])) })
    }
}

impl<S: Simd, F: Lanes<S>, T: SimdInto<F, S>> Mul<T> for Vectors<S, F> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: T) -> Self {
        shared_body!(self.0[0].token(), {
            let factor: F = factor.simd_into(self.0[0].token());
            Self(three!(axis => self.0[axis] * factor))
        })
    }
}
