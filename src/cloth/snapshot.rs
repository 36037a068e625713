//! A cloth's whole state, and its stored form.
//!
//! The bytes are `MAGIC`; the version, the length of the body and the body's CRC-32, each as a
//! little-endian `u32`; and the body, which is a [`Saved`] in postcard's encoding. Any change to that
//! struct needs a new version, and a reader for the old one.

use std::sync::Arc;

use bevy::prelude::*;
use drape_core::bake::Slit;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use crate::cloth::components::SnapshotError;

const MAGIC: &[u8; 8] = b"DRAPESNP";
const VERSION: u32 = 1;
const HEADER_BYTES: usize = MAGIC.len() + 12;

/// A cloth's motion and tears at one moment, for saved games and rollback. It is cheap to clone, and
/// serialises as [its bytes](Self::to_bytes).
///
/// What you authored is not in it: the mesh, the fabric, pins, grabs and seams.
#[derive(Clone, PartialEq)]
pub struct ClothSnapshot(pub(crate) Arc<Saved>);

/// Insert this on a cloth to get a [`ClothSnapshotTaken`], of its state after this frame's steps. The
/// plugin removes it once the cloth runs.
#[derive(Component, Debug, Clone, Copy, Default)]
pub struct TakeClothSnapshot;

/// The answer to a [`TakeClothSnapshot`].
///
/// The CPU writes it in the same frame. From the GPU it comes a few frames late.
#[derive(Message, Debug, Clone)]
#[non_exhaustive]
pub struct ClothSnapshotTaken {
    /// The cloth's entity.
    pub cloth: Entity,
    /// The value of [`ClothClock::steps`](crate::ClothClock::steps) that it shows.
    pub step: u64,
    /// The state.
    pub snapshot: ClothSnapshot,
}

/// Insert this on a cloth, or spawn one with it, to have it end this frame in a snapshot's state. The
/// plugin removes it once the cloth runs, and writes a [`ClothError`](crate::ClothError) if it does not fit.
#[derive(Component, Debug, Clone)]
pub struct RestoreClothSnapshot(pub ClothSnapshot);

/// Positions are measured from `origin`, and maps are the columns of affine ones.
#[derive(Serialize, Deserialize, Clone, PartialEq, Default)]
pub(crate) struct Saved {
    pub mesh: Fingerprint,
    pub slits: Vec<Slit>,
    pub origin: [i32; 3],
    pub next_origin: [i32; 3],
    /// The floats of `Summary`.
    pub summary: [f32; 11],
    /// In the authored order: the floats of `ParticleState`.
    pub particles: Vec<[f32; 11]>,
    pub substep_seconds: f32,
    /// Whether the last step's tension has had its chance to tear it.
    pub is_gauged: bool,
    /// The steps for which it has been at rest, and a checksum of all that acted on it meanwhile.
    pub calm_steps: u32,
    pub surroundings: u32,
    /// A checksum of the group that pins each particle. The anchors mean nothing with other pins.
    pub pins: u32,
    pub rest_from_local: [f64; 12],
    pub anchors: Vec<SavedAnchor>,
    pub inertia: [[f64; 3]; 4],
    pub gust_phase: f64,
    pub eddy_phases: [f32; 6],
}

#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub(crate) struct SavedAnchor {
    pub anchor_from_rest: Option<[f64; 12]>,
    pub world_from_rest: [f64; 12],
}

/// Tells one whole cloth from another, wherever it was spawned.
#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Default)]
pub(crate) struct Fingerprint {
    pub particles: u32,
    /// A checksum of their corners.
    pub facets: u32,
    /// In m² and m. Rounding differs with the pose that it was built in.
    pub area: f32,
    pub edge_length: f32,
}

impl Fingerprint {
    pub fn matches(&self, other: &Self) -> bool {
        let is_close = |a: f32, b: f32| (a - b).abs() <= 1e-3 * a.abs();
        (self.particles, self.facets) == (other.particles, other.facets)
            && is_close(self.area, other.area)
            && is_close(self.edge_length, other.edge_length)
    }
}

/// The same on every platform.
pub(crate) fn checksum(words: impl Iterator<Item = u32>) -> u32 {
    crc32fast::hash(&words.flat_map(u32::to_le_bytes).collect::<Vec<u8>>())
}

impl Saved {
    pub fn is_sound(&self) -> bool {
        let singles = (self.particles.as_flattened().iter())
            .chain(self.summary.iter().chain(&self.eddy_phases))
            .chain([&self.substep_seconds]);
        let maps = self
            .anchors
            .iter()
            .flat_map(|it| it.anchor_from_rest.iter().chain([&it.world_from_rest]));
        let doubles = (maps.chain([&self.rest_from_local]).flatten())
            .chain(self.inertia.as_flattened())
            .chain([&self.gust_phase]);
        singles.copied().all(f32::is_finite)
            && doubles.copied().all(f64::is_finite)
            && self.slits.iter().all(|&[a, b]| a < b && b < self.mesh.particles)
    }
}

impl ClothSnapshot {
    /// The stored form, which is the same on every platform and which later releases read.
    pub fn to_bytes(&self) -> Vec<u8> {
        let body = postcard::to_allocvec(&*self.0).expect("plain data has an encoding");
        let header = [VERSION, body.len() as u32, crc32fast::hash(&body)].map(u32::to_le_bytes);
        [MAGIC, header.as_flattened(), &body].concat()
    }

    /// Reads the stored form.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SnapshotError> {
        let truncated = SnapshotError::Truncated { length: bytes.len() };
        if !bytes.starts_with(MAGIC) {
            return Err(if MAGIC.starts_with(bytes) {
                truncated
            } else {
                SnapshotError::NotASnapshot
            });
        }
        let word = |index: usize| {
            let word = bytes[MAGIC.len()..].as_chunks().0.get(index);
            word.map(|&it| u32::from_le_bytes(it)).ok_or(truncated.clone())
        };
        let version = word(0)?;
        if version > VERSION {
            return Err(SnapshotError::LaterVersion { version, supported: VERSION });
        }
        let (length, sum) = (word(1)?, word(2)?);
        let body = bytes[HEADER_BYTES..].get(..length as usize).ok_or(truncated)?;
        let is_intact = version == VERSION && crc32fast::hash(body) == sum;
        let saved = is_intact.then(|| postcard::from_bytes::<Saved>(body).ok()).flatten();
        saved.filter(Saved::is_sound).map(|it| Self(Arc::new(it))).ok_or(SnapshotError::Damaged)
    }
}

impl std::fmt::Debug for ClothSnapshot {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "ClothSnapshot of {} particles", self.0.particles.len())
    }
}

impl Serialize for ClothSnapshot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_bytes().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ClothSnapshot {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_bytes(&Vec::<u8>::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
