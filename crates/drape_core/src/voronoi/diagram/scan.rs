//! Tests edges sixteen at a time in `f32`, which leaves few for exact tests.

use fearless_simd::{Level, prelude::*};

use super::{elements::Vertex, masks::MASKS_PER_JOB, mesh::Mesh};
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
/// How many blocks of edges, and how many sites, ahead to ask for memory.
const BLOCKS_AHEAD: usize = 16;
const SITES_AHEAD: usize = 2048;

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
        let parts = blocks.zip(nears.zip(inverted).zip(suspects)).enumerate();
        jobs.each(parts, |(job, (blocks, ((near, inverted), suspects)))| {
            let (near, inverted, suspects) = (
                &mut near[..blocks.len()],
                &mut inverted[..blocks.len()],
                &mut suspects[..blocks.len()],
            );
            in_lanes!(Level::new(), simd => {
                for (index, quads) in blocks.iter().enumerate() {
                    four!(line => prefetch_item(quads, BLOCKS_AHEAD * LANES + 4 * line));
                    // Each vertex has three edges, numbered after it.
                    let vertex = (job * MASKS_PER_JOB + index) * LANES / 3;
                    two!(line => prefetch_item(sites, vertex + SITES_AHEAD + 4 * line));
                    let lanes = Quads::gather(simd, sites, quads);
                    near[index] = lanes.have_near_ends();
                    inverted[index] = lanes.may_be_inverted();
                    suspects[index] = lanes.may_be_irregular();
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
        // The least extent covers products that underflow.
        let extent = (squares[0] + squares[1]) + (squares[2] + f32::MIN_POSITIVE / ROUNDING);
        let far = a[0].mul_add(a[0], a[1] * a[1]);
        let rise_size = extent
            + ((weights[0] + weights[1]) + far.mul_add(HEIGHT_ROUNDING, own_weight + weights[2]));
        Self {
            sites: [a, c, b, d],
            squared_length: squares[0],
            areas,
            area_error: extent * ROUNDING,
            conflict: rises[0].mul_add(areas[0], rises[1].mul_add(areas[1], rises[2] * areas[2])),
            // This product is greater than any sum in the conflict, and so overflows if one does.
            conflict_error: (extent * rise_size).mul_add(ROUNDING, f32::MIN_POSITIVE),
        }
    }

    #[inline(always)]
    fn may_be_inverted(&self) -> u16 {
        !(self.areas[1].max(self.areas[2]) + self.area_error).simd_lt(0.0).to_bitmask() as u16
    }

    #[inline(always)]
    pub fn may_be_irregular(&self) -> u16 {
        !(-self.conflict).simd_gt(self.conflict_error).to_bitmask() as u16
    }

    /// The edges that are irregular, and whose flips leave two upright triangles. None may be inverted now.
    #[inline(always)]
    pub fn surely_flip(&self) -> u16 {
        let [first, left, right] = self.areas;
        let is_convex = first.simd_gt(self.area_error)
            & self.area_error.mul_add(4.0, first + left + right).simd_lt(0.0);
        (self.conflict.simd_gt(self.conflict_error) & is_convex).to_bitmask() as u16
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
