//! Resolves the impacts of one round of CCD. The first rounds push the pairs apart. Later ones join their
//! particles in *impact zones*, which each move as one for the substep. `impact_zones.wgsl` explains the steps.

use bevy_math::{DVec4, prelude::*};

use super::{ccd::Impact, primitives::ROW, state::SurfaceCloths, union_find::UnionFind};
use crate::{
    abi::{
        CCD_PUSH_ROUNDS, IMPACT_ZONE_UNITS, LEAST_LENGTH, ON_COLLIDER_WEIGHT, PATCH_CAPACITY,
        PIN_MASS, Particle,
    },
    simd::lanes::*,
    sync::{read, write},
};

/// A particle that has been in an impact in this substep.
#[derive(Default)]
struct Member {
    motion: Vec3,
    mass: f64,
    /// The particle's share of the round's impacts.
    crowding: f32,
    pushed: Vec3,
    is_in_impact: bool,
}

#[derive(Default)]
pub(super) struct ImpactZones {
    pub impacts: Vec<Impact>,
    groups: UnionFind,
    members: Vec<Member>,
    /// For each zone's root, the sums of its members' momenta and masses.
    sums: Vec<DVec4>,
}

impl ImpactZones {
    /// Resolves the impacts by changing the cloths' trajectories, and says whether another round is needed.
    pub fn resolve(&mut self, cloths: SurfaceCloths, round: u32) -> bool {
        if self.impacts.is_empty() {
            return false;
        }
        self.enrol(cloths);
        if round < CCD_PUSH_ROUNDS {
            self.push_apart();
        } else if !self.grow() {
            return false;
        }
        for (&[cloth, particle], member) in self.groups.members.iter().zip(&mut self.members) {
            let (mut trajectories, row) =
                (write(&cloths.surface(cloth).trajectories), particle / ROW);
            let path = trajectories.path(particle);
            let has_changed = path.inverse_mass != 0.0 && path.velocity != member.motion;
            if has_changed {
                member.motion.write_to_slice(&mut trajectories.paths[row as usize][4..]);
            }
            // An impact that changed nothing must be looked at again too.
            trajectories.is_rerouted[row as usize] =
                std::mem::take(&mut member.is_in_impact) | has_changed;
        }
        true
    }

    /// Makes a member of each particle of the impacts.
    fn enrol(&mut self, cloths: SurfaceCloths) {
        for &particle in self.impacts.iter().flat_map(|it| &it.particles) {
            self.groups.place_of(particle);
        }
        for &[cloth, particle] in &self.groups.members[self.members.len()..] {
            let (surface, cloth) = (cloths.surface(cloth), cloths.cloth(cloth));
            let row = (particle / ROW) as usize;
            let path = read(&surface.trajectories).path(particle);
            let scratch = read(&cloth.tiles[row / PATCH_CAPACITY].scratch);
            let is_on_collider =
                scratch.on_collider[row % PATCH_CAPACITY / LANES] >> (row % LANES) & 1 != 0;
            let mass = f64::from(path.inverse_mass).recip();
            let weight = if is_on_collider { ON_COLLIDER_WEIGHT } else { 1.0 };
            let mass = (mass * f64::from(weight)).min(PIN_MASS.into());
            self.members.push(Member { motion: path.velocity, mass, ..Default::default() });
        }
        for &particle in self.impacts.iter().flat_map(|it| &it.particles) {
            self.members[self.groups.place_of(particle)].is_in_impact = true;
        }
    }

    fn push_apart(&mut self) {
        let Self { impacts, groups, members, .. } = self;
        for impact in impacts.iter() {
            for (&particle, weight) in impact.particles.iter().zip(impact.weights) {
                members[groups.place_of(particle)].crowding +=
                    weight.abs() * impact.push.length().max(LEAST_LENGTH);
            }
        }
        for Impact { particles, weights, push } in impacts.drain(..) {
            let places = particles.map(|it| groups.place_of(it));
            let yields = [0, 1, 2, 3].map(|k| weights[k] / members[places[k]].mass as f32);
            let sum: f32 = (0..4).map(|k| yields[k].abs() * members[places[k]].crowding).sum();
            (0..4).for_each(|k| {
                members[places[k]].pushed +=
                    push * (push.length().max(LEAST_LENGTH) * yields[k] / sum)
            });
        }
        for member in members {
            member.motion += std::mem::take(&mut member.pushed);
            member.crowding = 0.0;
        }
    }

    /// Joins the particles of each impact, and says whether a zone grew. One that does not holds only
    /// impacts that its pins force.
    fn grow(&mut self) -> bool {
        let Self { impacts, groups, members, sums } = self;
        let has_grown = impacts.drain(..).fold(false, |any, it| groups.join(&it.particles) | any);
        sums.clear();
        sums.resize(members.len(), DVec4::ZERO);
        for (place, member) in members.iter().enumerate() {
            sums[groups.root_at(place)] += member.mass * member.motion.as_dvec3().extend(1.0);
        }
        let units = f64::from(IMPACT_ZONE_UNITS);
        for (place, member) in members.iter_mut().enumerate() {
            let sum = sums[groups.root_at(place)];
            member.motion = ((sum.truncate() * (units / sum.w)).round() / units).as_vec3();
        }
        has_grown
    }

    /// Moves the particles themselves, and dissolves the zones. Velocities gain `fall_seconds` of `gravity`, for the
    /// next substep.
    pub fn commit(
        &mut self,
        cloths: SurfaceCloths,
        seconds: f32,
        gravity: Vec3,
        fall_seconds: f32,
    ) {
        for &[cloth, particle] in &self.groups.members {
            let (surface, cloth) = (cloths.surface(cloth), cloths.cloth(cloth));
            let row = (particle / ROW) as usize;
            let mut trajectories = write(&surface.trajectories);
            let path = trajectories.path(particle);
            trajectories.is_pressed[row] = true;
            if path.inverse_mass != 0.0 {
                let mut rows = write(&cloth.tiles[row / PATCH_CAPACITY].particles);
                let particle: &mut Particle =
                    &mut bytemuck::cast_slice_mut(&mut rows)[row % PATCH_CAPACITY];
                particle.position = path.position + path.velocity;
                particle.velocity = path.velocity / seconds + cloth.fall(gravity, fall_seconds);
            }
        }
        self.groups.clear();
        self.members.clear();
    }
}
