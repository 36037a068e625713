//! Settings that belong to the machine and not to a scene, and so stay apart from `ClothSettings`.

use bevy::prelude::*;

/// Where cloth is simulated. A change restarts every cloth, in the next frame.
#[derive(Resource, Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClothBackend {
    /// The GPU if it has compute shaders and does not call itself a software one. Otherwise the CPU, with one
    /// line in the log. If the GPU rejects a shader, cloth goes on from where it is, on the CPU.
    #[default]
    Auto,
    /// The GPU. Without compute shaders, each cloth fails with
    /// [`NoGpu`](crate::ClothProblem::NoGpu), and if the GPU rejects one with
    /// [`ShaderRejected`](crate::ClothProblem::ShaderRejected).
    Gpu,
    /// The CPU, which needs no renderer and gives gameplay its results in the same frame.
    Cpu,
}

/// The most threads that the CPU backend takes, counting the main one. The others come from Bevy's
/// `ComputeTaskPool`, and `None` takes all of those. The results do not depend on it.
#[derive(Resource, Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ClothThreads(pub Option<usize>);
