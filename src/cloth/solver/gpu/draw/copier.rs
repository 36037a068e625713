//! Copies vertices and morph targets into the renderer's buffers, in one dispatch for each. A copy command for each mesh would
//! wait at a barrier for the one before it.

use std::ops::Range;

use bevy::{
    prelude::*,
    render::{
        render_resource::{
            Buffer, BufferBinding, BufferSize, CommandEncoder, ComputePassDescriptor, PipelineCache,
        },
        renderer::{RenderDevice, RenderQueue},
    },
};
use drape_core::abi::WordCopy;

use crate::gpu_util::{
    Access, Binding, BoundKernel, CountedPass, Kernel, MAX_WORKGROUPS, max_storage_bytes,
    pool::Pool,
};

pub(super) const COPIES: Binding = Binding(16, Access::Read);
pub(super) const COPIED: Binding = Binding(17, Access::Read);
pub(super) const SLAB: Binding = Binding(18, Access::Write);

const WORD_BYTES: u64 = size_of::<u32>() as u64;
/// What one workgroup copies.
const COPY_BYTES: u64 = 1 << 13;

#[derive(Default)]
pub(crate) struct MeshCopier {
    windows: Vec<Window>,
}

/// A part of one of the renderer's buffers, which can be larger than a shader may bind.
struct Window {
    source: Buffer,
    slab: Buffer,
    bytes: Range<u64>,
    /// This frame's copies, and whether it has any mesh here.
    copies: Vec<WordCopy>,
    is_in_use: bool,
    pool: Pool,
    bound: Option<BoundKernel>,
}

impl MeshCopier {
    /// Lists a copy from the byte `from` of `source` to the `written` bytes of `slab`. With none, it only keeps the bindings.
    pub(super) fn add(
        &mut self,
        device: &RenderDevice,
        source: &Buffer,
        from: u64,
        slab: &Buffer,
        written: Range<u64>,
    ) {
        // Half of a dispatch's workgroups are left for the meshes' ends.
        let size = (max_storage_bytes(&device.limits()) / COPY_BYTES)
            .min(u64::from(MAX_WORKGROUPS) / 2)
            * COPY_BYTES;
        for start in
            (written.start / size * size..written.end.max(written.start + 1)).step_by(size as usize)
        {
            let window = self.window(device, source, slab, start..slab.size().min(start + size));
            let end = written.end.min(window.bytes.end);
            for at in (written.start.max(start)..end).step_by(COPY_BYTES as usize) {
                let [first_read, first_written, count] =
                    [from + at - written.start, at - start, COPY_BYTES.min(end - at)]
                        .map(|it| (it / WORD_BYTES) as u32);
                window.copies.push(WordCopy { first_read, first_written, count });
            }
        }
    }

    fn window(
        &mut self,
        device: &RenderDevice,
        source: &Buffer,
        slab: &Buffer,
        bytes: Range<u64>,
    ) -> &mut Window {
        let is_meant = |it: &Window| {
            (it.source.id(), it.slab.id(), &it.bytes) == (source.id(), slab.id(), &bytes)
        };
        let index = self.windows.iter().position(is_meant).unwrap_or_else(|| {
            self.windows.push(Window {
                source: source.clone(),
                slab: slab.clone(),
                bytes,
                copies: Vec::new(),
                is_in_use: true,
                pool: Pool::of::<WordCopy>(device, "cloth copies"),
                bound: None,
            });
            self.windows.len() - 1
        });
        self.windows[index].is_in_use = true;
        &mut self.windows[index]
    }

    pub(super) fn pools(&self) -> impl Iterator<Item = &Pool> {
        self.windows.iter().map(|it| &it.pool)
    }

    /// Records the copies that were listed, and forgets them. It gives the number of dispatches.
    pub fn encode(
        &mut self,
        device: &RenderDevice,
        queue: &RenderQueue,
        cache: &PipelineCache,
        kernel: &Kernel,
        encoder: &mut CommandEncoder,
    ) -> u32 {
        self.windows.retain_mut(|it| std::mem::take(&mut it.is_in_use));
        if self.windows.iter().all(|it| it.copies.is_empty()) {
            return 0;
        }
        let descriptor = ComputePassDescriptor { label: Some("cloth meshes"), ..default() };
        let mut pass = encoder.begin_compute_pass(&descriptor);
        let mut pass = CountedPass::new(&mut pass);
        for window in self.windows.iter_mut().filter(|it| !it.copies.is_empty()) {
            if window.pool.refresh(device, queue, &window.copies) || window.bound.is_none() {
                let Range { start, end } = window.bytes;
                let parts = [
                    (COPIES, window.pool.buffer.as_entire_buffer_binding()),
                    (COPIED, window.source.as_entire_buffer_binding()),
                    (
                        SLAB,
                        BufferBinding {
                            buffer: &window.slab,
                            offset: start,
                            size: BufferSize::new(end - start),
                        },
                    ),
                ];
                window.bound = kernel.bind_parts(device, cache, parts);
            }
            window.bound.iter().for_each(|it| pass.dispatch(it, window.copies.len() as u32));
            window.copies.clear();
        }
        pass.dispatches
    }
}
