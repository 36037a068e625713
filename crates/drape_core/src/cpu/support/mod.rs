//! What the stages are built from. Nothing here knows of cloths or colliders.

mod box_hash;
mod chunk_rows;
mod maths;
mod rows;
mod substep;
mod worker_pool;

pub(super) use box_hash::{BoxHash, HashedBox};
pub(super) use chunk_rows::{ChunkRows, Half, RowTable};
pub(super) use maths::{
    Symmetric, along_surface, atan, atan2, contact_correction, from_segment, rotation_of,
    safe_length, shortened, transform,
};
pub(super) use rows::{HalfRows, Particles, Row, Rows, gather};
pub(super) use substep::Substep;
pub(super) use worker_pool::{Worker, WorkerPool};
