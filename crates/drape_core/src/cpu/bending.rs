//! The bending of sixteen triangles. `bending.wgsl` explains it.
//!
//! Edge `k` runs from corner `k` to the next. Compliances are already divided by the square of the
//! substep.

use std::f32::consts::TAU;

use fearless_simd::prelude::*;

use super::support::{Symmetric, atan2};
use crate::{
    abi::{BENDING_DAMPING, THINNEST_WING_SQUARED, TINY},
    simd::lanes::*,
};

/// Three constraints that are solved together.
#[derive(Clone, Copy)]
pub(super) struct Equations<S: Simd> {
    system: Symmetric<S>,
    errors: Vectors<S>,
}

impl<S: Simd> Equations<S> {
    #[inline(always)]
    pub fn solve(&self) -> [Floats<S>; 3] {
        self.system.solve(self.errors).0
    }
}

/// The far corners of the triangles across each edge. A missing one stands on its edge's start.
#[derive(Clone, Copy)]
pub(super) struct Wings<S: Simd> {
    /// The way to each wing from the start of its edge.
    pub arms: [Vectors<S>; 3],
    pub weights: [Floats<S>; 3],
    /// Wing `k`'s weight where it is the same particle as the next wing, as around a vertex with
    /// three triangles. `None` if that is so in no lane.
    pub shared_weights: Option<[Floats<S>; 3]>,
}

/// The fold at one edge. Its constraint is its angle times the edge's length.
///
/// At each particle the gradient is a sum of the triangle's normal and the wing's, so numbers can
/// stand in for the vectors of `bending.wgsl`, which would not fit the registers.
#[derive(Clone, Copy)]
struct Hinge<S: Simd> {
    is_open: Mask<S>,
    /// The wing's normal, whose length is twice the wing's area.
    wing_normal: Vectors<S>,
    /// The wing normal's share of the gradient at the edge's start, at its end, and at the wing.
    shares: [Floats<S>; 3],
    /// The cosine of the angle times the lengths of both normals, and the sine times those over the
    /// edge's.
    cosine: Floats<S>,
    sine: Floats<S>,
}

impl<S: Simd> Hinge<S> {
    /// A missing or collapsed wing gives a hinge that does nothing.
    #[inline(always)]
    fn new(
        normal: Vectors<S>,
        normal_square: Floats<S>,
        edge: Vectors<S>,
        edge_square: Floats<S>,
        arm: Vectors<S>,
    ) -> Self {
        let wing_normal = arm.cross(edge);
        let wing_square = wing_normal.square();
        let is_open = normal_square
            .min(wing_square)
            .simd_gt((edge_square * edge_square * THINNEST_WING_SQUARED).max(TINY));
        let per_square = or_zero(is_open, wing_square.recip());
        let (along, at_wing) = (arm.dot(edge) * per_square, edge_square * per_square);
        let shares = [along - at_wing, -along, at_wing];
        Self {
            is_open,
            wing_normal,
            shares,
            cosine: wing_normal.dot(normal),
            sine: arm.dot(normal),
        }
    }
}

/// Restores the triangle's curvature.
#[derive(Clone, Copy)]
pub(super) struct Bend<S: Simd> {
    pub equations: Equations<S>,
    hinges: [Hinge<S>; 3],
    /// The triangle's normal, over the square of its length.
    normal: Vectors<S>,
    /// The dot products of the edges. The normal's share of hinge `k`'s gradient at a corner is
    /// that of edge `k` with the edge opposite.
    products: Symmetric<S>,
}

impl<S: Simd> Bend<S> {
    #[inline(always)]
    pub fn new(
        edges: [Vectors<S>; 3],
        weights: [Floats<S>; 3],
        wings: Wings<S>,
        rest_angles: [Floats<S>; 3],
        compliance: Symmetric<S>,
    ) -> Self {
        long_body!(weights[0].simd, {
            let normal = edges[2].cross(edges[0]);
            let normal_square = normal.square();
            let per_square = or_zero(normal_square.simd_gt(TINY), normal_square.recip());
            let squares = three!(k => edges[k].square());
            let products = Symmetric {
                diagonal: squares,
                coupling: three!(k => edges[k].dot(edges[(k + 1) % 3])),
            };
            let widths = three!(k => squares[k].max(TINY).sqrt());
            let hinges =
                three!(k => Hinge::new(normal, normal_square, edges[k], squares[k], wings.arms[k]));
            let errors = three!(k => {
                let angle = rest_angles[k] - atan2(hinges[k].sine * widths[k], hinges[k].cosine);
                let nearest = (angle * TAU.recip()).round_ties_even().mul_add(-TAU, angle);
                or_zero(hinges[k].is_open, nearest * widths[k])
            });

            let mut system = Symmetric {
                diagonal: three!(k => compliance.diagonal[k] * (widths[k] * widths[k])),
                coupling: three!(k => compliance.coupling[k] * (widths[k] * widths[(k + 1) % 3])),
            };
            for corner in 0..3 {
                let (weight, before) = (weights[corner] * per_square, (corner + 2) % 3);
                let (starting, ending) = (&hinges[corner], &hinges[before]);
                // The gradients' parts along the triangle's normal, and then in its plane.
                let mut out =
                    three!(k => or_zero(hinges[k].is_open, products.row((corner + 1) % 3).0[k]));
                out[corner] = starting.shares[0].mul_add(starting.cosine, out[corner]);
                out[before] = ending.shares[1].mul_add(ending.cosine, out[before]);
                let weighted = three!(k => out[k] * weight);
                system.diagonal = three!(k => weighted[k].mul_add(out[k], system.diagonal[k]));
                system.coupling =
                    three!(k => weighted[k].mul_add(out[(k + 1) % 3], system.coupling[k]));

                let within = [starting.shares[0] * starting.sine, ending.shares[1] * ending.sine];
                let weighted = two!(k => within[k] * weight);
                system.diagonal[corner] =
                    (weighted[0] * within[0]).mul_add(squares[corner], system.diagonal[corner]);
                system.diagonal[before] =
                    (weighted[1] * within[1]).mul_add(squares[before], system.diagonal[before]);
                system.coupling[before] = (weighted[1] * within[0])
                    .mul_add(products.coupling[before], system.coupling[before]);
            }
            system.diagonal = three!(k =>
                (wings.weights[k] * hinges[k].shares[2]).mul_add(squares[k], system.diagonal[k]) * (1.0 + BENDING_DAMPING));
            if let Some(shared) = wings.shared_weights {
                let at = three!(k => hinges[k].wing_normal * hinges[k].shares[2]);
                system.coupling =
                    three!(k => shared[k].mul_add(at[k].dot(at[(k + 1) % 3]), system.coupling[k]));
            }
            let equations = Equations { system, errors: Vectors(errors) };
            Self { equations, hinges, normal: normal * per_square, products }
        })
    }

    #[inline(always)]
    pub fn corner_moves(&self, moment: [Floats<S>; 3], weights: [Floats<S>; 3]) -> [Vectors<S>; 3] {
        let open_moment = Vectors(three!(k => or_zero(self.hinges[k].is_open, moment[k])));
        three!(corner => {
            let before = (corner + 2) % 3;
            let (starting, ending) = (&self.hinges[corner], &self.hinges[before]);
            let mut sum = self.normal * self.products.row((corner + 1) % 3).dot(open_moment);
            sum = starting.wing_normal.mul_add(starting.shares[0] * moment[corner], sum);
            ending.wing_normal.mul_add(ending.shares[1] * moment[before], sum) * weights[corner]
        })
    }

    #[inline(always)]
    pub fn wing_moves(&self, moment: [Floats<S>; 3], weights: [Floats<S>; 3]) -> [Vectors<S>; 3] {
        three!(k => self.hinges[k].wing_normal * (self.hinges[k].shares[2] * weights[k] * moment[k]))
    }
}
