//! The records and constants that both backends read.

mod attachments;
mod bodies;
mod bvh;
mod colliders;
mod guide;
mod pose;
mod records;
mod vertex_bindings;
mod wind;

pub use attachments::*;
pub use bodies::*;
pub use bvh::*;
pub use colliders::*;
pub use guide::*;
pub use pose::*;
pub use records::*;
pub use vertex_bindings::*;
pub use wind::*;
