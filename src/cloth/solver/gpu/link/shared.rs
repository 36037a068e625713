//! The state that both worlds hold.

use std::sync::{
    Arc, Mutex, OnceLock,
    atomic::{
        AtomicBool, AtomicU32, AtomicU64,
        Ordering::{Acquire, Relaxed},
    },
};

use bevy::prelude::*;
use drape_core::frame::{SolverFrame, StageTimes};

use super::draw_frame::DrawFrame;
use crate::cloth::solver::interface::{Checkpoint, Deliveries, KernelGroup};

#[derive(Resource, Clone, Deref)]
pub(crate) struct GpuLink(Arc<SharedState>);

#[derive(Default)]
pub(crate) struct SharedState {
    /// Whether the renderer compiles a kernel within the frame that first needs it.
    pub compiles_at_once: bool,
    /// The number of devices that there have been, and that number as the main world last saw it.
    pub devices: AtomicU32,
    pub known_devices: AtomicU32,
    /// This device has compiled all that was wanted when it came.
    pub has_caught_up: AtomicBool,
    /// The bits of the `KernelGroup`s that the main world has asked for, and of those that this device has.
    pub wanted: AtomicU32,
    pub compiled: AtomicU32,
    /// The first kernel that a device rejected, with its message. No device is tried again.
    pub refusal: OnceLock<String>,
    pub outbox: Mutex<Outbox>,
    pub deliveries: Mutex<Deliveries>,
    /// The last checkpoint to have arrived whole.
    pub checkpoint: Mutex<Option<Checkpoint>>,
    /// The figures of `ClothStats` and `ClothProfile`.
    pub dispatches_per_step: AtomicU32,
    pub dispatches: AtomicU32,
    /// Those of this frame so far.
    pub recorded_dispatches: AtomicU32,
    pub copies: AtomicU32,
    pub submissions: AtomicU32,
    pub gpu_bytes: AtomicU64,
    pub uploaded_bytes: AtomicU64,
    pub bytes_moved_per_step: AtomicU64,
    pub profile: Mutex<Option<StageTimes>>,
    /// For `Solver::take_cost`.
    pub cost: Mutex<Option<f32>>,
}

/// The steps that the render world is to take.
#[derive(Resource, Default, Deref, DerefMut)]
pub(crate) struct QueuedSteps(pub SolverFrame);

/// The main world's frame, until the render world extracts it.
#[derive(Default)]
pub(crate) struct Outbox {
    pub steps: SolverFrame,
    pub draw: DrawFrame,
}

impl GpuLink {
    pub fn new(compiles_at_once: bool) -> Self {
        Self(Arc::new(SharedState { compiles_at_once, ..default() }))
    }

    pub fn takes_steps(&self) -> bool {
        self.has_caught_up.load(Relaxed) && self.refusal.get().is_none()
    }

    pub fn has_kernels(&self, group: KernelGroup) -> bool {
        self.compiles_at_once || self.compiled.load(Acquire) & group.bit() != 0
    }
}
