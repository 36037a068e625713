//! What the GPU's solver and spatial hash share: kernels, their compiler, and buffers.

mod compiler;
mod kernel;
pub(crate) mod pool;
mod sources;
pub(crate) mod staging;

use bevy::{
    prelude::*,
    render::{
        RenderApp,
        render_resource::{
            Buffer, BufferDescriptor, BufferInitDescriptor, BufferUsages, WgpuLimits,
        },
        renderer::RenderDevice,
    },
};

pub(crate) use compiler::{Compiler, CompilerStartup, add_compiler, compiles_in_frame};
pub(crate) use kernel::{Access, Binding, BoundKernel, CountedPass, Kernel};
pub(crate) use sources::{ShaderSources, embed_shaders};

/// Distance between the records of an [`Access::Record`] buffer: WebGPU's offset alignment.
pub(crate) const RECORD_BYTES: u32 = 256;
/// WebGPU's limit on the workgroups of one dispatch.
pub(crate) const MAX_WORKGROUPS: u32 = 65_535;

/// The limits of a device that meets WebGPU's defaults for compute shaders, or why the app has none.
/// Call it from the `finish` of the plugin named.
pub(crate) fn compute_limits(app: &App, plugin: &str) -> Result<WgpuLimits, &'static str> {
    let renderer = app.get_sub_app(RenderApp).ok_or("the app has no renderer")?;
    // Plugins finish in the order that they were added, and the renderer's brings the device.
    let Some(device) = renderer.world().get_resource::<RenderDevice>() else {
        error!(
            "`{plugin}` was added before the renderer, and cannot use the GPU; add \
             `DefaultPlugins` first, as in `add_plugins((DefaultPlugins, {plugin}::default()))`"
        );
        return Err("its plugin was added before `DefaultPlugins`");
    };
    let limits = device.limits();
    let has_compute = limits.max_storage_buffers_per_shader_stage >= 8
        && limits.max_compute_workgroup_storage_size >= 16_384
        && limits.max_compute_invocations_per_workgroup >= 256;
    has_compute.then_some(limits).ok_or("the GPU has no compute shaders")
}

/// The most bytes that one storage buffer can hold and bind.
pub(crate) fn max_storage_bytes(limits: &WgpuLimits) -> u64 {
    limits.max_storage_buffer_binding_size.min(limits.max_buffer_size)
}

/// A zeroed storage buffer, never too small to bind as an array of any of our records.
pub(crate) fn storage_buffer(device: &RenderDevice, label: &str, bytes: u64) -> Buffer {
    zeroed_buffer(device, label, bytes, BufferUsages::STORAGE)
}

pub(crate) fn zeroed_buffer(
    device: &RenderDevice,
    label: &str,
    bytes: u64,
    usage: BufferUsages,
) -> Buffer {
    device.create_buffer(&BufferDescriptor {
        label: Some(label),
        size: bytes.max(RECORD_BYTES.into()),
        usage: usage | BufferUsages::COPY_SRC | BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
}

pub(crate) fn constant_uniform(device: &RenderDevice, label: &str, words: [u32; 4]) -> Buffer {
    device.create_buffer_with_data(&BufferInitDescriptor {
        label: Some(label),
        contents: bytemuck::cast_slice(&words),
        usage: BufferUsages::UNIFORM,
    })
}
