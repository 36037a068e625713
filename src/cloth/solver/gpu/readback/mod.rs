//! Copies results back from the GPU without stalling a frame.

mod checkpoints;
mod states;

pub(crate) use checkpoints::CheckpointReader;
pub(crate) use states::StateReader;
