//! Converts between a snapshot's stored form and the solver's records.

use bevy::prelude::*;
use bytemuck::Zeroable;
use drape_core::{abi::Summary, frame::ParticleState};

use super::saved::{SavedFingerprint, SavedParticle, SavedSummary};
use crate::cloth::rest::Fingerprint;

impl From<Fingerprint> for SavedFingerprint {
    fn from(Fingerprint { particles, facets, area, edge_length }: Fingerprint) -> Self {
        Self { particles, facets, area, edge_length }
    }
}

impl From<SavedFingerprint> for Fingerprint {
    fn from(SavedFingerprint { particles, facets, area, edge_length }: SavedFingerprint) -> Self {
        Self { particles, facets, area, edge_length }
    }
}

impl From<Summary> for SavedSummary {
    fn from(Summary { low, top_speed, high, largest_size, velocity_sum, .. }: Summary) -> Self {
        Self {
            low: low.into(),
            top_speed,
            high: high.into(),
            largest_size,
            velocity_sum: velocity_sum.into(),
        }
    }
}

impl From<SavedSummary> for Summary {
    fn from(
        SavedSummary { low, top_speed, high, largest_size, velocity_sum }: SavedSummary,
    ) -> Self {
        let [low, high, velocity_sum] = [low, high, velocity_sum].map(Vec3::from);
        Self { low, top_speed, high, largest_size, velocity_sum, ..Zeroable::zeroed() }
    }
}

impl From<ParticleState> for SavedParticle {
    fn from(ParticleState { position, velocity, memory, pull }: ParticleState) -> Self {
        let [recent_motion @ .., crowding] = memory;
        Self {
            position: position.into(),
            velocity: velocity.into(),
            recent_motion,
            crowding,
            tether_pull: pull,
        }
    }
}

impl From<SavedParticle> for ParticleState {
    fn from(saved: SavedParticle) -> Self {
        Self {
            position: saved.position.into(),
            velocity: saved.velocity.into(),
            memory: Vec3::from(saved.recent_motion).extend(saved.crowding).into(),
            pull: saved.tether_pull,
        }
    }
}
