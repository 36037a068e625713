//! Tests edges sixteen at a time in `f32`, which leaves few for exact tests.

use fearless_simd::{Level, prelude::*};

use super::{
    mesh::Mesh,
    region::{HalfEdge, Vertex},
};
use crate::{
    simd::{lanes::*, prefetch::prefetch_item},
    voronoi::primitives::{
        Jobs,
        rows::gather_wrapping,
        site::{NEAR, Site},
    },
};

/// Bounds the rounding of the sums below, as a share of the size of their terms.
const ROUNDING: f32 = 8.0 * f32::EPSILON;
/// The rounding of a site's height in `f64`, as a share of `ROUNDING` × its squared coordinates.
const HEIGHT_ROUNDING: f32 = 1e-9;
/// How many blocks of edges ahead to ask for memory.
const BLOCKS_AHEAD: usize = 16;
pub(super) const MASKS_PER_JOB: usize = 512;

/// What a scan of all edges found, as a bit for each.
#[derive(Default)]
pub(super) struct Scan {
    /// A triangle beside the edge may be inverted.
    pub inverted: Vec<u16>,
    /// The edge may not be regular.
    pub suspects: Vec<u16>,
}

impl Scan {
    /// Also renews the mesh's bits for near ends.
    pub fn run(&mut self, mesh: &mut Mesh, sites: &[Site], jobs: Jobs) {
        let mut near = std::mem::take(&mut mesh.near);
        self.inverted.resize(near.len(), 0);
        self.suspects.resize(near.len(), 0);
        let [nears, inverted, suspects] = [&mut near, &mut self.inverted, &mut self.suspects]
            .map(|it| it.chunks_mut(MASKS_PER_JOB));
        let blocks = mesh.quads().as_chunks::<LANES>().0.chunks(MASKS_PER_JOB);
        jobs.each(blocks.zip(nears.zip(inverted).zip(suspects)), |(blocks, ((near, inverted), suspects))| {
            in_lanes!(Level::new(), simd => {
                for (quads, ((near, inverted), suspect)) in blocks.iter().zip(near.iter_mut().zip(inverted).zip(suspects)) {
                    four!(line => prefetch_item(quads, BLOCKS_AHEAD * LANES + 4 * line));
                    let lanes = Quads::gather(simd, sites, quads);
                    *near = lanes.have_near_ends();
                    *inverted = lanes.may_be_inverted();
                    *suspect = lanes.may_be_irregular();
                }
            });
        });
        mesh.near = near;
    }
}

/// Sixteen edges from `a` to `b`, with the apexes `c` on their left and `d` on their right. Each test gives a bit for
/// each edge. An overflow fails every comparison, which is the safe way.
pub(super) struct Quads<S: Simd> {
    /// The fields of the sites `a`, `c`, `b` and `d`.
    sites: [[Floats<S>; 4]; 4],
    squared_length: Floats<S>,
    /// Twice the areas of the triangles (a, d, c), (a, b, d) and (a, c, b).
    areas: [Floats<S>; 3],
    area_error: Floats<S>,
    /// Positive if the edge is irregular.
    conflict: Floats<S>,
    conflict_error: Floats<S>,
    is_finite: Mask<S>,
}

impl<S: Simd> Quads<S> {
    #[inline(always)]
    pub fn gather(simd: S, sites: &[Site], quads: &[[Vertex; 4]; LANES]) -> Self {
        let rows = bytemuck::cast_slice(sites);
        let [a, c, b, d] = four!(corner => gather_wrapping(simd, rows, #[inline(always)] |lane| quads[lane][corner]));
        let others = [b, c, d];
        let (x, y) = (three!(k => others[k][0] - a[0]), three!(k => others[k][1] - a[1]));
        let squares = three!(k => x[k].mul_add(x[k], y[k] * y[k]));
        let (own_weight, weights) = (a[2] * a[2], three!(k => others[k][2] * others[k][2]));
        let rises = three!(k => squares[k] - weights[k] + own_weight);
        let areas = three!(k => {
            let (first, second) = ((k + 2) % 3, (k + 1) % 3);
            x[first].mul_sub(y[second], y[first] * x[second])
        });
        let extent = squares[0] + squares[1] + squares[2];
        let area_error = extent.mul_add(ROUNDING, f32::MIN_POSITIVE);
        let far = a[0].mul_add(a[0], a[1] * a[1]);
        let rise_size = far
            .mul_add(HEIGHT_ROUNDING, extent + own_weight + weights[0] + weights[1] + weights[2]);
        Self {
            sites: [a, c, b, d],
            squared_length: squares[0],
            areas,
            area_error,
            conflict: rises[0].mul_add(areas[0], rises[1].mul_add(areas[1], rises[2] * areas[2])),
            conflict_error: area_error.mul_add(rise_size, f32::MIN_POSITIVE),
            is_finite: (extent * rise_size).simd_lt(1e37),
        }
    }

    #[inline(always)]
    fn may_be_inverted(&self) -> u16 {
        let [left, right] = two!(k => (self.areas[k + 1] + self.area_error).simd_lt(0.0));
        !(left & right).to_bitmask() as u16
    }

    #[inline(always)]
    pub fn may_be_irregular(&self) -> u16 {
        !((self.conflict + self.conflict_error).simd_lt(0.0) & self.is_finite).to_bitmask() as u16
    }

    /// The edges that are irregular, and whose flips leave two upright triangles. None may be inverted now.
    #[inline(always)]
    pub fn surely_flip(&self) -> u16 {
        let [first, left, right] = self.areas;
        let is_convex = first.simd_gt(self.area_error)
            & (self.area_error.mul_add(4.0, first + left + right)).simd_lt(0.0);
        (self.conflict.simd_gt(self.conflict_error) & is_convex & self.is_finite).to_bitmask()
            as u16
    }

    #[inline(always)]
    fn have_near_ends(&self) -> u16 {
        let reach = self.sites[0][2] + self.sites[2][2];
        self.squared_length.simd_lt(reach * reach * NEAR).to_bitmask() as u16
    }

    #[inline(always)]
    pub fn have_near_apexes(&self) -> u16 {
        let [_, c, _, d] = self.sites;
        let (x, y, reach) = (d[0] - c[0], d[1] - c[1], c[2] + d[2]);
        (x * x + y * y).simd_lt(reach * reach * NEAR).to_bitmask() as u16
    }
}

/// Sets the bit of a half's edge, in masks of sixteen edges.
#[inline(always)]
pub(super) fn mark(masks: &mut [u16], half: usize) {
    masks[half / 2 / LANES] |= 1 << (half / 2 % LANES);
}

/// The first half of each edge whose bit is set, in masks of sixteen edges.
#[inline(always)]
pub(super) fn for_each_edge(masks: &[u16], mut visit: impl FnMut(HalfEdge)) {
    let join = |four: &[u16]| four.iter().rev().fold(0, |bits, &it| bits << LANES | u64::from(it));
    let mut visit_four = |index: usize, bits: u64| {
        set_bits(bits).for_each(|it| visit(2 * (4 * LANES * index + it) as HalfEdge));
    };
    let (fours, rest) = masks.as_chunks::<4>();
    for (index, four) in fours.iter().enumerate() {
        visit_four(
            index,
            if cfg!(target_endian = "little") { bytemuck::cast(*four) } else { join(four) },
        );
    }
    visit_four(fours.len(), join(rest));
}

/// Lists what [`for_each_edge`] visits, counting from `first`. It mispredicts few branches where a few edges in a
/// hundred are set.
#[inline(always)]
pub(super) fn list_edges(masks: &[u16], first: HalfEdge, halves: &mut Vec<HalfEdge>) {
    const AT_ONCE: usize = 6;
    halves.clear();
    let (fours, rest) = masks.as_chunks::<4>();
    for (four, first) in fours.iter().zip((first..).step_by(8 * LANES)) {
        let mut bits = three!(k => u64::from(four[k + 1]) << (LANES * (k + 1)))
            .into_iter()
            .fold(u64::from(four[0]), |a, b| a | b);
        let end = halves.len() + bits.count_ones() as usize;
        while bits != 0 {
            halves.extend_from_slice(&[(); AT_ONCE].map(|()| {
                let half = first + 2 * bits.trailing_zeros();
                bits &= bits.wrapping_sub(1);
                half
            }));
        }
        halves.truncate(end);
    }
    for_each_edge(rest, |it| halves.push(first + (8 * LANES * fours.len()) as HalfEdge + it));
}
