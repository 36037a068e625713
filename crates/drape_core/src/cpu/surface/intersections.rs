//! Once a step: finds the *intersections*, edges that pass through triangles, and the direction that untangles
//! them. `intersections.wgsl` explains the steps.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::{
    broad_phase::{Candidates, find_candidates},
    closest_points::PairPoints,
    clusters::EdgeWings,
    pairs::ClusterPair,
    primitives::{ParticleId, ROW},
    trajectories::Trajectories,
};
use crate::{
    abi::{
        ClothState, PARALLEL_SINE_SQUARED, SEAM_DISTANCE, SEWN, STEEPEST_UNTANGLING, Summary,
        UNTANGLING_HOMING,
    },
    cpu::cloth::CpuCloth,
    simd::lanes::*,
};

#[derive(Clone, Copy)]
pub(super) struct Intersection {
    /// The edge's particles, and then the triangle's.
    pub particles: [ParticleId; 5],
    /// The barycentric weights of the edge's point, and those of the triangle's negated.
    pub weights: [f32; 5],
    /// The way to move the edge.
    pub pull: Vec3,
}

/// The lanes of a batch in which an end of the edge touches the triangle at rest.
#[inline(always)]
fn seams<S: Simd>(simd: S, trajectories: &Trajectories, found: &Candidates, batch: usize) -> u64 {
    let mut lanes = 0;
    for end in 0..2 {
        let rests =
            four!(k => trajectories.gather_rests(simd, found.offsets([end, 2, 3, 4][k], batch)));
        lanes |= PairPoints::new(rests, false)
            .closest_points()
            .distance
            .simd_le(SEAM_DISTANCE)
            .to_bitmask();
    }
    lanes
}

/// Adds the first side's edges that pass through the second's triangles. `own` and `wings` are the first
/// side's cloth's.
pub(super) fn find_intersections<S: Simd>(
    simd: S,
    sides: &ClusterPair,
    own: &CpuCloth,
    wings: &EdgeWings,
    found: &mut Candidates,
    intersections: &mut Vec<Intersection>,
) {
    apart!(simd, {
        find_candidates::<S, 2, 3>(simd, sides, 0.0, found);
        for batch in 0..found.close() {
            let mut points = [Vectors::splat(simd, Vec3::ZERO); 5];
            for (k, point) in points.iter_mut().enumerate() {
                let trajectories = sides.trajectories[usize::from(k > 1)];
                *point = trajectories.gather_paths(simd, found.offsets(k, batch)).position;
            }
            let (edge, start) =
                (points[1] - points[0], points[0] + Vectors::splat(simd, sides.shift));
            let corners = three!(k => points[2 + k] - start);
            let areas = three!(k => corners[(k + 1) % 3].cross(corners[(k + 2) % 3]).dot(edge));
            let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
            let (rise, depth) = (normal.dot(edge), normal.dot(corners[0]));
            let (along, barycentric) = (depth / rise, three!(k => areas[k] / rise));
            let is_steep =
                (rise * rise).simd_gt(normal.square() * edge.square() * PARALLEL_SINE_SQUARED);
            let least =
                barycentric[0].min(barycentric[1]).min(barycentric[2]).min(along).min(1.0 - along);
            let mut lanes = (is_steep & least.simd_ge(0.0)).to_bitmask() & found.lanes_of(batch);
            if lanes != 0 && sides.is_one_cloth {
                lanes &= !seams(simd, sides.trajectories[0], found, batch);
            }
            for lane in set_bits(lanes) {
                let particles: [ParticleId; 5] = std::array::from_fn(|k| {
                    [sides.ids[usize::from(k > 1)][0], found.offsets(k, batch)[lane]]
                });
                let is_sewn = |side: usize, ids: &[ParticleId]| {
                    ids.iter().any(|it| {
                        sides.trajectories[side].marks[(it[1] / ROW) as usize] & SEWN != 0
                    })
                };
                if sides.is_one_family && is_sewn(0, &particles[..2]) && is_sewn(1, &particles[2..])
                {
                    continue;
                }
                let [along, a, b, c] =
                    [along[lane], barycentric[0][lane], barycentric[1][lane], barycentric[2][lane]];
                let normal = Vec3::from(three!(axis => normal.0[axis][lane]));
                let ends = [particles[0][1], particles[1][1]];
                let mut pull = pull_on(sides, wings, ends, normal);
                if !sides.is_one_cloth {
                    pull += homing(
                        own,
                        sides.trajectories[0].path(ends[0]).position,
                        normal.normalize(),
                    );
                }
                intersections.push(Intersection {
                    particles,
                    weights: [1.0 - along, along, -a, -b, -c],
                    pull,
                });
            }
        }
    })
}

/// How fast the line of intersection shortens as an edge moves against a triangle with this normal.
fn pull_on(sides: &ClusterPair, wings: &EdgeWings, ends: [u32; 2], normal: Vec3) -> Vec3 {
    let at = |particle: u32| {
        sides.trajectories[0].path(particle).position - sides.trajectories[0].path(ends[0]).position
    };
    let edge = at(ends[1]);
    let pull = |wing: &u32| {
        let face = edge.cross(at(*wing));
        let inwards = normal.cross(face).normalize_or_zero();
        let inwards = inwards * inwards.dot(face.cross(edge)).signum();
        (inwards - normal * (edge.dot(inwards) / edge.dot(normal)))
            .clamp_length_max(STEEPEST_UNTANGLING)
    };
    wings.get(&ends).into_iter().flatten().flatten().map(pull).sum()
}

/// A pull towards the side of a triangle on which the middle of the edge's cloth lies.
fn homing(cloth: &CpuCloth, point: Vec3, normal: Vec3) -> Vec3 {
    let ClothState { origin, next_origin, summary: Summary { low, high, .. }, .. } = cloth.state;
    let way = low.midpoint(high) - point + origin.wrapping_sub(next_origin).as_vec3();
    normal * (UNTANGLING_HOMING * normal.dot(way) / low.distance(high))
}
