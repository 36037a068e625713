//! The stages of one step, as each worker walks through them.

use std::sync::RwLock;

use bevy_platform::time::Instant;
use fearless_simd::{Level, prelude::*};

use super::{
    advance::{finish_and_predict, predict_first},
    attachments::AttachmentSolver,
    batches::CpuPatch,
    begin::{begin_step, weigh_air},
    bench::Bench,
    boxes::box_tile,
    cloth::{CpuCloth, Tile},
    contacts::{Meeting, Pairs},
    crew::Worker,
    gas::{inflate, measure_gas},
    hash::TileHash,
    lanes::in_lanes,
    measure::measure_tile,
    obstacles::meet_feature_edges,
    patches::solve_patch,
    prefetch::{lines_under, prefetch},
    props::Props,
    search::{Crowds, meet_tiles},
    surface::{SurfaceScratch, SurfaceStages, Surfaces},
    wind::Air,
};
use crate::{
    abi::{CUT_CROWDED, StepInputs},
    frame::{ClothStage, SolverFrame, StageTimes},
    sync::{lock, read, write},
};

/// A cloth, and one of its tiles or patches.
type Job = [u32; 2];

/// The jobs of the cloths that are running.
#[derive(Default)]
pub(super) struct Jobs {
    pub tiles: Vec<Job>,
    colliding_tiles: Vec<Job>,
    inflated_tiles: Vec<Job>,
    phases: Vec<Vec<Job>>,
}

impl Jobs {
    pub fn list(&mut self, cloths: &[CpuCloth], step_kind: u32) {
        self.tiles.clear();
        self.colliding_tiles.clear();
        self.inflated_tiles.clear();
        self.phases.iter_mut().for_each(Vec::clear);
        for (index, cloth) in (0..).zip(cloths).filter(|(_, it)| it.params.step_kind == step_kind) {
            let jobs = |count: usize| (0..count as u32).map(move |part| [index, part]);
            self.tiles.extend(jobs(cloth.tiles.len()));
            if cloth.params.self_collides != 0 {
                self.colliding_tiles.extend(jobs(cloth.tiles.len()));
            }
            if cloth.params.is_inflated() {
                self.inflated_tiles.extend(jobs(cloth.tiles.len()));
            }
            self.phases.resize_with(self.phases.len().max(cloth.phases.len()), Vec::new);
            for (all, patches) in self.phases.iter_mut().zip(&cloth.phases) {
                all.extend(jobs(patches.len()));
            }
        }
    }
}

/// One worker's own memory.
#[derive(Default)]
pub(super) struct Scratch {
    pub benches: [Bench; 2],
    pairs: Pairs,
    neighbors: Vec<usize>,
    surface: SurfaceScratch,
    /// The first worker times the stages, if this is set.
    pub profile: Option<StageTimes>,
}

pub(super) struct Step<'a> {
    pub level: Level,
    pub cloths: &'a [CpuCloth],
    pub jobs: &'a Jobs,
    pub inputs: &'a StepInputs,
    pub frame: &'a SolverFrame,
    pub props: &'a RwLock<Props>,
    /// For each slot, its index in `cloths`.
    pub cloth_in_slot: &'a [usize],
    pub air: Air<'a>,
    pub hash: &'a RwLock<TileHash>,
    pub surfaces: &'a Surfaces,
}

impl Step<'_> {
    pub fn run(&self, mut worker: Worker, scratch: &mut Scratch) {
        let Self { level, cloths, jobs, inputs, frame, props, surfaces, .. } = *self;
        let Scratch { benches, pairs, neighbors, surface, profile } = scratch;
        let seconds = inputs.substep_seconds();
        let mut lap_start = Instant::now();
        let mut lap = |stage: ClothStage| {
            if let Some(profile) = profile {
                let now = Instant::now();
                profile.add(stage, now - std::mem::replace(&mut lap_start, now));
            }
        };

        worker.share(jobs.tiles.len(), |job| {
            let (cloth, tile) = self.tile(jobs.tiles[job]);
            in_lanes!(level, simd => begin_step(simd, cloth, tile, self.air));
        });
        self.share_patches(&mut worker, |cloth, patch| {
            if inputs.air_density > 0.0 && cloth.params.drag > 0.0 {
                in_lanes!(level, simd => weigh_air(simd, cloth, patch, inputs.wind, benches));
            }
        });
        lap(ClothStage::Begin);
        worker.share(jobs.tiles.len(), |job| {
            let (cloth, tile) = self.tile(jobs.tiles[job]);
            in_lanes!(level, simd => predict_first(simd, cloth, tile, inputs));
        });
        lap(ClothStage::Advance);

        for substep in 0..inputs.substeps {
            if !jobs.inflated_tiles.is_empty() {
                for stage in [measure_gas, inflate] {
                    worker.share(jobs.inflated_tiles.len(), |job| {
                        let [cloth, tile] = jobs.inflated_tiles[job];
                        stage(&self.cloths[cloth as usize], tile as usize, seconds);
                    });
                }
                lap(ClothStage::Gas);
            }
            self.share_patches(&mut worker, |cloth, patch| {
                in_lanes!(level, simd => solve_patch(simd, cloth, patch, seconds, &mut benches[0]));
            });
            lap(ClothStage::Patches);
            if inputs.attachment_count + inputs.body_count > 0 {
                let solver =
                    AttachmentSolver { cloths, cloth_in_slot: self.cloth_in_slot, inputs, substep };
                worker.share(1, |_| write(props).advance(frame, &solver));
                lap(ClothStage::Stitches);
            }
            if !jobs.colliding_tiles.is_empty() {
                self.hash_tiles(&mut worker);
                lap(ClothStage::Hash);
                worker.share(jobs.colliding_tiles.len(), |job| {
                    read(self.hash).query(job, neighbors);
                    in_lanes!(level, simd => self.solve_contacts(simd, (job, substep), neighbors, pairs));
                });
                lap(ClothStage::Contacts);
            }
            let fall = inputs.gravity * if substep + 1 < inputs.substeps { seconds } else { 0.0 };
            let stages = SurfaceStages { level, cloths, surfaces, substep, seconds, fall };
            if !surfaces.is_empty() {
                stages.solve_contacts(&mut worker, surface);
                lap(ClothStage::Contacts);
            }

            if inputs.has_feature_edges != 0 {
                worker.share(jobs.tiles.len(), |job| {
                    let [cloth, tile] = jobs.tiles[job];
                    let tile = (&self.cloths[cloth as usize], tile as usize);
                    let props = read(props);
                    let scenery = props.scenery(frame);
                    in_lanes!(level, simd => meet_feature_edges(simd, tile, (inputs, substep), scenery));
                });
                lap(ClothStage::Ridges);
            }
            worker.share(jobs.tiles.len(), |job| {
                let tile = self.tile(jobs.tiles[job]);
                let props = read(props);
                let scenery = props.scenery(frame);
                let when = (inputs, substep);
                in_lanes!(level, simd => finish_and_predict(simd, tile, when, scenery));
            });
            lap(ClothStage::Advance);
            if !surfaces.is_empty() {
                stages.guard(&mut worker, surface);
                lap(ClothStage::Guard);
            }
        }

        worker.share(jobs.tiles.len(), |job| {
            in_lanes!(level, simd => measure_tile(simd, self.tile(jobs.tiles[job]).1));
        });
        lap(ClothStage::Measure);
    }

    fn tile(&self, [cloth, tile]: Job) -> (&CpuCloth, &Tile) {
        let cloth = &self.cloths[cloth as usize];
        (cloth, &cloth.tiles[tile as usize])
    }

    fn share_patches(&self, worker: &mut Worker, mut work: impl FnMut(&CpuCloth, &CpuPatch)) {
        for (phase, jobs) in self.jobs.phases.iter().enumerate() {
            worker.share(jobs.len(), |job| {
                let cloth = &self.cloths[jobs[job][0] as usize];
                work(cloth, &cloth.phases[phase][jobs[job][1] as usize]);
            });
        }
    }

    fn hash_tiles(&self, worker: &mut Worker) {
        let tiles = &self.jobs.colliding_tiles;
        worker.share(tiles.len(), |job| {
            in_lanes!(self.level, simd => box_tile(simd, self.tile(tiles[job]).1));
        });
        worker.share(1, |_| {
            write(self.hash).create(tiles.iter().map(|&job| {
                let (cloth, tile) = self.tile(job);
                let corners = read(&tile.carry).boxes.whole.swept(self.inputs.substep_seconds());
                (cloth.state.next_origin, corners)
            }));
        });
    }

    #[inline(always)]
    fn solve_contacts<S: Simd>(
        &self,
        simd: S,
        (job, substep): (usize, u32),
        neighbors: &[usize],
        pairs: &mut Pairs,
    ) {
        let own = self.tile(self.jobs.colliding_tiles[job]);
        for &neighbor in neighbors.iter().filter(|&&it| it != job) {
            for line in lines_under(&self.tile(self.jobs.colliding_tiles[neighbor]).1.carry) {
                prefetch(simd, line);
            }
        }
        let mut crowds = Crowds::default();
        let mut margins = lock(&own.1.margins);
        if substep == 0 {
            margins.forget(job);
        }
        for &neighbor in neighbors {
            let other = self.tile(self.jobs.colliding_tiles[neighbor]);
            let params = [&own.0.params, &other.0.params];
            if params.iter().all(|it| it.has_surface())
                || (own.0.id != other.0.id && !params[0].touches(params[1]))
            {
                continue;
            }
            let meeting = Meeting::new([own, other], self.inputs.substep_seconds());
            meet_tiles(simd, &meeting, margins.page(neighbor, substep), &mut crowds, pairs);
        }
        if crowds.has_cut() {
            lock(&own.1.sums).cuts |= CUT_CROWDED;
        }
    }
}
