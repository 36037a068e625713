//! Reads the stored form of version 1, which has no plan of substeps and no discs, and does not tell what holds a cloth.

use bevy::prelude::*;
use serde::Deserialize;

use super::saved::{
    SavedAnchors, SavedCloth, SavedFingerprint, SavedPace, SavedParticle, SavedSleep, SavedSummary,
    SavedWeather,
};

#[derive(Deserialize)]
pub(super) struct Version1 {
    mesh: SavedFingerprint,
    slits: Vec<[u32; 2]>,
    origin: [i32; 3],
    next_origin: [i32; 3],
    low: [f32; 3],
    top_speed: f32,
    high: [f32; 3],
    largest_size: f32,
    velocity_sum: [f32; 3],
    particles: Vec<Particle>,
    substep_seconds: f32,
    is_gauged: bool,
    sleep: SavedSleep,
    anchors: SavedAnchors,
    weather: SavedWeather,
}

#[derive(Deserialize)]
struct Particle {
    position: [f32; 3],
    velocity: [f32; 3],
    recent_motion: [f32; 3],
    crowding: f32,
    tether_pull: f32,
}

impl From<Particle> for SavedParticle {
    /// The first step shapes the disc.
    fn from(
        Particle { position, velocity, recent_motion, crowding, tether_pull }: Particle,
    ) -> Self {
        Self { position, velocity, recent_motion, crowding, tether_pull, disc: [0; 4] }
    }
}

impl From<Version1> for SavedCloth {
    /// The cloth plans its substeps as a new one does.
    fn from(old: Version1) -> Self {
        let Version1 { low, top_speed, high, largest_size, velocity_sum, substep_seconds, .. } =
            old;
        Self {
            mesh: old.mesh,
            slits: old.slits,
            origin: old.origin,
            next_origin: old.next_origin,
            summary: SavedSummary { low, top_speed, high, largest_size, velocity_sum, ..default() },
            particles: old.particles.into_iter().map(SavedParticle::from).collect(),
            pace: SavedPace { substep_seconds, ..default() },
            is_gauged: old.is_gauged,
            sleep: old.sleep,
            pieces: Vec::new(),
            waking: default(),
            anchors: old.anchors,
            weather: old.weather,
            place: None,
        }
    }
}
