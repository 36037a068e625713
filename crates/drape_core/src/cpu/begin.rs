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
        let (pace, params) = (&cloth.state.pace, &cloth.params);
        let retiming = pace.retiming(params);
        let (kept, added) = (
            pace.braking(params) * retiming,
            cloth.state.summary.held_velocity() * (1.0 - retiming),
        );
        let (undamped, share) = damping_of(cloth, inputs);
        local_winds.clear();
        let marks = tile.torn_off.iter().zip(&tile.stopped);
        for (((rows, rest), start), (&torn_off, &stopped)) in
            particles.iter_mut().zip(&tile.rests).zip(starts).zip(marks)
        {
            let mut pack = Particles::new(rows.load(simd));
            pack.position = pack.position - shift;
            pack.inverse_mass = cloth.mobility() / (rest.mass.load(simd) * cloth.params.mass_scale);
            pack.velocity = Vectors::splat(simd, added) + pack.velocity * kept;
            let (is_stopped, still) =
                (Mask::from_bitmask(simd, stopped.into()), Vectors::splat(simd, Vec3::ZERO));
            let is_off = Mask::from_bitmask(simd, torn_off.into());
            let slack = Vectors::splat(simd, undamped) - pack.velocity;
            pack.velocity = pack.velocity.or_else(is_off, slack.mul_add(share, pack.velocity));
            pack.size = rest.size.load(simd).max(cloth.params.thickness);
            if cloth.has_uneven_wind || cloth.fields.is_some() {
                let mut local_wind = still;
                if cloth.has_uneven_wind {
                    local_wind = wind.local_part(simd, cloth, pack.position) * params.time_scale;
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
                local_winds.push(still.or_else(is_stopped, local_wind).columns());
            }
            pack.velocity = still.or_else(is_stopped, pack.velocity);
            pack.inverse_mass = or_zero(!is_stopped, pack.inverse_mass);
            rows.store(pack.fields());
            *start = pack.position.columns();
        }
        write(&tile.drag).fill(Rows::zeroed());
    })
}

/// The velocity that damping leaves alone, and the share of the rest that it takes in a step.
fn damping_of(cloth: &CpuCloth, inputs: &StepInputs) -> (Vec3, f32) {
    let undamped = cloth.state.summary.undamped_velocity(&cloth.params);
    let rate = cloth.params.damping * inputs.seconds / cloth.params.chosen.slowing;
    let share = 1.0 - (1.0 + rate + 0.5 * rate * rate).recip();
    (if inputs.kind == SETTLING { Vec3::ZERO } else { undamped }, share)
}
