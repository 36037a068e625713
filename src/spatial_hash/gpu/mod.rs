//! The spatial hash on the GPU, for use in the render world.
//!
//! Add [`GpuSpatialHashPlugin`], fill a storage buffer with [`HashPoint`]s, make a
//! [`GpuSpatialHash`] over it, and [`encode`](GpuSpatialHash::encode) it whenever the points move.

mod scan;

use bevy::{
    asset::{embedded_asset, load_embedded_asset},
    prelude::*,
    render::{
        RenderApp, RenderStartup,
        render_resource::{Buffer, ComputePass, PipelineCache, WgpuLimits},
        renderer::RenderDevice,
    },
    shader::load_shader_library,
};
use bytemuck::{Pod, Zeroable};

use super::SpatialHashError;
use crate::{
    builders::builders,
    compute::{
        Access, Binding, BoundKernel, CountedPass, Kernel, MAX_WORKGROUPS, constant_uniform,
        max_storage_bytes, storage_buffer,
    },
};
use scan::{Scan, ScanKernels, scan_bytes};

const WORKGROUP_SIZE: u32 = 256;

const SIZES: Binding = Binding(0, Access::Uniform);
const POINTS: Binding = Binding(1, Access::Read);
const LEVELS: Binding = Binding(2, Access::Write);
const SLOTS: Binding = Binding(3, Access::Write);
const RANKS: Binding = Binding(4, Access::Write);
const SORTED_IDS: Binding = Binding(5, Access::Write);
const FIRST_ADJACENT: Binding = Binding(6, Access::Write);
const ADJACENT_IDS: Binding = Binding(7, Access::Write);
const UNLISTED: Binding = Binding(8, Access::Write);

/// Compiles the hash's shaders into the render world's [`HashPipelines`], on devices that have
/// compute shaders. `ClothPlugin` adds it.
#[derive(Default)]
#[non_exhaustive]
pub struct GpuSpatialHashPlugin;

impl Plugin for GpuSpatialHashPlugin {
    fn build(&self, _app: &mut App) {}

    fn finish(&self, app: &mut App) {
        if compute_limits(app).is_none() {
            return;
        }
        load_shader_library!(app, "cells.wgsl");
        embedded_asset!(app, "hash.wgsl");
        embedded_asset!(app, "scan.wgsl");
        app.sub_app_mut(RenderApp).add_systems(RenderStartup, queue_pipelines);
    }
}

/// The device's limits, if there is a device and it meets WebGPU's defaults for compute shaders.
pub(crate) fn compute_limits(app: &App) -> Option<WgpuLimits> {
    let limits = app.get_sub_app(RenderApp)?.world().get_resource::<RenderDevice>()?.limits();
    (limits.max_storage_buffers_per_shader_stage >= 8
        && limits.max_compute_workgroup_storage_size >= 16_384
        && limits.max_compute_invocations_per_workgroup >= WORKGROUP_SIZE)
        .then_some(limits)
}

/// A point as the shaders read it. Two points are adjacent when they are no further apart than the
/// longer of their ranges.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct HashPoint {
    /// The position, measured from `origin`.
    pub position: Vec3,
    /// How far the point reaches, up to 2,048. Zero leaves it out.
    pub range: f32,
    /// A whole-number offset, which keeps far points precise.
    pub origin: IVec3,
    /// Not read by the hash.
    pub padding: u32,
}

/// The fixed sizes of a [`GpuSpatialHash`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct HashSizes {
    /// Points to read from the buffer.
    pub points: u32,
    /// Slots in the table. Twice the points is a good choice.
    pub slots: u32,
    /// Pairs that the lists have room for, in all.
    pub pairs: u32,
    /// The most points in one slot, and pairs in one list, that a search takes on.
    pub work_limit: u32,
}

builders!(HashSizes {
    with_slots(slots: u32),
    with_pairs(pairs: u32),
    with_work_limit(work_limit: u32),
});

impl HashSizes {
    /// Two slots and room for 16 pairs for each point, and a work limit of 512.
    pub const fn new(points: u32) -> Self {
        let (slots, pairs) = (points.saturating_mul(2), points.saturating_mul(16));
        Self { points, slots, pairs, work_limit: 512 }
    }
}

/// The hash's pipelines, a resource of the render world.
#[derive(Resource)]
pub struct HashPipelines {
    /// Clear, count and scatter the points; count and list the pairs.
    stages: [Kernel; 5],
    scan: ScanKernels,
}

impl HashPipelines {
    /// Whether every pipeline has compiled.
    pub fn is_ready(&self, cache: &PipelineCache) -> bool {
        self.stages.iter().all(|kernel| kernel.is_ready(cache)) && self.scan.is_ready(cache)
    }
}

fn queue_pipelines(mut commands: Commands, assets: Res<AssetServer>, cache: Res<PipelineCache>) {
    let shader = load_embedded_asset!(&*assets, "hash.wgsl");
    let sort = [SIZES, POINTS, LEVELS, SLOTS, RANKS, SORTED_IDS];
    let search = [SIZES, POINTS, LEVELS, SLOTS, SORTED_IDS, FIRST_ADJACENT, ADJACENT_IDS, UNLISTED];
    commands.insert_resource(HashPipelines {
        stages: [
            Kernel::queue(&cache, &shader, "clear_table", &sort),
            Kernel::queue(&cache, &shader, "count_points", &sort),
            Kernel::queue(&cache, &shader, "scatter_points", &sort),
            Kernel::queue(&cache, &shader, "count_adjacent", &search),
            Kernel::queue(&cache, &shader, "list_adjacent", &search),
        ],
        scan: ScanKernels::queue(&assets, &cache),
    });
}

/// A table over a buffer of [`HashPoint`]s, and the adjacency lists built from it.
///
/// Points are sorted into levels by range, so mixed sizes cost little. Each adjacent pair is listed
/// **once**, under one of its two points. The order within a list varies from run to run.
pub struct GpuSpatialHash {
    sizes: HashSizes,
    stages: Vec<BoundKernel>,
    scan_slots: Scan,
    scan_lists: Scan,
    first_adjacent: Buffer,
    adjacent_ids: Buffer,
    unlisted: Buffer,
    bytes: u64,
}

impl GpuSpatialHash {
    /// Allocates a hash over `points`, a storage buffer of at least `sizes.points` [`HashPoint`]s.
    pub fn new(
        device: &RenderDevice,
        cache: &PipelineCache,
        pipelines: &HashPipelines,
        points: &Buffer,
        sizes: HashSizes,
    ) -> Result<Self, SpatialHashError> {
        if sizes.slots == 0 {
            return Err(SpatialHashError::EmptyTable);
        }
        if points.size() < u64::from(sizes.points) * size_of::<HashPoint>() as u64 {
            return Err(SpatialHashError::ShortBuffer);
        }
        let longest = sizes.points.max(sizes.slots);
        if longest >= MAX_WORKGROUPS * WORKGROUP_SIZE
            || scan_bytes(longest + 1).max(4 * u64::from(sizes.pairs))
                > max_storage_bytes(&device.limits())
        {
            return Err(SpatialHashError::TooLarge);
        }

        let per_point = 4 * u64::from(sizes.points + 1);
        let levels = storage_buffer(device, "hash levels", 4 * 33);
        let slots = storage_buffer(device, "hash slots", scan_bytes(sizes.slots + 1));
        let ranks = storage_buffer(device, "hash ranks", per_point);
        let sorted_ids = storage_buffer(device, "hash sorted ids", per_point);
        let first_adjacent = storage_buffer(device, "first adjacent", scan_bytes(sizes.points + 1));
        let adjacent_ids = storage_buffer(device, "adjacent ids", 4 * u64::from(sizes.pairs));
        let unlisted = storage_buffer(device, "unlisted points", per_point);
        let words = [sizes.points, sizes.slots, sizes.pairs, sizes.work_limit];
        let buffers = [
            (POINTS, points),
            (SIZES, &constant_uniform(device, "hash sizes", words)),
            (LEVELS, &levels),
            (SLOTS, &slots),
            (RANKS, &ranks),
            (SORTED_IDS, &sorted_ids),
            (FIRST_ADJACENT, &first_adjacent),
            (ADJACENT_IDS, &adjacent_ids),
            (UNLISTED, &unlisted),
        ];

        let stages = pipelines.stages.iter().map(|kernel| kernel.bind(device, cache, &buffers));
        let scan = |values: &Buffer, count: u32| {
            pipelines.scan.bind(device, cache, values, count + 1).ok_or(SpatialHashError::NotReady)
        };
        Ok(Self {
            sizes,
            stages: stages.collect::<Option<_>>().ok_or(SpatialHashError::NotReady)?,
            scan_slots: scan(&slots, sizes.slots)?,
            scan_lists: scan(&first_adjacent, sizes.points)?,
            bytes: buffers[1..].iter().map(|(_, buffer)| buffer.size()).sum(),
            first_adjacent,
            adjacent_ids,
            unlisted,
        })
    }

    /// Records the dispatches that rebuild the table and the lists.
    pub fn encode(&self, pass: &mut ComputePass) {
        self.encode_counted(&mut CountedPass::new(pass));
    }

    pub(crate) fn encode_counted(&self, pass: &mut CountedPass) {
        // One thread more than there are items, for the entry that ends the last range.
        let slot_groups = (self.sizes.slots + 1).div_ceil(WORKGROUP_SIZE);
        let point_groups = (self.sizes.points + 1).div_ceil(WORKGROUP_SIZE);
        pass.dispatch(&self.stages[0], slot_groups);
        pass.dispatch(&self.stages[1], point_groups);
        self.scan_slots.encode(pass);
        pass.dispatch(&self.stages[2], point_groups);
        pass.dispatch(&self.stages[3], point_groups);
        self.scan_lists.encode(pass);
        pass.dispatch(&self.stages[4], point_groups);
    }

    /// `u32`s: point `i`'s list is `first_adjacent[i]..first_adjacent[i + 1]` of
    /// [`adjacent_ids`](Self::adjacent_ids).
    pub fn first_adjacent(&self) -> &Buffer {
        &self.first_adjacent
    }

    /// `u32`s: the lists, end to end.
    pub fn adjacent_ids(&self) -> &Buffer {
        &self.adjacent_ids
    }

    /// A `u32` for each point, 1 where it passed the work limit or the room for pairs. Such a
    /// point's list must not be read; all other lists are complete.
    pub fn unlisted(&self) -> &Buffer {
        &self.unlisted
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.bytes
    }
}
