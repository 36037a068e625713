//! The game builds Avian in `f32` or `f64`, and cloth is `f32` in both. Avian's own `AsF32` and
//! `AdjustPrecision` convert vectors; the first does not cover numbers.

use avian3d::math::Scalar;

#[allow(clippy::unnecessary_cast, reason = "it is needed in one of Avian's two precisions")]
pub(super) fn narrow(value: Scalar) -> f32 {
    value as f32
}
