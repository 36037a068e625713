//! A cloth's particles as the main world has them: at once from the CPU, and late from the GPU.

use bevy::prelude::*;
use drape_core::{abi::ClothState, frame::ParticleState};

use super::Stamp;

pub(crate) struct Sighting {
    /// Those of the `PackedCloth` and the `Start` that it shows.
    pub revision: u64,
    pub serial: u32,
    /// That of the request that it answers.
    pub ticket: u64,
    pub stamp: Stamp,
    pub state: ClothState,
    /// In the stored order. Empty if only the state was asked for.
    pub particles: Vec<ParticleState>,
    /// As in `ClothReadback`, but in the stored order. Empty if it is not known.
    pub touching: Vec<bool>,
}

impl Sighting {
    /// In the authored order, from the cloth's origin.
    pub fn positions(&self, stored_at: &[u32]) -> Vec<Vec3> {
        stored_at.iter().map(|&place| self.particles[place as usize].position).collect()
    }
}
