//! Compute pipelines that each bind only the buffers they use, which keeps every one within
//! WebGPU's eight storage buffers.

use std::sync::{Arc, OnceLock};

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

use super::limits::RECORD_BYTES;

/// A kernel's pipeline, or why it has none.
pub(super) type Compilation = OnceLock<Result<ComputePipeline, String>>;

/// How a shader declares a buffer.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    Write,
    Uniform,
    /// One uniform record among many, chosen at dispatch.
    Record,
    /// Such a record, for a kernel that changes it.
    WrittenRecord,
}

impl Access {
    fn is_record(self) -> bool {
        matches!(self, Self::Record | Self::WrittenRecord)
    }
}

/// A `@binding` of group 0.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Binding(pub u32, pub Access);

/// An entry point. It has no pipeline until a `Compiler` is asked for one.
pub(crate) struct Kernel {
    pub(super) descriptor: ComputePipelineDescriptor,
    /// Set once the compiler has taken the kernel on.
    pub(super) compilation: OnceLock<Arc<Compilation>>,
    bindings: Vec<Binding>,
}

impl Kernel {
    pub fn new(shader: &Handle<Shader>, entry_point: &'static str, bindings: &[Binding]) -> Self {
        let entries: Vec<BindGroupLayoutEntry> = bindings
            .iter()
            .map(|&Binding(index, access)| {
                match access {
                    Access::Read => storage_buffer_read_only_sized(false, None),
                    Access::Write => storage_buffer_sized(false, None),
                    Access::Uniform => uniform_buffer_sized(false, None),
                    Access::Record => uniform_buffer_sized(true, None),
                    Access::WrittenRecord => storage_buffer_sized(true, None),
                }
                .build(index, ShaderStages::COMPUTE)
            })
            .collect();
        let descriptor = ComputePipelineDescriptor {
            label: Some(entry_point.into()),
            layout: vec![BindGroupLayoutDescriptor::new(entry_point, &entries)],
            shader: shader.clone(),
            entry_point: Some(entry_point.into()),
            zero_initialize_workgroup_memory: false,
            ..default()
        };
        Self { descriptor, compilation: OnceLock::new(), bindings: bindings.to_vec() }
    }

    /// `None` until the kernel's compilation has ended, one way or the other.
    pub(super) fn outcome(&self) -> Option<&Result<ComputePipeline, String>> {
        self.compilation.get()?.get()
    }

    /// Picks this kernel's buffers out of `buffers`. `None` without a pipeline.
    pub fn bind(
        &self,
        device: &RenderDevice,
        cache: &PipelineCache,
        buffers: &[(Binding, &Buffer)],
    ) -> Option<BoundKernel> {
        let own = buffers.iter().filter(|(binding, _)| self.bindings.contains(binding));
        let parts = own.map(|&(binding, buffer)| {
            let size = BufferSize::new(RECORD_BYTES.into()).filter(|_| binding.1.is_record());
            (binding, BufferBinding { buffer, offset: 0, size })
        });
        self.bind_parts(device, cache, parts)
    }

    /// Binds a part of a buffer to each of the kernel's bindings. `None` without a pipeline.
    pub fn bind_parts<'a>(
        &self,
        device: &RenderDevice,
        cache: &PipelineCache,
        parts: impl IntoIterator<Item = (Binding, BufferBinding<'a>)>,
    ) -> Option<BoundKernel> {
        let pipeline = self.outcome()?.as_ref().ok()?.clone();
        let entry = |(Binding(binding, _), part)| BindGroupEntry {
            binding,
            resource: BindingResource::Buffer(part),
        };
        let entries: Vec<BindGroupEntry> = parts.into_iter().map(entry).collect();
        let layout = &self.descriptor.layout[0];
        let bind_group = device.create_bind_group(
            &*layout.label,
            &cache.get_bind_group_layout(layout),
            &entries,
        );
        let record_count = self.bindings.iter().filter(|it| it.1.is_record()).count();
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
    /// The record that each of a kernel's [`Access::Record`] bindings shows, in the order of their numbers.
    pub records: [u32; 3],
}

impl<'a, 'encoder> CountedPass<'a, 'encoder> {
    pub fn new(pass: &'a mut ComputePass<'encoder>) -> Self {
        Self { pass, dispatches: 0, records: [0; 3] }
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
