//! Gather and scatter: moves sixteen rows of four numbers into four sets of lanes, and back.

use fearless_simd::{f32x4, prelude::*};

use crate::simd::{
    lanes::*,
    shuffles::{from_groups, groups_of, unzip_in_groups},
};

pub(crate) type Row = [f32; 4];

/// Transposes each 4×4 block, and so is its own inverse.
#[inline(always)]
fn transpose<S: Simd>([a, b, c, d]: [Floats<S>; 4]) -> [Floats<S>; 4] {
    let (low, high) = (unzip_in_groups(a, b), unzip_in_groups(c, d));
    let [[x, z], [y, w]] = two!(k => unzip_in_groups(low[k], high[k]));
    [x, y, z, w]
}

#[inline(always)]
pub(crate) fn to_lanes<S: Simd>(simd: S, row_of_lane: impl Fn(usize) -> Row) -> [Floats<S>; 4] {
    transpose(four!(k => from_groups(four!(group => {
        f32x4::load_array(simd, row_of_lane(4 * group + k))
    }))))
}

#[inline(always)]
pub(crate) fn to_rows<S: Simd>(fields: [Floats<S>; 4], mut store: impl FnMut(usize, Row)) {
    let transposed = transpose(fields);
    four!(k => {
        let groups = groups_of(transposed[k]);
        four!(group => store(4 * group + k, groups[group].to_array()));
    });
}

#[inline(always)]
pub(crate) fn gather<S: Simd>(
    simd: S,
    rows: &[Row],
    index_of_lane: impl Fn(usize) -> u32,
) -> [Floats<S>; 4] {
    // Unlike a bounds check, a clamp does not make the compiler spill every index to the stack.
    let last = rows.len().checked_sub(1).expect("a wall or the frame is always there");
    to_lanes(
        simd,
        #[inline(always)]
        |lane| rows[(index_of_lane(lane) as usize).min(last)],
    )
}

/// As [`gather`] for a power of two of rows, where a mask can take the place of the slower clamp.
#[inline(always)]
pub(crate) fn gather_wrapping<S: Simd>(
    simd: S,
    rows: &[Row],
    index_of_lane: impl Fn(usize) -> u32,
) -> [Floats<S>; 4] {
    debug_assert!(rows.len().is_power_of_two());
    let mask = rows.len().checked_sub(1).expect("zero is no power of two");
    to_lanes(
        simd,
        #[inline(always)]
        |lane| rows[index_of_lane(lane) as usize & mask],
    )
}

#[inline(always)]
pub(crate) fn scatter<S: Simd>(rows: &mut [Row], indices: &[u32; LANES], fields: [Floats<S>; 4]) {
    to_rows(
        fields,
        #[inline(always)]
        |lane, row| rows[indices[lane] as usize] = row,
    );
}
