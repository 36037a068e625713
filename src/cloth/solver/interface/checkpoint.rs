//! Copies of all cloth, from a backend that can lose its state.

use std::ops::Range;

use bevy::prelude::*;
use drape_core::{
    abi::{ClothState, Particle},
    frame::ParticleState,
};

use super::readback::take_records;

pub(crate) trait Checkpoints {
    /// Asks for a copy of the state after this frame's steps. It arrives over several frames.
    fn request(&mut self, ticket: u64);

    /// The last copy to have arrived whole.
    fn take_arrived(&mut self) -> Option<Checkpoint>;
}

/// The solver's particles and states after one frame.
pub(crate) struct Checkpoint {
    /// The request that this answers.
    pub ticket: u64,
    /// Where the states begin.
    pub particle_bytes: usize,
    /// Every `Particle`, and then every `ClothState`.
    pub bytes: Vec<u8>,
}

impl Checkpoint {
    pub fn cloth(
        &self,
        slot: u32,
        particles: Range<u32>,
    ) -> Option<(ClothState, Vec<ParticleState>)> {
        let (all, states) = self.bytes.split_at(self.particle_bytes);
        let mut state = states.get(slot as usize * size_of::<ClothState>()..)?;
        let mut own = all.get(
            particles.start as usize * size_of::<Particle>()
                ..particles.end as usize * size_of::<Particle>(),
        )?;
        let state_of =
            |Particle { position, velocity, .. }| ParticleState { position, velocity, ..default() };
        let particles = take_records(&mut own, particles.len()).map(state_of).collect();
        Some((take_records(&mut state, 1).next()?, particles))
    }
}
