//! The stages of one step, in the order in which each worker walks through them.

use std::sync::{Mutex, RwLock, atomic::Ordering::Relaxed};

use bevy_platform::time::Instant;
use fearless_simd::Level;

use super::{
    advance::{finish_and_predict, predict_first},
    attachments::AttachmentSolver,
    begin::begin_step,
    bodies::move_body,
    cloth::{CpuCloth, CpuPatch, PartId, PatchMemory, Tile},
    colliders::{ColliderBuffer, TileColliders, meet_feature_edges},
    contacts::{ContactMemory, ContactStages, shape_discs},
    gas::{inflate, measure_gas},
    jobs::Jobs,
    measure::measure_tile,
    patches::solve_patch,
    support::{BoxHash, Substep, Worker},
    surface::{SurfaceMemory, SurfaceStages, Surfaces},
    wind::Wind,
    wind_drag::sum_drag,
};
use crate::{
    abi::{ProxyOffset, StepInputs},
    frame::{ClothStage, SolverFrame, StageTimes},
    simd::lanes::*,
    sync::{lock, read, write},
};

/// One worker's own memory.
#[derive(Default)]
pub(super) struct WorkerMemory {
    /// A patch's particles, and the sums of their drag.
    pub patches: [PatchMemory; 2],
    contacts: ContactMemory,
    surface: SurfaceMemory,
    /// The first worker times the stages, if this is set.
    pub profile: Option<StageTimes>,
}

/// What the jobs of all cloths change within a step.
#[derive(Default)]
pub(super) struct SharedState {
    pub colliders: RwLock<ColliderBuffer>,
    /// For each job of `Jobs::tiles`, what the colliders' broad phase found.
    pub tile_colliders: Vec<Mutex<TileColliders>>,
    /// Each body's proxy offset, by the body's slot.
    pub proxy_offsets: RwLock<Vec<ProxyOffset>>,
    pub tile_hash: RwLock<BoxHash>,
    pub surfaces: Surfaces,
}

/// All that the workers of one step read.
pub(super) struct Step<'a> {
    pub level: Level,
    pub cloths: &'a [CpuCloth],
    /// For each slot, the index of its cloth in `cloths`.
    pub cloth_in_slot: &'a [usize],
    pub jobs: &'a Jobs,
    pub frame: &'a SolverFrame,
    pub inputs: &'a StepInputs,
    pub shared: &'a SharedState,
}

/// Gives each stage the time since the stage before ended.
struct Stopwatch<'a> {
    profile: Option<&'a mut StageTimes>,
    lap_start: Instant,
}

impl Stopwatch<'_> {
    fn lap(&mut self, stage: ClothStage) {
        if let Some(profile) = &mut self.profile {
            let now = Instant::now();
            profile.add(stage, now - std::mem::replace(&mut self.lap_start, now));
        }
    }
}

impl Step<'_> {
    pub fn run(&self, mut worker: Worker, memory: &mut WorkerMemory) {
        let Self { level, cloths, jobs, inputs, shared, .. } = *self;
        let WorkerMemory { patches: [particles, drag], contacts, surface, profile } = memory;
        let (worker, surfaces, seconds) = (&mut worker, &shared.surfaces, inputs.substep_seconds());
        let mut stopwatch = Stopwatch { profile: profile.as_mut(), lap_start: Instant::now() };

        let wind = Wind::of_step(self.frame, inputs);
        self.for_each_tile(worker, |cloth, tile| {
            in_lanes!(level, simd => begin_step(simd, cloth, tile, wind, inputs));
        });
        self.for_each_patch(worker, |cloth, patch| {
            if inputs.air_density > 0.0 && cloth.params.drag > 0.0 {
                in_lanes!(level, simd => sum_drag(simd, cloth, patch, wind.global, particles, drag));
            }
        });
        worker.share(jobs.colliding_tiles.len(), |job| {
            let PartId { cloth, part } = jobs.colliding_tiles[job];
            in_lanes!(level, simd => shape_discs(simd, &cloths[cloth as usize], part as usize));
        });
        stopwatch.lap(ClothStage::Begin);
        self.for_each_tile(worker, |cloth, tile| {
            in_lanes!(level, simd => predict_first(simd, cloth, tile, inputs));
        });
        stopwatch.lap(ClothStage::Advance);

        for substep in (0..inputs.substeps).map(|index| Substep { inputs, index }) {
            if !jobs.inflated_tiles.is_empty() {
                self.inflate(worker);
                stopwatch.lap(ClothStage::Gas);
            }
            self.for_each_patch(worker, |cloth, patch| {
                let strain =
                    in_lanes!(level, simd => solve_patch(simd, cloth, patch, seconds, particles));
                // The bits of positive floats order as they do.
                if substep.is_last() && strain > 0.0 {
                    cloth.slack_strain.fetch_max(strain.to_bits(), Relaxed);
                }
            });
            stopwatch.lap(ClothStage::Patches);
            if inputs.attachment_count + inputs.body_count > 0 {
                worker.share(1, |_| self.solve_attachments_and_bodies(substep));
                stopwatch.lap(ClothStage::Stitches);
            }
            if !jobs.colliding_tiles.is_empty() {
                let (tiles, hash) = (&jobs.colliding_tiles, &shared.tile_hash);
                let stages = ContactStages { level, cloths, tiles, hash, substep };
                stages.hash_tiles(worker);
                stopwatch.lap(ClothStage::Hash);
                stages.solve_contacts(worker, contacts);
                stopwatch.lap(ClothStage::Contacts);
            }
            let surface_stages = SurfaceStages::new(level, cloths, surfaces, substep);
            if !surfaces.is_empty() {
                surface_stages.solve_contacts(worker, surface);
                stopwatch.lap(ClothStage::Contacts);
            }
            if inputs.has_feature_edges != 0 {
                self.meet_feature_edges(worker, substep);
                stopwatch.lap(ClothStage::Ridges);
            }
            self.finish_and_predict(worker, substep);
            stopwatch.lap(ClothStage::Advance);
            if !surfaces.is_empty() {
                surface_stages.run_ccd(worker, surface);
                stopwatch.lap(ClothStage::Guard);
            }
        }

        self.for_each_tile(worker, |_, tile| in_lanes!(level, simd => measure_tile(simd, tile)));
        stopwatch.lap(ClothStage::Measure);
    }

    fn for_each_tile(&self, worker: &mut Worker, mut work: impl FnMut(&CpuCloth, &Tile)) {
        worker.share(self.jobs.tiles.len(), |job| {
            let (cloth, tile) = self.jobs.tiles[job].tile(self.cloths);
            work(cloth, tile);
        });
    }

    /// Goes phase by phase, since the patches of two phases share particles.
    fn for_each_patch(&self, worker: &mut Worker, mut work: impl FnMut(&CpuCloth, &CpuPatch)) {
        for (phase, patches) in self.jobs.phases.iter().enumerate() {
            worker.share(patches.len(), |job| {
                let cloth = &self.cloths[patches[job].cloth as usize];
                work(cloth, &cloth.phases[phase][patches[job].part as usize]);
            });
        }
    }

    fn inflate(&self, worker: &mut Worker) {
        let (tiles, seconds) = (&self.jobs.inflated_tiles, self.inputs.substep_seconds());
        for stage in [measure_gas, inflate] {
            worker.share(tiles.len(), |job| {
                stage(&self.cloths[tiles[job].cloth as usize], tiles[job].part as usize, seconds);
            });
        }
    }

    fn solve_attachments_and_bodies(&self, substep: Substep) {
        let Self { cloths, cloth_in_slot, frame, inputs, shared, .. } = *self;
        let bodies = &frame.bodies[inputs.first_body as usize..][..inputs.body_count as usize];
        let attachments = &frame.attachments[inputs.first_attachment as usize..];
        let solver = AttachmentSolver { cloths, cloth_in_slot, substep };
        let (mut offsets, mut buffer) = (write(&shared.proxy_offsets), write(&shared.colliders));
        for attachment in &attachments[..inputs.attachment_count as usize] {
            solver.solve(attachment, attachment.terms(&frame.terms), bodies, &mut offsets);
        }
        for body in bodies {
            move_body(body, &frame.parts, &mut offsets[body.slot as usize], &mut buffer, substep);
        }
        if !bodies.is_empty() {
            buffer.renew_boxes();
        }
    }

    fn meet_feature_edges(&self, worker: &mut Worker, substep: Substep) {
        worker.share(self.jobs.tiles.len(), |job| {
            let PartId { cloth, part } = self.jobs.tiles[job];
            let (cloth, buffer) = (&self.cloths[cloth as usize], &read(&self.shared.colliders));
            let found = &mut lock(&self.shared.tile_colliders[job]);
            in_lanes!(self.level, simd =>
                meet_feature_edges(simd, cloth, part as usize, substep, buffer, found));
        });
    }

    fn finish_and_predict(&self, worker: &mut Worker, substep: Substep) {
        worker.share(self.jobs.tiles.len(), |job| {
            let (cloth, tile) = self.jobs.tiles[job].tile(self.cloths);
            let buffer = &read(&self.shared.colliders);
            let found = &mut lock(&self.shared.tile_colliders[job]);
            in_lanes!(self.level, simd =>
                finish_and_predict(simd, cloth, tile, substep, buffer, found));
        });
    }
}
