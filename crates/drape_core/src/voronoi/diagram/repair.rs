//! Brings last step's triangulation up to date with the discs.
//!
//! Flips mend a mesh only if no triangle is inverted. So a site that inverts one is put back where
//! it was, taken out there, and inserted at its new place once the rest is regular again.

use super::{
    elements::{HalfEdge, Vertex, twin},
    flips::Flips,
    kinetic::KineticTriangulation,
    laps::Laps,
    masks::{list_edges, mark},
    motion::Motion,
    order::sort_by_place,
    predicates::orientation,
    scan::Scan,
    triangulation::{Detached, Triangulation},
};
use crate::{
    simd::prefetch::prefetch_item,
    voronoi::primitives::{Disc, Jobs, site::Site},
};

/// A rebuild costs about as much as this much work for each vertex,
const WORK_OF_REBUILD: usize = 8;
/// or as taking out and inserting one vertex in this many.
const VERTICES_PER_HELD: usize = 4;
/// So few vertices are always repaired.
const LEAST_VERTICES: usize = 64;

/// Building anew is cheaper, or the frame is too small.
pub(super) struct NeedsRebuild;

#[derive(Default)]
pub(super) struct Repair {
    motion: Motion,
    scan: Scan,
    flips: Flips,
    /// The vertices that stay at their previous sites until they are taken out.
    held: Vec<Vertex>,
    /// Triangles to test for inversion.
    halves: Vec<HalfEdge>,
    laps: Laps,
    arrivals: Vec<(Site, Detached)>,
    /// The repair gives up when the triangulation's work passes this.
    work_limit: usize,
}

impl Repair {
    pub fn run(
        &mut self,
        kinetic: &mut KineticTriangulation,
        discs: &[Disc],
        jobs: Jobs,
    ) -> Result<(), NeedsRebuild> {
        for index in kinetic.vertices.len()..discs.len() {
            let vertex = kinetic.add_absent(index as u32);
            kinetic.vertices.push(vertex);
        }
        let size = kinetic.vertices.len().max(LEAST_VERTICES);
        self.work_limit = kinetic.triangulation.work + WORK_OF_REBUILD * size;
        if !self.motion.run(kinetic, discs, jobs) {
            return Err(NeedsRebuild);
        }
        self.held.clear();
        self.held.extend(self.motion.gone());

        let triangulation = &mut kinetic.triangulation;
        self.scan.run(&mut triangulation.mesh, &triangulation.sites, jobs);
        self.hold_back_inverters(triangulation, size / VERTICES_PER_HELD)?;
        self.replace_held(kinetic, discs);
        let KineticTriangulation { triangulation, absent, .. } = kinetic;
        // Those that the flips bury need no second try in this step.
        absent.append(&mut triangulation.buried);
        self.flip_suspects(triangulation, jobs)?;
        self.insert_detached(kinetic, discs)
    }

    /// Takes the held vertices out. Most have not gone far, and go back in while the cache holds their triangles.
    fn replace_held(&mut self, kinetic: &mut KineticTriangulation, discs: &[Disc]) {
        let KineticTriangulation { triangulation, absent, origin, .. } = kinetic;
        self.held.iter().for_each(|&it| prefetch_item(discs, triangulation.site(it).disc as usize));
        for &vertex in &self.held {
            let (hint, index) = (triangulation.remove(vertex), triangulation.site(vertex).disc);
            let is_back =
                discs.get(index as usize).filter(|it| it.is_valid()).is_some_and(|disc| {
                    triangulation.sites[vertex as usize] = Site::new(disc, index, *origin);
                    triangulation.insert_nearby(vertex, hint)
                });
            if !is_back {
                absent.push(Detached { vertex, hint });
            }
        }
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
        sort_by_place(arrivals, |it| it.0);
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

    /// Puts sites back until no triangle is inverted. This ends, because a triangle whose corners are all
    /// put back is upright.
    fn hold_back_inverters(
        &mut self,
        triangulation: &mut Triangulation,
        most_held: usize,
    ) -> Result<(), NeedsRebuild> {
        let Triangulation { mesh, sites, .. } = triangulation;
        let Self { motion: Motion { previous, .. }, scan, held, halves, laps, .. } = self;
        list_edges(&scan.inverted, 0, halves);
        halves.iter().for_each(|&it| mesh.prefetch_edge(it));
        halves.retain(|&it| mesh.is_inner(it));
        for index in 0..halves.len() {
            halves.push(twin(halves[index]));
        }
        for &half in &*halves {
            for vertex in [mesh.origin(half), mesh.apex(half)] {
                prefetch_item(sites, vertex as usize);
                prefetch_item(previous, vertex as usize);
            }
        }
        while !halves.is_empty() {
            let first_new = held.len();
            for half in halves.drain(..) {
                let corners = [mesh.origin(half), mesh.target(half), mesh.apex(half)];
                let [a, b, c] = corners.map(|it| sites[it as usize]);
                if orientation(a, b, c) > 0.0 {
                    continue;
                }
                let travel = |vertex: Vertex| {
                    let (from, to) =
                        (previous[vertex as usize].point(), sites[vertex as usize].point());
                    (to[0] - from[0]).abs() + (to[1] - from[1]).abs()
                };
                let further = |a: Vertex, b: Vertex| if travel(b) > travel(a) { b } else { a };
                let vertex = further(further(corners[0], corners[1]), corners[2]);
                sites[vertex as usize] = previous[vertex as usize];
                mesh.prefetch_spoke(vertex);
                held.push(vertex);
                if held.len() > most_held {
                    return Err(NeedsRebuild);
                }
            }
            laps.start(mesh, &held[first_new..]);
            laps.run(mesh, sites, |_, spoke| halves.push(spoke));
        }
        Ok(())
    }

    fn flip_suspects(
        &mut self,
        triangulation: &mut Triangulation,
        jobs: Jobs,
    ) -> Result<(), NeedsRebuild> {
        let masks = &mut self.scan.suspects;
        triangulation.suspects.drain(..).for_each(|it| mark(masks, it as usize));
        self.flips.run(triangulation, masks, self.work_limit, jobs);
        // Burying a site changes edges in any region.
        list_edges(masks, 0, &mut triangulation.suspects);
        while triangulation.work <= self.work_limit {
            let Some(half) = triangulation.suspects.pop() else { return Ok(()) };
            triangulation.legalize(half);
        }
        Err(NeedsRebuild)
    }
}
