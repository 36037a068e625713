//! Steps cloth on the GPU. `solver.rs` gives the order of the stages, and each stage has a WGSL file.
//!
//! | Where | What |
//! |---|---|
//! | `begin`, `first_substep`, `measure`, `teleports` | The ends of a step |
//! | `predict`, `finish`, `advance` | The ends of a substep |
//! | `pace`, `islands` | The substeps that follow the load |
//! | `patches`, `elements`, `fabric`, `stretch`, `bending`, `tethers`, `guides`, `attachments` | Constraints |
//! | `wind`, `wind_drag`, `gas` | Air outside and inside |
//! | `contacts/` | Self-collision between particles |
//! | `surface/` | Self-collision between triangles, with CCD |
//! | `colliders/` | Colliders: their broad phase, BVHs and shapes |
//! | `bodies`, `proxy_offsets`, `reactions` | Rigid bodies that cloth pushes |
//! | `buffers/` | Storage and bindings. The records are declared in `drape_core::abi` |
//! | `benchmark/` | The baseline and the count of memory traffic |

mod benchmark;
mod buffers;
mod kernels;
mod needs;
mod solver;
mod stopwatch;
mod surface;

#[cfg(feature = "baseline")]
pub use benchmark::baseline::ClothBaseline;
pub(crate) use buffers::{Storage, bindings::COLLIDER_BUFFER, particle_limit};
pub(crate) use kernels::SolverKernels;
pub(crate) use needs::NeededStages;
pub(crate) use solver::GpuSolver;
pub(crate) use stopwatch::Stopwatch;
