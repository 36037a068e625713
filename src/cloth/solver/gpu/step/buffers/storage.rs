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
        AttachmentConstraint, AttachmentTerm, BLOCK, Body, BodyPart, CHAIN_SLOTS, COLLIDER_ROWS,
        Chains, ClothParams, ClothState, ClothStep, Eddy, HashPoint, IslandNode, MOST_BODIES,
        PackedElement, Particle, ParticleScratch, Pose, ProxyOffset, Rest, STOPPED, StepInputs,
        Summary, Teleport, TetherPull, TouchSums, Zone,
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

/// Each particle's part of `Chains::slots`: its slots in two tables, of two words each.
const CHAIN_BYTES: u64 = 2 * CHAIN_SLOTS as u64 * size_of::<[u32; 2]>() as u64;
/// The levels and the sums at the head of `Chains`, in those same units.
const CHAIN_HEADER: u32 = (size_of::<Chains>() as u64).div_ceil(CHAIN_BYTES) as u32;

/// The most particles that all cloths together can have.
pub(crate) fn particle_limit(limits: &WgpuLimits) -> u32 {
    let blocks = max_storage_bytes(limits) / size_of::<ParticleScratch>() as u64 / u64::from(BLOCK);
    blocks.min(MAX_WORKGROUPS.into()) as u32 * BLOCK
}

/// The pools that hold all cloths. `bindings.wgsl` gives the record of each.
pub(crate) struct Storage {
    pub particles: Pool,
    pub points: Pool,
    pub states: Pool,
    pub rests: Pool,
    pub scratches: Pool,
    pub words: Pool,
    elements: Pool,
    pub chains: Pool,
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
    slack_strains: Pool,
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
            points: Pool::of::<HashPoint>(device, "cloth points"),
            states: Pool::of::<ClothState>(device, "cloth states"),
            rests: Pool::of::<Rest>(device, "cloth rests"),
            scratches: Pool::of::<ParticleScratch>(device, "cloth particle scratch"),
            words: Pool::of::<u32>(device, "cloth words"),
            elements: Pool::of::<PackedElement>(device, "cloth elements"),
            chains: Pool::of_bytes(device, "cloth chains", CHAIN_BYTES),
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
            slack_strains: Pool::of::<f32>(device, "cloth slack strains"),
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
            (POINTS, &self.points),
            (CLOTHS, &self.cloths),
            (STATES, &self.states),
            (WORDS, &self.words),
            (ELEMENTS, &self.elements),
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
            (SLACK_STRAINS, &self.slack_strains),
            (OPEN_CLOTHS, &self.cloths),
            (CLOTH_STEPS, &self.cloth_steps),
            (ISLAND_NODES, &self.island_nodes),
        ]
    }

    /// Uploads the cloths that are new, and the inputs of the frame's steps.
    pub fn upload(&mut self, device: &RenderDevice, queue: &RenderQueue, frame: &SolverFrame) {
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
            ..*step
        };
        let inputs: Vec<_> =
            frame.steps.iter().map(|it| uniform_record(&in_collider_buffer(it))).collect();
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
            | (!frame.bodies.is_empty()
                && self.proxy_offsets.resize(device, None, MOST_BODIES as u32));
        self.generation += u64::from(is_replaced);
    }

    fn holds(&self, cloth: &FrameCloth) -> bool {
        self.residents.get(&cloth.id).is_some_and(|it| it.revision == cloth.packed.revision)
    }

    /// The pools with what a particle takes from one step into the next.
    fn lasting_pools(&self) -> [&Pool; 3] {
        [&self.particles, &self.points, &self.scratches]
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
            for pool in [&self.rests, &self.scratches] {
                pool.clear(&mut encoder, gone.placement.particles.clone());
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
        let mut is_replaced = self.chains.resize(device, None, capacity + CHAIN_HEADER)
            | self.block_summaries.resize(device, None, capacity / BLOCK)
            | self.pulls.resize(device, None, capacity)
            | self.block_gas.resize(device, None, capacity / BLOCK)
            | self.words.fit(device, Some(&mut encoder), end(|it| it.words.end))
            | self.elements.fit(device, Some(&mut encoder), end(|it| it.elements.end))
            // Shaders count the slots by this buffer's length, so it stays above the least size.
            | self.states.fit(device, Some(&mut encoder), end(|it| it.slot + 1).max(4))
            | self.cloths.resize(device, None, self.states.capacity())
            | self.slack_strains.resize(device, None, self.states.capacity());
        for pool in [&mut self.particles, &mut self.points, &mut self.rests, &mut self.scratches] {
            is_replaced |= pool.resize(device, Some(&mut encoder), capacity);
        }
        relocations.into_iter().for_each(|it| it.finish(self.lasting_pools(), &mut encoder));
        self.generation += u64::from(is_replaced);
        queue.submit([encoder.finish()]);
    }

    fn upload_cloth(
        &mut self,
        queue: &RenderQueue,
        FrameCloth { id, packed, placement, .. }: &FrameCloth,
    ) {
        let resident = Resident {
            placement: placement.clone(),
            particle_count: packed.solver_index_of.len() as u32,
            revision: packed.revision,
            serial: self.residents.get(id).and_then(|it| it.serial),
            stopped: default(),
        };
        self.residents.insert(*id, resident);
        self.table.add(packed);
        self.rests.write(queue, placement.particles.start, &packed.records.rests);
        self.elements.write(queue, placement.elements.start, &packed.records.elements);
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
        self.rests.write(queue, placement.particles.start, &rests);
    }

    fn place_cloth(
        &self,
        queue: &RenderQueue,
        FrameCloth { packed, placement, start, .. }: &FrameCloth,
    ) {
        let (records, origin) = (&packed.records, start.state.origin);
        let (particles, points): (Vec<Particle>, Vec<HashPoint>) =
            (records.rests.iter().enumerate())
                .map(|(index, rest)| start.particle(index, rest.position))
                .map(|ParticleState { position, velocity, .. }| {
                    (
                        Particle { position, velocity, ..Zeroable::zeroed() },
                        HashPoint { position, origin, ..default() },
                    )
                })
                .unzip();
        if start.serial > 0 {
            let scratch_of = |(index, rest): (usize, &Rest)| {
                let ParticleState { memory, disc, .. } = start.particle(index, rest.position);
                ParticleScratch::restored(memory, disc)
            };
            let scratches: Vec<_> = records.rests.iter().enumerate().map(scratch_of).collect();
            self.scratches.write(queue, placement.particles.start, &scratches);
        }
        self.particles.write(queue, placement.particles.start, &particles);
        self.points.write(queue, placement.particles.start, &points);
        self.states.write(queue, placement.slot, &[start.state]);
    }
}
