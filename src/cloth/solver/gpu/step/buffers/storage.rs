//! The buffers that all cloths share, kept in line with each frame's list of cloths.

use std::sync::Arc;

use bevy::{
    platform::collections::{HashMap, HashSet},
    prelude::*,
    render::{
        render_resource::{Buffer, WgpuLimits},
        renderer::{RenderDevice, RenderQueue},
    },
};
use bytemuck::Zeroable;
use drape_core::{
    abi::{
        AttachmentConstraint, AttachmentTerm, BLOCK, Body, BodyPart, COLLIDER_ROWS, COLUMN,
        ChainBlock, Chains, ClothParams, ClothState, ClothStep, ConstraintRow, ContactMemory, Eddy,
        IslandNode, LIST_WORDS, MOST_BODIES, Particle, Pose, ProxyOffset, Rest, RestBlock, STOPPED,
        ScratchBlock, StepInputs, Summary, Teleport, TetherPull, TouchSums, Zone, constraint_rows,
    },
    frame::{FrameCloth, ParticleState, Placement, SolverFrame},
};

use super::{
    bindings::*, colliders::ColliderBuffer, patch_table::PatchTable, relocation::Relocation,
};
use crate::gpu_util::{
    Binding, MAX_WORKGROUPS, max_storage_bytes,
    pool::{Pool, next_capacity, uniform_record},
};

/// The head of `Chains`, in the size of its blocks.
const CHAIN_HEADER: u32 = size_of::<Chains>().div_ceil(size_of::<ChainBlock>()) as u32;

/// The most particles that all cloths together can have.
pub(crate) fn particle_limit(limits: &WgpuLimits) -> u32 {
    let blocks = max_storage_bytes(limits) / size_of::<ScratchBlock>() as u64;
    blocks.min(MAX_WORKGROUPS.into()) as u32 * BLOCK
}

/// The pools that hold all cloths. `bindings.wgsl` gives the record of each.
pub(crate) struct Storage {
    pub particles: Pool,
    pub starts: Pool,
    pub states: Pool,
    pub rests: Pool,
    pub scratches: Pool,
    pub words: Pool,
    constraints: Pool,
    pub chains: Pool,
    neighbor_lists: Pool,
    block_summaries: Pool,
    cloths: Pool,
    pub table: PatchTable,
    inputs: Pool,
    anchors: Pool,
    pub colliders: ColliderBuffer,
    zones: Pool,
    eddies: Pool,
    block_gas: Pool,
    teleports: Pool,
    attachments: Pool,
    terms: Pool,
    bodies: Pool,
    parts: Pool,
    pub proxy_offsets: Pool,
    pub pulls: Pool,
    cloth_steps: Pool,
    island_nodes: Pool,
    /// How many times a buffer was replaced, which outdates every bind group made before.
    pub generation: u64,
    residents: HashMap<u64, Resident>,
}

/// A cloth that is in the buffers.
struct Resident {
    placement: Placement,
    particle_count: u32,
    revision: u64,
    /// The serial of the start that the cloth was last placed at.
    serial: Option<u32>,
    /// The `FrameCloth::stopped` that its rests are marked by.
    stopped: Arc<[bool]>,
}

impl Storage {
    pub fn new(device: &RenderDevice) -> Self {
        Self {
            particles: Pool::of::<Particle>(device, "cloth particles"),
            starts: Pool::of::<Particle>(device, "cloth starts"),
            states: Pool::of::<ClothState>(device, "cloth states"),
            rests: Pool::of::<RestBlock>(device, "cloth rests"),
            scratches: Pool::of::<ScratchBlock>(device, "cloth particle scratch"),
            words: Pool::of::<u32>(device, "cloth words"),
            constraints: Pool::of::<ConstraintRow>(device, "cloth constraints"),
            chains: Pool::of::<ChainBlock>(device, "cloth chains"),
            neighbor_lists: Pool::of::<[u32; LIST_WORDS as usize]>(device, "cloth neighbour lists"),
            block_summaries: Pool::of::<Summary>(device, "cloth block summaries"),
            cloths: Pool::of::<ClothParams>(device, "cloth params"),
            table: PatchTable::new(device),
            inputs: Pool::of_written_uniforms(device, "cloth step inputs"),
            anchors: Pool::of::<Pose>(device, "cloth anchors"),
            colliders: ColliderBuffer::new(device),
            zones: Pool::of::<Zone>(device, "cloth wind zones"),
            eddies: Pool::of::<Eddy>(device, "cloth eddies"),
            block_gas: Pool::of::<Vec4>(device, "cloth block gas"),
            teleports: Pool::of::<Teleport>(device, "cloth teleports"),
            attachments: Pool::of::<AttachmentConstraint>(device, "cloth attachments"),
            terms: Pool::of::<AttachmentTerm>(device, "cloth terms"),
            bodies: Pool::of::<Body>(device, "cloth bodies"),
            parts: Pool::of::<BodyPart>(device, "cloth body parts"),
            proxy_offsets: Pool::of::<ProxyOffset>(device, "cloth proxy offsets"),
            pulls: Pool::of::<TetherPull>(device, "cloth tether pulls"),
            cloth_steps: Pool::of::<ClothStep>(device, "cloth steps"),
            island_nodes: Pool::of::<IslandNode>(device, "cloth island nodes"),
            generation: 0,
            residents: HashMap::default(),
        }
    }

    pub fn bindings(&self) -> [(Binding, &Buffer); 32] {
        self.bound_pools().map(|(binding, pool)| (binding, &pool.buffer))
    }

    /// Where the first `count` of the frame's `TouchSums` lie in `chains`, in bytes.
    pub fn touch_bytes(&self, count: u32) -> std::ops::Range<u64> {
        let first = std::mem::offset_of!(Chains, touches) as u64;
        first..first + u64::from(count) * size_of::<TouchSums>() as u64
    }

    pub fn pools(&self) -> impl Iterator<Item = &Pool> {
        let is_second = |it: &Binding| {
            [MOVED_COLLIDER_BUFFER, CURRENT_PHASE, OPEN_INPUTS, OPEN_CLOTHS].contains(it)
        };
        self.bound_pools().into_iter().filter(move |it| !is_second(&it.0)).map(|it| it.1)
    }

    fn bound_pools(&self) -> [(Binding, &Pool); 32] {
        [
            (INPUTS, &self.inputs),
            (CURRENT_ROUND, &self.table.rounds),
            (PARTICLES, &self.particles),
            (RESTS, &self.rests),
            (SCRATCHES, &self.scratches),
            (STARTS, &self.starts),
            (CLOTHS, &self.cloths),
            (STATES, &self.states),
            (WORDS, &self.words),
            (CONSTRAINTS, &self.constraints),
            (PATCHES, &self.table.patches),
            (ANCHORS, &self.anchors),
            (COLLIDER_BUFFER, &self.colliders.pool),
            (ZONES, &self.zones),
            (EDDIES, &self.eddies),
            (BLOCK_GAS, &self.block_gas),
            (TELEPORTS, &self.teleports),
            (ATTACHMENTS, &self.attachments),
            (TERMS, &self.terms),
            (BODIES, &self.bodies),
            (PARTS, &self.parts),
            (PROXY_OFFSETS, &self.proxy_offsets),
            (MOVED_COLLIDER_BUFFER, &self.colliders.pool),
            (PULLS, &self.pulls),
            (CHAINS, &self.chains),
            (BLOCK_SUMMARIES, &self.block_summaries),
            (CURRENT_PHASE, &self.table.rounds),
            (OPEN_INPUTS, &self.inputs),
            (NEIGHBOR_LISTS, &self.neighbor_lists),
            (OPEN_CLOTHS, &self.cloths),
            (CLOTH_STEPS, &self.cloth_steps),
            (ISLAND_NODES, &self.island_nodes),
        ]
    }

    /// Uploads the cloths that are new, and the inputs of the frame's steps.
    pub fn upload(
        &mut self,
        device: &RenderDevice,
        queue: &RenderQueue,
        frame: &SolverFrame,
        is_fused: impl Fn(&StepInputs) -> bool,
    ) {
        let is_unchanged = frame.cloths.len() == self.residents.len()
            && frame.cloths.iter().all(|cloth| self.holds(cloth));
        if !is_unchanged {
            self.make_room(device, queue, &frame.cloths);
            for cloth in &frame.cloths {
                if !self.holds(cloth) {
                    self.upload_cloth(queue, cloth);
                }
            }
            self.generation += u64::from(self.table.upload(device, queue));
        }
        for cloth in &frame.cloths {
            let Some(resident) = self.residents.get_mut(&cloth.id) else { continue };
            let was_stopped = std::mem::replace(&mut resident.stopped, cloth.stopped.clone());
            let is_placed = resident.serial.replace(cloth.start.serial) == Some(cloth.start.serial);
            if was_stopped != cloth.stopped {
                self.stop_pieces(queue, cloth);
            }
            if !is_placed {
                self.place_cloth(queue, cloth);
            }
        }
        if !frame.teleports.is_empty() {
            self.generation += u64::from(self.teleports.refill(device, queue, &frame.teleports));
        }
        // A frame without steps still draws cloth against the BVHs.
        if frame.is_queued {
            self.generation += u64::from(self.colliders.upload(device, queue, frame));
        }
        if frame.steps.is_empty() {
            return;
        }

        let mut params = vec![ClothParams::zeroed(); self.states.capacity() as usize];
        for cloth in &frame.cloths {
            params[cloth.placement.slot as usize] = cloth.params;
        }
        // The steps overwrite each `chosen` before they read it, so the pool need not know of that.
        self.cloths.refresh(device, queue, &params);
        let (bvhs_end, nodes) = (frame.bvhs.end(), self.states.capacity() + frame.body_slots());
        let in_collider_buffer = |step: &StepInputs| StepInputs {
            first_collider: bvhs_end + COLLIDER_ROWS * step.first_collider,
            is_fused: is_fused(step).into(),
            ..*step
        };
        let inputs: Vec<_> =
            frame.steps.iter().map(|it| uniform_record(&in_collider_buffer(it))).collect();
        let collides = frame.cloths.iter().any(|it| it.params.self_collides != 0);
        let is_replaced = self.inputs.refill(device, queue, &inputs)
            | self.anchors.refresh(device, queue, &frame.anchors)
            | self.cloth_steps.refresh(device, queue, &frame.cloth_steps)
            | self.island_nodes.fit(device, None, nodes)
            | self.zones.refresh(device, queue, &frame.wind_zones)
            | self.eddies.refill(device, queue, &frame.eddies)
            | self.attachments.refresh(device, queue, &frame.attachments)
            | self.terms.refresh(device, queue, &frame.terms)
            | self.bodies.refill(device, queue, &frame.bodies)
            | self.parts.refill(device, queue, &frame.parts)
            | (collides && self.neighbor_lists.resize(device, None, self.particles.capacity()))
            | (!frame.bodies.is_empty()
                && self.proxy_offsets.resize(device, None, MOST_BODIES as u32));
        self.generation += u64::from(is_replaced);
    }

    fn holds(&self, cloth: &FrameCloth) -> bool {
        self.residents.get(&cloth.id).is_some_and(|it| it.revision == cloth.packed.revision)
    }

    /// The pools with what a particle takes from one step into the next.
    fn lasting_pools(&self) -> [&Pool; 3] {
        [&self.particles, &self.starts, &self.scratches]
    }

    /// Vacates the places of the cloths that are gone, moves those that are packed anew, and sizes the
    /// buffers for all.
    fn make_room(&mut self, device: &RenderDevice, queue: &RenderQueue, cloths: &[FrameCloth]) {
        let mut encoder = device.create_command_encoder(&default());
        let mut relocations = Vec::new();
        for cloth in cloths.iter().filter(|it| !self.holds(it)) {
            if let Some(old) = self.residents.get(&cloth.id) {
                let first = old.placement.particles.start;
                let pools = self.lasting_pools();
                relocations.push(Relocation::begin(
                    cloth,
                    first..first + old.particle_count,
                    pools,
                    device,
                    &mut encoder,
                ));
            }
        }
        let staying: HashSet<u64> = cloths.iter().map(|cloth| cloth.packed.revision).collect();
        for gone in self.residents.values().filter(|it| !staying.contains(&it.revision)) {
            let places = &gone.placement.particles;
            for pool in [&self.rests, &self.scratches] {
                pool.clear(&mut encoder, places.start / BLOCK..places.end / BLOCK);
            }
        }
        self.table.retain(|it| staying.contains(&it));
        let living: HashSet<u64> = cloths.iter().map(|cloth| cloth.id).collect();
        self.residents.retain(|id, _| living.contains(id));

        let end = |of: fn(&Placement) -> u32| {
            cloths.iter().map(|it| of(&it.placement)).max().unwrap_or(0)
        };
        let limit = particle_limit(&device.limits());
        let capacity = next_capacity(self.particles.capacity(), end(|it| it.particles.end), limit)
            .next_multiple_of(BLOCK);
        let blocks = capacity / BLOCK;
        let listed = self.neighbor_lists.capacity().min(capacity);
        let is_replaced = self.chains.resize(device, None, blocks + CHAIN_HEADER)
            | self.neighbor_lists.resize(device, None, listed)
            | self.block_summaries.resize(device, None, blocks)
            | self.pulls.resize(device, None, capacity)
            | self.block_gas.resize(device, None, blocks)
            | self.words.fit(device, Some(&mut encoder), end(|it| it.words.end))
            | self.constraints.fit(device, Some(&mut encoder), end(|it| it.elements.end))
            // Shaders count the slots by this buffer's length, so it stays above the least size.
            | self.states.fit(device, Some(&mut encoder), end(|it| it.slot + 1).max(4))
            | self.cloths.resize(device, None, self.states.capacity())
            | self.particles.resize(device, Some(&mut encoder), capacity)
            | self.starts.resize(device, Some(&mut encoder), capacity)
            | self.rests.resize(device, Some(&mut encoder), blocks)
            | self.scratches.resize(device, Some(&mut encoder), blocks);
        relocations.into_iter().for_each(|it| it.finish(self.lasting_pools(), &mut encoder));
        self.generation += u64::from(is_replaced);
        queue.submit([encoder.finish()]);
    }

    fn upload_cloth(&mut self, queue: &RenderQueue, cloth: &FrameCloth) {
        let FrameCloth { id, packed, placement, .. } = cloth;
        let resident = Resident {
            placement: placement.clone(),
            particle_count: packed.solver_index_of.len() as u32,
            revision: packed.revision,
            serial: self.residents.get(id).and_then(|it| it.serial),
            stopped: default(),
        };
        self.residents.insert(*id, resident);
        self.table.add(cloth);
        self.write_rests(queue, placement, &packed.records.rests);
        let rows = constraint_rows(&packed.records.rests, &packed.records.elements);
        self.constraints.write(queue, placement.elements.start, &rows);
        self.words.write(queue, placement.words.start, &packed.records.words);
    }

    fn stop_pieces(
        &self,
        queue: &RenderQueue,
        FrameCloth { packed, placement, stopped, .. }: &FrameCloth,
    ) {
        let marked = |(place, &rest): (usize, &Rest)| match packed.is_stopped(place, stopped) {
            true => Rest { anchor: STOPPED, ..rest },
            false => rest,
        };
        let rests: Vec<Rest> = packed.records.rests.iter().enumerate().map(marked).collect();
        self.write_rests(queue, placement, &rests);
    }

    fn write_rests(&self, queue: &RenderQueue, placement: &Placement, rests: &[Rest]) {
        let blocks: Vec<_> =
            rests.chunks(COLUMN).map(|it| RestBlock::new(placement.slot, it)).collect();
        self.rests.write(queue, placement.particles.start / BLOCK, &blocks);
    }

    fn place_cloth(
        &self,
        queue: &RenderQueue,
        FrameCloth { packed, placement, start, .. }: &FrameCloth,
    ) {
        let rests = packed.records.rests.iter().enumerate();
        let states = rests.map(|(place, rest)| start.particle(place, rest.position));
        if start.serial > 0 {
            let mut blocks = vec![ScratchBlock::zeroed(); states.len().div_ceil(COLUMN)];
            for (place, ParticleState { memory, disc, .. }) in states.clone().enumerate() {
                let block = &mut blocks[place / COLUMN];
                block.memories[place % COLUMN] = bytemuck::cast::<_, ContactMemory>(memory);
                block.discs[place % COLUMN] = disc;
            }
            self.scratches.write(queue, placement.particles.start / BLOCK, &blocks);
        }
        let particle = |ParticleState { position, velocity, .. }| Particle {
            position,
            velocity,
            ..Zeroable::zeroed()
        };
        let particles: Vec<Particle> = states.map(particle).collect();
        self.particles.write(queue, placement.particles.start, &particles);
        self.starts.write(queue, placement.particles.start, &particles);
        self.states.write(queue, placement.slot, &[start.state]);
    }
}
