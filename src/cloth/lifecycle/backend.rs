//! Decides which solver runs, and has the GPU compile the kernels that come into use.

use std::sync::{
    Arc, Mutex, OnceLock,
    atomic::{
        AtomicBool, AtomicU32, AtomicU64,
        Ordering::{Acquire, Relaxed},
    },
};

use bevy::prelude::*;
use drape_core::frame::StageTimes;

use super::{
    ClothStats,
    arena::{Arenas, Capacity},
};
use crate::cloth::{
    components::{ClothBackend, ClothProblem},
    solver::KernelGroup,
};

#[derive(Resource)]
pub(crate) struct Backend {
    /// `Gpu` or `Cpu`; `None` if the GPU is asked for and cannot be had.
    pub in_use: Option<ClothBackend>,
    pub(super) arenas: Arenas,
    /// What the GPU holds, or why there is none to use.
    pub(super) gpu: Result<Capacity, NoGpu>,
    /// The GPU is emulated on the processor, where the CPU solver is far faster.
    pub(super) is_software: bool,
    pub link: SolverLink,
    /// The number of GPU devices that there have been, as far as the cloths have been told.
    pub device: u32,
    /// Whether the renderer compiles a kernel within the frame that first needs it.
    pub(super) compiles_in_frame: bool,
}

/// Why no device can run the solver.
pub(super) enum NoGpu {
    /// The text ends a sentence after "because".
    Missing(&'static str),
    /// With the kernel's name and the compiler's message.
    Rejected(String),
}

impl Default for Backend {
    fn default() -> Self {
        Self {
            in_use: None,
            arenas: Arenas::new(Capacity::CPU),
            gpu: Err(NoGpu::Missing("the `gpu` feature is off")),
            is_software: false,
            link: default(),
            device: 0,
            compiles_in_frame: false,
        }
    }
}

impl Backend {
    /// Whether steps can be taken. With no cloth, no kernel has to be waited for.
    pub fn is_ready(&self) -> bool {
        let base = KernelGroup::Base;
        let awaits_base = || self.link.wanted.load(Relaxed) & base.bit() != 0 && !self.has(base);
        self.in_use
            .is_some_and(|it| it == ClothBackend::Cpu || (self.link.is_ready() && !awaits_base()))
    }

    /// Whether this frame's steps may use a group of kernels. The GPU compiles one only once this has
    /// been asked about it.
    pub(super) fn request(&self, group: KernelGroup) -> bool {
        if self.in_use != Some(ClothBackend::Gpu) {
            return true;
        }
        self.link.wanted.fetch_or(group.bit(), Relaxed);
        self.has(group)
    }

    fn has(&self, group: KernelGroup) -> bool {
        self.compiles_in_frame || self.link.compiled.load(Acquire) & group.bit() != 0
    }

    /// The backend in use, or what keeps the GPU from being it.
    pub(super) fn check(&self) -> Result<ClothBackend, ClothProblem> {
        self.in_use.ok_or_else(|| match &self.gpu {
            Err(NoGpu::Rejected(refusal)) => ClothProblem::ShaderRejected(refusal.clone()),
            _ => ClothProblem::NoGpu,
        })
    }
}

/// What the main and render worlds tell each other. Both hold the same one.
#[derive(Resource, Clone, Default, Deref)]
pub(crate) struct SolverLink(Arc<SolverReport>);

#[derive(Default)]
pub(crate) struct SolverReport {
    /// The number of devices that there have been.
    pub device: AtomicU32,
    /// This device has compiled all that was wanted when it came.
    pub has_caught_up: AtomicBool,
    /// The bits of the `KernelGroup`s that the main world has asked for, and of those that this device has.
    pub wanted: AtomicU32,
    pub compiled: AtomicU32,
    /// The first kernel that a device rejected, with its message. No device is tried again.
    pub refusal: OnceLock<String>,
    pub dispatches_per_step: AtomicU32,
    pub submissions: AtomicU32,
    pub gpu_bytes: AtomicU64,
    pub uploaded_bytes: AtomicU64,
    pub bytes_moved_per_step: AtomicU64,
    pub profile: Mutex<Option<StageTimes>>,
}

impl SolverLink {
    pub fn is_ready(&self) -> bool {
        self.has_caught_up.load(Relaxed) && self.refusal.get().is_none()
    }
}

pub(crate) fn choose_backend(
    wanted: Res<ClothBackend>,
    mut backend: ResMut<Backend>,
    mut stats: ResMut<ClothStats>,
    mut has_said_why: Local<bool>,
) {
    let chosen = match (*wanted, &backend.gpu) {
        (ClothBackend::Cpu, _) => Some((ClothBackend::Cpu, Capacity::CPU)),
        (ClothBackend::Gpu, gpu) => gpu.as_ref().ok().map(|&it| (ClothBackend::Gpu, it)),
        (ClothBackend::Auto, &Ok(capacity)) if !backend.is_software => {
            Some((ClothBackend::Gpu, capacity))
        }
        (ClothBackend::Auto, gpu) => {
            if !std::mem::replace(&mut *has_said_why, true) {
                explain_the_cpu(gpu);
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

fn explain_the_cpu(gpu: &Result<Capacity, NoGpu>) {
    match gpu {
        Ok(_) => info!("Cloth runs on the CPU, because the graphics adapter is a software one."),
        Err(NoGpu::Missing(cause)) => info!("Cloth runs on the CPU, because {cause}."),
        Err(NoGpu::Rejected(refusal)) => warn!(
            "Cloth runs on the CPU, because the GPU rejected a shader; a newer graphics driver may \
             take it. The kernel was {refusal}"
        ),
    }
}
