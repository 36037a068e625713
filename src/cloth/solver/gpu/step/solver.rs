//! Records the dispatches of a [`SolverFrame`], stage by stage.

use bevy::{
    prelude::*,
    render::{
        render_resource::PipelineCache,
        renderer::{RenderDevice, RenderQueue},
    },
};
use drape_core::{
    abi::{BLOCK, ClothParams, StepInputs, WORK_LIMIT},
    frame::{ClothStage, SolverFrame, StepPart},
};

use super::{
    benchmark::traffic,
    buffers::{
        Storage,
        bindings::{ADJACENT_IDS, FIRST_ADJACENT, UNLISTED},
    },
    kernels::{SolverKernels, Stage},
    stopwatch::Stopwatch,
    surface::GpuSurfaces,
};
use crate::{
    cloth::solver::interface::KernelGroup,
    gpu_util::{BoundKernel, CountedPass, Kernel, pool::Pool},
    spatial_hash::gpu::{GpuSpatialHash, HashPipelines, HashSizes},
};

#[cfg(feature = "baseline")]
use super::benchmark::baseline::Baseline;

/// Room in each neighbour list, on average. A flat grid needs 4 and a heap about 10; a particle
/// that finds no room loses no contact, but is an outlier in every substep.
const PAIRS_PER_PARTICLE: u32 = 16;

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
    hash: Option<GpuSpatialHash>,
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

/// The stages that some cloth of a step needs.
#[derive(Clone, Copy)]
struct NeededStages {
    self_collides: bool,
    has_gas: bool,
    has_surface: bool,
}

impl NeededStages {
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
            surfaces: GpuSurfaces::new(world.resource(), world.resource()),
            #[cfg(feature = "baseline")]
            baseline: Baseline::new(world),
        }
    }
}

impl GpuSolver {
    pub fn upload(&mut self, device: &RenderDevice, queue: &RenderQueue, frame: &SolverFrame) {
        self.storage.upload(device, queue, frame);
        #[cfg(feature = "baseline")]
        self.baseline.iter_mut().for_each(|it| it.upload(device, queue, &frame.cloths));
        self.bound.take_if(|bound| bound.generation != self.storage.generation);
        self.surfaces.upload(device, queue, &frame.cloths);
        if self.bound.is_none() {
            self.surfaces.unbind();
        }
    }

    /// The solver's kernels in a group, which may have the hash's and the drawing's too.
    pub fn kernels_of<'a>(&'a self, group: KernelGroup, all: &'a SolverKernels) -> Vec<&'a Kernel> {
        let mut kernels: Vec<&Kernel> = all.of(group).collect();
        if group == KernelGroup::Surface {
            kernels.extend(&self.surfaces.kernels);
        }
        #[cfg(feature = "baseline")]
        kernels.extend(
            self.baseline.iter().filter(|_| group == KernelGroup::Base).map(|it| &it.kernel),
        );
        kernels
    }

    /// Binds the buffers to the kernels of `groups`, unless they are bound already.
    pub fn bind(
        &mut self,
        device: &RenderDevice,
        cache: &PipelineCache,
        kernels: &SolverKernels,
        hash: &HashPipelines,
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
        let points = self.storage.points.capacity();
        let sizes = HashSizes {
            points,
            slots: 2 * points,
            pairs: PAIRS_PER_PARTICLE * points,
            work_limit: WORK_LIMIT,
        };
        let hash = (groups & KernelGroup::Contacts.bit() != 0)
            .then(|| GpuSpatialHash::new(device, cache, hash, &self.storage.points.buffer, sizes));
        let Ok(hash) = hash.transpose() else { return };
        // Without a hash no list is read, and any read-only buffer fills their bindings.
        let lists = hash.as_ref().map_or([&self.storage.words.buffer; 3], |it| {
            [it.first_adjacent(), it.adjacent_ids(), it.unlisted()]
        });
        let lists = [FIRST_ADJACENT, ADJACENT_IDS, UNLISTED].into_iter().zip(lists);
        let buffers: Vec<_> = self.storage.bindings().into_iter().chain(lists).collect();
        let stages = kernels.0.iter().map(|(_, it)| it.bind(device, cache, &buffers)).collect();
        self.bound =
            Some(BoundKernels { generation: self.storage.generation, groups, hash, stages });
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
        let NeededStages { self_collides, has_gas, has_surface } = NeededStages::of(frame, step);
        let blocks = self.storage.particles.capacity() / BLOCK;
        let slots = self.storage.states.capacity();
        let surfaces = has_surface.then_some(&self.surfaces);
        let run = |pass: &mut CountedPass, stage: Stage, round: u32, workgroups: u32| {
            pass.records[1] = round;
            bound.dispatch(pass, stage, workgroups);
        };

        let pin_groups = step.has_pulling_pins * step.attachment_count;
        pass.records[0] = part.step as u32;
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
            if let Some(hash) = bound.hash.as_ref().filter(|_| self_collides) {
                hash.encode_counted(pass);
                stopwatch.lap(pass, ClothStage::Hash);
            }
            run(pass, Stage::PredictFirst, 0, blocks);
            stopwatch.lap(pass, ClothStage::Advance);
        }
        for substep in part.substeps.clone() {
            if has_gas {
                run(pass, Stage::MeasureGas, substep, blocks);
                run(pass, Stage::Inflate, substep, blocks);
                stopwatch.lap(pass, ClothStage::Gas);
            }
            pass.records[1] = substep;
            self.encode_fabric(pass, bound);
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
            if self_collides {
                run(pass, Stage::SolveContacts, substep, blocks);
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
            run(pass, Stage::FinishAndPredict, substep, blocks);
            stopwatch.lap(pass, ClothStage::Advance);
            if let Some(surfaces) = surfaces {
                surfaces.encode_ccd(pass, substep);
                stopwatch.lap(pass, ClothStage::Guard);
            }
        }
        if part.substeps.end == step.substeps {
            run(pass, Stage::MeasureBlocks, 0, blocks);
            run(pass, Stage::MeasureCloths, 0, slots);
            stopwatch.lap(pass, ClothStage::Measure);
        }
    }

    fn encode_fabric(&self, pass: &mut CountedPass, bound: &BoundKernels) {
        #[cfg(feature = "baseline")]
        if self.baseline.as_ref().is_some_and(|it| it.encode(pass)) {
            return;
        }
        for (phase, patches) in (0..).zip(self.storage.table.counts()) {
            pass.records[2] = phase;
            bound.dispatch(pass, Stage::SolvePatches, patches);
        }
    }

    /// The size of the baseline's buffers, if it runs.
    fn baseline_bytes(&self) -> Option<u64> {
        #[cfg(feature = "baseline")]
        return self.baseline.as_ref().map(Baseline::bytes);
        #[cfg(not(feature = "baseline"))]
        None
    }

    /// The bytes that the steps of the frame's last tick read and write.
    pub fn bytes_moved(&self, frame: &SolverFrame) -> u64 {
        let by_color = self.baseline_bytes().is_some();
        let of_step =
            |step| frame.cloths_of(step).map(move |it| traffic::bytes_moved(it, step, by_color));
        frame.steps.iter().skip(frame.last_tick).flat_map(of_step).sum()
    }

    /// The bytes that have ever gone up to the solver's buffers.
    pub fn uploaded(&self) -> u64 {
        self.storage.pools().map(Pool::uploaded).sum::<u64>() + self.surfaces.uploaded()
    }

    pub fn bytes(&self) -> u64 {
        self.storage.pools().map(|it| it.buffer.size()).sum::<u64>()
            + self.bound.iter().flat_map(|it| &it.hash).map(GpuSpatialHash::bytes).sum::<u64>()
            + self.surfaces.bytes()
            + self.baseline_bytes().unwrap_or(0)
    }
}
