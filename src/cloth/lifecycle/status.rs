//! What code can learn about each cloth, and about the solver.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed},
};

use bevy::prelude::*;

use crate::cloth::problem::ClothProblem;

/// Whether a cloth runs. The plugin keeps one on every [`Cloth`](crate::Cloth).
#[derive(Component, Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum ClothStatus {
    /// Its mesh has not arrived, or the shaders are compiling.
    Loading,
    /// It is simulated.
    Running,
    /// It stands still until the problem is mended.
    Failed(ClothProblem),
}

/// Facts about a cloth that has been built.
#[derive(Component, Debug)]
pub struct ClothInfo {
    pub(super) area: f32,
    pub(super) vertex_particles: Vec<Option<u32>>,
}

impl ClothInfo {
    /// The fabric's area at rest in the world, in m². Times the density, it is the cloth's mass.
    pub fn area(&self) -> f32 {
        self.area
    }

    /// The particle that a vertex of the mesh was welded into, or `None` if no triangle uses it.
    pub fn particle_of_vertex(&self, vertex: u32) -> Option<u32> {
        *self.vertex_particles.get(vertex as usize)?
    }
}

/// The solver's size and cost. The GPU's figures are a frame or two old.
#[derive(Resource, Debug, Clone, Default)]
#[non_exhaustive]
pub struct ClothStats {
    /// Whether the shaders have compiled. Until then every cloth is loading.
    pub is_ready: bool,
    /// Particles in all running cloths.
    pub particles: u32,
    /// Substeps in the last step.
    pub substeps: u32,
    /// Dispatches in the last step. Drawing takes one more each frame.
    pub dispatches_per_step: u32,
    /// Bytes in the buffers that simulate and draw cloth.
    pub gpu_bytes: u64,
}

/// What the render world tells the main one. Both hold the same one.
#[derive(Resource, Clone, Default, Deref)]
pub(crate) struct SolverLink(Arc<SolverReport>);

#[derive(Default)]
pub(crate) struct SolverReport {
    pub ready: AtomicBool,
    pub dispatches_per_step: AtomicU32,
    pub gpu_bytes: AtomicU64,
}

impl SolverLink {
    pub fn is_ready(&self) -> bool {
        self.ready.load(Relaxed)
    }
}

pub(crate) fn update_stats(mut stats: ResMut<ClothStats>, link: Res<SolverLink>) {
    stats.is_ready = link.is_ready();
    stats.dispatches_per_step = link.dispatches_per_step.load(Relaxed);
    stats.gpu_bytes = link.gpu_bytes.load(Relaxed);
}
