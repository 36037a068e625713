//! The stages of a step, and their times.

use std::time::Duration;

/// The parts of a step, on either backend.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClothStage {
    /// Aiming the pins and weighing the air.
    Begin,
    /// Building the spatial hash, and on the GPU its adjacency lists.
    Hash,
    /// The pressure in closed cloths.
    Gas,
    /// Stretch and bending.
    Patches,
    /// Grabs, seams, forces on points, and the bodies that cloth pushes.
    Stitches,
    /// Cloth against cloth.
    Contacts,
    /// Triangles against colliders that could slip between their corners.
    Ridges,
    /// Gravity, air, tethers, colliders and motion.
    Advance,
    /// Keeping surfaces from crossing, in `SelfCollision::Surface`.
    Guard,
    /// Bounds and mean velocity.
    Measure,
}

impl ClothStage {
    /// Every stage.
    pub const ALL: &[Self] = &[
        Self::Begin,
        Self::Hash,
        Self::Gas,
        Self::Patches,
        Self::Stitches,
        Self::Contacts,
        Self::Ridges,
        Self::Advance,
        Self::Guard,
        Self::Measure,
    ];
}

/// The time that each stage of a step took.
#[derive(Debug, Clone, Copy, Default)]
pub struct StageTimes([Duration; ClothStage::ALL.len()]);

impl StageTimes {
    /// The time of one stage, over all substeps.
    pub fn time(&self, stage: ClothStage) -> Duration {
        self.0[stage as usize]
    }

    pub fn total(&self) -> Duration {
        self.0.iter().sum()
    }

    /// Adds each stage's time in `other` to its own.
    pub fn add_all(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, time)| *sum += time);
    }

    pub fn add(&mut self, stage: ClothStage, time: Duration) {
        self.0[stage as usize] += time;
    }
}
