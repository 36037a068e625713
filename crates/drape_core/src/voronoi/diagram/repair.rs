//! Brings last step's triangulation up to date with the discs.
//!
//! Flips mend a mesh only if no triangle is inverted. So a site that inverts one is put back where
//! it was, taken out there, and inserted at its new place once the rest is regular again.

use fearless_simd::{Level, prelude::*};

use super::{
    kinetic::KineticTriangulation,
    mesh::{FRAME, HalfEdge, Vertex, twin},
    order::sort_by_place,
    predicates::orientation,
    scan::{examine, for_each_edge},
    triangulation::{Detached, Triangulation},
};
use crate::{
    simd::{lanes::*, prefetch::prefetch_item},
    voronoi::primitives::{Disc, site::Site},
};

/// A rebuild costs about as much as this much work for each vertex,
const WORK_OF_REBUILD: usize = 8;
/// or as taking out and inserting one vertex in this many.
const VERTICES_PER_HELD: usize = 4;
/// So few vertices are always repaired.
const LEAST_VERTICES: usize = 64;

/// How many flips, sites and blocks of edges ahead to ask for memory.
const FLIPS_AHEAD: usize = 6;
const SITES_AHEAD: usize = 48;
const BLOCKS_AHEAD: usize = 16;
/// The suspects that start each series of waves. What they touch stays in the cache until it ends.
const SUSPECTS_PER_SERIES: usize = 256;

/// Building anew is cheaper, or the frame is too small.
pub(super) struct NeedsRebuild;

#[derive(Default)]
pub(super) struct Repair {
    /// The sites of the last step.
    previous: Vec<Site>,
    /// The vertices that stay at their previous sites until they are taken out.
    held: Vec<Vertex>,
    inverted_masks: Vec<u16>,
    suspect_masks: Vec<u16>,
    /// Triangles to test for inversion, or edges to mend.
    halves: Vec<HalfEdge>,
    wave: Vec<HalfEdge>,
    arrivals: Vec<(Site, Detached)>,
    /// The repair gives up when the triangulation's work passes this.
    work_limit: usize,
}

impl Repair {
    pub fn run(
        &mut self,
        kinetic: &mut KineticTriangulation,
        discs: &[Disc],
    ) -> Result<(), NeedsRebuild> {
        for index in kinetic.vertices.len()..discs.len() {
            let vertex = kinetic.add_absent(index as u32);
            kinetic.vertices.push(vertex);
        }
        let size = kinetic.vertices.len().max(LEAST_VERTICES);
        self.work_limit = kinetic.triangulation.work + WORK_OF_REBUILD * size;
        self.move_sites(kinetic, discs)?;

        let KineticTriangulation { triangulation, absent, .. } = kinetic;
        in_lanes!(Level::new(), simd => self.scan(simd, triangulation));
        self.hold_back_inverters(triangulation, size / VERTICES_PER_HELD)?;
        for vertex in self.held.drain(..) {
            absent.push(Detached { vertex, hint: triangulation.remove(vertex) });
        }
        // Those that the flips bury need no second try in this step.
        absent.append(&mut triangulation.buried);
        in_lanes!(Level::new(), simd => self.flip_suspects(simd, triangulation))?;
        self.insert_detached(kinetic, discs)
    }

    fn move_sites(
        &mut self,
        kinetic: &mut KineticTriangulation,
        discs: &[Disc],
    ) -> Result<(), NeedsRebuild> {
        let Triangulation { sites, discs: indices, mesh, reach, .. } = &mut kinetic.triangulation;
        let Self { previous, held, .. } = self;
        std::mem::swap(sites, previous);
        sites.resize(previous.len(), Site::default());
        sites[..FRAME as usize].copy_from_slice(&previous[..FRAME as usize]);
        held.clear();
        let (origin, reach) = (kinetic.origin, *reach);
        kinetic.greatest_radius = 0.0;
        for (vertex, (site, &index)) in
            sites.iter_mut().zip(&*indices).enumerate().skip(FRAME as usize)
        {
            prefetch_item(discs, indices.get(vertex + SITES_AHEAD).map_or(0, |&it| it as usize));
            if let Some(disc) = discs.get(index as usize).filter(|it| it.is_valid()) {
                *site = Site::new(disc, index, origin);
                kinetic.greatest_radius = kinetic.greatest_radius.max(site.radius);
                if site.x.abs() + site.radius > reach || site.y.abs() + site.radius > reach {
                    return Err(NeedsRebuild);
                }
            } else if mesh.contains(vertex as Vertex) {
                *site = previous[vertex];
                held.push(vertex as Vertex);
            }
        }
        Ok(())
    }

    /// Tries every vertex that is not in the mesh and has a disc.
    fn insert_detached(
        &mut self,
        kinetic: &mut KineticTriangulation,
        discs: &[Disc],
    ) -> Result<(), NeedsRebuild> {
        let Self { arrivals, work_limit, .. } = self;
        let KineticTriangulation { triangulation, absent, origin, .. } = kinetic;
        arrivals.clear();
        absent.retain(|&detached| {
            let index = triangulation.discs[detached.vertex as usize];
            let disc = discs.get(index as usize).filter(|it| it.is_valid());
            arrivals.extend(disc.map(|it| (Site::new(it, index, *origin), detached)));
            disc.is_none()
        });
        sort_by_place(arrivals);
        let mut last = 0;
        for &(site, Detached { vertex, hint }) in &*arrivals {
            triangulation.sites[vertex as usize] = site;
            let distance = |it: Vertex| triangulation.site(it).distance_squared(site);
            let is_better = triangulation.mesh.contains(hint) && distance(hint) < distance(last);
            last = triangulation.insert(vertex, if is_better { hint } else { last });
            if triangulation.work > *work_limit {
                return Err(NeedsRebuild);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn scan<S: Simd>(&mut self, simd: S, triangulation: &mut Triangulation) {
        let Triangulation { mesh, sites, .. } = triangulation;
        let mut near = std::mem::take(&mut mesh.near);
        self.inverted_masks.resize(near.len(), 0);
        self.suspect_masks.resize(near.len(), 0);
        let masks = near.iter_mut().zip(&mut self.inverted_masks).zip(&mut self.suspect_masks);
        for (quads, ((near, inverted), suspect)) in
            mesh.quads().as_chunks::<LANES>().0.iter().zip(masks)
        {
            (0..LANES).step_by(4).for_each(|it| prefetch_item(quads, BLOCKS_AHEAD * LANES + it));
            let found = examine(simd, sites, quads);
            (*near, *inverted, *suspect) = (found.near, found.inverted, found.suspect);
        }
        mesh.near = near;
    }

    /// Puts sites back until no triangle is inverted. This ends, because a triangle whose corners are all
    /// put back is upright.
    fn hold_back_inverters(
        &mut self,
        triangulation: &mut Triangulation,
        most_held: usize,
    ) -> Result<(), NeedsRebuild> {
        let Triangulation { mesh, sites, .. } = triangulation;
        self.halves.clear();
        for_each_edge(&self.inverted_masks, |half| {
            if mesh.is_inner(half) {
                self.halves.extend([half, twin(half)]);
            }
        });
        while let Some(half) = self.halves.pop() {
            let corners = [mesh.origin(half), mesh.target(half), mesh.apex(half)];
            let [a, b, c] = corners.map(|it| sites[it as usize]);
            if orientation(a, b, c) > 0.0 {
                continue;
            }
            let travel = |vertex: Vertex| {
                let (from, to) =
                    (self.previous[vertex as usize].point(), sites[vertex as usize].point());
                (to[0] - from[0]).abs() + (to[1] - from[1]).abs()
            };
            let further = |a: Vertex, b: Vertex| if travel(b) > travel(a) { b } else { a };
            let vertex = further(further(corners[0], corners[1]), corners[2]);
            sites[vertex as usize] = self.previous[vertex as usize];
            self.held.push(vertex);
            self.halves.extend(mesh.spokes(vertex));
            if self.held.len() > most_held {
                return Err(NeedsRebuild);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn flip_suspects<S: Simd>(
        &mut self,
        simd: S,
        triangulation: &mut Triangulation,
    ) -> Result<(), NeedsRebuild> {
        self.halves.clear();
        for_each_edge(&self.suspect_masks, |half| self.halves.push(half));
        self.halves.append(&mut triangulation.suspects);
        for series in self.halves.chunks(SUSPECTS_PER_SERIES) {
            self.wave.clear();
            self.wave.extend(series);
            while !self.wave.is_empty() {
                legalize_all(triangulation, &self.wave);
                if triangulation.work > self.work_limit {
                    return Err(NeedsRebuild);
                }
                sift_suspects(simd, triangulation, &mut self.wave);
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn legalize_all(triangulation: &mut Triangulation, halves: &[HalfEdge]) {
    for (index, &half) in halves.iter().enumerate() {
        if let Some(&later) = halves.get(index + 2 * FLIPS_AHEAD) {
            let Triangulation { mesh, sites, .. } = &*triangulation;
            mesh.prefetch_edge(later);
            mesh.prefetch_around(halves[index + FLIPS_AHEAD]);
            mesh.quad(halves[index + FLIPS_AHEAD])
                .into_iter()
                .for_each(|it| prefetch_item(sites, it as usize));
        }
        triangulation.legalize(half);
    }
}

/// Takes the suspects that one wave of flips left, and keeps those for the next that need an exact test.
#[inline(always)]
fn sift_suspects<S: Simd>(simd: S, triangulation: &mut Triangulation, wave: &mut Vec<HalfEdge>) {
    let Triangulation { mesh, sites, suspects, .. } = triangulation;
    wave.clear();
    // Zero is an edge of the frame, which is never mended.
    suspects.resize(suspects.len().next_multiple_of(LANES), 0);
    for halves in suspects.as_chunks::<LANES>().0 {
        let quads: [_; LANES] = std::array::from_fn(|lane| mesh.quads()[halves[lane] as usize / 2]);
        let found = examine(simd, sites, &quads);
        wave.extend(set_bits(found.suspect.into()).map(|lane| halves[lane]).filter(|&it| it != 0));
    }
    suspects.clear();
}
