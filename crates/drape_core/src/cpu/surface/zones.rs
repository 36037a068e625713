//! Particles that would pass through each other form a *zone*, which moves as one for the substep.
//! `gpu/surface/zones.wgsl` explains it.

use bevy_math::{DVec4, prelude::*};

use super::{groups::Groups, slabs::ROW, surface_of, threats::Threat};
use crate::{
    abi::Particle,
    bake::PATCH_CAPACITY,
    cpu::cloth::CpuCloth,
    simd::lanes::LANES,
    sync::{read, write},
};

/// The rounds that only push pairs apart.
const PUSH_ROUNDS: u32 = 6;
/// In kg.
const PIN_MASS: f64 = 1e9;
/// How much more a particle counts when a collider holds it.
const PROPPED_WEIGHT: f64 = 1e3;
/// A zone moves by whole units of this many to a metre, which add to positions without rounding.
const UNITS: f64 = 2_097_152.0;

#[derive(Default)]
struct Member {
    motion: Vec3,
    mass: f64,
    /// Its share of the round's threats.
    crowding: f32,
    pushed: Vec3,
    is_threatened: bool,
}

#[derive(Default)]
pub(super) struct Zones {
    pub threats: Vec<Threat>,
    groups: Groups,
    members: Vec<Member>,
    /// For each leader, the sums of its members' momenta and masses.
    sums: Vec<DVec4>,
}

impl Zones {
    /// Answers the threats in the cloths' tables, and says whether another round is needed.
    pub fn reroute(&mut self, cloths: &[CpuCloth], round: u32) -> bool {
        if self.threats.is_empty() {
            return false;
        }
        self.enrol(cloths);
        if round < PUSH_ROUNDS {
            self.push_apart();
        } else if !self.grow() {
            return false;
        }
        for (&[cloth, particle], member) in self.groups.members.iter().zip(&mut self.members) {
            let (mut table, row) =
                (write(&surface_of(&cloths[cloth as usize]).table), particle / ROW);
            let path = table.path(particle);
            let has_changed = path.inverse_mass != 0.0 && path.velocity != member.motion;
            if has_changed {
                member.motion.write_to_slice(&mut table.paths[row as usize][4..]);
            }
            // A threat that changed nothing must be looked at again too.
            table.is_rerouted[row as usize] =
                std::mem::take(&mut member.is_threatened) | has_changed;
        }
        true
    }

    fn enrol(&mut self, cloths: &[CpuCloth]) {
        for &particle in self.threats.iter().flat_map(|it| &it.particles) {
            self.groups.place_of(particle);
        }
        for &[cloth, particle] in &self.groups.members[self.members.len()..] {
            let (cloth, row) = (&cloths[cloth as usize], (particle / ROW) as usize);
            let path = read(&surface_of(cloth).table).path(particle);
            let carry = read(&cloth.tiles[row / PATCH_CAPACITY].carry);
            let is_propped = carry.propped[row % PATCH_CAPACITY / LANES] >> (row % LANES) & 1 != 0;
            let mass = f64::from(path.inverse_mass).recip();
            let mass = (mass * if is_propped { PROPPED_WEIGHT } else { 1.0 }).min(PIN_MASS);
            self.members.push(Member { motion: path.velocity, mass, ..Default::default() });
        }
        for &particle in self.threats.iter().flat_map(|it| &it.particles) {
            self.members[self.groups.place_of(particle)].is_threatened = true;
        }
    }

    fn push_apart(&mut self) {
        let Self { threats, groups, members, .. } = self;
        for threat in threats.iter() {
            for (&particle, weight) in threat.particles.iter().zip(threat.weights) {
                members[groups.place_of(particle)].crowding +=
                    weight.abs() * threat.push.length().max(1e-9);
            }
        }
        for Threat { particles, weights, push } in threats.drain(..) {
            let places = particles.map(|it| groups.place_of(it));
            let yields = [0, 1, 2, 3].map(|k| weights[k] / members[places[k]].mass as f32);
            let sum: f32 = (0..4).map(|k| yields[k].abs() * members[places[k]].crowding).sum();
            (0..4).for_each(|k| {
                members[places[k]].pushed += push * (push.length().max(1e-9) * yields[k] / sum)
            });
        }
        for member in members {
            member.motion += std::mem::take(&mut member.pushed);
            member.crowding = 0.0;
        }
    }

    /// A zone that does not grow holds only threats that its pins force.
    fn grow(&mut self) -> bool {
        let Self { threats, groups, members, sums } = self;
        let has_grown = threats.drain(..).fold(false, |any, it| groups.join(&it.particles) | any);
        sums.clear();
        sums.resize(members.len(), DVec4::ZERO);
        for (place, member) in members.iter().enumerate() {
            sums[groups.leader_at(place)] += member.mass * member.motion.as_dvec3().extend(1.0);
        }
        for (place, member) in members.iter_mut().enumerate() {
            let sum = sums[groups.leader_at(place)];
            member.motion = ((sum.truncate() * (UNITS / sum.w)).round() / UNITS).as_vec3();
        }
        has_grown
    }

    /// Moves the particles themselves, and dissolves the zones.
    pub fn commit(&mut self, cloths: &[CpuCloth], seconds: f32, fall: Vec3) {
        for &[cloth, particle] in &self.groups.members {
            let (cloth, row) = (&cloths[cloth as usize], (particle / ROW) as usize);
            let mut table = write(&surface_of(cloth).table);
            let path = table.path(particle);
            table.is_pressed[row] = true;
            if path.inverse_mass != 0.0 {
                let mut rows = write(&cloth.tiles[row / PATCH_CAPACITY].particles);
                let particle: &mut Particle =
                    &mut bytemuck::cast_slice_mut(&mut rows)[row % PATCH_CAPACITY];
                particle.position = path.position + path.velocity;
                particle.velocity = path.velocity / seconds + fall;
            }
        }
        self.groups.clear();
        self.members.clear();
    }
}
