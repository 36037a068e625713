//! Moves the sites to where their discs are now.

use bevy_math::DVec2;
use fearless_simd::{Level, prelude::*, u32x16};

use super::{
    elements::{FRAME, Vertex},
    kinetic::KineticTriangulation,
    mesh::Mesh,
    triangulation::Triangulation,
};
use crate::{
    simd::{
        lanes::*,
        prefetch::{Address, prefetch_item},
    },
    voronoi::primitives::{
        Disc, Jobs, LARGEST,
        rows::to_rows,
        site::{Site, padded_radius},
    },
};

const SITES_PER_JOB: usize = 4096;
/// How many sites ahead to ask for memory.
const SITES_AHEAD: usize = 64;

#[derive(Default)]
pub(super) struct Motion {
    /// The sites of the last step.
    pub previous: Vec<Site>,
    /// One for each job.
    outcomes: Vec<Outcome>,
}

#[derive(Default)]
struct Outcome {
    /// The vertices of the mesh whose discs are gone or not valid. They keep their previous sites.
    gone: Vec<Vertex>,
    greatest_radius: f32,
    has_left_frame: bool,
}

/// What all jobs read.
struct Mover<'a> {
    discs: &'a [Disc],
    /// The disc of each vertex.
    indices: &'a [u32],
    previous: &'a [Site],
    mesh: &'a Mesh,
    origin: DVec2,
    reach: f32,
}

impl Motion {
    /// Gives whether all sites are still within reach.
    pub fn run(&mut self, kinetic: &mut KineticTriangulation, discs: &[Disc], jobs: Jobs) -> bool {
        let Triangulation { sites, discs: indices, mesh, reach, .. } = &mut kinetic.triangulation;
        let Self { previous, outcomes } = self;
        std::mem::swap(sites, previous);
        sites.resize(previous.len(), Site::default());
        outcomes.resize_with(indices.len().div_ceil(SITES_PER_JOB), Outcome::default);
        let mover = Mover { discs, indices, previous, mesh, origin: kinetic.origin, reach: *reach };
        let parts = sites[..indices.len()].chunks_mut(SITES_PER_JOB).zip(outcomes.iter_mut());
        jobs.each(parts.enumerate(), |(job, (sites, outcome))| {
            outcome.gone.clear();
            (outcome.greatest_radius, outcome.has_left_frame) = (0.0, false);
            in_lanes!(Level::new(), simd => mover.move_all(simd, job * SITES_PER_JOB, sites, outcome));
        });
        kinetic.greatest_radius = outcomes.iter().map(|it| it.greatest_radius).fold(0.0, f32::max);
        !outcomes.iter().any(|it| it.has_left_frame)
    }

    /// The vertices of the mesh that have lost their discs.
    pub fn gone(&self) -> impl Iterator<Item = Vertex> {
        self.outcomes.iter().flat_map(|it| it.gone.iter().copied())
    }
}

impl Mover<'_> {
    /// Takes sixteen sites at a time where their discs are plainly valid and within reach.
    #[inline(always)]
    fn move_all<S: Simd>(&self, simd: S, first: usize, sites: &mut [Site], outcome: &mut Outcome) {
        let Self { discs, origin, .. } = *self;
        let Some(last) = discs.len().checked_sub(1) else {
            return self.move_each(first, sites, outcome);
        };
        let limit = self.reach.min(0.99 * LARGEST - origin.abs().max_element() as f32);
        let (blocks, rest) = sites.as_chunks_mut::<LANES>();
        let (mut greatest, indices) = (Floats::splat(simd, 0.0), &self.indices[first..]);
        for (block, (sites, own)) in
            blocks.iter_mut().zip(indices.as_chunks::<LANES>().0).enumerate()
        {
            if let Some(later) =
                indices.get(block * LANES + SITES_AHEAD..).and_then(<[_]>::first_chunk::<LANES>)
            {
                for &index in later {
                    // A quarter of the discs lie across two cache lines.
                    two!(end => Address::of(discs).prefetch_part(simd, index as usize, 16 * end..16 * end + 8));
                }
            }
            four!(line => prefetch_item(sites, 2 * SITES_AHEAD + 4 * line));
            let mut fields = [[0.0; LANES]; 3];
            for (lane, &index) in own.iter().enumerate() {
                let Disc { center, radius } = discs[(index as usize).min(last)];
                fields[0][lane] = (center.x - origin.x) as f32;
                fields[1][lane] = (center.y - origin.y) as f32;
                fields[2][lane] = radius as f32;
            }
            let [x, y, radius] = three!(k => Floats::load_array(simd, fields[k]));
            let (own, padded) =
                (u32x16::load_array_ref(simd, own), padded_radius(x.abs() + y.abs(), radius));
            let is_within = (x.abs() + padded).simd_le(limit) & (y.abs() + padded).simd_le(limit);
            if (is_within & radius.simd_gt(0.0) & own.simd_le(last as u32)).all_true() {
                greatest = greatest.max(padded);
                to_rows(
                    [x, y, padded, own.bitcast()],
                    #[inline(always)]
                    |lane, row| sites[lane] = bytemuck::cast(row),
                );
            } else {
                self.move_each(first + block * LANES, sites, outcome);
            }
        }
        outcome.greatest_radius = outcome.greatest_radius.max(greatest.reduce_max());
        self.move_each(first + blocks.len() * LANES, rest, outcome);
    }

    #[inline(never)]
    fn move_each(&self, first: usize, sites: &mut [Site], outcome: &mut Outcome) {
        for (site, vertex) in sites.iter_mut().zip(first..) {
            let index = self.indices[vertex];
            if let Some(disc) = self.discs.get(index as usize).filter(|it| it.is_valid()) {
                *site = Site::new(disc, index, self.origin);
                outcome.greatest_radius = outcome.greatest_radius.max(site.radius);
                outcome.has_left_frame |= site.x.abs().max(site.y.abs()) + site.radius > self.reach;
            } else {
                *site = self.previous[vertex];
                if vertex as Vertex >= FRAME && self.mesh.contains(vertex as Vertex) {
                    outcome.gone.push(vertex as Vertex);
                }
            }
        }
    }
}
