//! A cloth's particles as the game reads them.

use std::borrow::Cow;

use bevy::{
    math::{DAffine3, DVec3},
    prelude::*,
};

/// Add this to a cloth to learn where its particles are.
///
/// The CPU fills it in the frame of the step. The copy from the GPU never stalls a frame, so it
/// arrives a few frames late; [`step`](Self::step) says how late. Particles are in the order of
/// [`ClothParticles`](crate::ClothParticles), followed by any that tears have added.
#[derive(Component, Reflect, Debug, Clone, Default)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
pub struct ClothReadback {
    #[reflect(ignore)]
    pub(crate) positions: Vec<Vec3>,
    #[reflect(ignore)]
    pub(crate) velocities: Vec<Vec3>,
    #[reflect(ignore)]
    pub(crate) touching: Vec<bool>,
    #[reflect(ignore)]
    pub(crate) step: Option<u64>,
    #[reflect(ignore)]
    pub(crate) substeps: u32,
    /// The id of the space that the positions are from, and its offset then.
    #[reflect(ignore)]
    pub(crate) space: (u32, DVec3),
    /// How that space has moved since, as of the last frame that was drawn.
    #[reflect(ignore)]
    pub(crate) carriage: Option<DAffine3>,
}

impl ClothReadback {
    /// World positions in m. Empty until the first copy arrives.
    pub fn positions(&self) -> &[Vec3] {
        &self.positions
    }

    /// The positions, carried on to where the cloth's vehicle is drawn.
    pub(crate) fn carried_positions(&self) -> Cow<'_, [Vec3]> {
        self.carriage.map_or(Cow::Borrowed(&self.positions), |carriage| {
            self.positions
                .iter()
                .map(|it| carriage.transform_point3(it.as_dvec3()).as_vec3())
                .collect()
        })
    }

    /// World velocities in m/s. Empty until the first copy arrives.
    pub fn velocities(&self) -> &[Vec3] {
        &self.velocities
    }

    /// Whether cloth or a collider pushed each particle as the step ended. A collider's edge that meets
    /// a triangle between its corners does not count.
    pub fn touching(&self) -> &[bool] {
        &self.touching
    }

    /// The substeps of the cloth's last step, or zero before its first.
    pub fn substeps(&self) -> u32 {
        self.substeps
    }

    /// The value of [`ClothClock::steps`](crate::ClothClock::steps) that the copy shows.
    pub fn step(&self) -> Option<u64> {
        self.step
    }
}
