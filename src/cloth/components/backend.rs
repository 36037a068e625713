//! Settings that belong to the machine and not to a scene, and so stay apart from `ClothSettings`.

use bevy::prelude::*;

use super::problem::{ClothProblem, check_positive};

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

/// The most threads that the CPU backend takes, counting the main one. The others are its own, and no more
/// than Bevy's `ComputeTaskPool` has. `None` takes that many. The results do not depend on it.
#[derive(Resource, Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ClothThreads(pub Option<usize>);

/// How much of a frame cloth may take before it sheds work, the least visible first.
///
/// Cloth that is near a rigid body sheds none, and no cloth takes fewer substeps than were set for it.
#[derive(Resource, Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub enum ClothBudget {
    /// Cloth sheds work only once its own time makes the ticks in a frame grow. An app whose clock is moved by hand
    /// sheds none.
    #[default]
    Auto,
    /// As `Auto`, and the steps of a frame are also kept to about this many ms.
    Milliseconds(f32),
    /// Cloth takes every step in full, however long the frames get. Colliders are indexed and cuts are made in the frame
    /// that asks for them, too. A replay needs this.
    Unlimited,
}

impl ClothBudget {
    pub(crate) fn check(&self) -> Result<(), ClothProblem> {
        match *self {
            Self::Milliseconds(most) => check_positive("ClothBudget::Milliseconds", most),
            Self::Auto | Self::Unlimited => Ok(()),
        }
    }
}
