//! The rest data of each constraint.
//!
//! A triangle's edge `k` runs from corner `k` to corner `k + 1`, and wing `k` is the far corner of
//! the triangle across that edge:
//!
//! ```text
//!   wing 2 --- 2 --- wing 1
//!        \   /   \   /
//!          0 ----- 1
//!            \   /
//!           wing 0
//! ```

use bevy_math::{DVec2, DVec3, prelude::*};

use crate::geometry::{Csr, wave};

/// The cosine of 170°. A triangle with a wider angle turns inside out at under 0.4% of strain,
/// which its hinges would take for half a turn of bending and never come to rest. So it has none.
const WIDEST_HINGED_COSINE: f64 = -0.985;
/// In radians for each metre of an edge, and at most: the fold that keeps cloth from being a perfect plane.
const IMPERFECT_CURVATURE: f32 = 0.025;
const GREATEST_IMPERFECTION: f32 = 0.001;

#[derive(Debug, Clone, Copy)]
pub enum Element {
    Triangle(Triangle),
    Link {
        ends: [u32; 2],
        /// In m.
        length: f32,
        /// In m/N.
        compliance: f32,
    },
}

/// Stretch, shear and bending of one triangle. It holds geometry only, so the fabric can change
/// while the cloth runs.
#[derive(Debug, Clone, Copy)]
pub struct Triangle {
    pub corners: [u32; 3],
    pub wings: [Option<u32>; 3],
    /// Edges 0 and 1 at rest, in m along the weft and the warp.
    pub edges: [Vec2; 2],
    /// The fold at each edge at rest, in radians, positive towards the triangle's normal.
    pub rest_angles: Vec3,
    /// Fold angles per unit of moment at a bending rigidity of 1: a symmetric matrix's diagonal,
    /// then its entries 01, 12 and 20.
    pub hinge_compliance: [Vec3; 2],
}

impl Element {
    /// The ends of a link that does not stretch.
    pub fn rigid_link(&self) -> Option<[u32; 2]> {
        match *self {
            Self::Link { ends, compliance: 0.0, .. } => Some(ends),
            _ => None,
        }
    }

    pub fn particles(&self) -> impl Iterator<Item = u32> + Clone + use<> {
        match *self {
            Self::Triangle(Triangle { corners: [a, b, c], wings: [d, e, f], .. }) => {
                [Some(a), Some(b), Some(c), d, e, f]
            }
            Self::Link { ends: [a, b], .. } => [Some(a), Some(b), None, None, None, None],
        }
        .into_iter()
        .flatten()
    }
}

/// The direction across `warp` in a triangle. Where that leaves the plane, the warp follows Y or Z.
pub fn weft_of(warp: Vec3, normal: DVec3) -> DVec3 {
    let wefts = [warp.as_dvec3(), DVec3::Y].map(|warp| warp.normalize_or_zero().cross(normal));
    let weft = wefts.into_iter().find(|weft| weft.length_squared() > 0.01);
    weft.unwrap_or(DVec3::Z.cross(normal)).normalize()
}

/// In radians: a slight fold that varies smoothly with `point`, in m. No real cloth is flat, and a perfect plane on an axis
/// would never buckle: it would stand on its edge, and fly like a board.
fn imperfection(point: Vec3, edge_length: f32) -> f32 {
    let waves = wave(point.dot(Vec3::new(1.3, 0.7, 1.1)) + 0.17)
        + wave(point.dot(Vec3::new(-2.3, 1.1, 1.7)) + 0.4);
    0.5 * waves * (IMPERFECT_CURVATURE * edge_length).min(GREATEST_IMPERFECTION)
}

/// The cloth around the triangles that are being built.
pub struct Neighborhood<'a> {
    pub positions: &'a [Vec3],
    pub fans: &'a Csr<[u32; 2]>,
    pub pin_groups: &'a [Option<u32>],
}

impl Neighborhood<'_> {
    /// `None` for a triangle that its pins hold rigid.
    pub fn triangle(&self, corners: [u32; 3], warp: Vec3) -> Option<Triangle> {
        if self.is_rigid(corners) {
            return None;
        }
        let points = corners.map(|corner| self.point(corner));
        let edges = [0, 1, 2].map(|k| points[(k + 1) % 3] - points[k]);
        let area_normal = edges[0].cross(edges[1]);
        let (normal, area) = (area_normal.normalize(), 0.5 * area_normal.length());
        let weft = weft_of(warp, normal);
        let flat_edges = edges.map(|edge| DVec2::new(edge.dot(weft), edge.dot(normal.cross(weft))));

        let mut wings = [None; 3];
        let mut rest_angles = Vec3::ZERO;
        let mut shares = [None; 3];
        for k in 0..3 {
            let [start, end, far] = [0, 1, 2].map(|turn| corners[(k + turn) % 3]);
            let wing_normal = |wing: u32| (self.point(wing) - points[k]).cross(edges[k]);
            let angle = |wing: u32| {
                let other = wing_normal(wing);
                other.cross(normal).dot(edges[k].normalize()).atan2(other.dot(normal))
            };
            // Where more than two triangles share an edge, each bends against the flattest other.
            let flattest = self
                .across(start, end)
                .filter(|&wing| {
                    wing != far && self.can_hinge(corners) && self.can_hinge([start, end, wing])
                })
                .min_by(|&a, &b| angle(a).abs().total_cmp(&angle(b).abs()));
            let Some(wing) = flattest else { continue };
            wings[k] = Some(wing);
            let middle = self.point(start).midpoint(self.point(end)).as_vec3();
            rest_angles[k] = angle(wing) as f32 + imperfection(middle, edges[k].length() as f32);
            // Two triangles share a fold by area. A clamped one cannot curve, and takes none of it.
            shares[k] = Some(match self.is_rigid([start, end, wing]) {
                true => 1.0,
                false => area / (area + 0.5 * wing_normal(wing).length()),
            });
        }
        Some(Triangle {
            corners,
            wings,
            edges: [flat_edges[0].as_vec2(), flat_edges[1].as_vec2()],
            rest_angles,
            hinge_compliance: hinge_compliance(flat_edges, area, shares),
        })
    }

    fn point(&self, particle: u32) -> DVec3 {
        self.positions[particle as usize].as_dvec3()
    }

    fn can_hinge(&self, corners: [u32; 3]) -> bool {
        let [a, b, c] = corners.map(|corner| self.point(corner));
        let [ab, bc, ca] = [b - a, c - b, a - c].map(DVec3::normalize);
        -ab.dot(bc).max(bc.dot(ca)).max(ca.dot(ab)) > WIDEST_HINGED_COSINE
    }

    fn is_rigid(&self, corners: [u32; 3]) -> bool {
        let [a, b, c] = corners.map(|corner| self.pin_groups[corner as usize]);
        a.is_some() && a == b && b == c
    }

    /// The third corner of every triangle on an edge.
    fn across(&self, start: u32, end: u32) -> impl Iterator<Item = u32> {
        // The hub of a fan has thousands of triangles; its rim has few.
        let fewer = self.fans.of(start).len() <= self.fans.of(end).len();
        let (searched, sought) = if fewer { (start, end) } else { (end, start) };
        self.fans
            .of(searched)
            .iter()
            .filter_map(move |&[a, b]| (a == sought).then_some(b).or((b == sought).then_some(a)))
    }
}

/// Inverts the bending energy `½·B·A·|S|²`, where the shape operator of a triangle of area `A` is
/// `S = Σ θₖ·shareₖ·lengthₖ/A · nₖnₖᵀ` and `nₖ` is the normal of edge `k` in the plane (Grinspun et
/// al. 2006, "Computing discrete shape operators on general meshes").
///
/// The inverse comes from the basis dual to the `nₖnₖᵀ`. Leaving out a border edge's row and column
/// is the same as letting that edge carry no moment, as a free edge does.
fn hinge_compliance(edges: [DVec2; 3], area: f64, shares: [Option<f64>; 3]) -> [Vec3; 2] {
    let duals: [Option<DVec3>; 3] = [0, 1, 2].map(|k| {
        let (next, last) = (edges[(k + 1) % 3], edges[(k + 2) % 3]);
        let cross_term = (next.x * last.y + next.y * last.x) * std::f64::consts::FRAC_1_SQRT_2;
        let product = DVec3::new(next.x * last.x, next.y * last.y, cross_term);
        shares[k].map(|share| product * edges[k].length() / (4.0 * area * area * share))
    });
    let entry = |k: usize, l: usize| match (duals[k], duals[l]) {
        (Some(first), Some(second)) => (area * first.dot(second)) as f32,
        // A missing hinge still needs a row that can be solved.
        _ => f32::from(k == l),
    };
    [
        Vec3::new(entry(0, 0), entry(1, 1), entry(2, 2)),
        Vec3::new(entry(0, 1), entry(1, 2), entry(2, 0)),
    ]
}
