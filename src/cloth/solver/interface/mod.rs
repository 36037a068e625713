//! What a backend is asked to do, and what it gives back.

mod arena;
mod backend;
mod checkpoint;
mod kernel_groups;
mod readback;
mod solver;

pub(crate) use arena::{Arena, Arenas, Capacity, Lease};
pub(crate) use backend::{Backend, BackendSystems, NoGpu};
pub(crate) use checkpoint::Checkpoint;
#[cfg(feature = "gpu")]
pub(crate) use checkpoint::Checkpoints;
pub(crate) use kernel_groups::KernelGroup;
#[cfg(feature = "gpu")]
pub(crate) use readback::take_records;
pub(crate) use readback::{
    ClothVersion, Deliveries, Drift, ProxyReadback, ReadbackRequest, StateReadback, StepStamp,
    TouchReadback,
};
pub(crate) use solver::{
    DrawRequest, MeshPlacement, PreparedCloth, Preparer, ShownParticles, Solver, StepContext,
};
