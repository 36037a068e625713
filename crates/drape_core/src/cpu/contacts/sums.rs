//! Sums each particle's contact corrections in fixed point, where the order of threads cannot show.

use bevy_math::prelude::*;
use fearless_simd::{f32x4, i32x4, i32x16, prelude::*};

use crate::{
    abi::{CONTACT_COUNT_UNITS, CORRECTION_UNITS, CROWDING_MEMORY, LONGEST_CORRECTION},
    cpu::support::HalfRows,
    simd::lanes::*,
};

/// Each lane's correction and its share of a contact, or nothing where it does not touch. It sets
/// `is_cut` if a correction is too long.
#[inline(always)]
pub(crate) fn to_fixed_point<S: Simd>(
    correction: Vectors<S>,
    size: Floats<S>,
    share: Floats<S>,
    touches: Mask<S>,
    is_cut: &mut bool,
) -> HalfRows<S> {
    let (simd, limit) = (size.simd, LONGEST_CORRECTION * CORRECTION_UNITS);
    let (units, zero) = (correction * (CORRECTION_UNITS / size), i32x16::splat(simd, 0));
    let [x, y, z] = three!(axis => units.0[axis].abs());
    *is_cut |= (touches & x.max(y).max(z).simd_gt(limit)).any_true();
    let fixed = Vectors(three!(axis => {
        let rounded = units.0[axis].max(-limit).min(limit).round_ties_even();
        touches.select(simd.cvt_i32_f32x16(rounded), zero).bitcast()
    }));
    let count = simd.cvt_i32_f32x16((share * CONTACT_COUNT_UNITS).ceil());
    HalfRows::new(fixed.extend(touches.select(count, zero).bitcast()))
}

/// As [`to_fixed_point`], for one particle.
pub(crate) fn one_to_fixed_point(correction: Vec3, size: f32, share: f32) -> IVec4 {
    let sizes = (correction / size).clamp_length_max(LONGEST_CORRECTION);
    (sizes * CORRECTION_UNITS).round().extend((share * CONTACT_COUNT_UNITS).ceil()).as_ivec4()
}

#[inline(always)]
pub(crate) fn add_correction<S: Simd>(sum: &mut [i32; 4], fixed: f32x4<S>) {
    (i32x4::load_array_ref(fixed.simd, sum) + fixed.bitcast::<i32x4<S>>()).store_array(sum);
}

/// Counts a tile's contacts, and marks in `on_cloth` the lanes of each pack that have any.
pub(crate) fn count_contacts(sums: &[[[i32; 4]; LANES]], on_cloth: &mut [u16]) -> f32 {
    on_cloth.fill(0);
    // Each contact adds to two sides.
    let sides: i64 = sums.as_flattened().iter().map(|it| i64::from(it[3])).sum();
    for (pack, lanes) in sums.iter().zip(on_cloth).filter(|_| sides > 0) {
        *lanes = (0..LANES).map(|lane| u16::from(pack[lane][3] > 0) << lane).sum();
    }
    sides as f32 / (2.0 * CONTACT_COUNT_UNITS)
}

/// Empties a pack's sums, and gives the displacements in m.
#[inline(always)]
pub(crate) fn take_corrections<S: Simd>(
    sums: &mut [[i32; 4]; LANES],
    size: Floats<S>,
    crowding: &mut Floats<S>,
) -> Vectors<S> {
    let [x, y, z, count] = HalfRows(four!(k => {
        let [a, b, c, d] = four!(group => i32x4::load_array_ref(size.simd, &sums[4 * group + k]));
        size.simd.cvt_f32_i32x16(a.combine(b).combine(c.combine(d)))
    }))
    .fields();
    if count.simd_gt(0.0).any_true() {
        *sums = [[0; 4]; LANES];
    }
    let (count, shared_among) = (count * CONTACT_COUNT_UNITS.recip(), crowding.max(1.0));
    *crowding = count.max(shared_among * CROWDING_MEMORY);
    // On first impact there are more contacts than the mass was shared among.
    Vectors([x, y, z]) * (size * CORRECTION_UNITS.recip() * (shared_among / count).min(1.0))
}
