//! The backends.

mod cpu_mesh;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
pub(crate) mod interface;

pub(crate) use cpu_mesh::attributes_of;
pub(crate) use interface::KernelGroup;

#[derive(bevy::prelude::Resource, Default, bevy::prelude::Deref, bevy::prelude::DerefMut)]
pub(crate) struct Frame(drape_core::frame::SolverFrame);

#[derive(bevy::prelude::Resource, Default, bevy::prelude::Deref, bevy::prelude::DerefMut)]
pub(crate) struct Cpu(drape_core::cpu::CpuSolver);
