//! Makes buffers.

use bevy::render::{
    render_resource::{Buffer, BufferDescriptor, BufferInitDescriptor, BufferUsages},
    renderer::RenderDevice,
};
use bytemuck::Pod;

use super::limits::RECORD_BYTES;

/// A zeroed storage buffer, never too small to bind as an array of any of our records.
pub(crate) fn storage_buffer(device: &RenderDevice, label: &str, bytes: u64) -> Buffer {
    zeroed_buffer(device, label, bytes, BufferUsages::STORAGE)
}

/// A buffer that can also be copied from and to.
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

/// A uniform buffer that holds `record` for good.
pub(crate) fn constant_uniform<T: Pod>(device: &RenderDevice, label: &str, record: &T) -> Buffer {
    device.create_buffer_with_data(&BufferInitDescriptor {
        label: Some(label),
        contents: bytemuck::bytes_of(record),
        usage: BufferUsages::UNIFORM,
    })
}
