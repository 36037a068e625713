//! The two ends of a substep, for each pack. One job finishes a substep and predicts the next.

use fearless_simd::prelude::*;

use super::{
    begin::hold_air,
    cloth::{CpuCloth, Tile},
    contact_sums::{count_contacts, take_corrections},
    guides::follow_goals,
    lanes::*,
    maths::Symmetric,
    obstacles::{Scenery, apply_limits, avoid_colliders, find_near},
    rows::*,
    tethers::apply_tethers,
};
use crate::{
    abi::{Particle, StepInputs},
    sync::{lock, read, write},
};

/// `gpu/advance.wgsl` explains these three.
const LEAST_FORGETTING: f32 = 0.002;
const MOST_FORGETTING: f32 = 0.02;
const FORGETTING_PER_METRE: f32 = 20.0;
/// In m. A still particle's memory stops here, short of the subnormal numbers that processors are
/// slow on.
const LEAST_MOTION: f32 = 1e-15;

/// Gravity, damping and air.
#[inline(always)]
fn accelerate<S: Simd>(
    particles: &mut Particles<S>,
    (air, local_wind): (&Rows, Option<&[Column; 3]>),
    damping: f32,
    inputs: &StepInputs,
) {
    let (simd, seconds) = (particles.size.simd, inputs.substep_seconds());
    let mut velocity = (particles.velocity + Vectors::splat(simd, inputs.gravity * seconds))
        * (1.0 + damping * seconds).recip();
    let air = Symmetric {
        diagonal: Vectors::load(simd, air.as_columns()).0,
        coupling: Vectors::load(simd, &air.as_columns()[3..]).0,
    };
    let mut wind = Vectors::splat(simd, inputs.wind);
    if let Some(local_wind) = local_wind {
        wind = wind + Vectors::load(simd, local_wind);
    }
    velocity = velocity + air.multiply(wind - velocity);
    particles.velocity = particles.velocity.or_else(particles.inverse_mass.simd_eq(0.0), velocity);
}

#[inline(always)]
fn columns_to_rows<S: Simd>(simd: S, packs: &mut [Rows]) {
    for pack in packs {
        pack.store(pack.load_columns(simd));
    }
}

#[inline(always)]
pub(super) fn predict_first<S: Simd>(simd: S, cloth: &CpuCloth, tile: &Tile, inputs: &StepInputs) {
    let (mut rows, mut air) = (write(&tile.particles), write(&tile.air));
    let local_winds = &read(&tile.carry).local_winds;
    for (pack, (rows, air)) in rows.iter_mut().zip(air.iter_mut()).enumerate() {
        let (mut particles, local_wind) = (Particles::new(rows.load(simd)), local_winds.get(pack));
        if let Some(local_wind) = local_wind {
            particles.velocity = particles.velocity + Vectors::load(simd, local_wind);
        }
        hold_air(air, particles.inverse_mass, &cloth.params, inputs);
        accelerate(&mut particles, (air, local_wind), cloth.params.damping, inputs);
        rows.store_columns(particles.fields());
    }
    apply_tethers(simd, &mut rows, (cloth, tile), (inputs, 0));
    columns_to_rows(simd, &mut rows);
    let particles: &mut [Particle] = bytemuck::cast_slice_mut(&mut rows);
    for pin in tile.pins.clone() {
        particles[cloth.pins[pin].place].velocity = cloth.pin_paths[pin].velocity;
    }
}

/// Colliders come last, so that nothing can push a particle back into one. The last substep
/// predicts nothing.
#[inline(always)]
pub(super) fn finish_and_predict<S: Simd>(
    simd: S,
    (cloth, tile): (&CpuCloth, &Tile),
    (inputs, substep): (&StepInputs, u32),
    scenery: Scenery,
) {
    // Copies, which the compiler knows that no store can change.
    let (params, inputs) = (cloth.params, &{ *inputs });
    let (seconds, is_last) = (inputs.substep_seconds(), substep + 1 == inputs.substeps);
    let (mut rows, air) = (write(&tile.particles), read(&tile.air));
    let (mut carry, mut sums) = (write(&tile.carry), lock(&tile.sums));
    let mut nearby = lock(&tile.nearby);
    if inputs.has_feature_edges == 0 {
        find_near(simd, (cloth, tile, &rows), (inputs, substep), scenery, &mut nearby);
    }
    let is_colliding = params.self_collides != 0 || params.has_surface();
    if is_last {
        let of_packs = if is_colliding { &sums.of_packs[..] } else { &[] };
        sums.contacts = count_contacts(of_packs, &mut carry.jostled);
    }
    for (pack, rows) in rows.iter_mut().enumerate() {
        tile.next.particles.prefetch(simd, pack);
        tile.next.air.prefetch_part(simd, pack, 0..size_of::<[Column; 6]>());
        let mut particles = Particles::new(rows.load(simd));
        let mut history = None;
        if is_colliding {
            tile.next.histories.prefetch(simd, pack);
            tile.next.sums.prefetch(simd, pack);
            let fields = history.insert(carry.histories[pack].load(simd));
            let moved = take_corrections(&mut sums.of_packs[pack], particles.size, &mut fields[3]);
            particles.velocity = moved.mul_add(seconds.recip(), particles.velocity);
        }
        apply_limits(simd, (pack, &mut particles), (&nearby, scenery.reactions), seconds);
        if params.is_guided != 0 {
            let progress = (substep + 1) as f32 / inputs.substeps as f32;
            follow_goals(&mut particles, &carry.goals[pack], &params, [progress, seconds]);
        }
        let unhindered = particles.velocity;
        avoid_colliders(simd, (pack, &mut particles), &params, (&nearby, scenery), seconds);
        if params.has_surface() || is_last {
            carry.propped[pack] =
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
            carry.histories[pack].store(fields);
        }
        if !is_last {
            accelerate(
                &mut particles,
                (&air[pack], carry.local_winds.get(pack)),
                params.damping,
                inputs,
            );
        }
        rows.store_columns(particles.fields());
    }
    if !is_last {
        apply_tethers(simd, &mut rows, (cloth, tile), (inputs, substep + 1));
    }
    columns_to_rows(simd, &mut rows);
    if is_last {
        sums.contacts += carry.propped.iter().map(|it| it.count_ones()).sum::<u32>() as f32;
        // One sum in place of one for each substep, which would round a slow anchor's motion away.
        let particles: &mut [Particle] = bytemuck::cast_slice_mut(&mut rows);
        for pin in tile.pins.clone() {
            let path = cloth.pin_paths[pin];
            particles[cloth.pins[pin].place].position =
                path.position + path.velocity * inputs.seconds;
        }
    }
}
