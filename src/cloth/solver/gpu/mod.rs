//! Runs the steps of a [`SolverFrame`] on the GPU.

#[cfg(feature = "baseline")]
pub(crate) mod baseline;
mod kernels;
mod patch_table;
mod relocation;
mod stopwatch;
mod storage;
mod surface;
mod traffic;

use bevy::{
    prelude::*,
    render::{
        render_resource::PipelineCache,
        renderer::{RenderDevice, RenderQueue},
    },
};

use super::{
    ClothStage, SolverFrame,
    records::{BLOCK, ClothParams, StepInputs, WORK_LIMIT},
};
use crate::{
    compute::{BoundKernel, CountedPass},
    pool::Pool,
    spatial_hash::gpu::{GpuSpatialHash, HashPipelines, HashSizes},
};
pub(crate) use kernels::SolverKernels;
use kernels::{ADJACENT_IDS, FIRST_ADJACENT, Stage, UNLISTED};
pub(crate) use stopwatch::Stopwatch;
pub(crate) use storage::{Storage, particle_limit};
use surface::GpuSurfaces;

/// Room in the adjacency lists, on average. A flat grid needs 4 and a heap about 10; a particle
/// that finds no room loses no contact, but searches for itself in every substep.
const PAIRS_PER_PARTICLE: u32 = 16;

#[derive(Resource)]
pub(crate) struct GpuSolver {
    pub storage: Storage,
    bound: Option<Bound>,
    surfaces: Option<GpuSurfaces>,
    #[cfg(feature = "baseline")]
    baseline: Option<baseline::Baseline>,
}

/// Whatever refers to the buffers of one generation of [`Storage`].
struct Bound {
    generation: u64,
    hash: GpuSpatialHash,
    stages: Vec<BoundKernel>,
}

/// The stages that some cloth of a step needs.
#[derive(Clone, Copy)]
struct Uses {
    self_collides: bool,
    has_gas: bool,
    has_surface: bool,
}

impl Uses {
    fn of(frame: &SolverFrame, step: &StepInputs) -> Self {
        let any =
            |needs: fn(&ClothParams) -> bool| frame.cloths_of(step).any(|it| needs(&it.params));
        Self {
            self_collides: any(|it| it.self_collides != 0),
            has_gas: any(ClothParams::is_inflated),
            has_surface: any(ClothParams::has_surface),
        }
    }
}

impl FromWorld for GpuSolver {
    fn from_world(world: &mut World) -> Self {
        Self {
            storage: Storage::new(world.resource()),
            bound: None,
            surfaces: None,
            #[cfg(feature = "baseline")]
            baseline: baseline::Baseline::new(world),
        }
    }
}

impl GpuSolver {
    pub fn upload(&mut self, device: &RenderDevice, queue: &RenderQueue, frame: &SolverFrame) {
        self.storage.upload(device, queue, frame);
        #[cfg(feature = "baseline")]
        self.baseline.iter_mut().for_each(|it| it.upload(device, queue, &frame.cloths));
        self.bound.take_if(|bound| bound.generation != self.storage.generation);
        if let Some(surfaces) = &mut self.surfaces {
            surfaces.upload(device, queue, &frame.cloths);
            if self.bound.is_none() {
                surfaces.unbind();
            }
        }
    }

    pub fn is_ready(&self, kernels: &SolverKernels, cache: &PipelineCache) -> bool {
        #[cfg(feature = "baseline")]
        if self.baseline.as_ref().is_some_and(|it| !it.is_ready(cache)) {
            return false;
        }
        kernels.is_ready(cache)
    }

    /// Starts to compile the pipelines of `SelfCollision::Surface`, and says whether they are ready.
    pub fn prepare_surfaces(
        &mut self,
        device: &RenderDevice,
        cache: &PipelineCache,
        assets: &AssetServer,
    ) -> bool {
        self.surfaces.get_or_insert_with(|| GpuSurfaces::new(device, cache, assets)).is_ready(cache)
    }

    /// Binds the buffers, unless they are bound already or the pipelines are still compiling.
    pub fn bind(
        &mut self,
        device: &RenderDevice,
        cache: &PipelineCache,
        kernels: &SolverKernels,
        hash: &HashPipelines,
    ) {
        if let Some(surfaces) = &mut self.surfaces {
            surfaces.bind(device, cache, &self.storage.bindings());
        }
        #[cfg(feature = "baseline")]
        self.baseline.iter_mut().for_each(|it| it.bind(device, cache, &self.storage));
        if self.bound.is_some() {
            return;
        }
        let points = self.storage.points.capacity();
        let sizes = HashSizes {
            points,
            slots: 2 * points,
            pairs: PAIRS_PER_PARTICLE * points,
            work_limit: WORK_LIMIT,
        };
        let Ok(hash) = GpuSpatialHash::new(device, cache, hash, &self.storage.points.buffer, sizes)
        else {
            return;
        };
        let lists = [
            (FIRST_ADJACENT, hash.first_adjacent()),
            (ADJACENT_IDS, hash.adjacent_ids()),
            (UNLISTED, hash.unlisted()),
        ];
        let buffers = [&self.storage.bindings()[..], &lists].concat();
        let stages: Option<_> =
            kernels.0.iter().map(|kernel| kernel.bind(device, cache, &buffers)).collect();
        self.bound =
            stages.map(|stages| Bound { generation: self.storage.generation, hash, stages });
    }

    /// Records the frame's steps, and times those of its last tick if the frame asks for that.
    pub fn encode(&self, pass: &mut CountedPass, frame: &SolverFrame, stopwatch: &mut Stopwatch) {
        let Some(bound) = &self.bound else { return };
        if !frame.jumps.is_empty() {
            pass.dispatch(&bound.stages[Stage::JumpCloths as usize], frame.jumps.len() as u32);
        }
        for (index, step) in (0..).zip(&frame.steps) {
            pass.records[0] = index;
            if frame.is_profiled && index as usize == frame.last_tick {
                stopwatch.start(pass);
            }
            self.encode_step(pass, bound, step, Uses::of(frame, step), stopwatch);
        }
    }

    fn encode_step(
        &self,
        pass: &mut CountedPass,
        bound: &Bound,
        step: &StepInputs,
        Uses { self_collides, has_gas, has_surface }: Uses,
        stopwatch: &mut Stopwatch,
    ) {
        let blocks = self.storage.particles.capacity() / BLOCK;
        let slots = self.storage.states.capacity();
        let surfaces = self.surfaces.as_ref().filter(|_| has_surface);
        let run = |pass: &mut CountedPass, stage: Stage, round: u32, workgroups: u32| {
            pass.records[1] = round;
            pass.dispatch(&bound.stages[stage as usize], workgroups);
        };

        if step.has_uneven_wind() {
            run(pass, Stage::SampleWind, 0, blocks);
        }
        run(pass, Stage::BeginStep, 0, blocks);
        stopwatch.lap(pass, ClothStage::Begin);
        if self_collides {
            run(pass, Stage::CompareCloths, 0, slots);
            bound.hash.encode_counted(pass);
            stopwatch.lap(pass, ClothStage::Hash);
        }
        run(pass, Stage::PredictFirst, 0, blocks);
        stopwatch.lap(pass, ClothStage::Advance);
        for substep in 0..step.substeps {
            if has_gas {
                run(pass, Stage::MeasureGas, substep, blocks);
                run(pass, Stage::Inflate, substep, blocks);
                stopwatch.lap(pass, ClothStage::Gas);
            }
            self.encode_fabric(pass, &bound.stages[Stage::SolvePatches as usize]);
            stopwatch.lap(pass, ClothStage::Patches);
            for (stage, workgroups) in [
                (Stage::SolveStitches, step.stitch_count.min(1)),
                (Stage::MoveBodies, step.body_count.div_ceil(BLOCK)),
            ] {
                if workgroups > 0 {
                    run(pass, stage, substep, workgroups);
                    stopwatch.lap(pass, ClothStage::Stitches);
                }
            }
            if self_collides {
                run(pass, Stage::SolveContacts, substep, blocks);
                stopwatch.lap(pass, ClothStage::Contacts);
            }
            if let Some(surfaces) = surfaces {
                surfaces.encode_contacts(pass, substep);
                stopwatch.lap(pass, ClothStage::Contacts);
            }
            if step.has_ridges != 0 {
                run(pass, Stage::MeetRidges, substep, blocks);
                stopwatch.lap(pass, ClothStage::Ridges);
            }
            let is_last = substep + 1 == step.substeps;
            run(
                pass,
                if is_last { Stage::FinishLast } else { Stage::FinishAndPredict },
                substep,
                blocks,
            );
            stopwatch.lap(pass, ClothStage::Advance);
            if let Some(surfaces) = surfaces {
                surfaces.encode_guard(pass, substep);
                stopwatch.lap(pass, ClothStage::Guard);
            }
        }
        run(pass, Stage::MeasureBlocks, 0, blocks);
        run(pass, Stage::MeasureCloths, 0, slots);
        stopwatch.lap(pass, ClothStage::Measure);
    }

    fn encode_fabric(&self, pass: &mut CountedPass, solve_patches: &BoundKernel) {
        #[cfg(feature = "baseline")]
        if self.baseline.as_ref().is_some_and(|it| it.encode(pass)) {
            return;
        }
        for (phase, patches) in (0..).zip(self.storage.table.counts()) {
            pass.records[1] = phase;
            pass.dispatch(solve_patches, patches);
        }
    }

    /// Those of the baseline, if it runs.
    fn baseline_bytes(&self) -> Option<u64> {
        #[cfg(feature = "baseline")]
        return self.baseline.as_ref().map(baseline::Baseline::bytes);
        #[cfg(not(feature = "baseline"))]
        None
    }

    /// What the steps of the frame's last tick read and write.
    pub fn bytes_moved(&self, frame: &SolverFrame) -> u64 {
        let by_color = self.baseline_bytes().is_some();
        let of_step =
            |step| frame.cloths_of(step).map(move |it| traffic::bytes_moved(it, step, by_color));
        frame.steps.iter().skip(frame.last_tick).flat_map(of_step).sum()
    }

    /// The bytes that have ever gone up to its buffers.
    pub fn uploaded(&self) -> u64 {
        self.storage.pools().map(Pool::uploaded).sum::<u64>()
            + self.surfaces.as_ref().map_or(0, GpuSurfaces::uploaded)
    }

    pub fn bytes(&self) -> u64 {
        self.storage.pools().map(|it| it.buffer.size()).sum::<u64>()
            + self.bound.as_ref().map_or(0, |bound| bound.hash.bytes())
            + self.surfaces.as_ref().map_or(0, GpuSurfaces::bytes)
            + self.baseline_bytes().unwrap_or(0)
    }
}
