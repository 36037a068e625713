//! Once a step, where eddies or wind zones make the wind uneven: finds it at each particle. `wind_drag.rs`
//! applies it.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::{cloth::CpuCloth, colliders::nearest_on_rounded_box, support::transform};
use crate::{
    abi::{EDDY_PERIOD, Eddy, StepInputs, Zone},
    frame::SolverFrame,
    simd::lanes::*,
};

/// The wind during one step.
#[derive(Clone, Copy)]
pub(super) struct Wind<'a> {
    /// In m/s, with its gusts.
    pub global: Vec3,
    pub zones: &'a [Zone],
    pub eddies: &'a [Eddy],
}

fn center_of(zone: &Zone, origin: IVec3) -> Vec3 {
    zone.offset + zone.origin.wrapping_sub(origin).as_vec3()
}

fn reaches(zone: &Zone, CpuCloth { state, params, .. }: &CpuCloth) -> bool {
    let center = center_of(zone, state.origin);
    let nearest = center.max(state.summary.low).min(state.summary.high);
    zone.space == params.space
        && center.distance(nearest) <= zone.half_size.length() + zone.radius + zone.wake()
}

impl<'a> Wind<'a> {
    pub fn of_step(frame: &'a SolverFrame, inputs: &StepInputs) -> Self {
        Self {
            global: inputs.wind,
            zones: &frame.wind_zones[inputs.first_zone as usize..][..inputs.zone_count as usize],
            eddies: &frame.eddies[inputs.first_eddy as usize..][..inputs.eddy_count as usize],
        }
    }

    pub fn is_uneven_at(&self, cloth: &CpuCloth) -> bool {
        !self.eddies.is_empty() || self.zones.iter().any(|zone| reaches(zone, cloth))
    }

    /// How the wind at some particles differs from the global one.
    #[inline(always)]
    pub fn local_part<S: Simd>(
        &self,
        simd: S,
        cloth: &CpuCloth,
        position: Vectors<S>,
    ) -> Vectors<S> {
        let zones = self.zones.iter().filter(|zone| reaches(zone, cloth));
        let space_velocity = cloth.params.chosen.space_velocity;
        self.local_part_among(simd, zones, cloth.state.next_origin, space_velocity, position)
    }

    /// The same for particles that count from `origin` in a space that has this velocity, and are in none but these `zones`.
    #[inline(always)]
    pub fn local_part_among<S: Simd>(
        &self,
        simd: S,
        zones: impl Iterator<Item = &'a Zone>,
        origin: IVec3,
        space_velocity: Vec3,
        position: Vectors<S>,
    ) -> Vectors<S> {
        let (mut exposure, mut wind) = (Floats::splat(simd, 1.0), Vectors::splat(simd, Vec3::ZERO));
        let mut carried = Vectors::splat(simd, -space_velocity);
        for zone in zones {
            let local_from_world = Mat3::from_quat(Quat::from_array(zone.rotation)).transpose();
            let arm = position - Vectors::splat(simd, center_of(zone, origin));
            let point = transform(local_from_world, arm);
            let depth = -nearest_on_rounded_box(zone.half_size, zone.radius, point).distance;
            let share = (depth * zone.per_fade).max(0.0).min(1.0);
            exposure *= share.mul_add(-zone.shelter, 1.0);
            wind = Vectors::splat(simd, zone.wind).mul_add(share, wind);
            let own =
                Vectors::splat(simd, zone.velocity) + Vectors::splat(simd, zone.spin).cross(arm);
            let taken = depth.mul_add(zone.per_fade, 1.0).max(0.0).min(1.0) * zone.shelter;
            carried = own.mul_add(taken, carried * (1.0 - taken));
        }
        wind = Vectors::splat(simd, self.global).mul_add(exposure, wind);

        let speed = wind.square().sqrt();
        for eddy in self.eddies {
            let at_origin =
                eddy.cycles_per_metre.dot((origin & (EDDY_PERIOD - 1)).as_vec3()).fract();
            let cycles = position.dot(Vectors::splat(simd, eddy.cycles_per_metre))
                + (at_origin + eddy.phase);
            let part = cycles - cycles.round_ties_even();
            wind = Vectors::splat(simd, eddy.share)
                .mul_add(speed * part * part.abs().mul_add(-16.0, 8.0), wind);
        }
        (wind + carried) - Vectors::splat(simd, self.global - space_velocity)
    }
}
