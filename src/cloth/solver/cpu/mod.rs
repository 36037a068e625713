//! The CPU backend: `drape_core`'s solver behind the interface.

mod adapter;
mod mesh;

pub(crate) use adapter::CpuAdapter;
pub(crate) use mesh::attributes_of;
