//! Chooses the substeps that keep a cloth from stretching.
//!
//! One sweep passes a load on by about one cell. Without tethers, the strain that remains is in
//! proportion to `gravity · span · (substep / cell)²`, so the substep must shrink with the cell.

use crate::cloth::build::BakedCloth;

/// Substeps a second: 10 at 60 Hz, which is enough for any cloth that hangs from tethers.
const LEAST_RATE: f32 = 600.0;
/// Substeps a second: 48 at 60 Hz. Finer cloth stretches rather than slow the game further.
const GREATEST_RATE: f32 = 2880.0;
/// The rate per `√(gravity · span) / cell` at which a sheet on a sphere stretches under 5%.
const RATE_PER_FINENESS: f32 = 14.0;
const EARTH_GRAVITY: f32 = 9.81;

/// The substeps a second that a cloth needs.
#[derive(Clone, Copy)]
pub(crate) struct SubstepDemand(f32);

impl SubstepDemand {
    pub const LEAST: Self = Self(LEAST_RATE);

    pub fn of(baked: &BakedCloth) -> Self {
        let is_loose =
            |&it: &usize| baked.tethers[it][0].is_none() && baked.pin_groups[it].is_none();
        let loose: Vec<usize> = (0..baked.positions.len()).filter(is_loose).collect();
        let Some(&first) = loose.first() else { return Self::LEAST };

        let start = (baked.positions[first], baked.positions[first]);
        let points = loose.iter().map(|&it| baked.positions[it]);
        let (low, high) = points.fold(start, |(low, high), it| (low.min(it), high.max(it)));
        let cell = loose.iter().map(|&it| baked.sizes[it]).sum::<f32>() / loose.len() as f32;
        if cell == 0.0 {
            return Self::LEAST;
        }
        let fineness = (EARTH_GRAVITY * low.distance(high)).sqrt() / cell;
        Self((RATE_PER_FINENESS * fineness).clamp(LEAST_RATE, GREATEST_RATE))
    }

    pub fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    pub fn substeps(self, step_seconds: f32) -> u32 {
        // The allowance keeps 10.000001 from rounding up to 11.
        ((self.0 * step_seconds - 1e-3).ceil() as u32)
            .clamp(1, crate::cloth::authoring::MAX_SUBSTEPS)
    }
}
