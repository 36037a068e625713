//! How far cloth keeps from colliders.

use fearless_simd::prelude::*;

use crate::{
    abi::{AMPLE_CLEARANCE, CLEARANCE_SHARE},
    simd::lanes::*,
};

/// In m: out of any range, and its square is still finite.
pub(crate) const FAR: f32 = 1e15;

/// In m, for particles of this `size` in a fabric of this `thickness`.
#[inline(always)]
pub(crate) fn clearance_of<S: Simd>(size: Floats<S>, thickness: f32) -> Floats<S> {
    (size * CLEARANCE_SHARE).min(AMPLE_CLEARANCE).max(thickness)
}
