//! The stored form of a cloth's state, version 1.
//!
//! These structs hold only plain numbers, so that no change to the solver's records reaches a saved game. Postcard
//! writes their fields in order and without names: any change to them needs a new version, and a reader for the old
//! one.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// The columns of an affine map.
pub(crate) type SavedAffine = [f64; 12];

#[derive(Serialize, Deserialize, Clone, PartialEq, Default)]
pub(crate) struct SavedCloth {
    pub mesh: SavedFingerprint,
    /// The edges that have parted, as two particles of the whole cloth, the lower first.
    pub slits: Vec<[u32; 2]>,
    /// In whole metres: what positions are measured from, and will be after the next step.
    pub origin: [i32; 3],
    pub next_origin: [i32; 3],
    pub summary: SavedSummary,
    /// The particles in the authored order, and then in the order in which tears added them.
    pub particles: Vec<SavedParticle>,
    /// The length of the last step's substeps.
    pub substep_seconds: f32,
    /// Whether the last step's tension has had its chance to tear the cloth.
    pub is_gauged: bool,
    pub sleep: SavedSleep,
    pub anchors: SavedAnchors,
    pub weather: SavedWeather,
}

/// Tells one whole cloth from another.
#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Default)]
pub(crate) struct SavedFingerprint {
    pub particles: u32,
    /// A CRC-32 of the facets' corners.
    pub facets: u32,
    /// The area in m², and the edge length in m.
    pub area: f32,
    pub edge_length: f32,
}

/// A cloth's stored `Summary`, in m and m/s.
#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Default)]
pub(crate) struct SavedSummary {
    pub low: [f32; 3],
    pub top_speed: f32,
    pub high: [f32; 3],
    pub largest_size: f32,
    pub velocity_sum: [f32; 3],
}

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq)]
pub(crate) struct SavedParticle {
    pub position: [f32; 3],
    pub velocity: [f32; 3],
    /// The slip that friction has yet to take back.
    pub recent_motion: [f32; 3],
    /// The number of contacts that the particle has lately shared its mass among.
    pub crowding: f32,
    pub tether_pull: f32,
}

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Default)]
pub(crate) struct SavedSleep {
    /// The steps for which the cloth has been at rest, and a checksum of all that acted on it meanwhile.
    pub calm_steps: u32,
    pub surroundings: u32,
}

#[derive(Serialize, Deserialize, Clone, PartialEq, Default)]
pub(crate) struct SavedAnchors {
    /// A checksum of the group that pins each particle. The anchors mean nothing with other pins.
    pub pin_checksum: u32,
    pub rest_from_local: SavedAffine,
    pub list: Vec<SavedAnchor>,
    /// The part of the wearer's motion that the cloth feels, and the part that carries it.
    pub felt: SavedVelocities,
    pub carried: SavedVelocities,
}

#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub(crate) struct SavedAnchor {
    pub anchor_from_rest: Option<SavedAffine>,
    pub world_from_rest: SavedAffine,
}

/// A linear velocity in m/s, and an angular one in rad/s.
#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Default)]
pub(crate) struct SavedVelocities {
    pub linear: [f64; 3],
    pub angular: [f64; 3],
}

/// How far the gusts and eddies have gone, in cycles.
#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Default)]
pub(crate) struct SavedWeather {
    pub gust_phase: f64,
    pub eddy_phases: [f32; 6],
}

impl SavedCloth {
    /// Whether every number is finite, and every slit is between two of the cloth's particles.
    pub fn is_sound(&self) -> bool {
        let Self { summary, anchors, weather, .. } = self;
        let of_particles = self.particles.iter().flat_map(|it| {
            [it.position, it.velocity, it.recent_motion]
                .into_iter()
                .flatten()
                .chain([it.crowding, it.tether_pull])
        });
        let mut singles = ([summary.low, summary.high, summary.velocity_sum].into_iter().flatten())
            .chain([summary.top_speed, summary.largest_size, self.substep_seconds])
            .chain(weather.eddy_phases)
            .chain(of_particles);
        let maps = anchors
            .list
            .iter()
            .flat_map(|it| it.anchor_from_rest.into_iter().chain([it.world_from_rest]));
        let mut doubles = (maps.chain([anchors.rest_from_local]).flatten())
            .chain(
                [anchors.felt, anchors.carried]
                    .into_iter()
                    .flat_map(|it| [it.linear, it.angular])
                    .flatten(),
            )
            .chain([weather.gust_phase]);
        singles.all(f32::is_finite)
            && doubles.all(f64::is_finite)
            && self.slits.iter().all(|&[a, b]| a < b && b < self.mesh.particles)
    }
}
