//! Reads and sets what a cloth takes from one step into the next.

use std::sync::Arc;

use bevy_math::{Affine3A, prelude::*};

use super::{
    cpu_cloth::CpuCloth,
    tile::{lane_of, set_lane},
};
use crate::{
    abi::{Particle, Teleport},
    frame::{PackedCloth, ParticleState, Start},
    simd::lanes::*,
    sync::{lock, own, read},
};

/// What does not change about a particle.
struct ParticleInfo {
    /// In the solver order.
    place: usize,
    rest: Vec3,
    is_torn_off: bool,
}

impl CpuCloth {
    /// Puts every particle where `start` has it.
    pub(crate) fn place(&mut self, id: u64, start: &Start) {
        (self.id, self.state, self.serial) = (id, start.state, start.serial);
        self.tiles.iter().for_each(|tile| lock(&tile.sums).shortfalls = 0);
        self.change_particles(|info, particle, began| {
            *particle = start.particle(info.place, info.rest);
            *began = particle.position;
        });
    }

    /// Takes on the state of `former`, which has been packed anew as `packed` to give this cloth.
    pub(crate) fn take_over(&mut self, former: &mut Self, packed: &PackedCloth) {
        let mut before = Vec::with_capacity(packed.solver_index_of.len());
        former.change_particles(|_, particle, began| before.push((*particle, *began)));
        (self.id, self.params, self.state, self.serial) =
            (former.id, former.params, former.state, former.serial);
        self.change_particles(|info, particle, began| {
            (*particle, *began) = before[packed.source_of(info.place, before.len())];
            particle.pull = 0.0;
        });
    }

    /// Marks the particles and patches of the pieces that are `stopped`, if those have changed.
    pub(crate) fn stop_pieces(&mut self, packed: &PackedCloth, stopped: &Arc<[bool]>) {
        if Arc::ptr_eq(&self.stopped, stopped) || (self.stopped.is_empty() && stopped.is_empty()) {
            return;
        }
        self.stopped = stopped.clone();
        let is_stopped = |place: usize| packed.is_stopped(place, stopped);
        for tile in &mut self.tiles {
            tile.stopped.fill(0);
            for place in (0..tile.count).filter(|it| is_stopped(tile.first + it)) {
                tile.stopped[place / LANES] |= 1 << (place % LANES);
            }
        }
        for patch in self.phases.iter_mut().flatten() {
            patch.is_stopped = patch.runs.iter().all(|run| {
                run.places
                    .iter()
                    .all(|&it| is_stopped(self.tiles[run.tile].first + usize::from(it)))
            });
        }
    }

    pub(crate) fn teleport(&mut self, teleport: &Teleport) {
        let (state, origin) = (&mut self.state, teleport.motion.origin());
        let from_pivot =
            Affine3A::from_translation(state.origin.wrapping_sub(teleport.pivot).as_vec3());
        let [motion, piece_motion] =
            [teleport.motion, teleport.piece_motion].map(|it| it.seen_from(origin) * from_pivot);
        (state.origin, state.next_origin, state.summary) =
            (origin, origin, state.summary.moved_by(motion));
        state.summary.velocity_sum += teleport.boost * teleport.particle_count as f32;
        state.summary.held_velocity_sum += teleport.boost * state.summary.held_count;
        state.summary.top_speed += teleport.boost.length();
        // A box around the turned box would grow with each teleport of a cloth that takes no steps.
        let (mut low, mut high) = (Vec3::MAX, Vec3::MIN);
        self.change_particles(|info, particle, began| {
            let motion = if info.is_torn_off { piece_motion } else { motion };
            [particle.position, *began] =
                [particle.position, *began].map(|it| motion.transform_point3(it));
            particle.velocity = motion.transform_vector3(particle.velocity) + teleport.boost;
            (low, high) =
                (low.min(particle.position).min(*began), high.max(particle.position).max(*began));
        });
        (self.state.summary.low, self.state.summary.high) = (low, high);
    }

    /// Appends every particle's state, in the solver order.
    pub(crate) fn append_particles(&mut self, all: &mut Vec<ParticleState>) {
        all.reserve_exact(self.params.particle_count as usize);
        self.change_particles(|_, particle, _| all.push(*particle));
    }

    /// Calls `change` with each particle, and where it began the last step.
    fn change_particles(
        &mut self,
        mut change: impl FnMut(ParticleInfo, &mut ParticleState, &mut Vec3),
    ) {
        for tile in &mut self.tiles {
            let particles: &mut [Particle] =
                bytemuck::cast_slice_mut(&mut own(&mut tile.particles)[..]);
            let (scratch, mut pulls) = (own(&mut tile.scratch), lock(&tile.pulls));
            let discs = own(&mut tile.discs);
            for (place, particle) in particles[..tile.count].iter_mut().enumerate() {
                let (pack, lane) = (place / LANES, place % LANES);
                let memory = &mut scratch.histories[pack].0[lane].as_chunks_mut().0[0];
                let disc = &mut discs[pack][lane];
                let Particle { position, velocity, .. } = *particle;
                let mut moving = ParticleState {
                    position,
                    velocity,
                    memory: *memory,
                    pull: pulls[pack].0[lane],
                    disc: *disc,
                };
                let mut began = lane_of(&scratch.starts[pack], lane);
                let rest = lane_of(&tile.rest.rests[pack].position, lane);
                let is_torn_off = tile.torn_off[pack] >> lane & 1 != 0;
                change(
                    ParticleInfo { place: tile.first + place, rest, is_torn_off },
                    &mut moving,
                    &mut began,
                );
                (particle.position, particle.velocity) = (moving.position, moving.velocity);
                (*memory, pulls[pack].0[lane], *disc) = (moving.memory, moving.pull, moving.disc);
                set_lane(&mut scratch.starts[pack], lane, began);
            }
        }
    }

    /// Calls `visit` with each particle in the solver order, where it began the last step, and whether
    /// it is torn off.
    pub fn for_each_particle(&self, mut visit: impl FnMut(&Particle, Vec3, bool)) {
        for tile in &self.tiles {
            let (particles, scratch) = (read(&tile.particles), read(&tile.scratch));
            let particles: &[Particle] = bytemuck::cast_slice(&particles);
            for (place, particle) in particles[..tile.count].iter().enumerate() {
                let start = match self.params.step_kind {
                    0 => particle.position,
                    _ => lane_of(&scratch.starts[place / LANES], place % LANES),
                };
                visit(particle, start, tile.is_torn_off(place));
            }
        }
    }

    /// Refills `touching` with whether each particle, in the solver order, touched a collider or cloth as the
    /// last step ended.
    pub fn list_touching(&self, touching: &mut Vec<bool>) {
        touching.clear();
        for tile in &self.tiles {
            let scratch = read(&tile.scratch);
            let lanes = |pack: usize| scratch.on_collider[pack] | scratch.on_cloth[pack];
            touching.extend((0..tile.count).map(|it| lanes(it / LANES) >> (it % LANES) & 1 != 0));
        }
    }
}
