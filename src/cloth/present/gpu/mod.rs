//! Draws the GPU's results where they are, and copies back what gameplay asks for.

mod checkpoints;
mod sightings;
mod vertices;

pub(crate) use checkpoints::{Checkpoint, CheckpointInbox, CheckpointReader};
pub(crate) use sightings::{Delivery, SightingInbox, SightingReader, SightingRequest};
pub(crate) use vertices::{DrawFrame, FrameDrawing, VertexKernels, VertexWriter};
