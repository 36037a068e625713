//! What a backend is given: each cloth's packed records, and one frame's steps.

mod bvhs;
mod pack;
mod profile;
mod solver_frame;
mod workload;

pub use bvhs::{BvhPart, Bvhs};
pub use pack::{PackedCloth, Records};
pub use profile::{ClothStage, StageTimes};
pub use solver_frame::{FrameCloth, ParticleState, Placement, SolverFrame, Start, Work};
pub use workload::{StepPart, substep_work};
