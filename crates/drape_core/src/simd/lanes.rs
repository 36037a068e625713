//! Sixteen particles or elements side by side: numbers and vectors.
//!
//! Every function that takes lanes is `#[inline(always)]`, as is any closure in it. Otherwise it would
//! be compiled apart from the kernel that chose the instruction set, for the baseline one. Only
//! exactly rounded operations are used, so processors with fused multiply-add agree to the bit.

use std::ops::{Add, Mul, Neg, Sub};

use bevy_math::Vec3;
use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x16, mask32x16, prelude::*};

pub(crate) const LANES: usize = 16;
pub(crate) type Floats<S> = f32x16<S>;
pub(crate) type Mask<S> = mask32x16<S>;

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
pub(crate) fn or_zero<S: Simd>(mask: Mask<S>, value: Floats<S>) -> Floats<S> {
    mask.select(value, Floats::splat(value.simd, 0.0))
}

/// Without an aligned local, the compiler spills the caller's vectors across cache lines.
#[inline(always)]
pub(crate) fn align_stack() {
    std::hint::black_box(&Column::default());
}

/// Runs a kernel, compiled for the instruction set of `$level`.
macro_rules! in_lanes {
    ($level:expr, $simd:ident => $kernel:expr) => {
        fearless_simd::dispatch!($level, $simd => {
            $crate::simd::lanes::align_stack();
            $kernel
        })
    };
}
pub(crate) use in_lanes;

/// Compiles rarer work as a function of its own, where it cannot crowd the caller's registers.
#[inline(never)]
pub(crate) fn apart<S: Simd, R>(simd: S, work: impl FnOnce() -> R) -> R {
    simd.vectorize(
        #[inline(always)]
        || {
            align_stack();
            work()
        },
    )
}

/// The body of a function that is long or much used. With debug assertions it is compiled [`apart`]:
/// inlined, their checks would take the compiler minutes.
macro_rules! long_body {
    ($simd:expr, $body:block) => {{
        #[cfg(debug_assertions)]
        let result = $crate::simd::lanes::apart(
            $simd,
            #[inline(always)]
            || $body,
        );
        #[cfg(not(debug_assertions))]
        let result = $body;
        result
    }};
}
pub(crate) use long_body;

/// The lanes whose bits are set, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lane)
    })
}

#[derive(Clone, Copy)]
pub(crate) struct Vectors<S: Simd>(pub [Floats<S>; 3]);

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    pub fn splat(simd: S, vector: Vec3) -> Self {
        Self(three!(axis => Floats::splat(simd, vector[axis])))
    }

    #[inline(always)]
    pub fn load(simd: S, columns: &[Column]) -> Self {
        Self(three!(axis => columns[axis].load(simd)))
    }

    #[inline(always)]
    pub fn columns(self) -> [Column; 3] {
        three!(axis => self.0[axis].into())
    }

    #[inline(always)]
    pub fn extend(self, last: Floats<S>) -> [Floats<S>; 4] {
        [self.0[0], self.0[1], self.0[2], last]
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Floats<S> {
        let ([x, y, z], other) = (self.0, other.0);
        z.mul_add(other[2], y.mul_add(other[1], x * other[0]))
    }

    #[inline(always)]
    pub fn square(self) -> Floats<S> {
        self.dot(self)
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        let (a, b) = (self.0, other.0);
        Self(three!(k => a[(k + 1) % 3].mul_sub(b[(k + 2) % 3], a[(k + 2) % 3] * b[(k + 1) % 3])))
    }

    /// `self * factor + other`.
    #[inline(always)]
    pub fn mul_add(self, factor: impl SimdInto<Floats<S>, S>, other: Self) -> Self {
        let factor = factor.simd_into(self.0[0].simd);
        Self(three!(axis => self.0[axis].mul_add(factor, other.0[axis])))
    }

    /// `self` in the lanes of `mask`, and `other` in the rest.
    #[inline(always)]
    pub fn or_else(self, mask: Mask<S>, other: Self) -> Self {
        Self(three!(axis => mask.select(self.0[axis], other.0[axis])))
    }
}

impl<S: Simd> Add for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(three!(axis => self.0[axis] + other.0[axis]))
    }
}

impl<S: Simd> Sub for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(three!(axis => self.0[axis] - other.0[axis]))
    }
}

impl<S: Simd> Neg for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(three!(axis => -self.0[axis]))
    }
}

impl<S: Simd, F: SimdInto<Floats<S>, S>> Mul<F> for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: F) -> Self {
        let factor = factor.simd_into(self.0[0].simd);
        Self(three!(axis => self.0[axis] * factor))
    }
}
