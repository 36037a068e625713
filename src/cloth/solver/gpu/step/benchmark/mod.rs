//! What serves only to measure the solver: no result of a game depends on it.

#[cfg(feature = "baseline")]
pub(super) mod baseline;
pub(super) mod traffic;
