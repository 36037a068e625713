//! The XPBD constraints of sixteen triangles. `gpu/fabric.wgsl` explains them.
//!
//! Edge `k` runs from corner `k` to the next. Compliances are already divided by the square of the
//! substep.

use std::f32::consts::TAU;

use bevy::math::Vec3;
use fearless_simd::prelude::*;

use super::{
    lanes::{Floats, Vectors, three},
    maths::{Symmetric, TINY, atan2, safe_length},
};

/// Added to the diagonal, as a share of it: a sliver's three edges are nearly one constraint.
const SLIVER_DAMPING: f32 = 0.002;

/// How the corners move to restore the edges' lengths.
#[inline(always)]
pub(super) fn stretch<S: Simd>(
    edges: [Vectors<S>; 3],
    weights: [Floats<S>; 3],
    shape: [Floats<S>; 4],
    compliance: Vec3,
) -> [Vectors<S>; 3] {
    let weft = [shape[0], shape[2], -shape[0] - shape[2]];
    let warp = [shape[1], shape[3], -shape[1] - shape[3]];
    let products = three!(k => Vectors([weft[k] * weft[k], warp[k] * warp[k], weft[k] * warp[k]]));
    let rest_lengths = three!(k => (products[k].0[0] + products[k].0[1]).sqrt());
    let per_rest_length = three!(k => rest_lengths[k].recip());
    let per_area = 2.0 / shape[0].mul_sub(shape[3], shape[1] * shape[2]).abs();
    let softness = Vectors::splat(per_area.simd, compliance) * per_area;
    let by_strain = three!(k => products[k] * per_rest_length[k]);
    let give = three!(k => Vectors(three!(strain => by_strain[k].0[strain] * softness.0[strain])));

    let lengths = three!(k => safe_length(edges[k]));
    let along = three!(k => edges[k] * lengths[k].recip());
    let error = three!(k => lengths[k] - rest_lengths[k]);
    // Far from rest the linear solution overshoots, so the damping grows with the strain.
    let strain = three!(k => error[k].abs() * per_rest_length[k]);
    let damping = strain[0].max(strain[1]).max(strain[2]).min(0.5) + (1.0 + SLIVER_DAMPING);
    let system = Symmetric {
        diagonal: three!(k =>
            damping.mul_add(weights[k] + weights[(k + 1) % 3], give[k].dot(by_strain[k]))),
        coupling: three!(k => (-weights[(k + 1) % 3])
            .mul_add(along[k].dot(along[(k + 1) % 3]), give[k].dot(by_strain[(k + 1) % 3]))),
    };
    let tension = system.solve(Vectors(error)).0;
    let pulls = three!(k => along[k] * tension[k]);
    three!(k => (pulls[k] - pulls[(k + 2) % 3]) * weights[k])
}

/// The far corners of the triangles across each edge. A missing one stands on its edge's start.
#[derive(Clone, Copy)]
pub(super) struct Wings<S: Simd> {
    /// From the start of each edge.
    pub arms: [Vectors<S>; 3],
    pub weights: [Floats<S>; 3],
    /// Wing `k`'s weight where it is the same particle as the next wing, as around a vertex with
    /// three triangles. `None` if that is so in no lane.
    pub shared_weights: Option<[Floats<S>; 3]>,
}

/// How far a fold is from its rest angle, and the angle's gradients.
#[derive(Clone, Copy)]
struct Hinge<S: Simd> {
    error: Floats<S>,
    /// At the edge's start, its end and the opposite corner.
    at_corners: [Vectors<S>; 3],
    at_wing: Vectors<S>,
}

/// The triangle's own normal, whose length is twice its area.
#[derive(Clone, Copy)]
struct Face<S: Simd> {
    normal: Vectors<S>,
    square: Floats<S>,
    per_square: Floats<S>,
}

/// A missing or collapsed wing gives a hinge that does nothing.
#[inline(always)]
fn hinge<S: Simd>(
    face: Face<S>,
    (edge, edge_before): (Vectors<S>, Vectors<S>),
    arm: Vectors<S>,
    rest_angle: Floats<S>,
) -> Hinge<S> {
    let zero = Floats::splat(rest_angle.simd, 0.0);
    let wing_normal = arm.cross(edge);
    let (wing_square, edge_square) = (wing_normal.square(), edge.square());
    let is_open =
        face.square.min(wing_square).simd_gt((edge_square * edge_square * 1e-10).max(TINY));
    let width = edge_square.sqrt();
    let angle = atan2(arm.dot(face.normal) * width, wing_normal.dot(face.normal)) - rest_angle;
    let error = (angle * TAU.recip()).round_ties_even().mul_add(-TAU, angle);

    let at_corner = face.normal * is_open.select(width * face.per_square, zero);
    let at_wing = wing_normal * is_open.select(width / wing_square, zero);
    let per_edge_square = is_open.select(edge_square.recip(), zero);
    let at_end = at_corner.mul_add(
        edge_before.dot(edge) * per_edge_square,
        at_wing * (-arm.dot(edge) * per_edge_square),
    );
    Hinge {
        error: is_open.select(error, zero),
        at_corners: [-(at_corner + at_wing) - at_end, at_end, at_corner],
        at_wing,
    }
}

/// How the corners and the wings move to restore the triangle's curvature.
#[inline(always)]
pub(super) fn bend<S: Simd>(
    edges: [Vectors<S>; 3],
    weights: [Floats<S>; 3],
    wings: Wings<S>,
    rest_angles: [Floats<S>; 3],
    compliance: Symmetric<S>,
) -> [[Vectors<S>; 3]; 2] {
    let normal = edges[2].cross(edges[0]);
    let face = Face { normal, square: normal.square(), per_square: normal.square().recip() };
    let hinges =
        three!(k => hinge(face, (edges[k], edges[(k + 2) % 3]), wings.arms[k], rest_angles[k]));
    let gradients = three!(corner => three!(k => hinges[k].at_corners[(corner + 3 - k) % 3]));

    let mut system = compliance;
    for corner in 0..3 {
        let (at, weight) = (gradients[corner], weights[corner]);
        system.diagonal = three!(k => weight.mul_add(at[k].square(), system.diagonal[k]));
        system.coupling =
            three!(k => weight.mul_add(at[k].dot(at[(k + 1) % 3]), system.coupling[k]));
    }
    let at = three!(k => hinges[k].at_wing);
    system.diagonal =
        three!(k => wings.weights[k].mul_add(at[k].square(), system.diagonal[k]) * (1.0 + 1e-4));
    if let Some(shared) = wings.shared_weights {
        system.coupling =
            three!(k => shared[k].mul_add(at[k].dot(at[(k + 1) % 3]), system.coupling[k]));
    }

    let moment = (-system.solve(Vectors(three!(k => hinges[k].error)))).0;
    let corners = three!(corner => {
        let [a, b, c] = gradients[corner];
        c.mul_add(moment[2], b.mul_add(moment[1], a * moment[0])) * weights[corner]
    });
    [corners, three!(k => at[k] * (wings.weights[k] * moment[k]))]
}
