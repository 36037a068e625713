//! Circles that have come to rest sleep, in *patches* that wake as one. To awake circles a sleeping one is fixed, until
//! one that moves touches it.

mod islands;
mod patches;
mod rest;

pub(super) use patches::Patches;
pub(super) use rest::{has_rested, is_resting};
