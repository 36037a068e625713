//! Particles against the faces of a mesh. `faces.wgsl` explains the steps.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::{
    bvh::{overlaps, wanted_by},
    clearance::FAR,
    deforming::avoid_deforming,
    posed::PosedCollider,
};
use crate::{
    abi::{
        DEFORMING, FACE_PASSES, LEAVING_SPEED, SEAM_OVERLAP, SETTLED_SHARE, SOLID, SweptCollider,
    },
    cpu::support::{Particles, contact_correction, from_segment, safe_length, transform},
    frame::Bvhs,
    geometry::BvhTraversal,
    simd::lanes::*,
};

/// The face that a particle's path crosses first, or else the nearest.
#[derive(Clone, Copy)]
struct Touch<S: Simd> {
    normal: Vectors<S>,
    /// The height of the path's start over the face, along the normal.
    height: Floats<S>,
    /// Below zero for a crossing, and otherwise the distance of the path's end.
    rank: Floats<S>,
}

/// Gives the velocities with which the particles keep clear of a mesh of any kind.
pub(crate) fn avoid_faces<S: Simd>(
    simd: S,
    particles: Particles<S>,
    posed: &PosedCollider,
    bvhs: &Bvhs,
    clearance: Floats<S>,
    seconds: f32,
) -> Vectors<S> {
    if posed.collider.kind == DEFORMING {
        return avoid_deforming(simd, particles, posed, bvhs, clearance, seconds);
    }
    apart!(simd, {
        let [start, mut motion] = posed.paths_of(&particles, seconds);
        let mut moved = Vectors::splat(simd, Vec3::ZERO);
        let mut is_active = particles.inverse_mass.simd_ne(0.0);
        for pass in 0..FACE_PASSES {
            let touch = first_touch(&posed.collider, bvhs, start, motion, clearance, is_active);
            let leaving = (clearance - touch.height).min(LEAVING_SPEED * seconds);
            let depth = (leaving - motion.dot(touch.normal)).max(0.0);
            let depth = or_zero(is_active & touch.rank.simd_lt(clearance), depth);
            let mut correction = contact_correction(motion, touch.normal, depth, posed.friction);
            let crosses = is_active & touch.rank.simd_lt(0.0);
            if pass + 1 == FACE_PASSES {
                correction = (-motion).or_else(crosses, correction);
            }
            (motion, moved) = (motion + correction, moved + correction);
            is_active = crosses | depth.simd_gt(clearance * SETTLED_SHARE);
            if !is_active.any_true() {
                break;
            }
        }
        transform(posed.world_from_local, moved).mul_add(seconds.recip(), particles.velocity)
    })
}

#[inline(always)]
fn first_touch<S: Simd>(
    collider: &SweptCollider,
    bvhs: &Bvhs,
    start: Vectors<S>,
    motion: Vectors<S>,
    clearance: Floats<S>,
    is_active: Mask<S>,
) -> Touch<S> {
    let center = motion.mul_add(0.5, start);
    let half_size = Vectors(three!(axis => motion.0[axis].abs().mul_add(0.5, clearance)));
    let mut best = Touch {
        normal: Vectors::splat(clearance.simd, Vec3::Y),
        height: clearance,
        rank: clearance,
    };
    let (_, faces) = BvhTraversal::new(bvhs.at(collider.first_entry), collider.scale);
    let (mut walk, _) = BvhTraversal::new(faces, collider.scale);
    let wanted = wanted_by(is_active, center, half_size, Vec2::NEG_ONE);
    while let Some((leaf, corners)) = walk.next_leaf(&wanted) {
        let lanes = is_active & overlaps(&leaf, center, half_size);
        if lanes.any_true() {
            touch_face(collider, corners.map(Vec3A::from), start, motion, lanes, &mut best);
        }
    }
    best
}

#[inline(always)]
fn touch_face<S: Simd>(
    collider: &SweptCollider,
    corners: [Vec3A; 3],
    start: Vectors<S>,
    motion: Vectors<S>,
    lanes: Mask<S>,
    best: &mut Touch<S>,
) {
    let simd = best.rank.simd;
    let edges = three!(k => corners[(k + 1) % 3] - corners[k]);
    let facing = edges[0].cross(edges[1]).normalize_or_zero();
    let normal = Vectors::splat(simd, (facing * collider.scale.element_product().signum()).into());
    let height = normal.dot(start - Vectors::splat(simd, corners[0].into()));
    let end_height = height + normal.dot(motion);
    let (is_in_front, ends_in_front) = (height.simd_ge(0.0), end_height.simd_ge(0.0));
    let faces_front = is_in_front | Mask::splat(simd, collider.kind == SOLID);
    let passes = is_in_front & !ends_in_front | !faces_front & ends_in_front;
    if !(lanes & (passes | end_height.abs().simd_lt(best.rank))).any_true() {
        return;
    }

    let (end, share) = (start + motion, height / (height - end_height));
    let crossing = motion.mul_add(share, start);
    let (mut crosses, mut outside) = (passes, Floats::splat(simd, 0.0));
    for (corner, edge) in corners.into_iter().zip(edges) {
        let inward = Vectors::splat(simd, (facing.cross(edge) / edge.length()).into());
        let corner = Vectors::splat(simd, corner.into());
        crosses &= inward.dot(crossing - corner).simd_ge(-SEAM_OVERLAP);
        outside = outside.max(inward.dot(corner - end));
    }
    let is_over = outside.simd_eq(0.0);
    let least_square = outside.mul_add(outside, end_height * end_height);
    let may_touch_edge = lanes & !is_over & least_square.simd_lt(best.rank * best.rank.abs());
    let mut gap = Vectors::splat(simd, Vec3::splat(FAR));
    if may_touch_edge.any_true() {
        for k in 0..3 {
            let other = from_segment(end, corners[k].into(), corners[(k + 1) % 3].into());
            gap = other.or_else(other.square().simd_lt(gap.square()), gap);
        }
    }
    let distance = safe_length(gap);
    let outward = gap * distance.recip();

    let is_flat = crosses | is_over | distance.simd_lt(SEAM_OVERLAP);
    let rank = crosses.select(share - 2.0, is_over.select(end_height.abs(), distance));
    let is_better = rank.simd_lt(best.rank);
    let flat_height = faces_front.select(height, -height);
    *best = Touch {
        normal: normal
            .or_else(faces_front, -normal)
            .or_else(is_flat, outward)
            .or_else(is_better, best.normal),
        height: is_better
            .select(is_flat.select(flat_height, distance - outward.dot(motion)), best.height),
        rank: is_better.select(rank, best.rank),
    };
}
