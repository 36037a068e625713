//! Goes round many vertices at once. Each spoke is a cache miss that leads to the next, so one lap after another
//! would wait for them one at a time.

use super::{
    elements::{HalfEdge, Vertex},
    mesh::Mesh,
};
use crate::{simd::prefetch::prefetch_item, voronoi::primitives::site::Site};

#[derive(Default)]
pub(super) struct Laps {
    /// The next spoke of each lap that has not ended.
    spokes: Vec<HalfEdge>,
    /// The spokes of the last round, whose targets' sites are on their way.
    passed: Vec<HalfEdge>,
}

impl Laps {
    pub fn start(&mut self, mesh: &Mesh, vertices: &[Vertex]) {
        self.spokes.extend(
            vertices.iter().map(|&it| mesh.spoke(it)).inspect(|&it| mesh.prefetch_edge(it)),
        );
    }

    /// Calls `visit` for each spoke of each vertex, with that vertex.
    #[inline(always)]
    pub fn run(&mut self, mesh: &Mesh, sites: &[Site], mut visit: impl FnMut(Vertex, HalfEdge)) {
        while !self.spokes.is_empty() {
            self.spokes.retain_mut(|spoke| {
                self.passed.push(*spoke);
                prefetch_item(sites, mesh.target(*spoke) as usize);
                *spoke = mesh.turn(*spoke);
                mesh.prefetch_edge(*spoke);
                *spoke != mesh.spoke(mesh.origin(self.passed[self.passed.len() - 1]))
            });
        }
        self.passed.drain(..).for_each(|it| visit(mesh.origin(it), it));
    }
}
