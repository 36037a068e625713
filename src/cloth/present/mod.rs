//! Shows the solver's results: to the renderer as vertices and bounds, and to gameplay as
//! positions.

mod bounds;
mod drawing;
mod readback;
mod snapshots;
mod vertices;

pub(crate) use bounds::{Measurement, Stamp};
pub(crate) use drawing::{Drawing, drawn_copy, mesh_by_hand};
pub use readback::ClothReadback;
pub(crate) use snapshots::{Snapshot, SnapshotInbox, SnapshotReader, SnapshotRequest};
pub(crate) use vertices::{DrawFrame, FrameDrawing, VertexKernel, VertexWriter};
