//! Once a step: notes where each particle starts, aims the pins, and weighs the air.

use bevy_math::{Affine3A, prelude::*};
use bytemuck::Zeroable;
use fearless_simd::prelude::*;

use super::{
    batches::{CpuPatch, Kind},
    bench::Bench,
    cloth::{Carry, CpuCloth, Tile},
    guides::find_goals,
    lanes::*,
    lookahead::BATCHES_AHEAD,
    maths::{Symmetric, TINY, safe_length, transform},
    prefetch::Address,
    rows::*,
    wind::Air,
};
use crate::{
    abi::{ClothParams, Particle, Pose, StepInputs},
    sync::{own, write},
};

/// Drag along a triangle, as a share of the drag across it.
const SKIN_FRICTION: f32 = 0.02;
/// `gpu/begin.wgsl` explains it.
const PIN_HOMING: f32 = 0.1;

/// How far the cloth's origin moves as this step begins.
fn origin_shift(cloth: &CpuCloth) -> Vec3 {
    cloth.state.next_origin.wrapping_sub(cloth.state.origin).as_vec3()
}

/// `poses` has those of all cloths.
pub(super) fn aim_pins(cloth: &mut CpuCloth, poses: &[Pose], inputs: &StepInputs) {
    let (shift, origin, params) = (origin_shift(cloth), cloth.state.next_origin, &cloth.params);
    let poses = &poses[params.first_anchor as usize..];
    let count = params.anchor_count as usize * if cloth.guides.is_empty() { 1 } else { 2 };
    cloth.anchors.clear();
    cloth.anchors.extend(poses[..count].iter().map(|it| it.seen_from(origin)));
    let fields = poses.get(params.first_field as usize..).and_then(<[Pose]>::first_chunk::<3>);
    cloth.fields =
        fields.map(|it| it.map(|it| it.field_from(origin))).filter(|it| *it != [Affine3A::ZERO; 3]);

    for (pin, path) in cloth.pins.iter().zip(&mut cloth.pin_paths) {
        let tile = &mut cloth.tiles[pin.tile];
        let by_anchor = |anchor: usize| cloth.anchors[anchor].transform_point3a(pin.rest.into());
        let goal = match cloth.guides.get(tile.first + pin.place) {
            Some(guide) => guide.mix(by_anchor),
            None => by_anchor(pin.anchor),
        };
        let particles: &[Particle] = bytemuck::cast_slice(&own(&mut tile.particles)[..]);
        path.position = particles[pin.place].position - shift;
        let way = Vec3::from(goal) - path.position;
        let stride = inputs.pin_stride + PIN_HOMING * way.length();
        path.velocity = way.clamp_length_max(stride) / inputs.seconds;
    }
}

#[inline(always)]
pub(super) fn begin_step<S: Simd>(simd: S, cloth: &CpuCloth, tile: &Tile, air: Air) {
    let shift = Vectors::splat(simd, origin_shift(cloth));
    let (mut particles, mut carry) = (write(&tile.particles), write(&tile.carry));
    let Carry { starts, local_winds, goals, .. } = &mut *carry;
    if cloth.params.is_guided != 0 {
        find_goals(cloth, tile, goals);
    }
    local_winds.clear();
    for (((rows, rest), start), &torn_off) in
        particles.iter_mut().zip(&tile.rests).zip(starts).zip(&tile.torn_off)
    {
        let mut pack = Particles::new(rows.load(simd));
        pack.position = pack.position - shift;
        pack.inverse_mass = (rest.mass.load(simd) * cloth.params.mass_scale).recip();
        pack.size = rest.size.load(simd).max(cloth.params.thickness);
        if cloth.has_uneven_wind || cloth.fields.is_some() {
            let mut local_wind = Vectors::splat(simd, Vec3::ZERO);
            if cloth.has_uneven_wind {
                local_wind = air.local_part(simd, cloth, pack.position);
            }
            if let Some(fields) = &cloth.fields {
                let [carried, kick] = two!(k => transform(fields[k].matrix3.into(), pack.position)
                    + Vectors::splat(simd, fields[k].translation.into()));
                let is_off = Mask::from_bitmask(simd, torn_off.into());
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
    write(&tile.air).fill(Rows::zeroed());
}

/// Sums the part of the air's force that differs between triangles. `gpu/begin.wgsl` explains it.
#[inline(always)]
pub(super) fn weigh_air<S: Simd>(
    simd: S,
    cloth: &CpuCloth,
    patch: &CpuPatch,
    wind: Vec3,
    [particles, sums]: &mut [Bench; 2],
) {
    particles.load(patch, &cloth.tiles, |tile| &tile.particles);
    sums.load(patch, &cloth.tiles, |tile| &tile.air);
    let (rows, air) = (particles.numbers(), sums.numbers());
    let lift_ratio = cloth.params.lift_ratio;
    for (index, (batch, plan)) in patch.batches.iter().zip(&patch.plans).enumerate() {
        Address::of(&patch.batches).prefetch_part(
            simd,
            index + 2 * BATCHES_AHEAD,
            0..size_of_val(&batch.offsets[..3]),
        );
        if plan.kind == Kind::Links {
            continue;
        }
        let [a, b, c] = three!(k => Particles::new(gather(simd, rows, &batch.offsets[k])));
        let area_normal = (b.position - a.position).cross(c.position - a.position);
        let double_area = safe_length(area_normal);
        let mut facing = area_normal * double_area.recip();
        let relative =
            (a.velocity + b.velocity + c.velocity).mul_add(-1.0 / 3.0, Vectors::splat(simd, wind));
        let flow = relative.square().sqrt() * double_area * (1.0 / 6.0);
        if lift_ratio != 1.0 {
            let along = facing.dot(relative) / relative.square().max(TINY) * (1.0 - lift_ratio);
            facing = relative.mul_add(along, facing * lift_ratio);
        }
        let Vectors(facing) = facing;
        let across = three!(k => flow * (1.0 - SKIN_FRICTION) * facing[k]);
        let diagonal = Vectors(three!(k => across[k].mul_add(facing[k], flow * SKIN_FRICTION)));
        let coupling = Vectors(three!(k => across[k] * facing[(k + 1) % 3]));
        let halves = [HalfRows::new(diagonal.extend(flow)), HalfRows::new(coupling.extend(flow))];
        for corner in &batch.offsets[..3] {
            halves[0].scatter_add(air, corner);
            halves[1].scatter_add(&mut air[4..], corner);
        }
    }
    sums.store(patch, &cloth.tiles, |tile| &tile.air);
}

/// Turns a pack's summed drag into the share of the wind's relative velocity that a substep takes
/// on. Held linear for the step and applied implicitly, drag cannot overshoot the wind's speed.
#[inline(always)]
pub(super) fn hold_air<S: Simd>(
    air: &mut Rows,
    inverse_mass: Floats<S>,
    cloth: &ClothParams,
    inputs: &StepInputs,
) {
    let rate = inverse_mass * (0.5 * inputs.air_density * cloth.drag * inputs.substep_seconds());
    let sums = air.load(inverse_mass.simd);
    let drag = Symmetric {
        diagonal: three!(k => sums[k] * rate),
        coupling: three!(k => sums[4 + k] * rate),
    };
    let system = Symmetric { diagonal: three!(k => drag.diagonal[k] + 1.0), ..drag };
    let share = three!(k => system.solve(drag.row(k)).0);
    for (k, row) in share.into_iter().enumerate() {
        air.as_columns_mut()[k] = row[k].into();
        air.as_columns_mut()[3 + k] = row[(k + 1) % 3].into();
    }
}
