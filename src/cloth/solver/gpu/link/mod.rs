//! What the main and render worlds hand each other.

mod draw_frame;
mod shared;

pub(crate) use draw_frame::{DrawFrame, FrameDrawing};
pub(crate) use shared::{GpuLink, QueuedSteps};
