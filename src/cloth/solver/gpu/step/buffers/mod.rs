//! The buffers that all cloths share on the GPU, and their bindings.

pub(super) mod bindings;
mod colliders;
mod patch_table;
mod relocation;
mod storage;

pub(crate) use storage::{Storage, particle_limit};
