//! What the SIMD kernels of cloth and of circles share.

pub(crate) mod dispatch;
pub(crate) mod lanes;
pub(crate) mod native;
pub(crate) mod prefetch;
pub(crate) mod shuffles;
