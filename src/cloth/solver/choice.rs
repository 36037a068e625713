//! Decides which backend runs.

use bevy::prelude::*;
use drape_core::cpu::IS_OPTIMIZED;

#[cfg(feature = "gpu")]
use super::gpu::{GpuAdapter, GpuLink};
use super::{
    cpu::CpuAdapter,
    interface::{Backend, Capacity, NoGpu},
};
use crate::cloth::components::{ClothBackend, ClothStats};

pub(super) fn choose_backend(
    wanted: Res<ClothBackend>,
    mut backend: ResMut<Backend>,
    mut stats: ResMut<ClothStats>,
    #[cfg(feature = "gpu")] link: Option<Res<GpuLink>>,
    mut has_said_why: Local<bool>,
) {
    let chosen = match (*wanted, &backend.gpu) {
        (ClothBackend::Cpu, _) => Some((ClothBackend::Cpu, Capacity::CPU)),
        (ClothBackend::Gpu, gpu) => gpu.as_ref().ok().map(|&it| (ClothBackend::Gpu, it)),
        (ClothBackend::Auto, &Ok(capacity)) if !backend.gpu_is_software => {
            Some((ClothBackend::Gpu, capacity))
        }
        (ClothBackend::Auto, gpu) => {
            if !std::mem::replace(&mut *has_said_why, true) {
                explain_the_cpu(gpu);
            }
            Some((ClothBackend::Cpu, Capacity::CPU))
        }
    };
    let kind = chosen.map(|(kind, _)| kind);
    if kind != backend.kind() {
        backend.solver = match kind {
            Some(ClothBackend::Cpu) => Some(Box::new(CpuAdapter::new(IS_OPTIMIZED))),
            #[cfg(feature = "gpu")]
            Some(_) => link.map(|it| Box::new(GpuAdapter(it.clone())) as _),
            _ => None,
        };
        backend.restart_all(chosen.map_or(Capacity::CPU, |(_, capacity)| capacity));
        (stats.threads, stats.cpu_bytes) = (0, 0);
    }
    (stats.backend, stats.is_ready) = (backend.kind(), backend.is_ready());
}

fn explain_the_cpu(gpu: &Result<Capacity, NoGpu>) {
    match gpu {
        Ok(_) => info!("Cloth runs on the CPU, because the graphics adapter is a software one."),
        Err(NoGpu::Missing(cause)) => info!("Cloth runs on the CPU, because {cause}."),
        Err(NoGpu::Rejected(refusal)) => warn!(
            "Cloth runs on the CPU, because the GPU rejected a shader; a newer graphics driver may \
             take it. The kernel was {refusal}"
        ),
    }
}
