//! Runs the steps of a [`SolverFrame`] on the GPU.

mod kernels;
mod relocation;
mod stopwatch;
mod storage;
mod surface;

use bevy::{
    prelude::*,
    render::{
        render_resource::PipelineCache,
        renderer::{RenderDevice, RenderQueue},
    },
};

use super::{
    ClothStage, SolverFrame,
    records::{BLOCK, StepInputs, WORK_LIMIT},
};
use crate::{
    compute::{BoundKernel, CountedPass},
    spatial_hash::gpu::{GpuSpatialHash, HashPipelines, HashSizes},
};
pub(crate) use kernels::SolverKernels;
use kernels::{ADJACENT_IDS, FIRST_ADJACENT, MOVED_SCENERY, Stage, UNLISTED};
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
}

/// Whatever refers to the buffers of one generation of [`Storage`].
struct Bound {
    generation: u64,
    hash: GpuSpatialHash,
    stages: Vec<BoundKernel>,
}

/// The stages that some cloth needs.
#[derive(Clone, Copy)]
struct Uses {
    self_collides: bool,
    has_gas: bool,
}

impl FromWorld for GpuSolver {
    fn from_world(world: &mut World) -> Self {
        Self { storage: Storage::new(world.resource()), bound: None, surfaces: None }
    }
}

impl GpuSolver {
    pub fn upload(&mut self, device: &RenderDevice, queue: &RenderQueue, frame: &SolverFrame) {
        self.storage.upload(device, queue, frame);
        self.bound.take_if(|bound| bound.generation != self.storage.generation);
        if let Some(surfaces) = &mut self.surfaces {
            surfaces.upload(device, queue, &frame.cloths);
            if self.bound.is_none() {
                surfaces.unbind();
            }
        }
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

    /// Records the frame's steps, and times the last if the frame asks for that.
    pub fn encode(&self, pass: &mut CountedPass, frame: &SolverFrame, stopwatch: &mut Stopwatch) {
        let Some(bound) = &self.bound else { return };
        let uses = Uses {
            self_collides: frame.cloths.iter().any(|cloth| cloth.params.self_collides != 0),
            has_gas: frame.cloths.iter().any(|cloth| cloth.params.is_inflated()),
        };
        if !frame.jumps.is_empty() {
            pass.dispatch(&bound.stages[Stage::JumpCloths as usize], frame.jumps.len() as u32);
        }
        for (index, step) in (0..).zip(&frame.steps) {
            pass.records[0] = index;
            if frame.is_profiled && index as usize + 1 == frame.steps.len() {
                stopwatch.start(pass);
            }
            self.encode_step(pass, bound, step, uses, stopwatch);
        }
    }

    fn encode_step(
        &self,
        pass: &mut CountedPass,
        bound: &Bound,
        step: &StepInputs,
        Uses { self_collides, has_gas }: Uses,
        stopwatch: &mut Stopwatch,
    ) {
        let blocks = self.storage.particles.capacity() / BLOCK;
        let slots = self.storage.states.capacity();
        let surfaces = self.surfaces.as_ref().filter(|it| it.is_used());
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
            run(pass, Stage::CompareCloths, 0, slots.div_ceil(BLOCK));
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
            for (phase, &patches) in (0..).zip(&self.storage.phases) {
                run(pass, Stage::SolvePatches, phase, patches);
            }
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

    pub fn bytes(&self) -> u64 {
        let buffers = self.storage.bindings().into_iter().filter(|it| it.0 != MOVED_SCENERY);
        let shared: u64 = buffers.map(|(_, buffer)| buffer.size()).sum();
        shared
            + self.bound.as_ref().map_or(0, |bound| bound.hash.bytes())
            + self.surfaces.as_ref().map_or(0, GpuSurfaces::bytes)
    }
}
