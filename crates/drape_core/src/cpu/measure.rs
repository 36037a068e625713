//! Once a step: sums up each tile, then each cloth. The order of the sums is fixed.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::{
    cloth::{CpuCloth, Tile},
    support::Particles,
};
use crate::{
    abi::{NONE, ORIGIN_REACH, StepInputs, Summary},
    simd::lanes::*,
    sync::{lock, own, read, write},
};

/// In m: beyond any particle.
const FAR: f32 = 1e30;

pub(super) fn measure_tile<S: Simd>(simd: S, tile: &Tile) {
    apart!(simd, {
        let (particles, mut scratch) = (read(&tile.particles), write(&tile.scratch));
        let (mut low, mut high) =
            (Vectors::splat(simd, Vec3::splat(FAR)), Vectors::splat(simd, Vec3::splat(-FAR)));
        let [mut velocity_sum, mut held_velocity_sum] = [Vectors::splat(simd, Vec3::ZERO); 2];
        let mut held_count = 0;
        let [mut top_square, mut largest_size] = [Floats::splat(simd, 0.0); 2];
        for (pack, (rows, start)) in particles.iter().zip(&scratch.starts).enumerate() {
            let Particles { position, inverse_mass, velocity, size } =
                Particles::new(rows.load(simd));
            let is_there = Mask::from_bitmask(simd, tile.moving_lanes_of(pack));
            // Both ends of the step, since the cloth is drawn anywhere between them.
            for Vectors(end) in [position, Vectors::load(simd, start)] {
                low = Vectors(three!(axis => end[axis].min(low.0[axis]))).or_else(is_there, low);
                high = Vectors(three!(axis => end[axis].max(high.0[axis]))).or_else(is_there, high);
            }
            velocity_sum = (velocity_sum + velocity).or_else(is_there, velocity_sum);
            let held = (inverse_mass.simd_eq(0.0).to_bitmask() | u64::from(scratch.attached[pack]))
                & tile.moving_lanes_of(pack);
            held_velocity_sum = (held_velocity_sum + velocity)
                .or_else(Mask::from_bitmask(simd, held), held_velocity_sum);
            held_count += held.count_ones();
            top_square = is_there.select(velocity.square().max(top_square), top_square);
            largest_size = size.max(largest_size);
        }
        let sums = lock(&tile.sums);
        scratch.summary = Summary {
            low: three!(axis => low.0[axis].reduce_min()).into(),
            top_speed: top_square.reduce_max().sqrt(),
            high: three!(axis => high.0[axis].reduce_max()).into(),
            largest_size: largest_size.reduce_max(),
            velocity_sum: three!(axis => velocity_sum.0[axis].reduce_sum()).into(),
            shortfalls: sums.shortfalls,
            held_velocity_sum: three!(axis => held_velocity_sum.0[axis].reduce_sum()).into(),
            held_count: held_count as f32,
            contacts: sums.contacts,
            ..bytemuck::Zeroable::zeroed()
        };
    })
}

/// Joins the summaries of a cloth's tiles, chooses its next origin, and plans its substeps.
pub(super) fn measure_cloth(cloth: &mut CpuCloth, inputs: &StepInputs) {
    let summaries = cloth.tiles.iter_mut().map(|tile| own(&mut tile.scratch).summary);
    let Some(summary) = summaries.reduce(|a, b| Summary {
        low: a.low.min(b.low),
        top_speed: a.top_speed.max(b.top_speed),
        high: a.high.max(b.high),
        largest_size: a.largest_size.max(b.largest_size),
        velocity_sum: a.velocity_sum + b.velocity_sum,
        shortfalls: a.shortfalls | b.shortfalls,
        held_velocity_sum: a.held_velocity_sum + b.held_velocity_sum,
        held_count: a.held_count + b.held_count,
        contacts: a.contacts + b.contacts,
        ..a
    }) else {
        return;
    };
    let center = match cloth.params.home_particle {
        NONE => summary.low.midpoint(summary.high),
        home => cloth.particle(home as usize).position,
    };
    let is_far = center.abs().cmpgt(Vec3::splat(ORIGIN_REACH));
    let state = &mut cloth.state;
    state.origin = state.next_origin;
    state.next_origin =
        state.origin.wrapping_add(IVec3::select(is_far, center.round().as_ivec3(), IVec3::ZERO));
    (state.summary, state.substeps) = (summary, cloth.params.chosen.substeps);
    let strain = f32::from_bits(std::mem::take(cloth.slack_strain.get_mut()));
    state.pace = state.pace.after(inputs.seconds, &cloth.params, &summary, strain);
}
