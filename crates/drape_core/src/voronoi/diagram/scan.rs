//! Filters every edge, sixteen at a time, for the few that need exact tests.

use fearless_simd::prelude::*;

use super::mesh::{HalfEdge, Vertex};
use crate::{
    simd::lanes::*,
    voronoi::primitives::{
        rows::{Row, gather},
        site::{NEAR, Site},
    },
};

/// Bounds the rounding of the sums below, as a share of the size of their terms.
const ROUNDING: f32 = 8.0 * f32::EPSILON;
/// The rounding of a site's height in `f64`, as a share of `ROUNDING` × its squared coordinates.
const HEIGHT_ROUNDING: f32 = 1e-9;

/// A bit for each of sixteen edges.
pub(super) struct EdgeFlags {
    /// A triangle beside the edge may be inverted.
    pub inverted: u16,
    /// The edge may not be regular.
    pub suspect: u16,
    /// The edge's ends may overlap.
    pub near: u16,
}

#[inline(always)]
pub(super) fn examine<S: Simd>(simd: S, sites: &[Site], quads: &[[Vertex; 4]; LANES]) -> EdgeFlags {
    let rows: &[Row] = bytemuck::cast_slice(sites);
    let [a, c, b, d] =
        four!(corner => gather(simd, rows, #[inline(always)] |lane| quads[lane][corner]));
    let others = [b, c, d];
    let (x, y) = (three!(k => others[k][0] - a[0]), three!(k => others[k][1] - a[1]));
    let squares = three!(k => x[k].mul_add(x[k], y[k] * y[k]));
    let (own_weight, weights) = (a[2] * a[2], three!(k => others[k][2] * others[k][2]));
    let rises = three!(k => squares[k] - weights[k] + own_weight);
    // Twice the areas of the triangles (a, d, c), (a, b, d) and (a, c, b).
    let areas = three!(k => {
        let (first, second) = ((k + 2) % 3, (k + 1) % 3);
        x[first].mul_sub(y[second], y[first] * x[second])
    });
    let conflict = rises[0].mul_add(areas[0], rises[1].mul_add(areas[1], rises[2] * areas[2]));

    let extent = squares[0] + squares[1] + squares[2];
    let area_error = extent.mul_add(ROUNDING, f32::MIN_POSITIVE);
    let far = a[0].mul_add(a[0], a[1] * a[1]);
    let rise_size =
        far.mul_add(HEIGHT_ROUNDING, extent + own_weight + weights[0] + weights[1] + weights[2]);
    // An overflow fails both comparisons, which is the safe way.
    let is_upright = (areas[1] + area_error).simd_lt(0.0) & (areas[2] + area_error).simd_lt(0.0);
    let is_regular = (conflict + area_error.mul_add(rise_size, f32::MIN_POSITIVE)).simd_lt(0.0)
        & (extent * rise_size).simd_lt(1e37);
    let reach = a[2] + b[2];
    EdgeFlags {
        inverted: !is_upright.to_bitmask() as u16,
        suspect: !is_regular.to_bitmask() as u16,
        near: squares[0].simd_lt(reach * reach * NEAR).to_bitmask() as u16,
    }
}

/// The first half of each edge whose bit is set, in masks of sixteen edges.
#[inline(always)]
pub(super) fn for_each_edge(masks: &[u16], mut visit: impl FnMut(HalfEdge)) {
    let (fours, rest) = masks.as_chunks::<4>();
    let join = |four: &[u16]| four.iter().rev().fold(0, |bits, &it| bits << LANES | u64::from(it));
    for index in 0..=fours.len() {
        let (bits, first) =
            (fours.get(index).map_or_else(|| join(rest), |it| join(it)), index * 4 * LANES);
        set_bits(bits).for_each(|it| visit(2 * (first + it) as HalfEdge));
    }
}
