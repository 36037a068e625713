//! What the GPU's solver and spatial hash share: kernels, their compiler, and buffers.

mod buffers;
mod compiler;
mod kernel;
mod limits;
pub(crate) mod pool;
mod sources;
pub(crate) mod staging;

pub(crate) use buffers::{constant_uniform, storage_buffer, zeroed_buffer};
pub(crate) use compiler::{Compiler, CompilerStartup, add_compiler, compiles_in_frame};
pub(crate) use kernel::{Access, Binding, BoundKernel, CountedPass, Kernel};
pub(crate) use limits::{MAX_WORKGROUPS, compute_limits, max_storage_bytes};
pub(crate) use sources::{ShaderSources, embed_shaders};
