//! Keeps the main world informed of the device: what it holds, whether it was lost, and whether it refused a kernel.

use std::sync::atomic::Ordering::Relaxed;

use bevy::{
    prelude::*,
    render::{
        render_resource::WgpuLimits,
        renderer::{RenderAdapterInfo, RenderDevice},
    },
};
use drape_core::sync::lock;

use super::{link::GpuLink, step::particle_limit};
use crate::{
    cloth::{
        components::{ClothBackend, ClothProfile, ClothStats},
        solver::interface::{Backend, Capacity, NoGpu},
    },
    gpu_util::max_storage_bytes,
};

pub(super) fn capacity_of(limits: &WgpuLimits) -> Capacity {
    Capacity { particles: particle_limit(limits), bytes: max_storage_bytes(limits) }
}

/// A device that replaces a lost one may be of another adapter.
pub(super) fn note_device(
    mut backend: ResMut<Backend>,
    link: Res<GpuLink>,
    device: Res<RenderDevice>,
    adapter: Res<RenderAdapterInfo>,
) {
    backend.gpu_is_software = adapter.device_type == wgpu::DeviceType::Cpu;
    let count = link.devices.load(Relaxed);
    if [count, 0].contains(&link.known_devices.swap(count, Relaxed)) {
        return;
    }
    let Ok(gpu) = &mut backend.gpu else { return };
    let capacity = capacity_of(&device.limits());
    let lost = std::mem::replace(gpu, capacity);
    if backend.kind() != Some(ClothBackend::Gpu) {
        return;
    }
    if capacity.bytes < lost.bytes {
        warn!("The new GPU device holds less than the lost one, so all cloth restarts");
        backend.restart_all(capacity);
    } else {
        backend.has_lost_state = true;
    }
}

/// A refusal that the main world has seen. The render world may refuse at any moment of a frame.
#[derive(Resource, Default)]
pub(super) struct KnownRefusal(Option<String>);

/// Under `Auto`, cloth takes its state along to the CPU.
pub(super) fn note_refusal(
    mut backend: ResMut<Backend>,
    mut known: ResMut<KnownRefusal>,
    link: Res<GpuLink>,
    wanted: Res<ClothBackend>,
) {
    known.0 = link.refusal.get().filter(|_| backend.gpu.is_ok()).cloned();
    backend.awaits_handover = known.0.is_some()
        && *wanted == ClothBackend::Auto
        && backend.kind() == Some(ClothBackend::Gpu);
}

pub(super) fn abandon_gpu(mut backend: ResMut<Backend>, mut known: ResMut<KnownRefusal>) {
    if let Some(refusal) = known.0.take_if(|_| !backend.awaits_handover) {
        backend.gpu = Err(NoGpu::Rejected(refusal));
    }
}

pub(super) fn receive_figures(
    link: Res<GpuLink>,
    mut stats: ResMut<ClothStats>,
    profile: Option<ResMut<ClothProfile>>,
) {
    stats.dispatches_per_step = link.dispatches_per_step.load(Relaxed);
    stats.dispatches = link.dispatches.load(Relaxed);
    stats.copies = link.copies.load(Relaxed);
    stats.submissions = link.submissions.load(Relaxed);
    stats.gpu_bytes = link.gpu_bytes.load(Relaxed);
    stats.uploaded_bytes = link.uploaded_bytes.load(Relaxed);
    stats.bytes_moved_per_step = link.bytes_moved_per_step.load(Relaxed);
    if let (Some(mut profile), Some(times)) = (profile, lock(&link.profile).take()) {
        profile.0 = times;
    }
}
