//! Decides which solver runs.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed},
};

use bevy::prelude::*;

use super::{
    ClothStats,
    arena::{Arenas, Capacity},
};
use crate::cloth::{
    authoring::{ClothBackend, SelfCollision},
    solver::ClothProfile,
};

#[derive(Resource)]
pub(crate) struct Backend {
    /// `Gpu` or `Cpu`; `None` if the GPU is asked for and cannot be had.
    pub in_use: Option<ClothBackend>,
    pub(super) arenas: Arenas,
    /// What the GPU holds, or why there is none to use.
    pub(super) gpu: Result<Capacity, &'static str>,
    pub link: SolverLink,
    /// The number of GPU devices that there have been, as far as the cloths have been told.
    pub device: u32,
}

impl Default for Backend {
    fn default() -> Self {
        let cause = match cfg!(feature = "gpu") {
            true => "the app has no renderer",
            false => "the `gpu` feature is off",
        };
        Self {
            in_use: None,
            arenas: Arenas::new(Capacity::CPU),
            gpu: Err(cause),
            link: default(),
            device: 0,
        }
    }
}

impl Backend {
    pub fn is_ready(&self) -> bool {
        self.in_use.is_some_and(|it| it == ClothBackend::Cpu || self.link.is_ready())
    }

    /// The GPU compiles the shaders of `Surface` only once this has been asked about it.
    pub(super) fn can_run(&self, mode: SelfCollision) -> bool {
        if mode != SelfCollision::Surface || self.in_use != Some(ClothBackend::Gpu) {
            return true;
        }
        self.link.wants_surfaces.store(true, Relaxed);
        self.link.has_surfaces.load(Relaxed)
    }
}

/// What the render world tells the main one. Both hold the same one.
#[derive(Resource, Clone, Default, Deref)]
pub(crate) struct SolverLink(Arc<SolverReport>);

#[derive(Default)]
pub(crate) struct SolverReport {
    /// The number of devices that there have been.
    pub device: AtomicU32,
    pub ready: AtomicBool,
    pub wants_surfaces: AtomicBool,
    pub has_surfaces: AtomicBool,
    pub dispatches_per_step: AtomicU32,
    pub gpu_bytes: AtomicU64,
    pub uploaded_bytes: AtomicU64,
    pub bytes_moved_per_step: AtomicU64,
    pub profile: Mutex<Option<ClothProfile>>,
}

impl SolverLink {
    pub fn is_ready(&self) -> bool {
        self.ready.load(Relaxed)
    }
}

pub(crate) fn choose_backend(
    wanted: Res<ClothBackend>,
    mut backend: ResMut<Backend>,
    mut stats: ResMut<ClothStats>,
    mut has_said_so: Local<bool>,
) {
    let chosen = match (*wanted, backend.gpu) {
        (ClothBackend::Cpu, _) => Some((ClothBackend::Cpu, Capacity::CPU)),
        (_, Ok(capacity)) => Some((ClothBackend::Gpu, capacity)),
        (ClothBackend::Gpu, Err(_)) => None,
        (ClothBackend::Auto, Err(cause)) => {
            if !std::mem::replace(&mut *has_said_so, true) {
                info!("Cloth runs on the CPU, because {cause}.");
            }
            Some((ClothBackend::Cpu, Capacity::CPU))
        }
    };
    if let Some((_, capacity)) = chosen.filter(|(it, _)| backend.in_use != Some(*it)) {
        backend.arenas = Arenas::new(capacity);
    }
    backend.in_use = chosen.map(|(it, _)| it);
    (stats.backend, stats.is_ready) = (backend.in_use, backend.is_ready());
}
