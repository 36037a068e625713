//! The resource that holds the backend in use.

use bevy::prelude::*;

use super::{
    arena::{Arenas, Capacity},
    kernel_groups::KernelGroup,
    solver::Solver,
};
use crate::cloth::components::{ClothBackend, ClothProblem};

#[derive(Resource)]
pub(crate) struct Backend {
    /// `None` if the GPU is asked for and cannot be had.
    pub solver: Option<Box<dyn Solver>>,
    pub arenas: Arenas,
    /// Rises whenever every cloth must be built again.
    pub epoch: u32,
    /// The device was replaced, and the state of every cloth is gone. Whoever restores them clears this.
    pub has_lost_state: bool,
    /// Another backend is about to take over. Whoever saves the cloths' state for it clears this.
    pub awaits_handover: bool,
    /// What the GPU holds, or why there is none to use.
    pub(in crate::cloth::solver) gpu: Result<Capacity, NoGpu>,
    /// The GPU is emulated on the processor, where the CPU solver is far faster.
    pub(in crate::cloth::solver) gpu_is_software: bool,
}

/// Why no device can run the solver.
pub(crate) enum NoGpu {
    /// The text ends a sentence after "because".
    Missing(&'static str),
    /// With the kernel's name and the compiler's message.
    Rejected(String),
}

/// The sets of [`ClothSystems::Receive`](crate::ClothSystems::Receive), in order.
#[derive(SystemSet, Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum BackendSystems {
    /// Takes in the results that came late.
    Results,
    /// Finds out what has become of the device.
    Device,
    /// Answers `Backend::has_lost_state`.
    Recover,
    /// Answers `Backend::awaits_handover`.
    HandOver,
    /// Gives up a device that cannot go on.
    Abandon,
    Choose,
}

impl Default for Backend {
    fn default() -> Self {
        Self {
            solver: None,
            arenas: Arenas::new(Capacity::CPU),
            epoch: 0,
            has_lost_state: false,
            awaits_handover: false,
            gpu: Err(NoGpu::Missing("the `gpu` feature is off")),
            gpu_is_software: false,
        }
    }
}

impl Backend {
    pub(in crate::cloth::solver) fn kind(&self) -> Option<ClothBackend> {
        self.solver.as_ref().map(|it| it.kind())
    }

    /// Has every cloth built again, in arenas of this capacity.
    pub(in crate::cloth::solver) fn restart_all(&mut self, capacity: Capacity) {
        (self.arenas, self.epoch) = (Arenas::new(capacity), self.epoch + 1);
    }

    /// [`Solver::is_ready`].
    pub fn is_ready(&self) -> bool {
        self.solver.as_ref().is_some_and(|it| it.is_ready())
    }

    /// [`Solver::request_kernels`].
    ///
    /// A new cloth waits for all that it may need. One that is running goes on without a feature that turns up later,
    /// for as long as that compiles, since stopping would show more.
    pub fn request_kernels(&self, group: KernelGroup) -> bool {
        self.solver.as_ref().is_none_or(|it| it.request_kernels(group))
    }

    /// The solver, or what keeps the GPU from being it.
    pub fn solver_or_problem(&mut self) -> Result<&mut dyn Solver, ClothProblem> {
        match (&mut self.solver, &self.gpu) {
            (Some(solver), _) => Ok(&mut **solver),
            (None, Err(NoGpu::Rejected(refusal))) => {
                Err(ClothProblem::ShaderRejected(refusal.clone()))
            }
            (None, _) => Err(ClothProblem::NoGpu),
        }
    }
}
