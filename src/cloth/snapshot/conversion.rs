//! Converts between a snapshot's stored form and the solver's records.

use bevy::prelude::*;
use bytemuck::Zeroable;
use drape_core::{
    abi::{Pace, Summary},
    frame::ParticleState,
};

use super::saved::{SavedFingerprint, SavedPace, SavedParticle, SavedSummary};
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
    fn from(summary: Summary) -> Self {
        Self {
            low: summary.low.into(),
            top_speed: summary.top_speed,
            high: summary.high.into(),
            largest_size: summary.largest_size,
            velocity_sum: summary.velocity_sum.into(),
            held_velocity_sum: summary.held_velocity_sum.into(),
            held_count: summary.held_count,
        }
    }
}

impl From<SavedSummary> for Summary {
    fn from(saved: SavedSummary) -> Self {
        let SavedSummary { top_speed, largest_size, held_count, .. } = saved;
        let [low, high, velocity_sum, held_velocity_sum] =
            [saved.low, saved.high, saved.velocity_sum, saved.held_velocity_sum].map(Vec3::from);
        Self {
            low,
            top_speed,
            high,
            largest_size,
            velocity_sum,
            held_velocity_sum,
            held_count,
            ..Zeroable::zeroed()
        }
    }
}

impl From<Pace> for SavedPace {
    fn from(Pace { need, slowing, substep_seconds, slowed, time_scale, planned }: Pace) -> Self {
        Self {
            need,
            slowing,
            substep_seconds,
            slowed,
            time_scale,
            planned: planned.map(|it| it as u16),
        }
    }
}

impl From<SavedPace> for Pace {
    fn from(
        SavedPace { need, slowing, substep_seconds, slowed, time_scale, planned }: SavedPace,
    ) -> Self {
        Self { need, slowing, substep_seconds, slowed, time_scale, planned: planned.map(u32::from) }
    }
}

impl From<ParticleState> for SavedParticle {
    fn from(ParticleState { position, velocity, memory, pull, disc }: ParticleState) -> Self {
        let [recent_motion @ .., crowding] = memory;
        Self {
            position: position.into(),
            velocity: velocity.into(),
            recent_motion,
            crowding,
            tether_pull: pull,
            disc: disc.to_le_bytes().map(u8::cast_signed),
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
            disc: u32::from_le_bytes(saved.disc.map(i8::cast_unsigned)),
        }
    }
}
