//! The two ends of a substep, for each pack. One job finishes a substep and predicts the next.

use bevy_math::Vec3;
use fearless_simd::prelude::*;

use super::{
    cloth::{CpuCloth, Tile},
    colliders::{
        ColliderBuffer, TileColliders, apply_limits, avoid_colliders, find_collider_candidates,
    },
    contacts::{count_contacts, take_corrections},
    guides::follow_goals,
    held_bending::{HeldRows, apply_bending, look_ahead, look_ahead_of_pin},
    pin_pulls::loosen_pins,
    support::{Particles, Rows, Substep},
    tethers::apply_tethers,
    wind_drag::{apply_wind, make_drag_implicit},
};
use crate::{
    abi::{
        ClothParams, FORGETTING_PER_METRE, LEAST_FORGETTING, MOST_FORGETTING, Particle, StepInputs,
    },
    simd::lanes::*,
    sync::{lock, read, write},
};

/// In m. A still particle's memory stops here, short of the subnormal numbers that processors are
/// slow on.
const LEAST_MOTION: f32 = 1e-15;

/// In m/s: what gravity adds to a cloth's velocities in a substep, and the global wind as the cloth feels it.
fn weather_of(cloth: &CpuCloth, inputs: &StepInputs) -> [Vec3; 2] {
    [cloth.fall(inputs.gravity, inputs.substep_seconds()), cloth.felt_wind(inputs.wind)]
}

/// Applies gravity and the wind to a pack.
#[inline(always)]
fn accelerate<S: Simd>(
    particles: &mut Particles<S>,
    [fall, wind]: [Vec3; 2],
    drag: &Rows,
    local_wind: Option<&[Column; 3]>,
) {
    let simd = particles.size.simd;
    let velocity = particles.velocity + Vectors::splat(simd, fall);
    let velocity = apply_wind(simd, velocity, drag, wind, local_wind);
    particles.velocity = particles.velocity.or_else(particles.inverse_mass.simd_eq(0.0), velocity);
}

#[inline(always)]
fn columns_to_rows<S: Simd>(simd: S, packs: &mut [Rows]) {
    for pack in packs {
        pack.store(pack.load_columns(simd));
    }
}

/// Predicts the velocities of a step's first substep.
pub(super) fn predict_first<S: Simd>(
    simd: S,
    cloth: &CpuCloth,
    tile: &Tile,
    inputs: &StepInputs,
    buffer: &ColliderBuffer,
    held: Option<&HeldRows>,
) {
    apart!(simd, {
        let (mut rows, mut drag) = (write(&tile.particles), write(&tile.drag));
        let local_winds = &read(&tile.scratch).local_winds;
        let weather = weather_of(cloth, inputs);
        let mut held = held
            .map(write)
            .zip(cloth.hold.and_then(|it| it.lookahead(Substep { inputs, index: 0 })));
        for (pack, (rows, drag)) in rows.iter_mut().zip(drag.iter_mut()).enumerate() {
            let (mut particles, local_wind) =
                (Particles::new(rows.load(simd)), local_winds.get(pack));
            if let Some(local_wind) = local_wind {
                particles.velocity = particles.velocity + Vectors::load(simd, local_wind);
            }
            if let Some((held, ahead)) = &mut held {
                look_ahead(&particles, *ahead, &mut held[pack]);
            }
            make_drag_implicit(drag, particles.inverse_mass, &cloth.params, inputs);
            accelerate(&mut particles, weather, drag, local_wind);
            rows.store_columns(particles.fields());
        }
        apply_tethers(
            simd,
            &mut rows,
            cloth,
            tile,
            Substep { inputs, index: 0 },
            &buffer.reactions,
        );
        columns_to_rows(simd, &mut rows);
        let particles: &mut [Particle] = bytemuck::cast_slice_mut(&mut rows);
        let paths = read(&cloth.pin_paths);
        for pin in tile.pins.clone() {
            let place = cloth.pins[pin].place;
            particles[place].velocity = paths.rows[pin].velocity;
            if let Some((held, ahead)) = &mut held {
                look_ahead_of_pin(
                    &particles[place],
                    *ahead,
                    &mut held[place / LANES].0[place % LANES],
                );
            }
        }
        loosen_pins(particles, cloth, tile, &paths);
    })
}

/// Applies contacts, guides and colliders, moves the particles, and predicts the next substep if there is one.
/// Colliders come last, so that nothing can push a particle back into one.
pub(super) fn finish_and_predict<S: Simd>(
    simd: S,
    cloth: &CpuCloth,
    tile: &Tile,
    substep: Substep,
    buffer: &ColliderBuffer,
    found: &mut TileColliders,
    held: Option<&HeldRows>,
) {
    apart!(simd, {
        // Copies, which the compiler knows that no store can change.
        let params = ClothParams { pull: cloth.params.pull * cloth.mobility(), ..cloth.params };
        let (inputs, weather) = (&{ *substep.inputs }, weather_of(cloth, substep.inputs));
        let (seconds, is_last) = (inputs.substep_seconds(), substep.is_last());
        let (mut rows, drag) = (write(&tile.particles), read(&tile.drag));
        let (mut scratch, mut sums) = (write(&tile.scratch), lock(&tile.sums));
        let next = Substep { inputs, index: substep.index + 1 };
        let (mut held, ahead) = (held.map(write), cloth.hold.and_then(|it| it.lookahead(next)));
        if inputs.has_feature_edges == 0 {
            find_collider_candidates(simd, cloth, tile, &rows, substep, buffer, found);
        }
        let is_colliding = params.self_collides != 0 || params.has_surface();
        if is_last {
            let of_packs = if is_colliding { &sums.of_packs[..] } else { &[] };
            sums.contacts = count_contacts(of_packs, &mut scratch.on_cloth);
        }
        for (pack, rows) in rows.iter_mut().enumerate() {
            tile.next.particles.prefetch(simd, pack);
            tile.next.drag.prefetch_part(simd, pack, 0..size_of::<[Column; 6]>());
            let mut particles = Particles::new(rows.load(simd));
            let mut history = None;
            if is_colliding {
                tile.next.histories.prefetch(simd, pack);
                tile.next.sums.prefetch(simd, pack);
                let fields = history.insert(scratch.histories[pack].load(simd));
                let moved =
                    take_corrections(&mut sums.of_packs[pack], particles.size, &mut fields[3]);
                particles.velocity = moved.mul_add(seconds.recip(), particles.velocity);
            }
            apply_limits(simd, pack, &mut particles, found, buffer, seconds);
            if params.is_guided != 0 {
                let progress = (substep.index + 1) as f32 / inputs.substeps as f32;
                follow_goals(&mut particles, &scratch.goals[pack], &params, progress, seconds);
            }
            let unhindered = particles.velocity;
            avoid_colliders(simd, pack, &mut particles, &params, found, buffer, seconds);
            if params.has_surface() || is_last {
                scratch.on_collider[pack] =
                    (particles.velocity - unhindered).square().simd_gt(0.0).to_bitmask() as u16;
            }
            let motion = particles.velocity * seconds;
            particles.position = particles.position + motion;
            if let Some(mut fields) = history {
                for (recent, motion) in fields.iter_mut().zip(motion.0) {
                    let sum = *recent + motion;
                    let forgotten = sum.abs().mul_add(FORGETTING_PER_METRE, LEAST_FORGETTING);
                    let kept = forgotten.min(MOST_FORGETTING).mul_add(-sum, sum);
                    *recent = or_zero(sum.abs().simd_ge(LEAST_MOTION), kept);
                }
                scratch.histories[pack].store(fields);
            }
            if let (Some(held), Some(ahead)) = (&mut held, ahead) {
                look_ahead(&particles, ahead, &mut held[pack]);
            }
            if !is_last {
                let local_wind = scratch.local_winds.get(pack);
                accelerate(&mut particles, weather, &drag[pack], local_wind);
            }
            rows.store_columns(particles.fields());
        }
        if !is_last {
            apply_tethers(simd, &mut rows, cloth, tile, next, &buffer.reactions);
        }
        columns_to_rows(simd, &mut rows);
        if is_last {
            sums.contacts +=
                scratch.on_collider.iter().map(|it| it.count_ones()).sum::<u32>() as f32;
            // One sum in place of one for each substep, which would round a slow anchor's motion away.
            let particles: &mut [Particle] = bytemuck::cast_slice_mut(&mut rows);
            let paths = read(&cloth.pin_paths);
            for pin in tile.pins.clone() {
                let path = paths.rows[pin];
                particles[cloth.pins[pin].place].position =
                    path.position + path.velocity * inputs.seconds;
            }
        } else if let Some(held) = held.filter(|_| ahead.is_none()) {
            apply_bending(simd, &mut rows, &held);
        } else if params.pulls != 0 {
            loosen_pins(bytemuck::cast_slice_mut(&mut rows), cloth, tile, &read(&cloth.pin_paths));
        }
    })
}
