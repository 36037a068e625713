//! Applies the wind to cloth: the aerodynamics of drag and lift. `wind_drag.wgsl` explains the steps.
//!
//! Once a step, patches sum each particle's drag, and packs make that implicit. Each substep then applies
//! it. `wind.rs` finds the wind itself where it is uneven.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::{
    cloth::{BATCHES_AHEAD, BatchKind, CpuCloth, CpuPatch, PatchMemory},
    support::{HalfRows, Particles, Rows, Symmetric, gather, safe_length},
};
use crate::{
    abi::{ClothParams, SKIN_FRICTION, StepInputs, TINY},
    simd::{lanes::*, prefetch::Address},
};

/// Sums the part of the air's force that differs between triangles.
pub(super) fn sum_drag<S: Simd>(
    simd: S,
    cloth: &CpuCloth,
    patch: &CpuPatch,
    wind: Vec3,
    particles: &mut PatchMemory,
    sums: &mut PatchMemory,
) {
    apart!(simd, {
        particles.load(patch, &cloth.tiles, |tile| &tile.particles);
        sums.load(patch, &cloth.tiles, |tile| &tile.drag);
        let (rows, air) = (particles.numbers(), sums.numbers());
        let lift_ratio = cloth.params.lift_ratio;
        for (index, (batch, plan)) in patch.batches.iter().zip(&patch.plans).enumerate() {
            Address::of(&patch.batches).prefetch_part(
                simd,
                index + 2 * BATCHES_AHEAD,
                0..size_of_val(&batch.offsets[..3]),
            );
            if plan.kind == BatchKind::Links {
                continue;
            }
            let [a, b, c] = three!(k => Particles::new(gather(simd, rows, &batch.offsets[k])));
            let area_normal = (b.position - a.position).cross(c.position - a.position);
            let double_area = safe_length(area_normal);
            let mut facing = area_normal * double_area.recip();
            let relative = (a.velocity + b.velocity + c.velocity)
                .mul_add(-1.0 / 3.0, Vectors::splat(simd, wind));
            let flow = relative.square().sqrt() * double_area * (1.0 / 6.0);
            if lift_ratio != 1.0 {
                let along = facing.dot(relative) / relative.square().max(TINY) * (1.0 - lift_ratio);
                facing = relative.mul_add(along, facing * lift_ratio);
            }
            let Vectors(facing) = facing;
            let across = three!(k => flow * (1.0 - SKIN_FRICTION) * facing[k]);
            let diagonal = Vectors(three!(k => across[k].mul_add(facing[k], flow * SKIN_FRICTION)));
            let coupling = Vectors(three!(k => across[k] * facing[(k + 1) % 3]));
            let halves =
                [HalfRows::new(diagonal.extend(flow)), HalfRows::new(coupling.extend(flow))];
            for corner in &batch.offsets[..3] {
                halves[0].scatter_add(air, corner);
                halves[1].scatter_add(&mut air[4..], corner);
            }
        }
        sums.store(patch, &cloth.tiles, |tile| &tile.drag);
    })
}

/// Turns a pack's summed drag into the share of the wind's relative velocity that a substep takes
/// on. Held linear for the step and applied implicitly, drag cannot overshoot the wind's speed.
#[inline(always)]
pub(super) fn make_drag_implicit<S: Simd>(
    air: &mut Rows,
    inverse_mass: Floats<S>,
    cloth: &ClothParams,
    inputs: &StepInputs,
) {
    // A time scale slows the air as it does the cloth, and so makes it denser.
    let coefficient = cloth.drag / (cloth.time_scale * cloth.time_scale);
    let rate = inverse_mass * (0.5 * inputs.air_density * coefficient * inputs.substep_seconds());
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

/// The velocities after one substep in the wind. `drag` is what [`make_drag_implicit`] left, and
/// `local_wind` is how the pack's wind differs from the global one.
#[inline(always)]
pub(super) fn apply_wind<S: Simd>(
    simd: S,
    velocity: Vectors<S>,
    drag: &Rows,
    global_wind: Vec3,
    local_wind: Option<&[Column; 3]>,
) -> Vectors<S> {
    let drag = Symmetric {
        diagonal: Vectors::load(simd, drag.as_columns()).0,
        coupling: Vectors::load(simd, &drag.as_columns()[3..]).0,
    };
    let mut wind = Vectors::splat(simd, global_wind);
    if let Some(local_wind) = local_wind {
        wind = wind + Vectors::load(simd, local_wind);
    }
    velocity + drag.multiply(wind - velocity)
}
