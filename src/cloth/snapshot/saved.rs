//! The stored form of a cloth's state, version 2.
//!
//! These structs hold only plain numbers, so that no change to the solver's records reaches a saved game. Postcard
//! writes their fields in order and without names: any change to them needs a new version, and a reader for the old
//! one.

use bevy::prelude::*;
use drape_core::abi::MAX_SUBSTEPS;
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
    pub pace: SavedPace,
    /// Whether the last step's tension has had its chance to tear the cloth.
    pub is_gauged: bool,
    pub sleep: SavedSleep,
    /// The sleep of each piece of a cloth that has come apart.
    pub pieces: Vec<SavedSleep>,
    pub waking: SavedWaking,
    pub anchors: SavedAnchors,
    pub weather: SavedWeather,
    /// `None` in version 1, whose positions are the world's wherever the cloth's entity has gone.
    pub place: Option<SavedPlace>,
}

/// Where a cloth was, so that it can be restored in a room that has moved since.
#[derive(Serialize, Deserialize, Clone, Copy, PartialEq)]
pub(crate) struct SavedPlace {
    /// The poses in the world of the cloth's entity, and of its parent if it had one.
    pub own: SavedAffine,
    pub parent: Option<SavedAffine>,
    /// For a cloth in a vehicle: the map to the world from its positions. Its velocities are then relative to the vehicle.
    pub space: Option<SavedAffine>,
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
    /// The same sum over the particles that are pinned, grabbed or sewn, and their number.
    pub held_velocity_sum: [f32; 3],
    pub held_count: f32,
}

/// A cloth's stored `Pace`. It is the cloth's own, whichever others share its steps.
#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Default)]
pub(crate) struct SavedPace {
    pub need: f32,
    pub slowing: f32,
    /// The length of the last step's substeps, over its slowing.
    pub substep_seconds: f32,
    pub slowed: f32,
    /// The time scale that the velocities go with, or zero for whatever the cloth has.
    pub time_scale: f32,
    /// The substeps of the coming steps. Zero leaves one to the cloth's weight.
    pub planned: [u16; 8],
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
    /// The normal of the disc that the particle collides as, and then its curvature, in 127ths.
    pub disc: [i8; 4],
}

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Default)]
pub(crate) struct SavedSleep {
    /// The steps for which the cloth has been at rest, and a checksum of all that acted on it meanwhile.
    pub calm_steps: u32,
    pub surroundings: u32,
}

/// The steps for which a cloth that has woken is still given its need of substeps, and that need.
#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Default)]
pub(crate) struct SavedWaking {
    pub steps: u32,
    pub need: f32,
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
    /// Whether every number is finite, every plan can be met, and every slit is between two of the cloth's particles.
    pub fn is_sound(&self) -> bool {
        let Self { summary, pace, anchors, weather, .. } = self;
        let of_particles = self.particles.iter().flat_map(|it| {
            [it.position, it.velocity, it.recent_motion]
                .into_iter()
                .flatten()
                .chain([it.crowding, it.tether_pull])
        });
        let mut singles =
            ([summary.low, summary.high, summary.velocity_sum, summary.held_velocity_sum]
                .into_iter()
                .flatten())
            .chain([summary.top_speed, summary.largest_size, summary.held_count])
            .chain([pace.need, pace.slowing, pace.substep_seconds, pace.slowed, pace.time_scale])
            .chain([self.waking.need])
            .chain(weather.eddy_phases)
            .chain(of_particles);
        let maps = anchors
            .list
            .iter()
            .flat_map(|it| it.anchor_from_rest.into_iter().chain([it.world_from_rest]));
        let places = self.place.iter().flat_map(|it| [Some(it.own), it.parent, it.space]).flatten();
        let mut doubles = (maps.chain([anchors.rest_from_local]).chain(places).flatten())
            .chain(
                [anchors.felt, anchors.carried]
                    .into_iter()
                    .flat_map(|it| [it.linear, it.angular])
                    .flatten(),
            )
            .chain([weather.gust_phase]);
        singles.all(f32::is_finite)
            && doubles.all(f64::is_finite)
            && pace.planned.iter().all(|&it| u32::from(it) <= MAX_SUBSTEPS)
            && self.slits.iter().all(|&[a, b]| a < b && b < self.mesh.particles)
    }
}
