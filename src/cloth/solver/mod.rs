//! What a solver is given for each frame, and the solver that runs it on the GPU.

mod frame;
pub(crate) mod gpu;
mod pack;
pub(crate) mod records;
mod substeps;

pub(crate) use frame::{FrameCloth, Placement, SolverFrame};
pub(crate) use pack::PackedCloth;
pub(crate) use substeps::SubstepDemand;
