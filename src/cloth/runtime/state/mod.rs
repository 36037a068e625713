//! The components that the runtime keeps on a cloth that has been built. None is reflected, so scenes do not save them.
//!
//! A subject gives each such cloth a component of its own by making [`SolverCloth`] require it. It then starts from its
//! default with every restart.

mod entry;
mod jumps;
mod measurement;
mod progress;
mod readbacks;
mod solver_cloth;
mod warnings;

pub(crate) use entry::{FrameEntry, StepNeeds};
pub(crate) use jumps::{Jump, Jumps};
pub(crate) use measurement::Measurement;
pub(crate) use progress::{Progress, SETTLING_STEP, StartCause, Waking};
pub(crate) use readbacks::{StateReadbacks, publish_readback};
pub(crate) use solver_cloth::{BoundMesh, FinishedMesh, SolverCloth, VertexBinding, WholeMesh};
pub(crate) use warnings::Warnings;
