//! An exclusive prefix sum of any length, in place.

use bevy::{
    asset::load_embedded_asset,
    prelude::*,
    render::{
        render_resource::{Buffer, PipelineCache},
        renderer::RenderDevice,
    },
};
use drape_core::abi::{SCAN_PER_THREAD, SCAN_THREADS, ScanLevel};

use crate::gpu_util::{Access, Binding, BoundKernel, CountedPass, Kernel, constant_uniform};

/// Values that one workgroup scans at a time.
const BLOCK: u32 = SCAN_THREADS * SCAN_PER_THREAD;
const LEVEL: Binding = Binding(0, Access::Uniform);
const VALUES: Binding = Binding(1, Access::Write);

pub(super) struct ScanKernels {
    scan_blocks: Kernel,
    add_block_totals: Kernel,
}

impl ScanKernels {
    pub fn new(assets: &AssetServer) -> Self {
        let shader = load_embedded_asset!(assets, "scan.wgsl");
        let kernel = |name| Kernel::new(&shader, name, &[LEVEL, VALUES]);
        Self { scan_blocks: kernel("scan_blocks"), add_block_totals: kernel("add_block_totals") }
    }

    pub fn kernels(&self) -> [&Kernel; 2] {
        [&self.scan_blocks, &self.add_block_totals]
    }

    /// The dispatches that scan the first `count` words of `values`, which is
    /// [`scan_bytes`] long.
    pub fn bind(
        &self,
        device: &RenderDevice,
        cache: &PipelineCache,
        values: &Buffer,
        count: u32,
    ) -> Option<Scan> {
        let blocks = count.div_ceil(BLOCK);
        let bind = |kernel: &Kernel, level: ScanLevel| {
            let level = constant_uniform(device, "scan level", &level);
            kernel.bind(device, cache, &[(LEVEL, &level), (VALUES, values)])
        };
        let of_values = ScanLevel { first: 0, count, first_total: count, run: 1 };
        // The totals are few, so one workgroup takes them a block after another.
        let of_totals = ScanLevel {
            first: count,
            count: blocks,
            first_total: count + blocks,
            run: blocks.div_ceil(BLOCK),
        };
        Some(Scan([
            (bind(&self.scan_blocks, of_values)?, blocks),
            (bind(&self.scan_blocks, of_totals)?, 1),
            (bind(&self.add_block_totals, of_values)?, blocks),
        ]))
    }
}

/// Kernels with their workgroup counts, in order.
pub(super) struct Scan([(BoundKernel, u32); 3]);

impl Scan {
    pub fn encode(&self, pass: &mut CountedPass) {
        for (kernel, workgroups) in &self.0 {
            pass.dispatch(kernel, *workgroups);
        }
    }
}

/// Room for `count` values, the totals of their blocks, and the grand total.
pub(super) fn scan_bytes(count: u32) -> u64 {
    4 * (u64::from(count) + u64::from(count.div_ceil(BLOCK)) + 1)
}
