//! Brings last step's triangulation up to date with the discs.
//!
//! Flips mend a mesh only if no triangle is inverted. So a site that the untangling had to put back is
//! taken out where it was, and inserted at its new place.

use super::{
    elements::Vertex,
    flips::Flips,
    kinetic::KineticTriangulation,
    masks::{list_edges, mark},
    motion::Motion,
    order::sort_by_place,
    scan::Scan,
    triangulation::{Detached, Triangulation},
    untangle::Untangler,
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
    untangler: Untangler,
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
        self.untangler.held.clear();
        self.untangler.held.extend(self.motion.gone());

        let triangulation = &mut kinetic.triangulation;
        self.scan.run(&mut triangulation.mesh, &triangulation.sites, jobs);
        let (previous, inverted) = (&self.motion.previous, &self.scan.inverted);
        if !self.untangler.run(triangulation, previous, inverted, size / VERTICES_PER_HELD) {
            return Err(NeedsRebuild);
        }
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
        self.untangler
            .held
            .iter()
            .for_each(|&it| prefetch_item(discs, triangulation.site(it).disc as usize));
        for &vertex in &self.untangler.held {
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
