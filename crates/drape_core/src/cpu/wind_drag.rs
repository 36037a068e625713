//! Applies the wind to cloth: the aerodynamics of drag and lift. `wind_drag.wgsl` explains the steps.
//!
//! Once a step, patches sum each particle's drag, and packs make that implicit. Each substep then applies
//! it. `wind.rs` finds the wind itself where it is uneven.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::{
    cloth::{Chunk, CpuCloth, CpuPatch, PatchMemory, WaveKind, stage},
    support::{ChunkRows, Half, RowTable, Rows, Symmetric, safe_length},
};
use crate::{
    abi::{ClothParams, SKIN_FRICTION, StepInputs, TINY},
    simd::{
        lanes::*,
        native::{Native, NativeVectors},
    },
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
        particles.load(patch, |tile| &cloth.tiles[tile].particles);
        sums.load(patch, |tile| &cloth.tiles[tile].drag);
        let (rows, air) = (particles.numbers(), sums.numbers());
        let lift_ratio = cloth.params.lift_ratio;
        for wave in patch.waves().filter(|it| it.kind != WaveKind::Links) {
            patch.prefetch_after(simd, wave, size_of::<[[u16; LANES]; 3]>());
            stage!(flows = for it in wave => Flow::gather(wave.chunk(simd, it), rows, wind));
            stage!(drags = for it in wave => flows[it].drag(lift_ratio));
            for (it, drag) in drags.iter().enumerate() {
                let (chunk, halves) = (wave.chunk(simd, it), [drag.diagonal, drag.coupling]);
                let halves = two!(k => ChunkRows::new(Vectors(halves[k])));
                three!(k => ChunkRows::add_whole(halves, air, chunk.offsets(k)));
            }
        }
        sums.store(patch, |tile| &cloth.tiles[tile].drag);
    })
}

/// The air that meets a chunk of triangles.
struct Flow<S: Simd> {
    /// Its length is twice the triangle's area.
    area_normal: NativeVectors<S>,
    /// The wind's velocity, seen from the triangle.
    relative: NativeVectors<S>,
}

impl<S: Simd> Flow<S> {
    #[inline(always)]
    fn gather(chunk: Chunk<S>, rows: &RowTable, wind: Vec3) -> Self {
        let [a, b, c] =
            three!(k => ChunkRows::gather(chunk.simd, rows, chunk.offsets(k), Half::Position));
        let area_normal = (b - a).vectors().cross((c - a).vectors());
        let [a, b, c] =
            three!(k => ChunkRows::gather(chunk.simd, rows, chunk.offsets(k), Half::Velocity));
        let wind = Vectors(three!(axis => chunk.splat(wind[axis])));
        Self { area_normal, relative: (a + b + c).vectors().mul_add(-1.0 / 3.0, wind) }
    }

    /// Each corner's part of the drag.
    #[inline(always)]
    fn drag(&self, lift_ratio: f32) -> Symmetric<S, Native<S>> {
        let Self { area_normal, relative } = *self;
        let double_area = safe_length(area_normal);
        let mut facing = area_normal * double_area.recip();
        let flow = relative.square().sqrt() * double_area * (1.0 / 6.0);
        if lift_ratio != 1.0 {
            let along = facing.dot(relative) / relative.square().max(TINY) * (1.0 - lift_ratio);
            facing = relative.mul_add(along, facing * lift_ratio);
        }
        let Vectors(facing) = facing;
        let across = three!(k => flow * (1.0 - SKIN_FRICTION) * facing[k]);
        Symmetric {
            diagonal: three!(k => across[k].mul_add(facing[k], flow * SKIN_FRICTION)),
            coupling: three!(k => across[k] * facing[(k + 1) % 3]),
        }
    }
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
