//! Particles against a mesh whose vertices move. `deforming.wgsl` explains the steps.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::{
    bvh::{overlaps, wanted_by},
    clearance::FAR,
    posed::PosedCollider,
};
use crate::{
    abi::{
        ALIGNMENT_BONUS, BEHIND_COSINE, BvhEntry, CLEARANCE_SHARE, FACE_PASSES, FIRM_SHARE,
        KEY_SHAPES, LEAVING_SPEED, RECOVERY_ACCELERATION, RECOVERY_DEPTH, SEAM_OVERLAP,
        SETTLED_SHARE, TINY,
    },
    cpu::support::{Particles, contact_correction, from_segment, safe_length, transform},
    frame::Bvhs,
    geometry::{BvhNode, BvhTraversal},
    simd::lanes::*,
};

/// The face that a particle's path crosses first, or else the nearest.
#[derive(Clone, Copy)]
struct Touch<S: Simd> {
    normal: Vectors<S>,
    /// The particle's motion, less the face's own.
    motion: Vectors<S>,
    /// The height of the path's start over the face, along the normal. It is `FAR` if the face asks for nothing.
    height: Floats<S>,
    /// Below zero for a crossing, and otherwise about the distance of the path's end.
    rank: Floats<S>,
}

/// Where a face's corners start the substep, and how far they go.
struct MovingFace {
    corners: [Vec3A; 3],
    motions: [Vec3A; 3],
}

/// Gives the velocities with which the particles keep in front of the mesh.
pub(crate) fn avoid_deforming<S: Simd>(
    simd: S,
    particles: Particles<S>,
    posed: &PosedCollider,
    bvhs: &Bvhs,
    least_clearance: Floats<S>,
    seconds: f32,
) -> Vectors<S> {
    apart!(simd, {
        let clearance = (particles.size * CLEARANCE_SHARE).min(RECOVERY_DEPTH).max(least_clearance);
        let entries = bvhs.at(posed.collider.first_entry);
        let [start, motion] = posed.paths_of(&particles, seconds);
        let mut moved = Vectors::splat(simd, Vec3::ZERO);
        let mut is_active = particles.inverse_mass.simd_ne(0.0);
        let gentle = RECOVERY_ACCELERATION * seconds * seconds;
        for pass in 0..FACE_PASSES {
            let (path, reach) = ([start, motion + moved], clearance.max(RECOVERY_DEPTH));
            let touch = first_touch(entries, posed.phases, path, reach, is_active);
            let rise = touch.motion.dot(touch.normal);
            let leaving = (clearance - touch.height).min(LEAVING_SPEED * seconds);
            let firm = clearance.mul_sub(FIRM_SHARE, touch.height).min(0.0) - rise;
            let firm = or_zero(touch.height.simd_ge(0.0), firm.max(0.0));
            let depth = or_zero(is_active, (leaving - rise).min(gentle).max(firm));
            let mut correction =
                contact_correction(touch.motion, touch.normal, depth, posed.friction);
            let crosses = is_active & touch.rank.simd_lt(0.0);
            if pass + 1 == FACE_PASSES {
                correction = (-touch.motion).or_else(crosses, correction);
            }
            moved = moved + correction;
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
    entries: &[BvhEntry],
    phases: Vec2,
    path: [Vectors<S>; 2],
    reach: Floats<S>,
    is_active: Mask<S>,
) -> Touch<S> {
    let (simd, [start, motion]) = (reach.simd, path);
    let center = motion.mul_add(0.5, start);
    let half_size = Vectors(three!(axis => motion.0[axis].abs().mul_add(0.5, reach)));
    let height = Floats::splat(simd, FAR);
    let mut best = Touch { normal: Vectors::splat(simd, Vec3::Y), motion, height, rank: reach };
    let (mut walk, vertices) = BvhTraversal::new(entries, Vec3::ONE);
    let wanted = wanted_by(is_active, center, half_size, Vec2::NEG_ONE);
    let [first, last] = two!(end => Vec2::new(phases[end].min(1.0), (phases[end] - 1.0).max(0.0)));
    while let Some((leaf, [indices])) = walk.next_leaf(&wanted) {
        if (is_active & overlaps(&leaf, center, half_size)).any_true() {
            let face = MovingFace::new(vertices, indices.as_uvec3(), first, last - first);
            let lanes = is_active & overlaps(&face.bounds(), center, half_size);
            if lanes.any_true() {
                touch_face(&face, path, lanes, &mut best);
            }
        }
    }
    best
}

impl MovingFace {
    /// `elapsed` and `shares` are of the way from the first key shape to the second, and of that on to the third.
    #[inline(always)]
    fn new(vertices: &[BvhEntry], indices: UVec3, elapsed: Vec2, shares: Vec2) -> Self {
        let keys = three!(k => {
            let rows = &vertices[KEY_SHAPES * indices[k] as usize..][..KEY_SHAPES];
            Mat3A::from_cols(rows[0].point.into(), rows[1].point.into(), rows[2].point.into())
        });
        Self {
            corners: three!(k => keys[k] * Vec3A::new(1.0, elapsed.x, elapsed.y)),
            motions: three!(k => keys[k] * Vec3A::new(0.0, shares.x, shares.y)),
        }
    }

    /// The box that the face sweeps in the substep. Its leaf's is that of the whole frame.
    #[inline(always)]
    fn bounds(&self) -> BvhNode {
        let ([a, b, c], [d, e, f]) = (self.corners, three!(k => self.corners[k] + self.motions[k]));
        let (low, high) =
            (a.min(b).min(c).min(d).min(e).min(f), a.max(b).max(c).max(d).max(e).max(f));
        BvhNode { center: low.midpoint(high), half_size: 0.5 * (high - low), sharpness: Vec2::ZERO }
    }
}

#[inline(always)]
fn touch_face<S: Simd>(
    face: &MovingFace,
    path: [Vectors<S>; 2],
    lanes: Mask<S>,
    best: &mut Touch<S>,
) {
    let (simd, corners, [start, own_motion]) = (best.rank.simd, face.corners, path);
    let edges = three!(k => corners[(k + 1) % 3] - corners[k]);
    let area = edges[0].cross(edges[1]);
    if area.length_squared() <= TINY {
        return;
    }
    let facing = area.normalize();
    // Each is as long as its edge.
    let inwards = three!(k => Vectors::splat(simd, facing.cross(edges[k]).into()));
    let arms = three!(k => start - Vectors::splat(simd, corners[k].into()));
    let depths = three!(k => inwards[k].dot(arms[k]));
    let weights = three!(k => depths[(k + 1) % 3].max(0.0));
    let per_weight = (weights[0] + weights[1] + weights[2]).max(TINY).recip();
    let mut motion = own_motion;
    for (weight, carried) in weights.into_iter().zip(face.motions) {
        motion = Vectors::splat(simd, (-carried).into()).mul_add(weight * per_weight, motion);
    }
    let normal = Vectors::splat(simd, facing.into());
    let height = normal.dot(arms[0]);
    let end_height = height + normal.dot(motion);
    let ends_in_front = end_height.simd_ge(0.0);
    let passes = lanes & height.simd_ge(0.0) & !ends_in_front;
    let bonus = ends_in_front.select(end_height, end_height * -0.5) * ALIGNMENT_BONUS;
    if !(passes | lanes & (end_height.abs() - bonus).simd_lt(best.rank)).any_true() {
        return;
    }

    let share = height / (height - end_height);
    let spreads = three!(k => face.motions[k].distance_squared(face.motions[(k + 1) % 3]));
    let overlap = SEAM_OVERLAP + Vec3::from(spreads).max_element().sqrt();
    let (mut crosses, mut outside) = (passes, Floats::splat(simd, 0.0));
    for k in 0..3 {
        let (gain, per_length) = (inwards[k].dot(motion), edges[k].length_recip());
        crosses &= (gain.mul_add(share, depths[k]) * per_length).simd_ge(-overlap);
        outside = outside.max((depths[k] + gain) * -per_length);
    }
    let is_over = outside.simd_eq(0.0);
    let (least_square, worst) =
        (outside.mul_add(outside, end_height * end_height), best.rank + bonus);
    let mut gap = Vectors::splat(simd, Vec3::splat(FAR));
    if (lanes & !is_over & least_square.simd_lt(worst * worst.abs())).any_true() {
        for k in 0..3 {
            let other =
                from_segment(start + motion, corners[k].into(), corners[(k + 1) % 3].into());
            gap = other.or_else(other.square().simd_lt(gap.square()), gap);
        }
    }
    let distance = safe_length(gap);
    let outward = gap * distance.recip();

    let is_flat = crosses
        | is_over
        | distance.simd_lt(SEAM_OVERLAP)
        | end_height.simd_lt(distance * -BEHIND_COSINE);
    let edge_height = (distance - outward.dot(motion)).max(0.0);
    let edge_height = ends_in_front.select(edge_height, Floats::splat(simd, FAR));
    let rank = crosses.select(share - 2.0, is_over.select(end_height.abs(), distance) - bonus);
    let is_better = lanes & rank.simd_lt(best.rank);
    *best = Touch {
        normal: normal.or_else(is_flat, outward).or_else(is_better, best.normal),
        motion: motion.or_else(is_better, best.motion),
        height: is_better.select(is_flat.select(height, edge_height), best.height),
        rank: is_better.select(rank, best.rank),
    };
}
