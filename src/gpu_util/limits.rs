//! WebGPU's limits, and whether a device meets them.

use bevy::{
    prelude::*,
    render::{RenderApp, render_resource::WgpuLimits, renderer::RenderDevice},
};

/// In bytes: the distance between the records of an `Access::Record` buffer: WebGPU's offset alignment.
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
