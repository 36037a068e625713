//! Compute pipelines that each bind only the buffers they use, which keeps every one within
//! WebGPU's eight storage buffers.

use bevy::{
    prelude::*,
    render::{
        render_resource::{
            binding_types::{
                storage_buffer_read_only_sized, storage_buffer_sized, uniform_buffer_sized,
            },
            *,
        },
        renderer::RenderDevice,
    },
};

/// Distance between the records of an [`Access::Record`] buffer: WebGPU's offset alignment.
pub(crate) const RECORD_BYTES: u32 = 256;
/// WebGPU's limit on the workgroups of one dispatch.
pub(crate) const MAX_WORKGROUPS: u32 = 65_535;

/// How a shader declares a buffer.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    Write,
    Uniform,
    /// One uniform record among many, chosen at dispatch.
    Record,
}

/// A `@binding` of group 0.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Binding(pub u32, pub Access);

/// An entry point whose pipeline may still be compiling.
pub(crate) struct Kernel {
    id: CachedComputePipelineId,
    layout: BindGroupLayoutDescriptor,
    bindings: Vec<Binding>,
}

impl Kernel {
    pub fn queue(
        cache: &PipelineCache,
        shader: &Handle<Shader>,
        entry_point: &'static str,
        bindings: &[Binding],
    ) -> Self {
        let entries: Vec<BindGroupLayoutEntry> = bindings
            .iter()
            .map(|&Binding(index, access)| {
                match access {
                    Access::Read => storage_buffer_read_only_sized(false, None),
                    Access::Write => storage_buffer_sized(false, None),
                    Access::Uniform => uniform_buffer_sized(false, None),
                    Access::Record => uniform_buffer_sized(true, None),
                }
                .build(index, ShaderStages::COMPUTE)
            })
            .collect();
        let layout = BindGroupLayoutDescriptor::new(entry_point, &entries);
        let id = cache.queue_compute_pipeline(ComputePipelineDescriptor {
            label: Some(entry_point.into()),
            layout: vec![layout.clone()],
            shader: shader.clone(),
            entry_point: Some(entry_point.into()),
            zero_initialize_workgroup_memory: false,
            ..default()
        });
        Self { id, layout, bindings: bindings.to_vec() }
    }

    pub fn is_ready(&self, cache: &PipelineCache) -> bool {
        cache.get_compute_pipeline(self.id).is_some()
    }

    /// Picks this kernel's buffers out of `buffers`. `None` while the pipeline compiles.
    pub fn bind(
        &self,
        device: &RenderDevice,
        cache: &PipelineCache,
        buffers: &[(Binding, &Buffer)],
    ) -> Option<BoundKernel> {
        let pipeline = cache.get_compute_pipeline(self.id)?.clone();
        let entries: Vec<BindGroupEntry> = buffers
            .iter()
            .filter(|(binding, _)| self.bindings.contains(binding))
            .map(|&(Binding(binding, access), buffer)| BindGroupEntry {
                binding,
                resource: BindingResource::Buffer(BufferBinding {
                    buffer,
                    offset: 0,
                    size: BufferSize::new(RECORD_BYTES.into()).filter(|_| access == Access::Record),
                }),
            })
            .collect();
        let layout = cache.get_bind_group_layout(&self.layout);
        let bind_group = device.create_bind_group(&*self.layout.label, &layout, &entries);
        let record_count = self.bindings.iter().filter(|it| it.1 == Access::Record).count();
        Some(BoundKernel { pipeline, bind_group, record_count })
    }
}

/// A compiled kernel with its buffers.
pub(crate) struct BoundKernel {
    pipeline: ComputePipeline,
    bind_group: BindGroup,
    record_count: usize,
}

/// A compute pass that counts its dispatches.
pub(crate) struct CountedPass<'a, 'encoder> {
    pass: &'a mut ComputePass<'encoder>,
    pub dispatches: u32,
    /// The record that a kernel's first and second [`Access::Record`] bindings show.
    pub records: [u32; 2],
}

impl<'a, 'encoder> CountedPass<'a, 'encoder> {
    pub fn new(pass: &'a mut ComputePass<'encoder>) -> Self {
        Self { pass, dispatches: 0, records: [0; 2] }
    }

    pub fn dispatch(&mut self, kernel: &BoundKernel, workgroups: u32) {
        let offsets = self.records.map(|record| record * RECORD_BYTES);
        self.pass.set_pipeline(&kernel.pipeline);
        self.pass.set_bind_group(0, &kernel.bind_group, &offsets[..kernel.record_count]);
        self.pass.dispatch_workgroups(workgroups, 1, 1);
        self.dispatches += 1;
    }

    pub fn write_timestamp(&mut self, queries: &wgpu::QuerySet, index: u32) {
        self.pass.write_timestamp(queries, index);
    }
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
