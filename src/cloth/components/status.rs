//! What code can learn about each cloth, and about the solver.

use std::sync::Arc;

use bevy::prelude::*;

use super::{backend::ClothBackend, problem::ClothProblem};

/// Whether a cloth runs. The plugin keeps one on every [`Cloth`](crate::Cloth).
#[derive(Component, Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum ClothStatus {
    /// The cloth's mesh or a collider's has not arrived, or the shaders are compiling.
    Loading,
    /// The cloth is being built off the main thread, as any cloth of over 2,048 vertices is, or it has more
    /// [settling](crate::ClothMotion::settle_seconds) to do than fits in a frame, or it could fall through a mesh
    /// collider that is being indexed.
    Building,
    /// The cloth is simulated.
    Running,
    /// The cloth stands still until the problem is mended.
    Failed(ClothProblem),
}

/// How hard a cloth is working. The plugin keeps one on every [`Cloth`](crate::Cloth); it means nothing
/// unless the cloth's [`ClothStatus`](crate::ClothStatus) is `Running`.
#[derive(Component, Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ClothActivity {
    /// At rest or fallen out of the world, and takes no steps. See [`ClothSleep`](crate::ClothSleep).
    Asleep,
    /// Hidden, blended out or out of view, and takes no steps. See [`ClothLod`](crate::ClothLod).
    Unseen,
    /// The cloth takes no steps, by its [`ClothTimeScale`](crate::ClothTimeScale) or to keep to the
    /// [`ClothBudget`](crate::ClothBudget).
    Paused,
    /// The cloth takes one step for all of the frame's ticks, in slow motion, to keep to the budget.
    Lagging,
    /// The cloth takes half the substeps, by its [`ClothLod`](crate::ClothLod) or to keep to the budget.
    Distant,
    /// The cloth takes all the substeps.
    #[default]
    Awake,
}

impl ClothActivity {
    pub(crate) fn takes_steps(self) -> bool {
        self >= Self::Lagging
    }
}

/// Facts about a cloth that has been built.
#[derive(Component, Debug)]
pub struct ClothInfo {
    pub(crate) area: f32,
    pub(crate) vertex_particles: Arc<[Option<u32>]>,
    pub(crate) triangles: Arc<[[u32; 3]]>,
    pub(crate) whole_count: u32,
    /// The original of each particle that a tear added.
    pub(crate) originals: Vec<u32>,
    /// The pinned particles, in rising order.
    pub(crate) pinned: Box<[u32]>,
    pub(crate) subdivisions: u32,
    pub(crate) is_skirt: bool,
}

impl ClothInfo {
    /// The fabric's area at rest in the world, in m². Times the density, it is the cloth's mass.
    pub fn area(&self) -> f32 {
        self.area
    }

    /// Whether a pin holds the particle.
    pub fn is_pinned(&self, particle: u32) -> bool {
        self.pinned.binary_search(&particle).is_ok()
    }

    /// How often the mesh was subdivided, by its [`ClothDetail`](crate::ClothDetail) or by
    /// [`Pins::auto`](crate::Pins::auto).
    pub fn subdivisions(&self) -> u32 {
        self.subdivisions
    }

    /// Whether [`Pins::auto`](crate::Pins::auto) took the cloth for a skirt, and keeps it below its waist.
    pub fn is_skirt(&self) -> bool {
        self.is_skirt
    }

    /// The particle that a vertex of the mesh was welded into, or the nearest if it rides on the cloth. `None` if no
    /// triangle uses the vertex, or if it is held and not simulated.
    pub fn particle_of_vertex(&self, vertex: u32) -> Option<u32> {
        *self.vertex_particles.get(vertex as usize)?
    }

    /// The particles of each of [`ClothConstraints::triangles`](crate::ClothConstraints::triangles) as
    /// tears have left them. They index [`ClothReadback`](crate::ClothReadback).
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// The one of [`ClothParticles`](crate::ClothParticles) that a particle is, or that a tear made it a
    /// copy of.
    pub fn original_of(&self, particle: u32) -> u32 {
        let added = particle.checked_sub(self.whole_count);
        added.and_then(|it| self.originals.get(it as usize)).copied().unwrap_or(particle)
    }
}

/// The solver's size and cost. The GPU's figures are a frame or two old.
#[derive(Resource, Debug, Clone, Default)]
#[non_exhaustive]
pub struct ClothStats {
    /// `Gpu` or `Cpu`: the one in use, if the one asked for can be had.
    pub backend: Option<ClothBackend>,
    /// Whether the backend can step. The GPU cannot while it compiles the shaders for its first cloth.
    pub is_ready: bool,
    /// Running cloths, asleep or not.
    pub cloths: u32,
    /// Particles in the running cloths.
    pub particles: u32,
    /// Particles in the cloths and pieces that take steps.
    pub awake_particles: u32,
    /// The cloths' contacts as the last step ended: pairs of cloth, and particles that a collider pushes.
    pub contacts: u32,
    /// The most substeps that a cloth took in the last step, or zero if none took it. The solver chooses them, so on the
    /// GPU this is the most that it can have chosen.
    pub substeps: u32,
    /// What is under way off the main thread: the meshes of colliders with over 2,048 triangles, and the first cuts of
    /// cloths with over 2,048 particles.
    pub background_jobs: u32,
    /// Dispatches in the GPU's last step.
    pub dispatches_per_step: u32,
    /// Dispatches in the GPU's last frame: its steps', and those that write the cloths' meshes.
    pub dispatches: u32,
    /// Uploads, readbacks and clears in that frame. Each of these and each dispatch waits at one barrier.
    pub copies: u32,
    /// Submissions to the GPU's queue in its last frame with steps. Over one, they were too much work for one.
    pub submissions: u32,
    /// Bytes in the GPU's buffers that simulate and draw cloth.
    pub gpu_bytes: u64,
    /// Bytes that went up to the GPU's buffers in the last frame.
    pub uploaded_bytes: u64,
    /// With a [`ClothProfile`](crate::ClothProfile): the bytes that the GPU's last step read and wrote. They are
    /// counted from the records that each dispatch takes up, and not measured.
    pub bytes_moved_per_step: u64,
    /// How often a particle searched the GPU's spatial hash in the last step that has come back. Smooth cloth needs no search.
    pub searches: u64,
    /// The bytes that self-collision read and wrote in that step, beyond `bytes_moved_per_step`. The shaders count them,
    /// and in a heap the count varies a little between runs.
    pub search_bytes: u64,
    /// Threads in the CPU's last step.
    pub threads: usize,
    /// Bytes that the CPU solver holds.
    pub cpu_bytes: u64,
    /// An estimate of the bytes that cloths keep on either backend, to be grabbed, torn and saved.
    pub pattern_bytes: u64,
}
