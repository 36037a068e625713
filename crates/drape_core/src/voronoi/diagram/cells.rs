//! Answers questions about cells, from the discs themselves and not their sites.

use bevy_math::{DVec2, Rect};

use super::{
    elements::{FRAME, Vertex},
    power_diagram::Diagram,
};
use crate::voronoi::primitives::Disc;

/// Edges shorter than this share of the radius are rounding: four cells that meet at a point.
const LEAST_EDGE: f64 = 1e-9;

/// A corner of a cell, and the disc across the edge that starts there: `None` at the bounds.
pub(crate) type Corner = (DVec2, Option<u32>);

impl Diagram {
    /// The part of a disc's cell that is within `bounds`, anticlockwise. It may be empty.
    pub fn cell(&self, discs: &[Disc], index: u32, bounds: Rect) -> Vec<Corner> {
        let (vertex, disc) = (self.kinetic.vertices[index as usize], discs[index as usize]);
        if !self.kinetic.triangulation.mesh.contains(vertex) {
            return Vec::new();
        }
        let (min, max) = (bounds.min.as_dvec2() - disc.center, bounds.max.as_dvec2() - disc.center);
        let mut polygon = Vec::with_capacity(16);
        polygon.extend(
            [min, DVec2::new(max.x, min.y), max, DVec2::new(min.x, max.y)].map(|it| (it, None)),
        );
        let mut clipped = Vec::with_capacity(16);
        for neighbor in self.kinetic.triangulation.mesh.neighbors(vertex) {
            let other = self.kinetic.triangulation.discs[neighbor as usize];
            let axis = disc.radical_axis(&discs[other as usize], || DVec2::X);
            let beyond = |point: DVec2| axis.normal.dot(point) - axis.distances[0];
            for (start, end) in edges(&polygon) {
                let (from, to) = (beyond(start.0), beyond(end));
                if from <= 0.0 {
                    clipped.push(start);
                }
                if (from <= 0.0) != (to <= 0.0) {
                    let across = if from <= 0.0 { Some(other) } else { start.1 };
                    clipped.push((start.0.lerp(end, from / (from - to)), across));
                }
            }
            std::mem::swap(&mut polygon, &mut clipped);
            clipped.clear();
        }
        let least = (LEAST_EDGE * disc.radius).max(1e-14 * min.abs().max(max.abs()).max_element());
        let long_edges = edges(&polygon).filter(|(start, end)| start.0.distance(*end) > least);
        clipped.extend(long_edges.map(|((point, across), _)| (point + disc.center, across)));
        if clipped.len() < 3 { Vec::new() } else { clipped }
    }

    /// The disc whose cell holds `point`. It walks downhill in power from the best of a sample.
    pub fn owner(&self, discs: &[Disc], point: DVec2) -> Option<u32> {
        let (mesh, indices) = (&self.kinetic.triangulation.mesh, &self.kinetic.triangulation.discs);
        let power = |it: Vertex| discs[indices[it as usize] as usize].power(point);
        let by_power = |a: &Vertex, b: &Vertex| power(*a).total_cmp(&power(*b));
        let stride = (indices.len() as f32).powf(2.0 / 3.0) as usize / 4 + 1;
        let sample =
            (FRAME..indices.len() as Vertex).step_by(stride).filter(|&it| mesh.contains(it));
        let mut owner = sample.chain(mesh.neighbors(0)).min_by(by_power)?;
        while let Some(better) =
            mesh.neighbors(owner).min_by(by_power).filter(|&it| power(it) < power(owner))
        {
            owner = better;
        }
        Some(indices[owner as usize])
    }
}

/// Each corner, with the point at which its edge ends.
fn edges(polygon: &[Corner]) -> impl Iterator<Item = (Corner, DVec2)> {
    polygon.iter().zip(polygon.iter().cycle().skip(1)).map(|(&start, end)| (start, end.0))
}
