//! Sixteen triangles against one feature edge. `feature_edge_contact.wgsl` explains the steps.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::clearance::FAR;
use crate::{
    abi::{
        GREATEST_LEVERAGE, HARD_LIMIT_SHARE, LEAST_LENGTH, LEAST_OUTWARD_SHARE, ON_EDGE_DISTANCE,
        PARALLEL_SINE_SQUARED, TINY,
    },
    cpu::support::{from_segment, safe_length},
    simd::lanes::*,
};

/// Triangles during one substep, in a collider's frame.
#[derive(Clone, Copy)]
pub(crate) struct MovingFacets<S: Simd> {
    pub starts: [Vectors<S>; 3],
    pub motions: [Vectors<S>; 3],
    pub inverse_masses: [Floats<S>; 3],
    pub clearance: Floats<S>,
    /// From how far each triangle can touch a feature edge, in m.
    pub range: Floats<S>,
}

/// Along `normal`, each corner must move at least `least`, and be pushed at least by `push`.
pub(crate) struct FeatureEdgeContact<S: Simd> {
    pub touches: Mask<S>,
    pub normal: Vectors<S>,
    pub least: [Floats<S>; 3],
    pub push: [Floats<S>; 3],
}

#[derive(Clone, Copy)]
struct ClosestPoints<S: Simd> {
    /// The barycentric weights of the triangle's closest point.
    barycentric: Vectors<S>,
    /// From the feature edge's closest point to the triangle's. Zero if the edge pierces the triangle.
    gap: Vectors<S>,
}

#[inline(always)]
fn least_of<S: Simd>(vector: Vectors<S>) -> Floats<S> {
    let Vectors([x, y, z]) = vector;
    x.min(y).min(z)
}

#[inline(always)]
fn saturated<S: Simd>(share: Floats<S>) -> Floats<S> {
    share.max(0.0).min(1.0)
}

/// The closest points on each of a triangle's edges, and under each end of the feature edge.
#[inline(always)]
fn approaches<S: Simd>(
    simd: S,
    corners: [Vectors<S>; 3],
    ends: [Vec3; 2],
) -> [ClosestPoints<S>; 5] {
    shared_body!(simd, {
        let (tips, line) = (two!(k => Vectors::splat(simd, ends[k])), ends[1] - ends[0]);
        let (line_square, line) = (line.length_squared(), Vectors::splat(simd, line));
        let edges = three!(k => corners[(k + 1) % 3] - corners[k]);
        let [first, second, third] = three!(k => {
            let (edge, arm) = (edges[k], corners[k] - tips[0]);
            let (square, both) = (edge.square(), edge.dot(line));
            let (along_line, along_edge) = (line.dot(arm), edge.dot(arm));
            let skew = (square * line_square - both * both).max(square * (PARALLEL_SINE_SQUARED * line_square) + TINY);
            let guess = saturated((both * along_line - along_edge * line_square) / skew);
            let on_line = saturated(both.mul_add(guess, along_line) * line_square.max(TINY).recip());
            let on_edge = saturated(both.mul_sub(on_line, along_edge) / square.max(TINY));
            let mut barycentric = Vectors::splat(simd, Vec3::ZERO);
            (barycentric.0[k], barycentric.0[(k + 1) % 3]) = (1.0 - on_edge, on_edge);
            ClosestPoints { barycentric, gap: line.mul_add(-on_line, edge.mul_add(on_edge, arm)) }
        });

        let normal = edges[0].cross(edges[1]);
        let has_area = normal.square().simd_gt(TINY);
        let scaled = normal * normal.square().max(TINY).recip();
        let inward = three!(k => scaled.cross(edges[(k + 1) % 3]));
        let barycentric =
            two!(tip => Vectors(three!(k => inward[k].dot(tips[tip] - corners[(k + 1) % 3]))));
        let heights = two!(tip => scaled.dot(tips[tip] - corners[0]));
        let [start, mut end] = two!(tip => {
            let is_over = has_area & least_of(barycentric[tip]).simd_ge(0.0);
            ClosestPoints {
                barycentric: barycentric[tip].or_else(is_over, first.barycentric),
                gap: (normal * -heights[tip]).or_else(is_over, Vectors::splat(simd, Vec3::splat(FAR))),
            }
        });
        let crossing = (barycentric[1] - barycentric[0])
            .mul_add(heights[0] / (heights[0] - heights[1]), barycentric[0]);
        let passes = heights[0].simd_gt(0.0) ^ heights[1].simd_gt(0.0);
        let pierces = has_area & passes & least_of(crossing).simd_ge(0.0);
        end.gap = Vectors::splat(simd, Vec3::ZERO).or_else(pierces, end.gap);
        [first, second, third, start, end]
    })
}

#[inline(always)]
fn closest<S: Simd>(approaches: &[ClosestPoints<S>; 5]) -> ClosestPoints<S> {
    let mut best = approaches[0];
    for other in &approaches[1..] {
        let is_nearer = other.gap.square().simd_lt(best.gap.square());
        best.barycentric = other.barycentric.or_else(is_nearer, best.barycentric);
        best.gap = other.gap.or_else(is_nearer, best.gap);
    }
    best
}

/// Turns `way` away from the faces beside a feature edge. Also gives the lanes whose `way` does not lead
/// into the collider.
#[inline(always)]
fn outward_of<S: Simd>(simd: S, feature_edge: [Vec3; 4], way: Vectors<S>) -> (Vectors<S>, Mask<S>) {
    let along = (feature_edge[1] - feature_edge[0]).normalize_or_zero();
    let [first, second] = two!(k => {
        let side = (feature_edge[2 + k] - feature_edge[1]).reject_from_normalized(along);
        side / side.length().max(LEAST_LENGTH)
    });
    let [past_first, before_second, inwards] = three!(k =>
        way.dot(Vectors::splat(simd, [along.cross(first), second.cross(along), first + second][k])));
    let leads_in = (past_first * before_second).simd_gt(0.0) & inwards.simd_gt(0.0);
    let mut outward = way;
    for side in [first, second] {
        let side = Vectors::splat(simd, side);
        outward = side.mul_add(-outward.dot(side).max(0.0), outward);
    }
    let length = safe_length(outward);
    (outward * length.recip(), !leads_in & length.simd_gt(LEAST_OUTWARD_SHARE))
}

/// `feature_edge` has its two ends, and the far corner of the face on each side. `None` if no lane touches.
#[inline(always)]
pub(crate) fn feature_edge_contact<S: Simd>(
    simd: S,
    facets: &MovingFacets<S>,
    feature_edge: [Vec3; 4],
    radius: f32,
    leaving: f32,
) -> Option<FeatureEdgeContact<S>> {
    let approaches = approaches(simd, facets.starts, [feature_edge[0], feature_edge[1]]);
    let ClosestPoints { barycentric, gap } = closest(&approaches);
    let distance = safe_length(gap);
    let mut is_in_range = distance.simd_gt(ON_EDGE_DISTANCE) & distance.simd_le(facets.range);
    if !is_in_range.any_true() {
        return None;
    }
    if radius > 0.0 {
        for (&start, inverse_mass) in facets.starts.iter().zip(facets.inverse_masses) {
            let is_outside = from_segment(start, feature_edge[0], feature_edge[1])
                .square()
                .simd_ge(radius * radius);
            is_in_range &= is_outside | inverse_mass.simd_ne(0.0);
        }
    }
    let (normal, leads_out) = outward_of(simd, feature_edge, gap * distance.recip());
    let rises = Vectors(three!(k => facets.motions[k].dot(normal)));
    let levels = Vectors(three!(k => facets.starts[k].dot(normal)));
    let floor = barycentric.dot(levels) - gap.dot(normal);
    let hard = facets.clearance.mul_add(HARD_LIMIT_SHARE, radius);
    let least = three!(k => (hard - (levels.0[k] - floor).max(distance)).min(0.0));

    let mut push = [Floats::splat(simd, 0.0); 3];
    for ClosestPoints { barycentric, gap } in approaches {
        let need =
            (facets.clearance + radius - safe_length(gap)).min(leaving) - barycentric.dot(rises);
        let weights = Vectors(three!(k => barycentric.0[k] * facets.inverse_masses[k]));
        let leverage = weights * weights.dot(barycentric).max(TINY).recip();
        push = three!(k => push[k].max(need * leverage.0[k].min(GREATEST_LEVERAGE)));
    }
    Some(FeatureEdgeContact { touches: is_in_range & leads_out, normal, least, push })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_points_are_as_near_as_any_that_sampling_finds() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut point = || Vec3::new(rng.f32(), rng.f32(), rng.f32());
        let mut pierced = 0;
        for case in 0..300 {
            let ([a, b, c], start, end) = ([point(), point(), point()], point(), point());
            // A link, a ball, and a feature edge along an edge.
            let c = if case % 5 == 0 { b } else { c };
            let end = [start, start + b - a, end, end][case % 4];
            let mut sampled = f32::MAX;
            for [u, v, t] in
                (0..21 * 21 * 21).map(|it| [1, 21, 441].map(|by| (it / by % 21) as f32 / 20.0))
            {
                sampled = sampled.min(a.lerp(b, u).lerp(c, v).distance(start.lerp(end, t)));
            }
            let [barycentric, gap] = in_lanes!(fearless_simd::Level::new(), simd => {
                let corners = [a, b, c].map(|it| Vectors::splat(simd, it));
                let ClosestPoints { barycentric, gap } = closest(&approaches(simd, corners, [start, end]));
                [barycentric, gap].map(|it| Vec3::from(it.columns().map(|column| column.0[0])))
            });
            if gap == Vec3::ZERO {
                pierced += 1;
                assert!(sampled < 0.04);
                continue;
            }
            let on_feature_edge = barycentric.x * a + barycentric.y * b + barycentric.z * c - gap;
            assert!(
                on_feature_edge.distance(start) + on_feature_edge.distance(end)
                    < start.distance(end) + 1e-4
            );
            assert!(
                barycentric.min_element() >= 0.0 && gap.length() <= sampled + 1e-4,
                "case {case}"
            );
        }
        assert!(pierced > 3);
    }
}
