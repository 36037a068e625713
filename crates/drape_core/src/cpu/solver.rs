//! Keeps the CPU's cloths from frame to frame, and takes each frame's steps.

use std::sync::{Mutex, RwLock};

use bevy_math::Vec3A;
use bevy_tasks::TaskPool;
use fearless_simd::Level;

use super::{
    bodies::move_body,
    cloth::{CpuCloth, PatchMemory},
    colliders::{ColliderBuffer, clear_shown},
    held_bending::{held_tiles_of, plan_holds},
    islands::{Island, Islands},
    measure::measure_cloth,
    pin_pulls::attach_pins,
    pins::aim_pins,
    step::{IslandMemory, Scene, WorkerMemory},
    support::{Substep, Worker, WorkerPool},
    surface::Surfaces,
    tethers::let_out_tethers,
    wind::Wind,
};
use crate::{
    abi::{PINS, ProxyOffset, StepInputs, SweptCollider, TouchSums},
    frame::{Bvhs, PackedCloth, ParticleState, SolverFrame, StageTimes, Start},
    sharing::SharedBytes,
    simd::lanes::*,
    sync::{lock, own},
};

/// With fewer tiles than this for each, a thread costs more to wake than it saves.
const LEAST_TILES_PER_THREAD: usize = 2;

/// The CPU backend.
pub struct CpuSolver {
    /// The widest vector instructions that the kernels may use.
    level: Level,
    /// In rising order of id.
    cloths: Vec<CpuCloth>,
    /// An estimate of the cloths' memory. `None` once one has come, gone or changed.
    cloth_bytes: Option<usize>,
    /// For each cloth, whether the frame in hand lists it.
    is_listed: Vec<bool>,
    /// For each slot, the index of its cloth. Only a frame with attachments brings it up to date.
    cloth_in_slot: Vec<usize>,
    islands: Islands,
    colliders: RwLock<ColliderBuffer>,
    /// By the slots of bodies.
    proxy_offsets: Vec<Mutex<ProxyOffset>>,
    surfaces: Surfaces,
    pool: WorkerPool,
    /// For each worker: its own memory, and that of the islands which it takes alone.
    memories: Vec<(WorkerMemory, IslandMemory)>,
    /// One for each island that all workers share.
    shared_memories: Vec<IslandMemory>,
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
            cloth_bytes: None,
            is_listed: Vec::new(),
            cloth_in_slot: Vec::new(),
            islands: Default::default(),
            colliders: Default::default(),
            proxy_offsets: Vec::new(),
            surfaces: Default::default(),
            shared_memories: Vec::new(),
            pool: Default::default(),
            memories: Vec::new(),
        }
    }

    /// Takes on a cloth at `start`. It stays for as long as each frame lists its id.
    pub fn admit(&mut self, id: u64, mut cloth: CpuCloth, start: &Start) {
        cloth.place(id, start);
        let index = self.cloths.partition_point(|it| it.id < id);
        self.cloth_bytes = None;
        self.cloths.insert(index, cloth);
        self.surfaces.insert_cloth(index);
    }

    fn index_of(&self, id: u64) -> Option<usize> {
        self.cloths.binary_search_by_key(&id, |it| it.id).ok()
    }

    pub fn cloth(&self, id: u64) -> Option<&CpuCloth> {
        Some(&self.cloths[self.index_of(id)?])
    }

    /// Has a cloth go on as `packed`, whose records it takes unless those have made a cloth that is `prepared`. It
    /// does nothing for one that is not here.
    pub fn repack(
        &mut self,
        id: u64,
        packed: &mut PackedCloth,
        facets: &[[u32; 3]],
        prepared: Option<CpuCloth>,
    ) {
        let Some(index) = self.index_of(id) else { return };
        let cloth = &mut self.cloths[index];
        let mut repacked = prepared.unwrap_or_else(|| CpuCloth::new(packed, facets));
        repacked.take_over(cloth, packed);
        *cloth = repacked;
        self.cloth_bytes = None;
        self.surfaces.discard(index);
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
            self.surfaces.forget_history(index);
        }
    }

    /// Pushes the particles that a frame has `shown` at `blend` out of the way of `colliders`, which sweep on from that
    /// moment to where they are drawn.
    pub fn clear_of_colliders(
        &self,
        cloth: &CpuCloth,
        blend: f32,
        colliders: &[SweptCollider],
        bvhs: &Bvhs,
        shown: &mut [Vec3A],
    ) {
        if !colliders.is_empty() {
            in_lanes!(self.level, simd => clear_shown(simd, cloth, blend, colliders, bvhs, shown));
        }
    }

    /// How far the solver's proxy of each rigid body is from the body, by the body's slot.
    pub fn proxy_offsets(&self) -> impl Iterator<Item = ProxyOffset> {
        self.proxy_offsets.iter().map(|it| *lock(it))
    }

    /// Empties the first `count` sums of what colliders have done to cloths, and gives them.
    pub fn take_touches(&mut self, count: u32) -> impl Iterator<Item = TouchSums> {
        own(&mut self.colliders).touches.iter().take(count as usize).map(|it| it.take())
    }

    /// The solver's threads, if it has had a use for any.
    pub fn threads(&self) -> Option<&TaskPool> {
        self.pool.threads.as_ref()
    }

    /// The most substeps that an island took in the last step.
    pub fn substeps(&self) -> u32 {
        self.islands.list.iter().map(|it| it.substeps).max().unwrap_or(0)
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
        let slots = self.proxy_offsets.len().max(frame.body_slots() as usize);
        self.proxy_offsets.resize_with(slots, Default::default);
        self.memories.resize_with(self.memories.len().max(1), Default::default);
        if let Some(profile) = profile.as_deref_mut().filter(|_| frame.ticks > 0) {
            *profile = Default::default();
        }
        let mut used = 0;
        for (index, inputs) in frame.steps.iter().enumerate() {
            self.memories[0].0.profile =
                (profile.is_some() && index >= frame.last_tick).then(StageTimes::default);
            used = self.step(frame, inputs, threads);
            if let (Some(profile), Some(timed)) = (&mut profile, self.memories[0].0.profile) {
                profile.add_all(timed);
            }
        }
        used
    }

    /// Takes one step on at most `threads` threads, and gives how many were worth using.
    fn step(&mut self, frame: &SolverFrame, inputs: &StepInputs, threads: usize) -> usize {
        let Self {
            level, cloths, cloth_in_slot, islands, colliders, proxy_offsets, surfaces, ..
        } = self;
        islands.find(cloths, frame, inputs, proxy_offsets);
        let wind = Wind::of_step(frame, inputs);
        islands.all_cloths().for_each(|it| own(&mut cloths[it].pin_paths).pulls.clear());
        for attachment in frame.attachments_of(inputs).iter().filter(|it| it.kind == PINS) {
            let (terms, body) = (
                attachment.terms(&frame.terms),
                &frame.bodies_of(inputs)[attachment.body as usize],
            );
            let (cloth, offset) = (
                &mut cloths[cloth_in_slot[terms[0].slot as usize]],
                lock(&proxy_offsets[body.slot as usize]).of(body),
            );
            attach_pins(cloth, attachment, terms, body, &offset, inputs);
        }
        for index in islands.all_cloths() {
            let cloth = &mut cloths[index];
            aim_pins(cloth, &frame.anchors[inputs.first_anchor as usize..], inputs);
            cloth.has_uneven_wind = wind.is_uneven_at(cloth);
            surfaces.begin_step(index, cloth);
        }
        plan_holds(cloths, islands, inputs.seconds);
        let buffer = own(colliders);
        buffer.begin_step(frame, inputs);
        let (lone_bodies, lone_inputs) = islands.lone_bodies(inputs);
        for body in lone_bodies.map(|it| &frame.bodies_of(inputs)[it]) {
            for substep in
                (0..lone_inputs.substeps).map(|index| Substep { inputs: &lone_inputs, index })
            {
                move_body(
                    body,
                    &[],
                    &mut lock(&proxy_offsets[body.slot as usize]),
                    buffer,
                    substep,
                );
            }
        }

        let (threads, shared_count) = share_out(&islands.list, threads);
        let (shared, lone) = islands.list.split_at(shared_count);
        let level = *level;
        let scene = Scene {
            level,
            cloths,
            cloth_in_slot,
            frame,
            inputs,
            islands,
            colliders,
            proxy_offsets,
            surfaces,
        };
        let Self { memories, shared_memories, pool, .. } = self;
        memories.resize_with(memories.len().max(threads), Default::default);
        shared_memories.resize_with(shared_memories.len().max(shared.len()), Default::default);
        let held_tiles = |island: &Island| held_tiles_of(cloths, islands.cloths_of(island));
        for (island, memory) in shared.iter().zip(&mut *shared_memories) {
            memory.reserve_held_rows(held_tiles(island));
            memory.prepare(scene, island);
        }
        // Any worker may take the largest.
        let most_held = lone.iter().map(held_tiles).max().unwrap_or(0);
        memories[..threads].iter_mut().for_each(|it| it.1.reserve_held_rows(most_held));
        pool.run(&mut memories[..threads], |mut worker, (memory, island_memory)| {
            for (island, island_memory) in shared.iter().zip(&*shared_memories) {
                island_memory.step(scene, island).run(&mut worker, memory);
            }
            worker.share(lone.len(), |job| {
                island_memory.prepare(scene, &lone[job]);
                island_memory.step(scene, &lone[job]).run(&mut Worker::alone(), memory);
            });
        });
        self.islands.all_cloths().for_each(|it| measure_cloth(&mut self.cloths[it], inputs));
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
            let (cloth, surfaces) = (&mut self.cloths[index], &mut self.surfaces);
            (cloth.params, cloth.slot) = (listed.params, listed.placement.slot);
            self.is_listed[index] = true;
            cloth.stop_pieces(&listed.packed, &listed.stopped);
            let_out_tethers(cloth);
            if cloth.serial != listed.start.serial {
                cloth.place(listed.id, &listed.start);
                surfaces.forget_history(index);
            }
            if let Some(teleport) = teleports.next_if(|it| it.slot == listed.placement.slot) {
                cloth.teleport(teleport);
                surfaces.forget_pairs(index);
            }
            surfaces.follow_mode(index, cloth);
        }
        if self.is_listed.contains(&false) {
            self.surfaces.retain_cloths(&self.is_listed);
            let mut is_listed = self.is_listed.iter();
            self.cloths.retain(|_| is_listed.next() == Some(&true));
            self.cloth_bytes = None;
            let memories =
                self.memories.iter_mut().map(|it| &mut it.1).chain(&mut self.shared_memories);
            memories.for_each(IslandMemory::free_held_rows);
        }
        for listed in frame.cloths.iter().filter(|_| !frame.attachments.is_empty()) {
            let slot = listed.placement.slot as usize;
            self.cloth_in_slot.resize(self.cloth_in_slot.len().max(slot + 1), 0);
            self.cloth_in_slot[slot] = self.index_of(listed.id).unwrap_or(0);
        }
    }

    /// An estimate of the solver's memory, without the lists of contacts, which come and go.
    pub fn bytes(&mut self) -> u64 {
        let cloths = *self.cloth_bytes.get_or_insert_with(|| {
            let mut shared = SharedBytes::default();
            self.cloths.iter().map(|it| it.count_bytes(&mut shared)).sum::<usize>() + shared.total()
        });
        let patches = self.memories.iter().flat_map(|it| &it.0.patches).map(PatchMemory::bytes);
        let islands = self
            .memories
            .iter()
            .map(|it| &it.1)
            .chain(&self.shared_memories)
            .map(IslandMemory::bytes);
        let workers = size_of_val(&self.memories[..]) + patches.chain(islands).sum::<usize>();
        (cloths + self.surfaces.bytes() + workers) as u64
    }
}

/// How many of `threads` are worth using, and how many of the `islands`, from the first, all of those share stage by
/// stage. A worker takes each of the others alone, which needs no waiting between stages and keeps it in one cache.
fn share_out(islands: &[Island], threads: usize) -> (usize, usize) {
    let tiles: usize = islands.iter().map(|it| it.tile_count).sum();
    let threads = threads.min(tiles / LEAST_TILES_PER_THREAD).max(1).min(tiles);
    let mut left: usize = islands.iter().map(Island::cost).sum();
    let is_shared = |island: &&Island| {
        // One that is over half a worker's share would leave the others idle at the end.
        let is_large = 2 * threads * island.cost() > left;
        left -= island.cost();
        threads > 1 && is_large && island.tile_count >= 2 * LEAST_TILES_PER_THREAD
    };
    (threads, islands.iter().take_while(is_shared).count())
}
