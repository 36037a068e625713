//! Bursts. Thousands of circles at one point have millions of overlaps, so they become a *crowd*: for a moment its
//! members pass through each other, while they drift to places that have room.

mod census;
mod drift;
mod layout;

pub(super) use census::Census;
pub(super) use drift::Crowds;
