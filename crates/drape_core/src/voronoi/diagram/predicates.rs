//! Exact signs: plain `f64` where its error bound allows, and expansion arithmetic otherwise.

use geogram_predicates::{Sign, orient_2d, orient_2dlifted};

use crate::voronoi::primitives::site::Site;

/// Has the sign of the triangle's area, which is positive when it runs anticlockwise.
#[inline(always)]
pub(super) fn orientation(a: Site, b: Site, c: Site) -> f64 {
    let (a, b, c) = (a.point(), b.point(), c.point());
    let (area, size) = cross([b[0] - a[0], b[1] - a[1]], [c[0] - a[0], c[1] - a[1]]);
    if area.abs() >= 2.0 * f64::EPSILON * size { area } else { exact_orientation(a, b, c) }
}

#[cold]
fn exact_orientation(a: [f64; 2], b: [f64; 2], c: [f64; 2]) -> f64 {
    match orient_2d(&a, &b, &c) {
        Sign::Positive => 1.0,
        Sign::Zero => 0.0,
        Sign::Negative => -1.0,
    }
}

/// Whether `d` claims the point where the cells of `a`, `b` and `c` would meet. Those three must
/// run anticlockwise. It does when, lifted to its [`height`], it lies under their plane.
#[inline(always)]
pub(super) fn conflicts(a: Site, b: Site, c: Site, d: Site) -> bool {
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
    if sum.abs() >= 5.0 * f64::EPSILON * size { sum > 0.0 } else { conflicts_exactly([a, b, c, d]) }
}

#[cold]
fn conflicts_exactly(sites: [Site; 4]) -> bool {
    let [a, b, c, d] = sites.map(Site::point);
    orient_2dlifted(&a, &b, &c, &d, sites.map(height)) == Sign::Positive
}

/// The diagram is exact for this rounded number. The rounding changes a site's radius by far less
/// than its padding.
#[inline(always)]
fn height(site: Site) -> f64 {
    let ([x, y], radius) = (site.point(), f64::from(site.radius));
    (x * x + y * y) - (radius * radius + f64::from(site.tie_break))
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
