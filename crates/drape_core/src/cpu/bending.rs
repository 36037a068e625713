//! The bending of a wave of triangles, stage by stage. `bending.wgsl` explains it.
//!
//! Edge `k` runs from corner `k` to the next.

use std::f32::consts::TAU;

use fearless_simd::prelude::*;

use super::{
    cloth::{Chunk, FabricTerms, Stage, Wave, WaveKind, stage},
    support::{ChunkRows, Half, RowTable, Symmetric, atan, atan2},
};
use crate::{
    abi::{BENDING_DAMPING, THINNEST_WING_SQUARED, TINY},
    simd::{
        lanes::*,
        native::{Native, NativeVectors},
    },
};

/// How bending is solved.
#[derive(Clone, Copy)]
pub(super) enum Integration {
    /// As a constraint, on the particles' rows as the substep ends.
    Implicit,
    /// As a force, at the positions in the first halves of the rows. No hinge takes back over this share of its error
    /// in a substep.
    Explicit { stiffest: f32 },
}

/// Adds what the triangles' bending does to velocities in a substep to the second halves of `rows`.
pub(super) fn bend<S: Simd>(
    simd: S,
    wave: Wave,
    terms: &FabricTerms,
    integration: Integration,
    rows: &mut RowTable,
) {
    apart!(simd, {
        // Copies, which the compiler knows that no store can change.
        let (wave, terms, seconds) = ({ wave }, &{ *terms }, terms.seconds);
        let (mut points, mut systems) = (Stage::new(), Stage::new());
        match integration {
            Integration::Implicit => {
                for it in 0..wave.chunk_count::<S>() {
                    points.push(Points::gather_moved(wave.chunk(simd, it), rows, seconds));
                }
            }
            Integration::Explicit { .. } => {
                for it in 0..wave.chunk_count::<S>() {
                    points.push(Points::gather(wave.chunk(simd, it), rows));
                }
            }
        }
        stage!(folds = for it in wave => Folds::new(&points[it]));
        stage!(errors = for it in wave => folds[it].errors(wave.chunk(simd, it)));
        for (it, (folds, Points { weights, .. })) in folds.iter().zip(&points).enumerate() {
            let chunk = wave.chunk(simd, it);
            let mut system = folds.compliance(
                chunk,
                (chunk.rest_shape(terms).rigidity * (seconds * seconds)).recip(),
            );
            match integration {
                Integration::Implicit => {
                    folds.add_mobility(&mut system, weights);
                    if wave.kind == WaveKind::SharedWings {
                        folds.couple_shared_wings(&mut system, weights, chunk);
                    }
                }
                Integration::Explicit { stiffest } => {
                    folds.soften_crushed(&mut system, weights, stiffest)
                }
            }
            systems.push(system);
        }
        stage!(moments = for it in wave => systems[it].solve(errors[it]));
        for (it, &moments) in moments.iter().enumerate() {
            folds[it].scatter(
                moments,
                &points[it].weights,
                wave.chunk(simd, it),
                terms.per_second,
                rows,
            );
        }
    })
}

/// Three corners, and then the far corners of the triangles across each edge. A missing wing stands on its edge's start.
struct Points<S: Simd> {
    /// The ways from the first corner to the others.
    ways: [NativeVectors<S>; 5],
    /// Inverse masses.
    weights: [Native<S>; 6],
}

/// The [`Points`] from the first one's `$weight`, and the four `$fields` of each other `$point`.
macro_rules! points {
    ($weight:expr, $point:ident => $fields:expr) => {{
        let ([a, b], [c, d, e]) = (two!(k => { let $point = 1 + k; $fields }), three!(k => { let $point = 3 + k; $fields }));
        Points { ways: [a.0, b.0, c.0, d.0, e.0], weights: [$weight, a.1, b.1, c.1, d.1, e.1] }
    }};
}

impl<S: Simd> Points<S> {
    #[inline(always)]
    fn gather(chunk: Chunk<S>, rows: &RowTable) -> Self {
        let (base, weight) =
            ChunkRows::gather(chunk.simd, rows, chunk.offsets(0), Half::Position).split();
        points!(weight, point => {
            let (position, weight) = ChunkRows::gather(chunk.simd, rows, chunk.offsets(point), Half::Position).split();
            (position - base, weight)
        })
    }

    /// Positions and velocities are subtracted apart, so that rounding the one does not lose the other.
    #[inline(always)]
    fn gather_moved(chunk: Chunk<S>, rows: &RowTable, seconds: f32) -> Self {
        let base = ChunkRows::gather(chunk.simd, rows, chunk.offsets(0), Half::Position);
        let base_velocity = ChunkRows::gather(chunk.simd, rows, chunk.offsets(0), Half::Velocity);
        points!(base.split().1, point => {
            let start = base.mul_add(-1.0, ChunkRows::gather(chunk.simd, rows, chunk.offsets(point), Half::Position));
            let velocity = ChunkRows::gather(chunk.simd, rows, chunk.offsets(point), Half::Velocity) - base_velocity;
            velocity.mul_add(seconds, start).split()
        })
    }
}

/// The fold at one edge. Its constraint is its angle times the edge's length.
///
/// At each particle the gradient is a sum of the triangle's normal and the wing's, so numbers can
/// stand in for the vectors of `bending.wgsl`, which would not fit the registers.
struct Hinge<S: Simd> {
    /// A missing or collapsed wing gives a hinge that does nothing.
    is_open: S::mask32s,
    /// The wing's normal, whose length is twice the wing's area.
    wing_normal: NativeVectors<S>,
    /// The wing normal's share of the gradient at the edge's start, at its end, and at the wing.
    shares: [Native<S>; 3],
    /// The cosine of the angle times the lengths of both normals, and the sine times those over the edge's.
    cosine: Native<S>,
    sine: Native<S>,
    /// The square of the wing normal's part of the gradient at the edge's end.
    end_square: Native<S>,
    /// The edge's length.
    width: Native<S>,
}

/// A triangle's three hinges.
struct Folds<S: Simd> {
    hinges: [Hinge<S>; 3],
    /// The triangle's normal, whose length is twice its area, and one over the square of that.
    normal: NativeVectors<S>,
    per_square: Native<S>,
    /// The dot products of the edges. The normal's share of hinge `k`'s gradient at a corner is that of edge `k` with
    /// the edge opposite.
    products: Symmetric<S, Native<S>>,
}

impl<S: Simd> Folds<S> {
    #[inline(always)]
    fn new(Points { ways, .. }: &Points<S>) -> Self {
        let (edges, normal) = ([ways[0], ways[1] - ways[0], -ways[1]], ways[0].cross(ways[1]));
        let (normal_square, squares) = (normal.square(), three!(k => edges[k].square()));
        let products = Symmetric {
            diagonal: squares,
            coupling: three!(k => edges[k].dot(edges[(k + 1) % 3])),
        };
        let hinges = three!(k => {
            let arm = if k == 0 { ways[2] } else { ways[2 + k] - ways[k.max(1) - 1] };
            let wing_normal = arm.cross(edges[k]);
            let wing_square = wing_normal.square();
            let thinnest = (squares[k] * squares[k]).mul_add(THINNEST_WING_SQUARED, TINY);
            let is_open = normal_square.min(wing_square).simd_gt(thinnest);
            let per_square = or_zero(is_open, wing_square.recip());
            let (along, at_wing) = (arm.dot(edges[k]) * per_square, squares[k] * per_square);
            Hinge {
                is_open,
                wing_normal,
                shares: [along - at_wing, -along, at_wing],
                end_square: along * arm.dot(edges[k]),
                cosine: wing_normal.dot(normal),
                sine: arm.dot(normal),
                width: squares[k].max(TINY).sqrt(),
            }
        });
        Self {
            hinges,
            normal,
            per_square: or_zero(normal_square.simd_gt(TINY), normal_square.recip()),
            products,
        }
    }

    #[inline(always)]
    fn errors(&self, chunk: Chunk<S>) -> NativeVectors<S> {
        let hinges = &self.hinges;
        let (rises, rest_angles) = (
            three!(k => hinges[k].sine * hinges[k].width),
            three!(k => chunk.load(&chunk.batch.rest_angles[k])),
        );
        // Folds under 45°, from rest angles under 2 radians, need no octant and no turn. Both ways give the same bits.
        let is_sharp = three!(k => hinges[k].is_open & rises[k].abs().simd_ge(hinges[k].cosine));
        let is_creased =
            rest_angles[0].abs().max(rest_angles[1].abs()).max(rest_angles[2].abs()).simd_gt(2.0);
        let errors = if (is_sharp[0] | is_sharp[1] | is_sharp[2] | is_creased).any_true() {
            three!(k => {
                let error = rest_angles[k] - atan2(rises[k], hinges[k].cosine);
                (error * TAU.recip()).round_ties_even().mul_add(-TAU, error)
            })
        } else {
            three!(k => rest_angles[k] - atan(rises[k] / hinges[k].cosine))
        };
        Vectors(three!(k => or_zero(hinges[k].is_open, errors[k] * hinges[k].width)))
    }

    /// `softness` is one over the rigidity and the square of the substep.
    #[inline(always)]
    fn compliance(&self, chunk: Chunk<S>, softness: Native<S>) -> Symmetric<S, Native<S>> {
        let scaled = three!(k => self.hinges[k].width * softness);
        Symmetric {
            diagonal: three!(k => chunk.load(&chunk.batch.hinge_diagonal[k]) * self.hinges[k].width * scaled[k]),
            coupling: three!(k => chunk.load(&chunk.batch.hinge_coupling[k]) * self.hinges[(k + 1) % 3].width * scaled[k]),
        }
    }

    /// Adds how far the moments fold the hinges by moving the particles.
    #[inline(always)]
    fn add_mobility(&self, system: &mut Symmetric<S, Native<S>>, weights: &[Native<S>; 6]) {
        let (hinges, products @ Symmetric { diagonal: squares, .. }) =
            (&self.hinges, self.products);
        three!(corner => {
            let (weight, before) = (weights[corner] * self.per_square, (corner + 2) % 3);
            let (starting, ending) = (&hinges[corner], &hinges[before]);
            // The gradients' parts along the triangle's normal, and then in its plane.
            let mut out = three!(k => or_zero(hinges[k].is_open, products.row((corner + 1) % 3).0[k]));
            out[corner] = starting.shares[0].mul_add(starting.cosine, out[corner]);
            out[before] = ending.shares[1].mul_add(ending.cosine, out[before]);
            let weighted = three!(k => out[k] * weight);
            system.diagonal = three!(k => weighted[k].mul_add(out[k], system.diagonal[k]));
            system.coupling = three!(k => weighted[k].mul_add(out[(k + 1) % 3], system.coupling[k]));

            let within = [starting.shares[0] * starting.sine, ending.shares[1] * ending.sine];
            let weighted = two!(k => within[k] * weight);
            system.diagonal[corner] = (weighted[0] * within[0]).mul_add(squares[corner], system.diagonal[corner]);
            system.diagonal[before] = (weighted[1] * within[1]).mul_add(squares[before], system.diagonal[before]);
            system.coupling[before] = (weighted[1] * within[0]).mul_add(products.coupling[before], system.coupling[before]);
        });
        system.diagonal = three!(k =>
            (weights[3 + k] * hinges[k].shares[2]).mul_add(squares[k], system.diagonal[k]) * (1.0 + BENDING_DAMPING));
    }

    /// Couples two hinges whose wings are one particle.
    #[inline(always)]
    fn couple_shared_wings(
        &self,
        system: &mut Symmetric<S, Native<S>>,
        weights: &[Native<S>; 6],
        chunk: Chunk<S>,
    ) {
        let (wings, at) = (
            &chunk.batch.offsets[3..],
            three!(k => self.hinges[k].wing_normal * self.hinges[k].shares[2]),
        );
        system.coupling = three!(k => {
            let is_shared = Column(std::array::from_fn(|it| f32::from(wings[k][it] == wings[(k + 1) % 3][it])));
            (weights[3 + k] * chunk.load(&is_shared)).mul_add(at[k].dot(at[(k + 1) % 3]), system.coupling[k])
        });
    }

    /// A crushed triangle folds its hinges ever faster. This keeps each from taking back over `stiffest` of the error.
    #[inline(always)]
    fn soften_crushed(
        &self,
        system: &mut Symmetric<S, Native<S>>,
        weights: &[Native<S>; 6],
        stiffest: f32,
    ) {
        system.diagonal = three!(k => {
            let (hinge, far) = (&self.hinges[k], (k + 2) % 3);
            let (square, product) = (self.products.diagonal[k], self.products.coupling[far]);
            // The gradient at the edge's start is no more than the sum of these three.
            let tips = (weights[far] * self.per_square).mul_add(square, weights[3 + k] * hinge.shares[2]);
            let end = (product * self.per_square).mul_add(product, hinge.end_square);
            let mobility = tips.mul_add(square, end * weights[k].max(weights[(k + 1) % 3]));
            system.diagonal[k].max(mobility * stiffest.recip())
        });
    }

    /// Adds `factor` times the way that the `moments` move each particle to the second half of its row.
    #[inline(always)]
    fn scatter(
        &self,
        Vectors(moments): NativeVectors<S>,
        weights: &[Native<S>; 6],
        chunk: Chunk<S>,
        factor: f32,
        rows: &mut RowTable,
    ) {
        let hinges = &self.hinges;
        let moments = three!(k => or_zero(hinges[k].is_open, moments[k]));
        three!(k => {
            let moved = hinges[k].wing_normal * (hinges[k].shares[2] * weights[3 + k] * moments[k]);
            ChunkRows::new(moved).add_to_velocities(factor, rows, chunk.offsets(3 + k));
        });
        three!(corner => {
            let (before, weight) = ((corner + 2) % 3, weights[corner]);
            let (starting, ending) = (&hinges[corner], &hinges[before]);
            let mut moved = self.normal * (self.products.row((corner + 1) % 3).dot(Vectors(moments)) * (self.per_square * weight));
            moved = starting.wing_normal.mul_add(starting.shares[0] * weight * moments[corner], moved);
            moved = ending.wing_normal.mul_add(ending.shares[1] * weight * moments[before], moved);
            ChunkRows::new(moved).add_to_velocities(factor, rows, chunk.offsets(corner));
        });
    }
}
