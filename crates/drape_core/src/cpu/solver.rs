//! Keeps the CPU's cloths from frame to frame, and takes each frame's steps.

use bevy_math::Vec3A;
use fearless_simd::Level;

use super::{
    cloth::{CpuCloth, PatchMemory},
    colliders::clear_shown,
    jobs::Jobs,
    measure::measure_cloth,
    pins::aim_pins,
    step::{SharedState, Step, WorkerMemory},
    support::WorkerPool,
    tethers::let_out_tethers,
    wind::Wind,
};
use crate::{
    abi::{BvhEntry, LIVE, ProxyOffset, StepInputs, SweptCollider},
    frame::{PackedCloth, ParticleState, SolverFrame, StageTimes, Start},
    simd::lanes::*,
    sync::own,
};

/// With fewer tiles than this for each, a thread costs more to wake than it saves.
const LEAST_TILES_PER_THREAD: usize = 2;

/// The CPU backend.
pub struct CpuSolver {
    /// The widest vector instructions that the kernels may use.
    level: Level,
    /// In rising order of id.
    cloths: Vec<CpuCloth>,
    /// The sum of the cloths' `bytes`.
    cloth_bytes: usize,
    /// For each cloth, whether the frame in hand lists it.
    is_listed: Vec<bool>,
    /// For each slot, the index of its cloth. Only a frame with attachments brings it up to date.
    cloth_in_slot: Vec<usize>,
    jobs: Jobs,
    shared: SharedState,
    pool: WorkerPool,
    /// One for each worker.
    memories: Vec<WorkerMemory>,
}

impl Default for CpuSolver {
    /// A solver that uses the widest vector instructions that this processor has.
    fn default() -> Self {
        Self::with_simd_level(Level::new())
    }
}

impl CpuSolver {
    /// A solver that uses no wider vector instructions than `level` has.
    pub fn with_simd_level(level: Level) -> Self {
        Self {
            level,
            cloths: Vec::new(),
            cloth_bytes: 0,
            is_listed: Vec::new(),
            cloth_in_slot: Vec::new(),
            jobs: Default::default(),
            shared: Default::default(),
            pool: Default::default(),
            memories: Vec::new(),
        }
    }

    /// Takes on a cloth at `start`. It stays for as long as each frame lists its id.
    pub fn admit(&mut self, id: u64, mut cloth: CpuCloth, start: &Start) {
        cloth.place(id, start);
        let index = self.cloths.partition_point(|it| it.id < id);
        self.cloth_bytes += cloth.bytes();
        self.cloths.insert(index, cloth);
        self.shared.surfaces.insert_cloth(index);
    }

    fn index_of(&self, id: u64) -> Option<usize> {
        self.cloths.binary_search_by_key(&id, |it| it.id).ok()
    }

    pub fn cloth(&self, id: u64) -> Option<&CpuCloth> {
        Some(&self.cloths[self.index_of(id)?])
    }

    /// Has a cloth go on as `packed`, whose records it takes. It does nothing for one that is not here.
    pub fn repack(&mut self, id: u64, packed: &mut PackedCloth, facets: &[[u32; 3]]) {
        let Some(index) = self.index_of(id) else { return };
        let cloth = &mut self.cloths[index];
        self.cloth_bytes -= cloth.bytes();
        *cloth = cloth.repacked(packed, facets);
        self.cloth_bytes += cloth.bytes();
        self.shared.surfaces.discard(index);
    }

    /// Refills `particles` with those of a cloth, in the solver order.
    pub fn read_particles(&mut self, id: u64, particles: &mut Vec<ParticleState>) {
        particles.clear();
        if let Some(index) = self.index_of(id) {
            self.cloths[index].append_particles(particles);
        }
    }

    /// Drops what a cloth's surface remembers, which its particles do not tell.
    pub fn forget_surface(&mut self, id: u64) {
        if let Some(index) = self.index_of(id) {
            self.shared.surfaces.forget_history(index);
        }
    }

    /// Pushes the particles that a frame has `shown` at `blend` out of the way of `colliders`, which sweep on from that
    /// moment to where they are drawn.
    pub fn clear_of_colliders(
        &self,
        cloth: &CpuCloth,
        blend: f32,
        colliders: &[SweptCollider],
        bvhs: &[BvhEntry],
        shown: &mut [Vec3A],
    ) {
        if !colliders.is_empty() {
            in_lanes!(self.level, simd => clear_shown(simd, cloth, blend, colliders, bvhs, shown));
        }
    }

    /// How far the solver's proxy of each rigid body is from the body, by the body's slot.
    pub fn proxy_offsets(&mut self) -> &[ProxyOffset] {
        own(&mut self.shared.proxy_offsets)
    }

    /// Takes the frame's steps on at most `threads` threads, and gives how many it used. `profile` gets
    /// the times of the last tick.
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
            self.memories[0].profile =
                (profile.is_some() && index >= frame.last_tick).then(StageTimes::default);
            self.step(frame, inputs, used);
            if let (Some(profile), Some(timed)) = (&mut profile, self.memories[0].profile) {
                profile.add_all(timed);
            }
        }
        used
    }

    /// Takes one step, for the cloths whose jobs are listed.
    fn step(&mut self, frame: &SolverFrame, inputs: &StepInputs, threads: usize) {
        let Self { level, cloths, cloth_in_slot, jobs, shared, pool, memories, .. } = self;
        let is_running = |cloth: &&mut CpuCloth| cloth.params.step_kind == inputs.kind;
        let plans =
            cloths.iter_mut().filter(is_running).map(|it| it.state.pace.substeps(0, &it.params));
        let inputs = &inputs.with_plan(plans.max().unwrap_or(0));
        let wind = Wind::of_step(frame, inputs);
        for cloth in cloths.iter_mut().filter(is_running) {
            aim_pins(cloth, &frame.anchors[inputs.first_anchor as usize..], inputs);
            cloth.slowing = cloth.state.pace.slowing_in(inputs);
            cloth.has_uneven_wind = wind.is_uneven_at(cloth);
        }
        let buffer = own(&mut shared.colliders);
        buffer.begin_step(frame, inputs);
        own(&mut shared.proxy_offsets).resize(buffer.reactions.len(), ProxyOffset::default());

        let step = Step { level: *level, cloths, cloth_in_slot, jobs, frame, inputs, shared };
        pool.run(&mut memories[..threads], |worker, memory| step.run(worker, memory));

        shared.surfaces.end_step(cloths, inputs.substeps);
        cloths.iter_mut().filter(is_running).for_each(|it| measure_cloth(it, inputs));
    }

    /// Lists the jobs of the cloths that take steps of this kind, and gives how many of `threads` are
    /// worth using.
    fn list_jobs(&mut self, step_kind: u32, threads: usize) -> usize {
        self.jobs.list(&self.cloths, step_kind);
        self.shared.surfaces.list(&self.cloths, step_kind);
        let (tiles, found) = (self.jobs.tiles.len(), &mut self.shared.tile_colliders);
        found.resize_with(found.len().max(tiles), Default::default);
        let threads = threads.min(tiles / LEAST_TILES_PER_THREAD).max(1).min(tiles);
        self.memories.resize_with(self.memories.len().max(threads), Default::default);
        threads
    }

    /// Takes each cloth's settings, restart and teleport from the frame, and drops the cloths that it does
    /// not list.
    fn follow(&mut self, frame: &SolverFrame) {
        self.is_listed.clear();
        self.is_listed.resize(self.cloths.len(), false);
        let mut teleports = frame.teleports.iter().peekable();
        for listed in &frame.cloths {
            let Some(index) = self.index_of(listed.id) else { continue };
            let (cloth, surfaces) = (&mut self.cloths[index], &mut self.shared.surfaces);
            (cloth.params, self.is_listed[index]) = (listed.params, true);
            let_out_tethers(cloth);
            if cloth.serial != listed.start.serial {
                cloth.place(listed.id, &listed.start);
                surfaces.forget_history(index);
                surfaces.forget_pairs();
            }
            if let Some(teleport) = teleports.next_if(|it| it.slot == listed.placement.slot) {
                cloth.teleport(teleport);
                surfaces.forget_pairs();
            }
            surfaces.follow_mode(index, cloth);
        }
        if self.is_listed.contains(&false) {
            self.shared.surfaces.retain_cloths(&self.is_listed);
            let mut is_listed = self.is_listed.iter();
            for gone in self.cloths.extract_if(.., |_| is_listed.next() != Some(&true)) {
                self.cloth_bytes -= gone.bytes();
            }
        }
        for listed in frame.cloths.iter().filter(|_| !frame.attachments.is_empty()) {
            let slot = listed.placement.slot as usize;
            self.cloth_in_slot.resize(self.cloth_in_slot.len().max(slot + 1), 0);
            self.cloth_in_slot[slot] = self.index_of(listed.id).unwrap_or(0);
        }
    }

    /// An estimate of the solver's memory, without the lists of contacts, which come and go.
    pub fn bytes(&self) -> u64 {
        let patches = self.memories.iter().flat_map(|it| &it.patches).map(PatchMemory::bytes);
        let workers = size_of_val(&self.memories[..]) + patches.sum::<usize>();
        (self.cloth_bytes + self.shared.surfaces.bytes() + workers) as u64
    }
}
