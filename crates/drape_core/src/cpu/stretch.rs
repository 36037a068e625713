//! The stretch of a wave of triangles, stage by stage. `stretch.wgsl` explains it.
//!
//! A strain or a stress is three numbers: along the weft, along the warp, and in shear.

use fearless_simd::prelude::*;

use super::{
    cloth::{Chunk, FabricTerms, RestShape, Wave, stage},
    support::{ChunkRows, Half, RowTable},
};
use crate::{
    abi::{
        BUCKLING_STIFFNESS, BUCKLING_STRAIN, CRUSHED_FIRMNESS, FLATTEST_AREA_SQUARED,
        GREATEST_SLIVER_DAMPING, SLIVER_DAMPING, STRAIN_RATE_DAMPING, TINY,
    },
    simd::{
        lanes::*,
        native::{Native, NativeVectors},
    },
};

/// Restores the triangles' shapes. If it `gauges`, gives the greatest strain of an edge that this takes back.
pub(super) fn stretch<S: Simd>(
    simd: S,
    wave: Wave,
    terms: &FabricTerms,
    gauges: bool,
    rows: &mut RowTable,
) -> f32 {
    apart!(simd, {
        // Copies, which the compiler knows that no store can change.
        let (wave, terms, gauges, seconds) = ({ wave }, &{ *terms }, { gauges }, terms.seconds);
        stage!(arms = for it in wave => Arms::gather(wave.chunk(simd, it), rows, seconds));
        stage!(slopes = for it in wave => Slopes::new(wave.chunk(simd, it), &arms[it]));
        stage!(polars = for it in wave => Polar::new(&slopes[it]));
        stage!(fabrics = for it in wave =>
            Fabric::new(wave.chunk(simd, it), arms[it].weights, polars[it].strain, terms));
        stage!(trials = for it in wave => {
            let strain_rate = polars[it].strain_rate(slopes_of(wave.chunk(simd, it), arms[it].velocities));
            Trial::new(&fabrics[it].compliance, polars[it].strain, strain_rate)
        });
        stage!(turns = for it in wave => fabrics[it].compliance.wrinkle_turn(polars[it].strain, trials[it].turn));
        stage!(tauts = for it in wave => fabrics[it].compliance.tension_field(polars[it].strain, &trials[it], turns[it]));
        stage!(stresses = for it in wave => fabrics[it].stress(polars[it].strain, &trials[it], tauts[it], seconds));

        let mut worst = Native::<S>::splat(simd, 0.0);
        for (it, &stress) in stresses.iter().enumerate() {
            let (chunk, moves) = (wave.chunk(simd, it), polars[it].moves(stress, &fabrics[it]));
            if gauges {
                worst = worst.max(arms[it].shortening(moves));
            }
            three!(k => ChunkRows::new(moves[k]).add_to_velocities(-terms.per_second, rows, chunk.offsets(k)));
        }
        if gauges { worst.reduce_max() } else { 0.0 }
    })
}

/// The ways from the triangles' middle corners to their first and last.
struct Arms<S: Simd> {
    /// As the substep ends.
    ways: [NativeVectors<S>; 2],
    velocities: [NativeVectors<S>; 2],
    /// The corners' inverse masses.
    weights: [Native<S>; 3],
}

impl<S: Simd> Arms<S> {
    /// Positions and velocities are subtracted apart, so that rounding the one does not lose the other.
    #[inline(always)]
    fn gather(chunk: Chunk<S>, rows: &RowTable, seconds: f32) -> Self {
        let (simd, middle) = (chunk.simd, chunk.offsets(1));
        let velocity = ChunkRows::gather(simd, rows, middle, Half::Velocity);
        let velocities = two!(arm => (ChunkRows::gather(simd, rows, chunk.offsets(2 * arm), Half::Velocity) - velocity).vectors());
        let start = ChunkRows::gather(simd, rows, middle, Half::Position);
        let ends = two!(arm => start.mul_add(-1.0, ChunkRows::gather(simd, rows, chunk.offsets(2 * arm), Half::Position)).fields());
        Self {
            ways: two!(arm => velocities[arm].mul_add(seconds, Vectors(three!(axis => ends[arm][axis])))),
            velocities,
            weights: [ends[0][3], start.fields()[3], ends[1][3]],
        }
    }

    /// The greatest share of its length that an edge loses by the opposite of `moves`.
    #[inline(always)]
    fn shortening(&self, moves: [NativeVectors<S>; 3]) -> Native<S> {
        let [first, last] = self.ways;
        let edges = [first, -last, last - first];
        let shares =
            three!(k => edges[k].dot(moves[k] - moves[(k + 1) % 3]) / edges[k].square().max(TINY));
        shares[0].max(shares[1]).max(shares[2])
    }
}

/// How a vector that changes so along the two arms changes along the weft and along the warp.
#[inline(always)]
fn slopes_of<S: Simd>(
    chunk: Chunk<S>,
    [first, last]: [NativeVectors<S>; 2],
) -> [NativeVectors<S>; 2] {
    let gradients = chunk.gradients();
    two!(k => first.mul_add(gradients[k].0[0], last * gradients[k].0[2]))
}

/// The deformation: how the position changes along the weft and along the warp.
struct Slopes<S: Simd> {
    slopes: [NativeVectors<S>; 2],
    squares: [Native<S>; 2],
    skew: Native<S>,
    area: Native<S>,
}

impl<S: Simd> Slopes<S> {
    #[inline(always)]
    fn new(chunk: Chunk<S>, arms: &Arms<S>) -> Self {
        let slopes @ [weft, warp] = slopes_of(chunk, arms.ways);
        let area = weft.cross(warp).square().max(FLATTEST_AREA_SQUARED).sqrt();
        Self { slopes, squares: [weft.square(), warp.square()], skew: weft.dot(warp), area }
    }
}

/// The polar decomposition of the deformation.
struct Polar<S: Simd> {
    axes: [NativeVectors<S>; 2],
    strain: NativeVectors<S>,
    per_trace: Native<S>,
}

impl<S: Simd> Polar<S> {
    #[inline(always)]
    fn new(&Slopes { slopes, squares, skew, area }: &Slopes<S>) -> Self {
        let per_trace = area.mul_add(2.0, squares[0] + squares[1]).sqrt().recip();
        let (sums, scale) = (two!(k => squares[k] + area), per_trace / area);
        let slant = skew * per_trace;
        let strain = Vectors([
            sums[0].mul_sub(per_trace, 1.0),
            sums[1].mul_sub(per_trace, 1.0),
            slant + slant,
        ]);
        let axes =
            two!(k => slopes[k].mul_add(sums[1 - k] * scale, slopes[1 - k] * (-skew * scale)));
        Self { axes, strain, per_trace }
    }

    /// In 1/s, from the `rates` at which the slopes change.
    #[inline(always)]
    fn strain_rate(&self, rates: [NativeVectors<S>; 2]) -> NativeVectors<S> {
        let axes = self.axes;
        Vectors([
            axes[0].dot(rates[0]),
            axes[1].dot(rates[1]),
            axes[0].dot(rates[1]) + axes[1].dot(rates[0]),
        ])
    }

    /// The opposite of how a stress moves each corner.
    #[inline(always)]
    fn moves(
        &self,
        Vectors([weft, warp, shear]): NativeVectors<S>,
        fabric: &Fabric<S>,
    ) -> [NativeVectors<S>; 3] {
        let Self { axes, strain: Vectors(strain), per_trace, .. } = *self;
        let twist = shear.mul_sub(strain[0] - strain[1], strain[2] * 0.5 * (weft - warp));
        let pulls = [
            axes[0].mul_add(weft, axes[1] * (-twist).mul_add(per_trace, shear)),
            axes[0].mul_add(twist.mul_add(per_trace, shear), axes[1] * warp),
        ];
        let weighted = fabric.weighted_gradients;
        three!(corner => pulls[0].mul_add(weighted[0].0[corner], pulls[1] * weighted[1].0[corner]))
    }
}

/// How the triangles answer a strain.
struct Fabric<S: Simd> {
    /// The gradients of the corners' barycentric weights, times their inverse masses.
    weighted_gradients: [NativeVectors<S>; 2],
    compliance: Compliance<S>,
    softness: Native<S>,
    /// The share of a slight compression that is borne.
    least_firmness: Native<S>,
}

impl<S: Simd> Fabric<S> {
    #[inline(always)]
    fn new(
        chunk: Chunk<S>,
        weights: [Native<S>; 3],
        Vectors(strain): NativeVectors<S>,
        terms @ &FabricTerms { seconds, give, .. }: &FabricTerms,
    ) -> Self {
        let (RestShape { per_cell, rigidity, looseness }, gradients) =
            (chunk.rest_shape(terms), chunk.gradients());
        let weighted =
            two!(k => Vectors(three!(corner => gradients[k].0[corner] * weights[corner])));
        let mobility = two!(k => weighted[k].dot(gradients[k]));
        let both = mobility[0] + mobility[1];
        let strained = strain[2].abs().mul_add(0.5, strain[0].max(strain[1]));
        let damping = strained.max(0.0).min(GREATEST_SLIVER_DAMPING) + SLIVER_DAMPING;
        let compliance = Compliance {
            diagonal: three!(k => (per_cell * looseness).mul_add(give[k], both.mul_add(damping, [mobility[0], mobility[1], both][k]))),
            coupling: weighted[0].dot(gradients[1]),
        };
        let softness = (weights[0] + weights[1] + weights[2])
            .mul_add(1.0 / 3.0, looseness * (0.5 * give.x.min(give.y)))
            * per_cell;
        let least_firmness =
            (rigidity * softness * (BUCKLING_STIFFNESS * seconds * seconds)).min(1.0);
        Self { weighted_gradients: weighted, compliance, softness, least_firmness }
    }

    /// The whole stress, given that of its `taut` part.
    #[inline(always)]
    fn stress(
        &self,
        strain: NativeVectors<S>,
        trial: &Trial<S>,
        taut: NativeVectors<S>,
        seconds: f32,
    ) -> NativeVectors<S> {
        let (compression, least) = (trial.stress - taut, self.least_firmness);
        let buckling =
            compression.dot(strain) * (self.softness * (2.0 / (BUCKLING_STRAIN * BUCKLING_STRAIN)));
        let firmness = (least * buckling).mul_add(buckling, least).min(least.max(CRUSHED_FIRMNESS));
        compression.mul_add(firmness, trial.viscous.mul_add(STRAIN_RATE_DAMPING * seconds, taut))
    }
}

/// The stress of fabric that bears compression in full.
struct Trial<S: Simd> {
    stress: NativeVectors<S>,
    /// That which would stop the strain's change for a second.
    viscous: NativeVectors<S>,
    is_taut: S::mask32s,
    /// The cosine and sine of twice the angle of the greatest stress.
    turn: [Native<S>; 2],
}

impl<S: Simd> Trial<S> {
    #[inline(always)]
    fn new(
        compliance: &Compliance<S>,
        strain: NativeVectors<S>,
        strain_rate: NativeVectors<S>,
    ) -> Self {
        let stress @ Vectors([weft, warp, shear]) = compliance.stress_of(strain);
        let spread = [weft - warp, shear + shear];
        let length = length_of::<S>(spread);
        Self {
            stress,
            viscous: compliance.stress_of(strain_rate),
            is_taut: (weft + warp).simd_ge(length),
            turn: two!(k => spread[k] * length.recip()),
        }
    }
}

/// The strain that a substep's stress takes away: by moving the corners, and by the fabric's own give.
#[derive(Clone, Copy)]
struct Compliance<S: Simd> {
    diagonal: [Native<S>; 3],
    /// Between shear and each of the other two.
    coupling: Native<S>,
}

impl<S: Simd> Compliance<S> {
    #[inline(always)]
    fn strain_of(&self, Vectors([weft, warp, shear]): NativeVectors<S>) -> NativeVectors<S> {
        let (Self { diagonal, coupling }, coupled) = (*self, self.coupling * shear);
        Vectors([
            diagonal[0].mul_add(weft, coupled),
            diagonal[1].mul_add(warp, coupled),
            diagonal[2].mul_add(shear, coupling * (weft + warp)),
        ])
    }

    #[inline(always)]
    fn stress_of(&self, Vectors([weft, warp, shear]): NativeVectors<S>) -> NativeVectors<S> {
        let per_axis = two!(k => self.diagonal[k].recip());
        let shares = two!(k => -self.coupling * per_axis[k]);
        let per_shear = (shares[0] + shares[1]).mul_add(self.coupling, self.diagonal[2]).recip();
        let shear = shares[0].mul_add(weft, shares[1].mul_add(warp, shear)) * per_shear;
        Vectors([
            shares[0].mul_add(shear, weft * per_axis[0]),
            shares[1].mul_add(shear, warp * per_axis[1]),
            shear,
        ])
    }

    /// One step of Newton's method from the trial's turn, towards that of the pull which stores the most energy.
    #[inline(always)]
    fn wrinkle_turn(
        &self,
        strain: NativeVectors<S>,
        [cosine, sine]: [Native<S>; 2],
    ) -> [Native<S>; 2] {
        let pull = Vectors([cosine + 1.0, -cosine + 1.0, sine]);
        let given @ Vectors([weft, warp, shear]) = self.strain_of(pull);
        let per_give = given.dot(pull).recip();
        let tension = (strain.dot(pull) * per_give).max(0.0);
        // Products with the pull's rate of turning, which is (-sine, sine, cosine).
        let coupled = (warp - weft).mul_add(sine, shear * cosine);
        let across = ((self.diagonal[0] + self.diagonal[1]) * sine)
            .mul_add(sine, self.diagonal[2] * cosine * cosine);
        let firmness = tension * (coupled * per_give).mul_add(-coupled, across);
        let Vectors([weft, warp, shear]) = given.mul_add(-tension, strain);
        [firmness.mul_add(cosine, weft - warp), firmness.mul_add(sine, shear)]
    }

    /// The stress of fabric that bears no compression. Where it is wrinkled, it pulls along `turn`.
    #[inline(always)]
    fn tension_field(
        &self,
        strain: NativeVectors<S>,
        trial: &Trial<S>,
        turn: [Native<S>; 2],
    ) -> NativeVectors<S> {
        // The pull's size cancels out.
        let length = length_of::<S>(turn);
        let pull = Vectors([length + turn[0], length - turn[0], turn[1]]);
        let tension = strain.dot(pull).max(0.0) / self.strain_of(pull).dot(pull).max(TINY);
        trial.stress.or_else(trial.is_taut, pull * tension)
    }
}

#[inline(always)]
fn length_of<S: Simd>([x, y]: [Native<S>; 2]) -> Native<S> {
    x.mul_add(x, y * y).max(TINY).sqrt()
}
