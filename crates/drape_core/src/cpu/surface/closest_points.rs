//! Closest points and time of impact of a pair: a vertex and a triangle, or two edges.
//! `closest_points.wgsl` explains the steps.

use fearless_simd::prelude::*;

use crate::{
    abi::{
        CCD_ADVANCE_SHARE, CCD_KEPT_SHARE, CCD_LEAST_ROOM, CCD_MOST_ADVANCES, TINY,
        TOUCHING_DISTANCE,
    },
    cpu::support::safe_length,
    simd::lanes::*,
};

/// A pair's last three particles, from its first.
#[derive(Clone, Copy)]
pub(super) struct PairPoints<S: Simd> {
    others: [Vectors<S>; 3],
    has_edges: bool,
}

#[derive(Clone, Copy)]
pub(super) struct ClosestPoints<S: Simd> {
    /// The barycentric weights of the two closest points, the second side's negated. The gap is the sum of the
    /// particles' positions by these.
    pub weights: [Floats<S>; 4],
    /// The direction of the gap, from the second side to the first.
    pub normal: Vectors<S>,
    pub distance: Floats<S>,
}

pub(super) struct TimeOfImpact<S: Simd> {
    pub may_cross: Mask<S>,
    /// The share of the motion that each pair is safe for.
    pub time: Floats<S>,
    /// In m.
    pub gap_at_start: Floats<S>,
}

#[inline(always)]
fn saturate<S: Simd>(value: Floats<S>) -> Floats<S> {
    value.max(0.0).min(1.0)
}

#[inline(always)]
fn edge_weights<S: Simd>([own, start, end]: [Vectors<S>; 3]) -> [Floats<S>; 3] {
    let other = end - start;
    let (own_square, other_square, both) = (own.square(), other.square(), own.dot(other));
    let normal = own.cross(other);
    let along_own = saturate(start.cross(other).dot(normal) / normal.square().max(TINY));
    let along_other = saturate(both.mul_sub(along_own, start.dot(other)) / other_square.max(TINY));
    let along_own = saturate(both.mul_add(along_other, start.dot(own)) / own_square.max(TINY));
    [along_own, along_other - 1.0, -along_other]
}

#[inline(always)]
fn triangle_weights<S: Simd>(corners: [Vectors<S>; 3]) -> [Floats<S>; 3] {
    let edges = three!(k => corners[(k + 1) % 3] - corners[k]);
    let shares = three!(k => saturate(-corners[k].dot(edges[k]) / edges[k].square().max(TINY)));
    let squares = three!(k => edges[k].mul_add(shares[k], corners[k]).square());
    let is_first = squares[0].simd_le(squares[1].min(squares[2]));
    let is_second = !is_first & squares[1].simd_le(squares[2]);
    let is_nearest = [is_first, is_second, !(is_first | is_second)];

    let normal = edges[0].cross(edges[1]);
    let areas = three!(k => corners[(k + 1) % 3].cross(edges[(k + 1) % 3]).dot(normal));
    let is_inside = areas[0].min(areas[1]).min(areas[2]).simd_gt(TINY);
    let per_area = (areas[0] + areas[1] + areas[2]).recip();
    three!(k => {
        let before = (k + 2) % 3;
        let on_edge = or_zero(is_nearest[k], 1.0 - shares[k]) + or_zero(is_nearest[before], shares[before]);
        -is_inside.select(areas[k] * per_area, on_edge)
    })
}

impl<S: Simd> PairPoints<S> {
    #[inline(always)]
    pub fn new(points: [Vectors<S>; 4], has_edges: bool) -> Self {
        Self { others: three!(k => points[k + 1] - points[0]), has_edges }
    }

    #[inline(always)]
    pub fn moved(&self, motion: &Self, share: Floats<S>) -> Self {
        Self { others: three!(k => motion.others[k].mul_add(share, self.others[k])), ..*self }
    }

    #[inline(always)]
    pub fn mix(&self, weights: &[Floats<S>; 4]) -> Vectors<S> {
        let [a, b, c] = self.others;
        a.mul_add(weights[1], b.mul_add(weights[2], c * weights[3]))
    }

    #[inline(always)]
    pub fn closest_points(&self) -> ClosestPoints<S> {
        let simd = self.others[0].0[0].simd;
        shared_body!(simd, {
            let weights = if self.has_edges {
                let [a, b, c] = edge_weights(self.others);
                [1.0 - a, a, b, c]
            } else {
                let [a, b, c] = triangle_weights(self.others);
                [Floats::splat(simd, 1.0), a, b, c]
            };
            let gap = self.mix(&weights);
            let distance = safe_length(gap);
            ClosestPoints { weights, normal: gap * distance.recip(), distance }
        })
    }

    /// How far all of the first side lies beyond all of the second, along `normal`.
    #[inline(always)]
    pub fn separation(&self, normal: Vectors<S>) -> Floats<S> {
        let [a, b, c] = three!(k => self.others[k].dot(normal));
        if self.has_edges { a.min(0.0) - b.max(c) } else { -a.max(b).max(c) }
    }

    /// Continuous collision detection by conservative advancement: finds which of `lanes` cannot be shown
    /// to stay apart all through `motion`, and to end no nearer than `floor` or than they began.
    #[inline(always)]
    pub fn time_of_impact(
        &self,
        motion: &Self,
        floor: Floats<S>,
        mut lanes: Mask<S>,
    ) -> TimeOfImpact<S> {
        let simd = floor.simd;
        let end = self.moved(motion, Floats::splat(simd, 1.0));
        let (mut time, mut least, mut gap_at_start) = (Floats::splat(simd, 0.0), floor, floor);
        let mut has_failed = Mask::from_bitmask(simd, 0);
        for advance in 0..CCD_MOST_ADVANCES {
            let now = self.moved(motion, time);
            let ClosestPoints { normal, distance, .. } = now.closest_points();
            let (apart, apart_at_end) = (now.separation(normal), end.separation(normal));
            if advance == 0 {
                lanes &= distance.simd_gt(TOUCHING_DISTANCE);
                (least, gap_at_start) = (floor.min(distance * CCD_KEPT_SHARE), distance);
            }
            let has_room = apart.simd_gt(least * CCD_LEAST_ROOM);
            lanes &= !(has_room & apart_at_end.simd_ge(least));
            has_failed |= lanes & !(has_room & time.simd_lt(1.0));
            lanes &= !has_failed;
            if !lanes.any_true() {
                break;
            }
            let (usable, used) = (apart * CCD_ADVANCE_SHARE, apart - apart_at_end);
            let later = (1.0 - time).mul_add(usable / used, time);
            time = lanes.select(used.simd_le(usable).select(Floats::splat(simd, 1.0), later), time);
        }
        TimeOfImpact { may_cross: has_failed | lanes, time, gap_at_start }
    }
}
