//! What a solver is given for each frame, and the two solvers that run it.

pub(crate) mod bodies;
pub(crate) mod colliders;
pub(crate) mod cpu;
mod frame;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
mod kernel_groups;
mod pack;
mod pose;
mod profile;
pub(crate) mod records;
pub(crate) mod stitches;
mod substeps;
pub(crate) mod wind;
mod workload;

pub(crate) use frame::{FrameCloth, Moving, Placement, SolverFrame, Start};
pub(crate) use kernel_groups::KernelGroup;
pub(crate) use pack::{PackedCloth, Records};
pub use profile::{ClothProfile, ClothStage};
pub(crate) use substeps::{Fineness, SubstepDemand};
#[cfg(feature = "gpu")]
pub(crate) use workload::StepPart;
