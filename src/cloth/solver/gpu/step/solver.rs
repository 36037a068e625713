//! Records the dispatches of a [`SolverFrame`], stage by stage.

use bevy::{
    prelude::*,
    render::{
        render_resource::{CommandEncoder, PipelineCache},
        renderer::{RenderDevice, RenderQueue},
    },
};
use drape_core::{
    abi::{BLOCK, CLEARED_BLOCKS, StepInputs},
    frame::{ClothStage, SolverFrame, StepPart},
};

use super::{
    benchmark::traffic,
    buffers::Storage,
    kernels::{SolverKernels, Stage},
    needs::NeededStages,
    stopwatch::Stopwatch,
    surface::GpuSurfaces,
};
use crate::{
    cloth::solver::interface::KernelGroup,
    gpu_util::{BoundKernel, CountedPass, Kernel, pool::Pool},
};

#[cfg(feature = "baseline")]
use super::benchmark::baseline::Baseline;

#[derive(Resource)]
pub(crate) struct GpuSolver {
    pub storage: Storage,
    bound: Option<BoundKernels>,
    surfaces: GpuSurfaces,
    #[cfg(feature = "baseline")]
    baseline: Option<Baseline>,
}

/// Whatever refers to the buffers of one generation of [`Storage`].
struct BoundKernels {
    generation: u64,
    /// The bits of the `KernelGroup`s that were compiled. Only their kernels are here.
    groups: u32,
    stages: Vec<Option<BoundKernel>>,
}

impl BoundKernels {
    /// The main world leaves out of a frame whatever is not compiled.
    fn dispatch(&self, pass: &mut CountedPass, stage: Stage, workgroups: u32) {
        if let Some(kernel) = &self.stages[stage as usize] {
            pass.dispatch(kernel, workgroups);
        }
    }
}

impl FromWorld for GpuSolver {
    fn from_world(world: &mut World) -> Self {
        Self {
            storage: Storage::new(world.resource()),
            bound: None,
            surfaces: GpuSurfaces::new(world.resource(), world.resource()),
            #[cfg(feature = "baseline")]
            baseline: Baseline::new(world),
        }
    }
}

impl GpuSolver {
    pub fn upload(&mut self, device: &RenderDevice, queue: &RenderQueue, frame: &SolverFrame) {
        #[cfg(feature = "baseline")]
        self.baseline.iter_mut().for_each(|it| it.upload(device, queue, &frame.cloths));
        let by_color = self.has_baseline();
        let is_fused = |step: &StepInputs| NeededStages::of(frame, step).is_fused(by_color);
        self.storage.upload(device, queue, frame, is_fused);
        self.bound.take_if(|bound| bound.generation != self.storage.generation);
        self.surfaces.upload(device, queue, &frame.cloths);
        if self.bound.is_none() {
            self.surfaces.unbind();
        }
    }

    /// The solver's kernels in a group, which may have the drawing's too.
    pub fn kernels_of<'a>(&'a self, group: KernelGroup, all: &'a SolverKernels) -> Vec<&'a Kernel> {
        let mut kernels: Vec<&Kernel> = all.of(group).collect();
        if group == KernelGroup::Surface {
            kernels.extend(&self.surfaces.kernels);
        }
        #[cfg(feature = "baseline")]
        if let Some(baseline) = self.baseline.as_ref().filter(|_| group == KernelGroup::Base) {
            kernels.extend(all.of(KernelGroup::Unfused).chain([&baseline.kernel]));
        }
        kernels
    }

    /// Binds the buffers to the kernels of `groups`, unless they are bound already.
    pub fn bind(
        &mut self,
        device: &RenderDevice,
        cache: &PipelineCache,
        kernels: &SolverKernels,
        groups: u32,
    ) {
        if groups & KernelGroup::Surface.bit() != 0 {
            self.surfaces.bind(device, cache, &self.storage.bindings());
        }
        #[cfg(feature = "baseline")]
        self.baseline.iter_mut().for_each(|it| it.bind(device, cache, &self.storage));
        self.bound.take_if(|it| it.groups != groups);
        if self.bound.is_some() {
            return;
        }
        let buffers = self.storage.bindings();
        let stages = kernels.0.iter().map(|(_, it)| it.bind(device, cache, &buffers)).collect();
        self.bound = Some(BoundKernels { generation: self.storage.generation, groups, stages });
    }

    /// Records the teleports that come before a frame's steps.
    pub fn encode_teleports(&self, pass: &mut CountedPass, frame: &SolverFrame) {
        if let Some(bound) = self.bound.as_ref().filter(|_| !frame.teleports.is_empty()) {
            bound.dispatch(pass, Stage::TeleportCloths, frame.teleports.len() as u32);
        }
    }

    /// Records a part of a step, and times the frame's last tick if the frame asks for that.
    pub fn encode(
        &self,
        pass: &mut CountedPass,
        frame: &SolverFrame,
        part: &StepPart,
        stopwatch: &mut Stopwatch,
    ) {
        let Some(bound) = &self.bound else { return };
        let step = &frame.steps[part.step];
        let needs = NeededStages::of(frame, step);
        let NeededStages { self_collides, has_gas, has_surface, .. } = needs;
        let is_fused = needs.is_fused(self.has_baseline());
        let tiles = self.storage.table.tile_count();
        let blocks = self.storage.particles.capacity() / BLOCK;
        let slots = self.storage.states.capacity();
        let surfaces = has_surface.then_some(&self.surfaces);
        let run = |pass: &mut CountedPass, stage: Stage, round: u32, workgroups: u32| {
            pass.records[1] = round;
            bound.dispatch(pass, stage, workgroups);
        };

        let pin_groups = step.has_pulling_pins * step.attachment_count;
        pass.records = [part.step as u32, 0, 0];
        if part.substeps.start == 0 {
            if frame.is_profiled && part.step == frame.last_tick {
                stopwatch.start(pass);
            }
            run(pass, Stage::ReachCloths, 0, slots);
            run(pass, Stage::JoinIslands, 0, 1);
            if step.has_uneven_wind() {
                run(pass, Stage::SampleWind, 0, blocks);
            }
            run(pass, Stage::BeginStep, 0, blocks);
            if pin_groups > 0 {
                run(pass, Stage::AttachPins, 0, pin_groups);
            }
            stopwatch.lap(pass, ClothStage::Begin);
            run(pass, Stage::PredictFirst, 0, tiles);
            stopwatch.lap(pass, ClothStage::Advance);
            if self_collides {
                run(pass, Stage::FindCrowds, 0, tiles);
                stopwatch.lap(pass, ClothStage::Hash);
            }
        }
        for substep in part.substeps.clone() {
            if has_gas {
                run(pass, Stage::MeasureGas, substep, blocks);
                run(pass, Stage::Inflate, substep, blocks);
                stopwatch.lap(pass, ClothStage::Gas);
            }
            pass.records[1] = substep;
            let has_patches = self.encode_fabric(pass, bound);
            pass.records[2] = 0;
            stopwatch.lap(pass, ClothStage::Patches);
            for (stage, workgroups) in [
                (Stage::GatherPulls, pin_groups),
                (Stage::SolveAttachments, step.attachment_count.min(1)),
                (Stage::MoveBodies, step.body_count.div_ceil(BLOCK)),
                (Stage::FollowBodies, pin_groups),
            ] {
                if workgroups > 0 {
                    run(pass, stage, substep, workgroups);
                    stopwatch.lap(pass, ClothStage::Stitches);
                }
            }
            if self_collides && (step.attachment_count > 0 || !has_patches) {
                run(pass, Stage::HashTiles, substep, tiles);
                stopwatch.lap(pass, ClothStage::Hash);
            }
            if self_collides {
                let workgroups = tiles.max(blocks.div_ceil(CLEARED_BLOCKS as u32));
                run(pass, Stage::SolveContacts, substep, workgroups);
                stopwatch.lap(pass, ClothStage::Contacts);
            }
            if let Some(surfaces) = surfaces {
                surfaces.encode_contacts(pass, substep);
                stopwatch.lap(pass, ClothStage::Contacts);
            }
            if step.has_feature_edges != 0 {
                run(pass, Stage::CollideFeatureEdges, substep, blocks);
                stopwatch.lap(pass, ClothStage::Ridges);
            }
            if !is_fused {
                run(pass, Stage::FinishAndPredict, substep, blocks);
                stopwatch.lap(pass, ClothStage::Advance);
            }
            if let Some(surfaces) = surfaces {
                surfaces.encode_ccd(pass, substep);
                stopwatch.lap(pass, ClothStage::Guard);
            }
        }
        if part.substeps.end == step.substeps {
            if is_fused {
                run(pass, Stage::SolvePatches, step.substeps, tiles);
                stopwatch.lap(pass, ClothStage::Advance);
            }
            run(pass, Stage::MeasureBlocks, 0, blocks);
            run(pass, Stage::MeasureCloths, 0, slots);
            stopwatch.lap(pass, ClothStage::Measure);
        }
    }

    /// Says whether it took the patches, and not the baseline.
    fn encode_fabric(&self, pass: &mut CountedPass, bound: &BoundKernels) -> bool {
        #[cfg(feature = "baseline")]
        if self.baseline.as_ref().is_some_and(|it| it.encode(pass)) {
            return false;
        }
        for (phase, patches) in (0..).zip(self.storage.table.counts()) {
            pass.records[2] = phase;
            bound.dispatch(pass, Stage::SolvePatches, patches);
        }
        true
    }

    /// Records what the solver itself needs back from a frame's steps.
    pub fn read_back(
        &self,
        device: &RenderDevice,
        encoder: &mut CommandEncoder,
        frame: &SolverFrame,
    ) {
        if frame.steps.iter().any(|it| NeededStages::of(frame, it).has_surface) {
            self.surfaces.read_back(device, encoder);
        }
    }

    fn has_baseline(&self) -> bool {
        #[cfg(feature = "baseline")]
        return self.baseline.is_some();
        #[cfg(not(feature = "baseline"))]
        false
    }

    /// The bytes that the steps of the frame's last tick read and write.
    pub fn bytes_moved(&self, frame: &SolverFrame) -> u64 {
        let by_color = self.has_baseline();
        let of_step = |step| {
            let is_fused = NeededStages::of(frame, step).is_fused(by_color);
            frame.cloths_of(step).map(move |it| traffic::bytes_moved(it, step, by_color, is_fused))
        };
        frame.steps.iter().skip(frame.last_tick).flat_map(of_step).sum()
    }

    pub fn pools(&self) -> impl Iterator<Item = &Pool> {
        let pools = self.storage.pools().chain(self.surfaces.pools());
        #[cfg(feature = "baseline")]
        let pools = pools.chain(self.baseline.iter().flat_map(Baseline::pools));
        pools
    }
}
