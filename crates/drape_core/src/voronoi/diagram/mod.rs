//! The power diagram of a list of discs, kept from one step to the next.

mod cells;
mod mesh;
mod order;
mod overlaps;
mod predicates;
mod repair;
mod scan;
mod triangulation;

use bevy_math::{DVec2, Rect};
use mesh::{FRAME, Vertex};
use overlaps::Flood;
use repair::Repair;
use triangulation::{Outsider, Triangulation};

use super::detect::{
    Disc, LARGEST,
    site::{Crowd, Site},
};

/// Sites may spread to this many times their first extent before the frame must grow.
const ROOM_TO_SPREAD: f32 = 4.0;
/// Work for each vertex, after which the sites have mixed so far that their order no longer suits
/// the caches.
const WORK_BETWEEN_REBUILDS: usize = 400;

#[derive(Default)]
pub struct Diagram {
    triangulation: Triangulation,
    origin: DVec2,
    /// The vertex of each disc.
    vertices: Vec<Vertex>,
    /// The vertices whose discs are gone or not valid.
    absent: Vec<Outsider>,
    repair: Repair,
    flood: Flood,
    rebuilds: u64,
}

impl Diagram {
    /// Afterwards the cells are right throughout the discs' bounding box and `region`.
    pub fn update(&mut self, discs: &[Disc], region: Option<Rect>) {
        let (crowd, known) = (Crowd::of(discs), self.vertices.len());
        let is_worth_repairing = known > 0
            && (known / 2..2 * known).contains(&discs.len())
            && self.triangulation.work < WORK_BETWEEN_REBUILDS * known.max(1000)
            && !crowd.is_far_from(self.origin)
            && self.extent_of(region) <= self.triangulation.reach;
        if !is_worth_repairing || self.repair(discs).is_err() {
            self.origin = crowd.center;
            self.rebuild(discs, region);
        }
    }

    pub fn forget(&mut self) {
        self.vertices.clear();
    }

    pub fn rebuilds(&self) -> u64 {
        self.rebuilds
    }

    fn extent_of(&self, region: Option<Rect>) -> f32 {
        let corners = region.into_iter().flat_map(|it| [it.min, it.max]);
        let extents = corners.map(|it| (it.as_dvec2() - self.origin).abs().max_element() as f32);
        extents.fold(0.0, f32::max).min(8.0 * LARGEST)
    }

    fn rebuild(&mut self, discs: &[Disc], region: Option<Rect>) {
        let valid = discs.iter().zip(0..).filter(|(it, _)| it.is_valid());
        let mut items: Vec<_> =
            valid.map(|(disc, index)| (Site::new(disc, index, self.origin), index)).collect();
        let extents = items.iter().map(|(it, _)| it.x.abs().max(it.y.abs()) + it.radius);
        let extent = extents.fold(self.extent_of(region).max(f32::EPSILON), f32::max);
        self.triangulation.build(&mut items, ROOM_TO_SPREAD * extent);
        self.triangulation.work = 0;

        self.vertices.clear();
        self.vertices.resize(discs.len(), 0);
        for (&(_, disc), vertex) in items.iter().zip(FRAME..) {
            self.vertices[disc as usize] = vertex;
        }
        self.absent.clear();
        for (_, index) in discs.iter().zip(0..).filter(|(it, _)| !it.is_valid()) {
            self.vertices[index as usize] = self.add_absent(index);
        }
        self.rebuilds += 1;
    }

    /// Makes a vertex for a disc, outside the mesh.
    fn add_absent(&mut self, disc: u32) -> Vertex {
        let Triangulation { mesh, sites, discs, .. } = &mut self.triangulation;
        let vertex = sites.len() as Vertex;
        sites.push(Site::default());
        discs.push(disc);
        mesh.grow(sites.len());
        mesh.bring_edges(vertex);
        self.absent.push(Outsider { vertex, hint: vertex });
        vertex
    }
}
