//! Once a step: notes where each particle starts, and finds its mass, its size, its goal and its wind.

use bevy_math::prelude::*;
use bytemuck::Zeroable;
use fearless_simd::prelude::*;

use super::{
    cloth::{CpuCloth, SEWN_MARK, Tile, TileScratch},
    guides::find_goals,
    support::{Particles, Rows, transform},
    wind::Wind,
};
use crate::{
    abi::{SETTLING, StepInputs},
    simd::lanes::*,
    sync::write,
};

pub(super) fn begin_step<S: Simd>(
    simd: S,
    cloth: &CpuCloth,
    tile: &Tile,
    wind: Wind,
    inputs: &StepInputs,
) {
    apart!(simd, {
        let shift = Vectors::splat(simd, cloth.origin_shift());
        let (mut particles, mut scratch) = (write(&tile.particles), write(&tile.scratch));
        let TileScratch { starts, local_winds, goals, attached, histories, .. } = &mut *scratch;
        for (pack, lanes) in histories.iter_mut().zip(attached) {
            for lane in set_bits(std::mem::take(lanes).into()) {
                pack.0[lane][7] %= SEWN_MARK;
            }
        }
        if cloth.params.is_guided != 0 {
            find_goals(cloth, tile, goals);
        }
        let braking = cloth.state.pace.braking(cloth.slowing);
        let (undamped, share) = damping_of(cloth, inputs);
        local_winds.clear();
        for (((rows, rest), start), &torn_off) in
            particles.iter_mut().zip(&tile.rests).zip(starts).zip(&tile.torn_off)
        {
            let mut pack = Particles::new(rows.load(simd));
            pack.position = pack.position - shift;
            pack.inverse_mass = cloth.mobility() / (rest.mass.load(simd) * cloth.params.mass_scale);
            pack.velocity = pack.velocity * braking;
            let is_off = Mask::from_bitmask(simd, torn_off.into());
            let slack = Vectors::splat(simd, undamped) - pack.velocity;
            pack.velocity = pack.velocity.or_else(is_off, slack.mul_add(share, pack.velocity));
            pack.size = rest.size.load(simd).max(cloth.params.thickness);
            if cloth.has_uneven_wind || cloth.fields.is_some() {
                let mut local_wind = Vectors::splat(simd, Vec3::ZERO);
                if cloth.has_uneven_wind {
                    local_wind = wind.local_part(simd, cloth, pack.position);
                }
                if let Some(fields) = &cloth.fields {
                    let [carried, kick] = two!(k => transform(fields[k].matrix3.into(), pack.position)
                        + Vectors::splat(simd, fields[k].translation.into()));
                    local_wind = local_wind.or_else(is_off, local_wind + carried);
                    pack.velocity = pack.velocity.or_else(is_off, pack.velocity + kick)
                        + Vectors::splat(simd, fields[2].translation.into());
                }
                // Until `predict_first` adds it back, all particles meet the one global wind.
                pack.velocity = pack.velocity - local_wind;
                local_winds.push(local_wind.columns());
            }
            rows.store(pack.fields());
            *start = pack.position.columns();
        }
        write(&tile.drag).fill(Rows::zeroed());
    })
}

/// The velocity that damping leaves alone, and the share of the rest that it takes in a step.
fn damping_of(cloth: &CpuCloth, inputs: &StepInputs) -> (Vec3, f32) {
    let undamped = cloth.state.summary.undamped_velocity(cloth.params.particle_count);
    let rate = cloth.params.damping * inputs.seconds / cloth.slowing;
    let share = 1.0 - (1.0 + rate + 0.5 * rate * rate).recip();
    (if inputs.kind == SETTLING { Vec3::ZERO } else { undamped }, share)
}
