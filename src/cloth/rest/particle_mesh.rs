//! A cloth's particles before they are baked, and how they differ from its meshes.

use std::sync::Arc;

use drape_core::bake::{Influences, ParticleTraits};

use super::{drawn_mesh::DrawnMesh, pinning::PinSelection};
use crate::cloth::components::{ClothConstraints, ClothParticles, Pins};

/// Particles and constraints, with the meshes that draw them.
pub(crate) struct ParticleMesh {
    pub particles: ClothParticles,
    pub constraints: ClothConstraints,
    /// `ClothInfo::particle_of_vertex`.
    pub vertex_particles: Vec<Option<u32>>,
    pub traits: ParticleTraits,
    pub pins: Pins,
    pub pinned: PinSelection,
    pub reduction: Reduction,
    /// The cloth's own, and then its parts'.
    pub drawn: Vec<DrawnMesh>,
}

/// What was made of the meshes.
#[derive(Clone, Default)]
pub(crate) struct Reduction {
    /// What each vertex follows. Empty if all are particles.
    pub hosts: Arc<[VertexHost]>,
    /// The particles that the meshes weld into, with those that were then left out.
    pub welded_count: u32,
    /// In m: the thickness that was modelled, or zero.
    pub thickness: f32,
    pub has_lid: bool,
    pub subdivisions: u32,
    /// Each edge is drawn as a curve of this many segments, if they are more than one.
    pub segments: u32,
    pub is_skirt: bool,
}

/// A `drape_core::geometry::Host`, among the particles that are left.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum VertexHost {
    Particle,
    Nearest,
    Span([u32; 3]),
    /// The anchors count through the skin's joints, and then through the groups of pins.
    Pose(Influences),
}
