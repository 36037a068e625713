//! Runs the steps of a [`SolverFrame`] on the CPU. Stages and constants have the names of those in
//! `gpu/`.

mod advance;
mod attachments;
mod batches;
mod begin;
mod bench;
mod bodies;
mod boxes;
mod cloth;
mod contact_sums;
mod contacts;
mod crew;
mod fabric;
mod facets;
mod gas;
mod guides;
mod hash;
mod lookahead;
mod margins;
mod maths;
mod measure;
mod obstacles;
mod patches;
mod props;
mod rows;
mod schedule;
mod search;
mod state;
mod step;
mod surface;
mod tethers;
mod wind;

use std::sync::RwLock;

use bevy_math::prelude::*;
use crew::Crew;
use fearless_simd::Level;
use hash::TileHash;
use props::Props;
use step::{Jobs, Scratch, Step};
use surface::{Surface, Surfaces};
use wind::Air;

use crate::{
    abi::{LIVE, ProxyOffset},
    frame::{PackedCloth, ParticleState, SolverFrame, StageTimes, Start},
    simd::{lanes, prefetch, shuffles},
    sync::own,
};

pub use cloth::CpuCloth;

/// False if this crate was compiled at `opt-level = 0`, where the solver is far too slow to use.
pub const IS_OPTIMIZED: bool = !cfg!(unoptimized);

/// With fewer tiles than this for each, a thread costs more to wake than it saves.
const LEAST_TILES_PER_THREAD: usize = 2;

pub struct CpuSolver {
    /// The widest vector instructions that this processor has.
    level: Level,
    /// In rising order of id.
    cloths: Vec<CpuCloth>,
    cloth_bytes: usize,
    is_listed: Vec<bool>,
    jobs: Jobs,
    cloth_in_slot: Vec<usize>,
    props: RwLock<Props>,
    hash: RwLock<TileHash>,
    surfaces: Surfaces,
    crew: Crew,
    scratches: Vec<Scratch>,
}

impl Default for CpuSolver {
    fn default() -> Self {
        Self {
            level: Level::new(),
            cloths: Vec::new(),
            cloth_bytes: 0,
            is_listed: Vec::new(),
            jobs: Default::default(),
            cloth_in_slot: Vec::new(),
            props: Default::default(),
            hash: Default::default(),
            surfaces: Default::default(),
            crew: Default::default(),
            scratches: Vec::new(),
        }
    }
}

impl CpuSolver {
    /// It stays for as long as each frame lists its id.
    pub fn admit(&mut self, id: u64, mut cloth: CpuCloth, start: &Start) {
        cloth.place(id, start);
        self.surfaces.forget_lists();
        self.cloth_bytes += cloth.bytes();
        self.cloths.insert(self.cloths.partition_point(|it| it.id < id), cloth);
    }

    fn index_of(&self, id: u64) -> Option<usize> {
        self.cloths.binary_search_by_key(&id, |it| it.id).ok()
    }

    pub fn cloth(&self, id: u64) -> Option<&CpuCloth> {
        Some(&self.cloths[self.index_of(id)?])
    }

    /// Has a cloth go on as `packed`, whose records it takes. It does nothing for one that is not here.
    pub fn repack(&mut self, id: u64, packed: &mut PackedCloth, facets: &[[u32; 3]]) {
        let Some(cloth) = self.index_of(id).map(|it| &mut self.cloths[it]) else { return };
        self.cloth_bytes -= cloth.bytes();
        *cloth = cloth.repacked(packed, facets);
        self.cloth_bytes += cloth.bytes();
        self.surfaces.forget_lists();
    }

    /// Refills `particles` with those of a cloth, in the stored order.
    pub fn read_particles(&mut self, id: u64, particles: &mut Vec<ParticleState>) {
        particles.clear();
        if let Some(index) = self.index_of(id) {
            self.cloths[index].append_particles(particles);
        }
    }

    /// Drops what a cloth's surface remembers, which its particles do not tell.
    pub fn forget_surface(&mut self, id: u64) {
        if let Some(surface) = self.index_of(id).and_then(|it| self.cloths[it].surface.as_mut()) {
            surface.forget_marks();
            self.surfaces.forget_lists();
        }
    }

    /// By the slots of bodies.
    pub fn proxy_offsets(&mut self) -> &[ProxyOffset] {
        &own(&mut self.props).proxy_offsets
    }

    /// Takes the frame's steps on at most `threads` threads, and gives how many it used.
    pub fn run(
        &mut self,
        frame: &SolverFrame,
        threads: usize,
        mut profile: Option<&mut StageTimes>,
    ) -> usize {
        self.follow(frame);
        let mut used = self.list_jobs(LIVE, threads);
        let mut listed = LIVE;
        if let Some(profile) = profile.as_deref_mut().filter(|_| frame.ticks > 0) {
            *profile = Default::default();
        }
        for (index, inputs) in frame.steps.iter().enumerate() {
            if std::mem::replace(&mut listed, inputs.kind) != inputs.kind {
                used = self.list_jobs(inputs.kind, threads);
            }
            if used == 0 {
                continue;
            }
            let is_running = |cloth: &&mut CpuCloth| cloth.params.step_kind == inputs.kind;
            let air = Air {
                wind: inputs.wind,
                zones: &frame.zones[inputs.first_zone as usize..][..inputs.zone_count as usize],
                eddies: &frame.eddies[inputs.first_eddy as usize..][..inputs.eddy_count as usize],
            };
            for cloth in self.cloths.iter_mut().filter(is_running) {
                begin::aim_pins(cloth, &frame.anchors[inputs.first_anchor as usize..], inputs);
                cloth.has_uneven_wind = air.is_uneven_at(cloth);
            }
            own(&mut self.props).begin_step(frame, inputs);

            let Self {
                level,
                ref cloths,
                ref cloth_in_slot,
                ref jobs,
                ref props,
                ref hash,
                ref surfaces,
                ..
            } = *self;
            let step = Step {
                level,
                cloths,
                cloth_in_slot,
                jobs,
                inputs,
                frame,
                props,
                air,
                hash,
                surfaces,
            };
            self.scratches[0].profile =
                (profile.is_some() && index >= frame.last_tick).then(StageTimes::default);
            self.crew.run(&mut self.scratches[..used], |worker, scratch| step.run(worker, scratch));
            self.surfaces.end_step(&self.cloths, inputs.substeps);
            self.cloths.iter_mut().filter(is_running).for_each(measure::measure_cloth);
            if let (Some(profile), Some(timed)) = (&mut profile, self.scratches[0].profile) {
                profile.add_all(timed);
            }
        }
        used
    }

    /// Gives how many of `threads` are worth using.
    fn list_jobs(&mut self, step_kind: u32, threads: usize) -> usize {
        self.jobs.list(&self.cloths, step_kind);
        self.surfaces.list(&self.cloths, step_kind);
        let tiles = self.jobs.tiles.len();
        let threads = threads.min(tiles / LEAST_TILES_PER_THREAD).max(1).min(tiles);
        self.scratches.resize_with(self.scratches.len().max(threads), Default::default);
        threads
    }

    /// Takes each cloth's settings from the frame, and drops the cloths that it does not list.
    fn follow(&mut self, frame: &SolverFrame) {
        self.is_listed.clear();
        self.is_listed.resize(self.cloths.len(), false);
        let mut jumps = frame.jumps.iter().peekable();
        for listed in &frame.cloths {
            if let Some(index) = self.index_of(listed.id) {
                (self.cloths[index].params, self.is_listed[index]) = (listed.params, true);
                let cloth = &mut self.cloths[index];
                tethers::let_out_tethers(cloth);
                if cloth.serial != listed.start.serial {
                    cloth.place(listed.id, &listed.start);
                    cloth.surface.iter_mut().for_each(Surface::forget_marks);
                    self.surfaces.forget_lists();
                }
                if let Some(jump) = jumps.next_if(|it| it.slot == listed.placement.slot) {
                    cloth.jump(jump);
                    self.surfaces.forget_lists();
                }
                if cloth.params.step_kind != 0
                    && cloth.params.has_surface() != cloth.surface.is_some()
                {
                    self.cloth_bytes -= cloth.bytes();
                    cloth.surface = cloth.params.has_surface().then(|| Surface::new(&cloth.tiles));
                    self.cloth_bytes += cloth.bytes();
                    self.surfaces.forget_lists();
                }
            }
        }
        let mut is_listed = self.is_listed.iter();
        for gone in self.cloths.extract_if(.., |_| is_listed.next() != Some(&true)) {
            self.cloth_bytes -= gone.bytes();
            self.surfaces.forget_lists();
        }
        for listed in frame.cloths.iter().filter(|_| !frame.attachments.is_empty()) {
            let slot = listed.placement.slot as usize;
            self.cloth_in_slot.resize(self.cloth_in_slot.len().max(slot + 1), 0);
            self.cloth_in_slot[slot] = self.index_of(listed.id).unwrap_or(0);
        }
    }

    pub fn bytes(&self) -> u64 {
        let benches = self.scratches.iter().flat_map(|it| &it.benches).map(bench::Bench::bytes);
        (self.cloth_bytes + size_of_val(&self.scratches[..]) + benches.sum::<usize>()) as u64
    }
}
