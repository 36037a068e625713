//! The stages of one island's step, in the order in which each worker walks through them.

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
    contacts::{ContactMemory, ContactSearch, ContactStages, shape_discs},
    gas::{inflate, measure_gas},
    held_bending::{HeldRows, apply_new_bending, new_held_rows, sum_bending},
    islands::{Island, Islands, Member},
    jobs::Jobs,
    measure::measure_tile,
    patches::solve_patch,
    pin_pulls::{follow_body, gather_pulls},
    support::{Substep, Worker},
    surface::{SurfaceIsland, SurfaceMemory, SurfaceStages, Surfaces},
    wind::Wind,
    wind_drag::sum_drag,
};
use crate::{
    abi::{PINS, ProxyOffset, StepInputs},
    frame::{ClothStage, SolverFrame, StageTimes},
    simd::lanes::*,
    sync::{lock, own, read, write},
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

/// What the jobs of one island share within a step. It keeps nothing from one to the next.
#[derive(Default)]
pub(super) struct IslandMemory {
    inputs: Option<StepInputs>,
    jobs: Jobs,
    /// The colliders of an island with bodies, which it moves.
    colliders: RwLock<ColliderBuffer>,
    /// For each job of `Jobs::tiles`, what the colliders' broad phase found.
    tile_colliders: Vec<Mutex<TileColliders>>,
    /// For each tile of the cloths whose bending is held.
    held_rows: Vec<HeldRows>,
    contact_search: RwLock<ContactSearch>,
    surfaces: SurfaceIsland,
}

/// All that the islands of one step read.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub level: Level,
    pub cloths: &'a [CpuCloth],
    /// For each slot, the index of its cloth in `cloths`.
    pub cloth_in_slot: &'a [usize],
    pub frame: &'a SolverFrame,
    pub inputs: &'a StepInputs,
    pub islands: &'a Islands,
    /// The colliders of the islands without bodies.
    pub colliders: &'a RwLock<ColliderBuffer>,
    /// Each body's proxy offset, by the body's slot.
    pub proxy_offsets: &'a [Mutex<ProxyOffset>],
    pub surfaces: &'a Surfaces,
}

/// One island's step.
pub(super) struct Step<'a> {
    scene: Scene<'a>,
    /// With the island's own substeps.
    inputs: &'a StepInputs,
    jobs: &'a Jobs,
    bodies: &'a [Member],
    attachments: &'a [Member],
    colliders: &'a RwLock<ColliderBuffer>,
    shared: &'a IslandMemory,
}

impl IslandMemory {
    pub fn prepare(&mut self, scene: Scene, island: &Island) {
        let Scene { cloths, frame, inputs, islands, .. } = scene;
        let (members, bodies) = (islands.cloths_of(island), islands.bodies_of(island));
        self.jobs.list(cloths, members);
        self.surfaces.begin_step(scene.surfaces, members.iter().map(|it| it.index));
        let (tiles, found) = (self.jobs.tiles.len(), &mut self.tile_colliders);
        found.resize_with(found.len().max(tiles), Default::default);
        let shared = read(scene.colliders);
        if !bodies.is_empty() {
            let bodies = bodies.iter().map(|it| &frame.bodies_of(inputs)[it.index as usize]);
            own(&mut self.colliders).copy_with_bodies(&shared, bodies, &frame.parts);
        }
        let is_coarse = |member: &Member| {
            let CpuCloth { params, state, .. } = &cloths[member.index as usize];
            shared.finest_edge_cell < state.summary.largest_size.max(params.thickness)
        };
        let has_feature_edges = members.iter().any(is_coarse).into();
        self.inputs = Some(StepInputs { substeps: island.substeps, has_feature_edges, ..*inputs });
    }

    /// Makes room for so many tiles whose bending is held.
    pub fn reserve_held_rows(&mut self, tiles: usize) {
        self.held_rows.resize_with(self.held_rows.len().max(tiles), new_held_rows);
    }

    pub fn free_held_rows(&mut self) {
        self.held_rows = Vec::new();
    }

    /// Without the lists of contacts.
    pub fn bytes(&self) -> usize {
        self.held_rows.iter().map(|it| size_of_val(&read(it)[..])).sum()
    }

    /// The step of the `island` that this was prepared for.
    pub fn step<'a>(&'a self, scene: Scene<'a>, island: &Island) -> Step<'a> {
        let bodies = scene.islands.bodies_of(island);
        Step {
            scene,
            inputs: self.inputs.as_ref().unwrap_or(scene.inputs),
            jobs: &self.jobs,
            bodies,
            attachments: scene.islands.attachments_of(island),
            colliders: if bodies.is_empty() { scene.colliders } else { &self.colliders },
            shared: self,
        }
    }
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
    pub fn run(&self, worker: &mut Worker, memory: &mut WorkerMemory) {
        let Self { scene: Scene { level, cloths, frame, .. }, jobs, inputs, shared, .. } = *self;
        let WorkerMemory { patches: [particles, drag], contacts, surface, profile } = memory;
        let surfaces = &shared.surfaces;
        let mut stopwatch = Stopwatch { profile: profile.as_mut(), lap_start: Instant::now() };

        let wind = Wind::of_step(frame, inputs);
        self.for_each_tile(worker, &jobs.all_tiles, |cloth, tile| {
            in_lanes!(level, simd => begin_step(simd, cloth, tile, wind, inputs));
        });
        self.for_each_patch(worker, |cloth, patch| {
            if inputs.air_density > 0.0 && cloth.params.drag > 0.0 {
                let wind = cloth.felt_wind(wind.global);
                in_lanes!(level, simd => sum_drag(simd, cloth, patch, wind, particles, drag));
            }
        });
        worker.share(jobs.colliding_tiles.len(), |job| {
            let PartId { cloth, part } = jobs.colliding_tiles[job];
            in_lanes!(level, simd => shape_discs(simd, &cloths[cloth as usize], part as usize));
        });
        stopwatch.lap(ClothStage::Begin);
        worker.share(jobs.tiles.len(), |job| {
            let ((cloth, tile), held) =
                (jobs.tiles[job].tile(cloths), self.held_rows_of(jobs.tiles[job]));
            let buffer = &read(self.colliders);
            in_lanes!(level, simd => predict_first(simd, cloth, tile, inputs, buffer, held));
        });
        stopwatch.lap(ClothStage::Advance);

        for substep in (0..inputs.substeps).map(|index| Substep { inputs, index }) {
            if jobs.holds.iter().any(|it| it.length_from(substep).is_some()) {
                self.begin_holds(worker, substep, particles);
                stopwatch.lap(ClothStage::Patches);
            }
            if !jobs.inflated_tiles.is_empty() {
                self.inflate(worker);
                stopwatch.lap(ClothStage::Gas);
            }
            self.for_each_patch(worker, |cloth, patch| {
                let strain =
                    in_lanes!(level, simd => solve_patch(simd, cloth, patch, substep, particles));
                // The bits of positive floats order as they do.
                if strain > 0.0 {
                    cloth.slack_strain.fetch_max(strain.to_bits(), Relaxed);
                }
            });
            stopwatch.lap(ClothStage::Patches);
            if self.attachments.len() + self.bodies.len() > 0 {
                worker.share(1, |_| self.solve_attachments_and_bodies(substep));
                stopwatch.lap(ClothStage::Stitches);
            }
            if !jobs.colliding_tiles.is_empty() {
                let (tiles, search) = (&jobs.colliding_tiles, &shared.contact_search);
                let stages = ContactStages { level, cloths, tiles, search, substep };
                stages.hash_tiles(worker);
                stopwatch.lap(ClothStage::Hash);
                stages.solve_contacts(worker, contacts);
                stopwatch.lap(ClothStage::Contacts);
            }
            let surface_stages =
                SurfaceStages::new(level, cloths, self.scene.surfaces, surfaces, substep);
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

        self.for_each_tile(worker, &jobs.all_tiles, |_, tile| {
            in_lanes!(level, simd => measure_tile(simd, tile));
        });
        if !surfaces.is_empty() {
            worker.share(1, |_| surfaces.end_step(self.scene.surfaces, cloths, inputs.substeps));
        }
        stopwatch.lap(ClothStage::Measure);
    }

    fn for_each_tile(
        &self,
        worker: &mut Worker,
        tiles: &[PartId],
        mut work: impl FnMut(&CpuCloth, &Tile),
    ) {
        worker.share(tiles.len(), |job| {
            let (cloth, tile) = tiles[job].tile(self.scene.cloths);
            work(cloth, tile);
        });
    }

    /// Goes phase by phase, since the patches of two phases share particles.
    fn for_each_patch(&self, worker: &mut Worker, mut work: impl FnMut(&CpuCloth, &CpuPatch)) {
        for (phase, patches) in self.jobs.phases.iter().enumerate() {
            worker.share(patches.len(), |job| {
                let cloth = &self.scene.cloths[patches[job].cloth as usize];
                work(cloth, &cloth.phases[phase][patches[job].part as usize]);
            });
        }
    }

    fn held_rows_of(&self, tile: PartId) -> Option<&HeldRows> {
        let hold = self.scene.cloths[tile.cloth as usize].hold?;
        Some(&self.shared.held_rows[hold.first_tile + tile.part as usize])
    }

    /// Finds the bending forces of the cloths whose hold begins with `substep`, and applies them for the first time.
    fn begin_holds(&self, worker: &mut Worker, substep: Substep, memory: &mut PatchMemory) {
        let (Scene { level, cloths, .. }, tiles) = (self.scene, &self.jobs.tiles);
        let begun = |cloth: &CpuCloth| {
            cloth.hold.and_then(|it| Some((it.first_tile, it.length_from(substep)?)))
        };
        self.for_each_patch(worker, |cloth, patch| {
            if let Some((first_tile, length)) = begun(cloth) {
                let (held, seconds) = (&self.shared.held_rows[first_tile..], substep.seconds());
                in_lanes!(level, simd => sum_bending(simd, cloth, patch, held, length, seconds, memory));
            }
        });
        worker.share(tiles.len(), |job| {
            let (cloth, tile) = tiles[job].tile(cloths);
            if let Some(held) = begun(cloth).and(self.held_rows_of(tiles[job])) {
                in_lanes!(level, simd => apply_new_bending(simd, &tile.particles, held));
            }
        });
    }

    fn inflate(&self, worker: &mut Worker) {
        let (tiles, seconds) = (&self.jobs.inflated_tiles, self.inputs.substep_seconds());
        for stage in [measure_gas, inflate] {
            worker.share(tiles.len(), |job| {
                stage(
                    &self.scene.cloths[tiles[job].cloth as usize],
                    tiles[job].part as usize,
                    seconds,
                );
            });
        }
    }

    fn solve_attachments_and_bodies(&self, substep: Substep) {
        let Scene { cloths, cloth_in_slot, frame, inputs, proxy_offsets, .. } = self.scene;
        let (bodies, attachments) = (frame.bodies_of(inputs), frame.attachments_of(inputs));
        let solver = AttachmentSolver { cloths, cloth_in_slot, substep };
        let own = || self.attachments.iter().map(|it| &attachments[it.index as usize]);
        let pins = || {
            own().filter(|it| inputs.has_pulling_pins != 0 && it.kind == PINS).map(|it| {
                let terms = it.terms(&frame.terms);
                (solver.cloth_of(&terms[0]), terms, &bodies[it.body as usize])
            })
        };
        for (cloth, terms, body) in pins() {
            gather_pulls(cloth, terms, body, &read(self.colliders).reactions[body.slot as usize]);
        }
        for attachment in own().filter(|it| it.kind != PINS) {
            solver.solve(attachment, attachment.terms(&frame.terms), bodies, proxy_offsets);
        }
        if !self.bodies.is_empty() {
            let buffer = &mut *write(self.colliders);
            for body in self.bodies.iter().map(|it| &bodies[it.index as usize]) {
                let (offset, parts) =
                    (&mut lock(&proxy_offsets[body.slot as usize]), body.parts(&frame.parts));
                move_body(body, parts, offset, buffer, substep);
            }
            buffer.renew_boxes();
        }
        for (cloth, terms, body) in pins() {
            follow_body(cloth, terms, body, &lock(&proxy_offsets[body.slot as usize]), substep);
        }
    }

    fn meet_feature_edges(&self, worker: &mut Worker, substep: Substep) {
        worker.share(self.jobs.tiles.len(), |job| {
            let PartId { cloth, part } = self.jobs.tiles[job];
            let (cloth, buffer) = (&self.scene.cloths[cloth as usize], &read(self.colliders));
            let found = &mut lock(&self.shared.tile_colliders[job]);
            in_lanes!(self.scene.level, simd =>
                meet_feature_edges(simd, cloth, part as usize, substep, buffer, found));
        });
    }

    fn finish_and_predict(&self, worker: &mut Worker, substep: Substep) {
        worker.share(self.jobs.tiles.len(), |job| {
            let (cloth, tile) = self.jobs.tiles[job].tile(self.scene.cloths);
            let buffer = &read(self.colliders);
            let found = &mut lock(&self.shared.tile_colliders[job]);
            let held = self.held_rows_of(self.jobs.tiles[job]);
            in_lanes!(self.scene.level, simd =>
                finish_and_predict(simd, cloth, tile, substep, buffer, found, held));
        });
    }
}
