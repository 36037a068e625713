//! Ties the vertices of a triangulation to discs that move, come and go.

use bevy_math::{DVec2, Rect};

use super::{
    elements::{FRAME, Vertex},
    triangulation::{Detached, Triangulation},
};
use crate::voronoi::primitives::{Disc, LARGEST, site::Site};

/// Sites may spread to this many times their first extent before the frame must grow.
const ROOM_TO_SPREAD: f32 = 4.0;

#[derive(Default)]
pub(super) struct KineticTriangulation {
    pub triangulation: Triangulation,
    /// The point of the world that sites are measured from.
    pub origin: DVec2,
    /// The vertex of each disc.
    pub vertices: Vec<Vertex>,
    /// The vertices whose discs are gone or not valid.
    pub absent: Vec<Detached>,
    /// The triangulation's work when it had last been built anew.
    pub work_at_rebuild: usize,
    /// No site is larger.
    pub greatest_radius: f32,
}

impl KineticTriangulation {
    /// How far `region` reaches from the origin along either axis.
    pub fn extent_of(&self, region: Option<Rect>) -> f32 {
        let corners = region.into_iter().flat_map(|it| [it.min, it.max]);
        let extents = corners.map(|it| (it.as_dvec2() - self.origin).abs().max_element() as f32);
        extents.fold(0.0, f32::max).min(8.0 * LARGEST)
    }

    pub fn rebuild(&mut self, discs: &[Disc], region: Option<Rect>) {
        let valid = discs.iter().zip(0..).filter(|(it, _)| it.is_valid());
        let mut items: Vec<_> =
            valid.map(|(disc, index)| Site::new(disc, index, self.origin)).collect();
        let extents = items.iter().map(|it| it.x.abs().max(it.y.abs()) + it.radius);
        let extent = extents.fold(self.extent_of(region).max(f32::EPSILON), f32::max);
        self.triangulation.build(&mut items, ROOM_TO_SPREAD * extent);
        self.work_at_rebuild = self.triangulation.work;
        self.greatest_radius = items.iter().map(|it| it.radius).fold(0.0, f32::max);

        self.vertices.clear();
        self.vertices.resize(discs.len(), 0);
        for (site, vertex) in items.iter().zip(FRAME..) {
            self.vertices[site.disc as usize] = vertex;
        }
        self.absent.clear();
        for (_, index) in discs.iter().zip(0..).filter(|(it, _)| !it.is_valid()) {
            self.vertices[index as usize] = self.add_absent(index);
        }
    }

    /// Makes a vertex for a disc, outside the mesh.
    pub fn add_absent(&mut self, disc: u32) -> Vertex {
        let Triangulation { mesh, sites, discs, .. } = &mut self.triangulation;
        let vertex = discs.len() as Vertex;
        discs.push(disc);
        sites.resize(discs.len().next_power_of_two(), Site::default());
        mesh.grow(discs.len());
        self.absent.push(Detached { vertex, hint: vertex });
        vertex
    }
}
