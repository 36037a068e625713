//! Answers questions about cells, from the discs themselves and not their sites.

use std::collections::VecDeque;

use bevy_math::{DVec2, Rect};

use super::{
    elements::{FRAME, Vertex},
    power_diagram::Diagram,
};
use crate::voronoi::primitives::Disc;

/// Edges shorter than this share of the radius are rounding: four cells that meet at a point.
const LEAST_EDGE: f64 = 1e-9;
/// A cut is looked for among this many corners after the last one. Only the bounds' corners can lie between.
const CORNERS_SEARCHED: usize = 16;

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
        let mut polygon = VecDeque::with_capacity(16);
        polygon.extend(
            [min, DVec2::new(max.x, min.y), max, DVec2::new(min.x, max.y)].map(|it| (it, None)),
        );
        for neighbor in self.kinetic.triangulation.mesh.neighbors(vertex) {
            let other = self.kinetic.triangulation.discs[neighbor as usize];
            let axis = disc.radical_axis(&discs[other as usize], || DVec2::X);
            clip(&mut polygon, other, |point| axis.normal.dot(point) - axis.distances[0]);
        }
        let least = (LEAST_EDGE * disc.radius).max(1e-14 * min.abs().max(max.abs()).max_element());
        let long_edges =
            edges(polygon.make_contiguous()).filter(|(start, end)| start.0.distance(*end) > least);
        let corners: Vec<_> =
            long_edges.map(|((point, across), _)| (point + disc.center, across)).collect();
        if corners.len() < 3 { Vec::new() } else { corners }
    }

    /// The disc whose cell holds `point`. It walks downhill in power from the best of a sample.
    pub fn owner(&self, discs: &[Disc], point: DVec2) -> Option<u32> {
        let (mesh, indices) = (&self.kinetic.triangulation.mesh, &self.kinetic.triangulation.discs);
        let power = |it: Vertex| discs[indices[it as usize] as usize].power(point);
        let by_power = |a: &Vertex, b: &Vertex| power(*a).total_cmp(&power(*b));
        let stride = (indices.len() as f32).powf(2.0 / 3.0) as usize / 4 + 1;
        let sample =
            (FRAME..indices.len() as Vertex).step_by(stride).filter(|&it| mesh.contains(it));
        let mut owner = sample.chain(mesh.neighbors(0).take(1)).min_by(by_power)?;
        while let Some(better) =
            mesh.neighbors(owner).min_by(by_power).filter(|&it| power(it) < power(owner))
        {
            owner = better;
        }
        Some(indices[owner as usize])
    }
}

/// Cuts off what is `beyond` the edge with `neighbor`, and turns the polygon to start where that edge ends. Neighbours
/// must come anticlockwise. Each cut then starts near the last, so a cell of thousands of sides takes linear time.
fn clip(polygon: &mut VecDeque<Corner>, neighbor: u32, beyond: impl Fn(DVec2) -> f64) {
    let Some(cut) = polygon.iter().take(CORNERS_SEARCHED).position(|it| beyond(it.0) > 0.0) else {
        return;
    };
    polygon.rotate_left(cut);
    let (mut first, mut last) = (polygon[0], polygon[0]);
    while let Some(corner) = polygon.pop_front_if(|it| beyond(it.0) > 0.0) {
        last = corner;
    }
    while let Some(corner) = polygon.pop_back_if(|it| beyond(it.0) > 0.0) {
        first = corner;
    }
    let crossing =
        |from: DVec2, to: DVec2| from.lerp(to, beyond(from) / (beyond(from) - beyond(to)));
    if let (Some(&before), Some(&after)) = (polygon.back(), polygon.front()) {
        polygon.push_back((crossing(before.0, first.0), Some(neighbor)));
        polygon.push_front((crossing(last.0, after.0), last.1));
    }
}

/// Each corner, with the point at which its edge ends.
fn edges(polygon: &[Corner]) -> impl Iterator<Item = (Corner, DVec2)> {
    polygon.iter().zip(polygon.iter().cycle().skip(1)).map(|(&start, end)| (start, end.0))
}
