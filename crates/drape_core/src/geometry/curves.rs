//! A curved surface through a cloth's particles: cubic Bézier triangles, as in PN triangles (Vlachos et al., 2001).
//!
//! The edge from `i` to `j` is `lerp(i, j, t) + t (1 - t) ((1 - t) bend(i, j) + t bend(j, i))`, where a *bend* is the
//! curve's tangent at that end less the chord. Tangents are differences of neighbouring particles, and do not come from
//! normals. So each point of the surface is a fixed [`Stencil`], a flat sheet stays flat, and a hem also curves within
//! the cloth's plane.

use std::f32::consts::PI;

use bevy_math::prelude::*;
use bevy_platform::collections::HashMap;

use super::{
    closest_point::closest_barycentric,
    csr::Csr,
    fan::{CORNER_TURN, Fan},
    stencil::Stencil,
};

/// What keeps a cloth's surface from being smooth, beyond its shape.
pub struct Features<'a> {
    /// Whether the artist shaded the edge between two particles hard.
    pub is_crease: &'a dyn Fn(u32, u32) -> bool,
    /// For each particle, whether any border through it has a corner there.
    pub is_corner: &'a [bool],
    pub is_pinned: &'a [bool],
}

pub struct Curves<'a> {
    positions: &'a [Vec3],
    fans: Csr<[u32; 2]>,
    /// The bend of each edge at its first end.
    bends: HashMap<[u32; 2], Stencil>,
}

/// A bend, as the particles around one end of an edge give it.
#[derive(Default)]
struct Estimate {
    bend: Stencil,
    /// There are particles before that end as well as after it.
    is_central: bool,
}

impl<'a> Curves<'a> {
    pub fn new(positions: &'a [Vec3], triangles: &[[u32; 3]], features: &Features) -> Self {
        let fans = Csr::fans(positions.len(), triangles);
        let mut estimates: HashMap<[u32; 2], Estimate> = HashMap::default();
        for center in 0..positions.len() as u32 {
            let fan = Fan { center, faces: fans.of(center), positions };
            let mut sharp = fan.ring();
            sharp.retain(|&end| fan.is_sharp(end) || (features.is_crease)(center, end));
            for faces in &sectors(fan.faces, &sharp) {
                for (end, estimate) in estimate_bends(&Fan { faces, ..fan }, &sharp, features) {
                    let known = estimates.entry([center, end]).or_default();
                    if !known.is_central {
                        *known = estimate;
                    }
                }
            }
        }
        // Equal bends make a parabola, which is the best curve where only one end knows its tangent.
        let bend_of = |(&[start, end], own): (&[u32; 2], &Estimate)| {
            let other = estimates.get(&[end, start]).filter(|it| it.is_central && !own.is_central);
            ([start, end], other.unwrap_or(own).bend.clone().pruned())
        };
        Self { positions, fans, bends: estimates.iter().map(bend_of).collect() }
    }

    /// Whether every edge is straight in any pose, as in a mesh that is shaded flat.
    pub fn is_faceted(&self) -> bool {
        self.bends.values().all(|it| it.0.is_empty())
    }

    /// The vector from a `point` of the triangles to the curved surface.
    pub fn bulge_at(&self, point: &Stencil) -> Stencil {
        let is_on_facet = point.0.len() <= 3
            && pairs_of(point).all(|[a, b]| self.bends.contains_key(&[a.0, b.0]));
        let nearest = (!is_on_facet).then(|| self.nearest_to(point));
        let mut bulge = Stencil::default();
        for [(start, near), (end, far)] in pairs_of(nearest.as_ref().unwrap_or(point)) {
            // The half shares out the middle control point, so that a quadratic surface is met exactly.
            let weight = near * far * (near + 0.5 * (1.0 - near - far));
            self.bends.get(&[start, end]).inspect(|it| bulge.add_scaled(it, weight));
        }
        bulge
    }

    /// The nearest point on the triangles around the particles of `point`, which need not share one.
    fn nearest_to(&self, point: &Stencil) -> Stencil {
        let place = point.applied_to(self.positions);
        let around = |&(it, _): &(u32, f32)| self.fans.of(it).iter().map(move |&[a, b]| [it, a, b]);
        let candidates = point.0.iter().flat_map(around).map(|corners| {
            let arms = corners.map(|it| (self.positions[it as usize] - place).into());
            let arms = Mat3::from_cols_array_2d(&arms);
            let weights = closest_barycentric(arms);
            ((arms * weights).length_squared(), corners.into_iter().zip(weights.to_array()))
        });
        candidates.min_by(|a, b| a.0.total_cmp(&b.0)).into_iter().flat_map(|it| it.1).collect()
    }
}

fn pairs_of(point: &Stencil) -> impl Iterator<Item = [(u32, f32); 2]> {
    point.0.iter().flat_map(|&a| point.0.iter().filter(move |b| b.0 != a.0).map(move |&b| [a, b]))
}

/// Groups the faces of a fan that are joined by edges other than those to `sharp`.
fn sectors(faces: &[[u32; 2]], sharp: &[u32]) -> Vec<Vec<[u32; 2]>> {
    let (mut left, mut sectors) = (faces.to_vec(), Vec::new());
    while let Some(first) = left.pop() {
        let (mut sector, mut visited) = (vec![first], 0);
        while let Some(&face) = sector.get(visited) {
            let joins = |end: &u32| face.contains(end) && !sharp.contains(end);
            sector.extend(left.extract_if(.., |it| it.iter().any(joins)));
            visited += 1;
        }
        sectors.push(sector);
    }
    sectors
}

/// The bend of each edge of a smooth `sector`, by its far end.
fn estimate_bends(sector: &Fan, sharp: &[u32], features: &Features) -> Vec<(u32, Estimate)> {
    let (center, ring, normal) = (sector.center, sector.ring(), sector.normal());
    let rim: Vec<u32> = ring.iter().copied().filter(|&it| sector.wings(it).count() == 1).collect();
    let angle_of = |&[a, b]: &[u32; 2]| sector.edge_to(a).angle_between(sector.edge_to(b));
    let has_smooth_rim = rim.len() == 2
        && !features.is_corner[center as usize]
        && (sector.faces.iter().map(angle_of).sum::<f32>() - PI).abs() < CORNER_TURN;

    // The deformation gradient is fitted to the ring by least squares. Unweighted, no short edge can magnify its noise.
    let (x, y) = normal.any_orthonormal_pair();
    let flat = |end: u32| Vec2::new(sector.edge_to(end).dot(x), sector.edge_to(end).dot(y));
    let moments = ring.iter().map(|&it| flat(it)).map(|it| Mat2::from_cols(it * it.x, it * it.y));
    let inverse = moments.sum::<Mat2>().inverse();

    let is_pinned = |it: u32| features.is_pinned[it as usize];
    let estimate = |end: u32| {
        let (mut bend, is_held) = (Stencil::default(), is_pinned(center) && is_pinned(end));
        let before = (has_smooth_rim && rim.contains(&end)).then(|| rim[0] ^ rim[1] ^ end);
        match before.filter(|&it| !is_held || is_pinned(it)) {
            Some(before) => {
                let [back, forth] = [before, end].map(|it| sector.edge_to(it).length());
                bend.add_edge(before, end, forth / (back + forth));
            }
            // Free cloth must not bend what is pinned.
            None if is_held || sharp.contains(&end) || !inverse.is_finite() => {
                return Estimate::default();
            }
            None => {
                let along = inverse * flat(end);
                ring.iter().for_each(|&it| bend.add_edge(center, it, along.dot(flat(it))));
            }
        }
        bend.add_edge(center, end, -1.0);
        Estimate { bend, is_central: rim.is_empty() || before.is_some() }
    };
    ring.iter().map(|&end| (end, estimate(end))).collect()
}
