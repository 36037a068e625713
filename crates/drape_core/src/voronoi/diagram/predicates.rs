//! Exact signs: plain `f64` where its error bound allows, and expansion arithmetic otherwise.

use geogram_predicates::{Sign, orient_2dlifted};

use super::elements::Vertex;
use crate::voronoi::primitives::site::Site;

/// Has the sign of the triangle's area, which is positive when it runs anticlockwise.
#[inline(always)]
pub(super) fn orientation(a: Site, b: Site, c: Site) -> f64 {
    let (a, b, c) = (a.point(), b.point(), c.point());
    let (area, size) = cross([b[0] - a[0], b[1] - a[1]], [c[0] - a[0], c[1] - a[1]]);
    if area.abs() >= 2.0 * f64::EPSILON * size { area } else { exact_orientation(a, b, c) }
}

/// The product of two `f32` is exact in `f64`, so the area is a sum of six numbers. This adds them without rounding,
/// as parts whose digits do not overlap, and gives the largest part.
#[cold]
fn exact_orientation(a: [f64; 2], b: [f64; 2], c: [f64; 2]) -> f64 {
    let terms = [(a, b), (b, c), (c, a)].map(|(from, to)| [from[0] * to[1], -from[1] * to[0]]);
    let mut parts = [0.0; 6];
    for (count, &term) in terms.as_flattened().iter().enumerate() {
        let mut carry = term;
        for part in &mut parts[..count] {
            let sum = carry + *part;
            let share = sum - carry;
            (*part, carry) = ((carry - (sum - share)) + (*part - share), sum);
        }
        parts[count] = carry;
    }
    parts.into_iter().rfind(|&it| it != 0.0).unwrap_or(0.0)
}

/// Whether `d` claims the point where the cells of `a`, `b` and `c` would meet. Those three must
/// run anticlockwise. It does when, lifted to its [`height`], it lies under their plane.
#[inline(always)]
pub(super) fn conflicts(a: Site, b: Site, c: Site, d: Site) -> bool {
    conflicts_by_bound([a, b, c, d]).unwrap_or_else(|| conflicts_exactly([a, b, c, d]))
}

/// The answer of plain `f64`, unless its rounding may have decided.
#[inline(always)]
fn conflicts_by_bound([a, b, c, d]: [Site; 4]) -> Option<bool> {
    let offset = |it: Site| [it.point()[0] - a.point()[0], it.point()[1] - a.point()[1]];
    let (to_b, to_c, to_d) = (offset(b), offset(c), offset(d));
    let (mut sum, mut size) = (0.0, 0.0);
    for (site, (area, area_size)) in
        [(b, cross(to_d, to_c)), (c, cross(to_b, to_d)), (d, cross(to_c, to_b))]
    {
        let rise = height(site) - height(a);
        sum += rise * area;
        size += rise.abs() * area_size;
    }
    (sum.abs() >= 5.0 * f64::EPSILON * size).then_some(sum > 0.0)
}

#[cold]
fn conflicts_exactly(sites: [Site; 4]) -> bool {
    // Offsets from a far corner, as a row of sites has, drown the rest. Two swaps keep the sign and change the corner.
    let [a, b, c, d] = sites;
    [[b, a, d, c], [d, c, b, a]].into_iter().find_map(conflicts_by_bound).unwrap_or_else(|| {
        let [a, b, c, d] = sites.map(Site::point);
        orient_2dlifted(&a, &b, &c, &d, sites.map(height)) == Sign::Positive
    })
}

pub(super) enum EdgeTest {
    Regular,
    Flip,
    /// The edge cannot flip, since this end lies within the triangle of the other three vertices.
    /// Those three then leave it no cell.
    Bury(Vertex),
}

/// Tests an edge by its ends and apexes. It must not be the frame's, and may be spare.
#[inline(always)]
pub(super) fn classify(sites: &[Site], quad: [Vertex; 4]) -> EdgeTest {
    let [a, c, b, d] = quad.map(|it| sites[it as usize]);
    if quad[0] == quad[2] || !conflicts(a, b, c, d) {
        EdgeTest::Regular
    } else if orientation(d, c, a) <= 0.0 {
        EdgeTest::Bury(quad[0])
    } else if orientation(c, d, b) <= 0.0 {
        EdgeTest::Bury(quad[2])
    } else {
        EdgeTest::Flip
    }
}

/// The diagram is exact for this rounded number. The rounding changes a site's radius by far less
/// than its padding.
#[inline(always)]
fn height(site: Site) -> f64 {
    let [x, y] = site.point();
    (x * x + y * y) - site.weight()
}

/// The cross product, and the size of its terms.
#[inline(always)]
fn cross(a: [f64; 2], b: [f64; 2]) -> (f64, f64) {
    let (left, right) = (a[0] * b[1], a[1] * b[0]);
    (left - right, left.abs() + right.abs())
}

/// Less for whichever site has `point` in its cell.
#[inline(always)]
pub(super) fn power(site: Site, point: Site) -> f64 {
    let ([x, y], [to_x, to_y], radius) = (site.point(), point.point(), f64::from(site.radius));
    (x - to_x).powi(2) + (y - to_y).powi(2) - radius * radius
}
