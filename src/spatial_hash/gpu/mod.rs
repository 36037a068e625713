//! The spatial hash on the GPU, for use in the render world.
//!
//! Add [`GpuSpatialHashPlugin`], fill a storage buffer with [`HashPoint`]s, make a
//! [`GpuSpatialHash`] over it, and [`encode`](GpuSpatialHash::encode) it whenever the points move.

mod scan;

use bevy::{
    asset::load_embedded_asset,
    prelude::*,
    render::{
        RenderApp, RenderStartup,
        render_resource::{Buffer, ComputePass, PipelineCache},
        renderer::RenderDevice,
    },
};
use drape_core::abi::{HASH_THREADS, HashInputs, HashLevels};
use scan::{Scan, ScanKernels, scan_bytes};

use super::SpatialHashError;
use crate::{
    gpu_util::{
        Access, Binding, BoundKernel, Compiler, CompilerStartup, CountedPass, Kernel,
        MAX_WORKGROUPS, add_compiler, compute_limits, constant_uniform, embed_shaders,
        max_storage_bytes, storage_buffer,
    },
    util::builders::builders,
};

#[doc(inline)]
pub use drape_core::abi::HashPoint;

const SIZES: Binding = Binding(0, Access::Uniform);
const POINTS: Binding = Binding(1, Access::Read);
const LEVELS: Binding = Binding(2, Access::Write);
const SLOTS: Binding = Binding(3, Access::Write);
const RANKS: Binding = Binding(4, Access::Write);
const SORTED_IDS: Binding = Binding(5, Access::Write);
const FIRST_ADJACENT: Binding = Binding(6, Access::Write);
const ADJACENT_IDS: Binding = Binding(7, Access::Write);
const UNLISTED: Binding = Binding(8, Access::Write);

/// Gives the render world [`HashPipelines`], on devices that have compute shaders. Add it after
/// `DefaultPlugins`. `ClothPlugin` does the same, and an app may have both.
#[derive(Default)]
#[non_exhaustive]
pub struct GpuSpatialHashPlugin;

impl Plugin for GpuSpatialHashPlugin {
    fn build(&self, _app: &mut App) {}

    fn finish(&self, app: &mut App) {
        if compute_limits(app, "GpuSpatialHashPlugin").is_ok() {
            add_pipelines(app);
        }
    }
}

/// Marks an app in which [`add_pipelines`] has run.
#[derive(Resource)]
struct HasPipelines;

/// For an app whose device has compute shaders.
pub(crate) fn add_pipelines(app: &mut App) {
    if app.world().contains_resource::<HasPipelines>() {
        return;
    }
    embed_shaders!(app, "cells.wgsl", "hash.wgsl", "scan.wgsl");
    add_compiler(app.insert_resource(HasPipelines));
    app.sub_app_mut(RenderApp).add_systems(RenderStartup, insert_pipelines.after(CompilerStartup));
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

/// The hash's pipelines, a resource of the render world. They are compiled when first asked for.
#[derive(Resource)]
pub struct HashPipelines {
    compiler: Compiler,
    /// Clear, count and scatter the points; count and list the pairs.
    stages: [Kernel; 5],
    scan: ScanKernels,
}

impl HashPipelines {
    /// Whether every pipeline has compiled. If the device rejects one, [`GpuSpatialHash::new`] says why.
    pub fn is_ready(&self, _cache: &PipelineCache) -> bool {
        self.compiler.compile(&Vec::from_iter(self.kernels())) == Ok(true)
    }

    fn kernels(&self) -> impl Iterator<Item = &Kernel> + Clone {
        self.stages.iter().chain(self.scan.kernels())
    }
}

fn insert_pipelines(mut commands: Commands, assets: Res<AssetServer>, compiler: Res<Compiler>) {
    let shader = load_embedded_asset!(&*assets, "hash.wgsl");
    let sort = [SIZES, POINTS, LEVELS, SLOTS, RANKS, SORTED_IDS];
    let search = [SIZES, POINTS, LEVELS, SLOTS, SORTED_IDS, FIRST_ADJACENT, ADJACENT_IDS, UNLISTED];
    commands.insert_resource(HashPipelines {
        compiler: compiler.clone(),
        stages: [
            Kernel::new(&shader, "clear_table", &sort),
            Kernel::new(&shader, "count_points", &sort),
            Kernel::new(&shader, "scatter_points", &sort),
            Kernel::new(&shader, "count_adjacent", &search),
            Kernel::new(&shader, "list_adjacent", &search),
        ],
        scan: ScanKernels::new(&assets),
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
        if longest >= MAX_WORKGROUPS * HASH_THREADS
            || scan_bytes(longest + 1).max(4 * u64::from(sizes.pairs))
                > max_storage_bytes(&device.limits())
        {
            return Err(SpatialHashError::TooLarge);
        }
        if !pipelines
            .compiler
            .compile(&Vec::from_iter(pipelines.kernels()))
            .map_err(SpatialHashError::Rejected)?
        {
            return Err(SpatialHashError::NotReady);
        }

        let per_point = 4 * u64::from(sizes.points + 1);
        let levels = storage_buffer(device, "hash levels", size_of::<HashLevels>() as u64);
        let slots = storage_buffer(device, "hash slots", scan_bytes(sizes.slots + 1));
        let ranks = storage_buffer(device, "hash ranks", per_point);
        let sorted_ids = storage_buffer(device, "hash sorted ids", per_point);
        let first_adjacent = storage_buffer(device, "first adjacent", scan_bytes(sizes.points + 1));
        let adjacent_ids = storage_buffer(device, "adjacent ids", 4 * u64::from(sizes.pairs));
        let unlisted = storage_buffer(device, "unlisted points", per_point);
        let inputs = HashInputs {
            points: sizes.points,
            slots: sizes.slots,
            pairs: sizes.pairs,
            work_limit: sizes.work_limit,
        };
        let buffers = [
            (POINTS, points),
            (SIZES, &constant_uniform(device, "hash sizes", &inputs)),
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
            first_adjacent,
            adjacent_ids,
            unlisted,
        })
    }

    /// Records the dispatches that rebuild the table and the lists.
    pub fn encode(&self, pass: &mut ComputePass) {
        let pass = &mut CountedPass::new(pass);
        // One thread more than there are items, for the entry that ends the last range.
        let slot_groups = (self.sizes.slots + 1).div_ceil(HASH_THREADS);
        let point_groups = (self.sizes.points + 1).div_ceil(HASH_THREADS);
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
}
