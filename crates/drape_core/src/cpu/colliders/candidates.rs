//! What one tile has to do with colliders in one substep.

use bevy_math::prelude::*;

use super::posed::PosedCollider;
use crate::abi::Particle;

/// The broad phase fills it anew in every substep.
#[derive(Default)]
pub(crate) struct TileColliders {
    pub candidates: Vec<Candidate>,
    /// What the candidates' feature edges ask of the tile's particles, sorted by their keys.
    pub limits: Vec<Limit>,
}

/// A collider that some of the tile's particles can reach.
pub(crate) struct Candidate {
    pub posed: PosedCollider,
    /// A bit for every pack that can reach the collider.
    pub packs: u64,
}

/// One corner's part in the contact between a facet and a feature edge.
pub(crate) struct Limit {
    pub key: LimitKey,
    pub particle: Particle,
    pub normal: Vec3,
    /// In m: the least that the corner must move along the normal, apart from `carried`.
    pub least: f32,
    /// In m: the least that the corner must be pushed along the normal.
    pub push: f32,
    /// How far the collider's own point at the corner moves in the substep.
    pub carried: Vec3,
    pub friction: f32,
}

/// Sorts the limits of each particle into the order in which the GPU applies them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LimitKey {
    /// The particle's place in the tile.
    pub place: usize,
    /// An index into [`TileColliders::candidates`].
    pub candidate: usize,
    /// `Facet::rank`.
    pub facet: u32,
    /// How many limits were found before this one.
    pub serial: usize,
}
