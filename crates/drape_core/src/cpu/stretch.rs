//! The stretch of sixteen triangles. `stretch.wgsl` explains it.
//!
//! A strain or a stress is three numbers: along the weft, along the warp, and in shear.

use fearless_simd::prelude::*;

use crate::{
    abi::{
        BUCKLING_STIFFNESS, BUCKLING_STRAIN, CRUSHED_FIRMNESS, ClothParams, FLATTEST_AREA_SQUARED,
        GREATEST_SLIVER_DAMPING, SLIVER_DAMPING, STRAIN_RATE_DAMPING, TINY,
    },
    simd::lanes::*,
};

/// The shapes of sixteen triangles at rest.
#[derive(Clone, Copy)]
pub(super) struct RestShape<S: Simd> {
    /// For each corner, the gradient of its barycentric weight along the weft and the warp.
    gradients: [[Floats<S>; 2]; 3],
    /// One over twice the area.
    per_cell: Floats<S>,
    /// In N·m: the fabric's bending rigidity, or that whose bending length is one cell.
    pub rigidity: Floats<S>,
    /// The rigidity whose bending length is one cell.
    least_rigidity: Floats<S>,
    /// The painted factor on the fabric's compliance.
    looseness: Floats<S>,
}

impl<S: Simd> RestShape<S> {
    /// From edges 0 and 1, along the weft and the warp.
    #[inline(always)]
    pub fn new([a, b, c, d]: [Floats<S>; 4], cloth: &ClothParams) -> Self {
        let signed = a.mul_sub(d, b * c);
        let (per_signed, cell) = (signed.recip(), signed.abs());
        let [first, last] = [[-d * per_signed, c * per_signed], [-b * per_signed, a * per_signed]];
        let least_rigidity = cell * cell.sqrt() * cloth.weight_per_area;
        Self {
            gradients: [first, two!(k => -first[k] - last[k]), last],
            per_cell: per_signed.abs(),
            rigidity: least_rigidity.max(cloth.bending_compliance.recip()),
            least_rigidity,
            looseness: Floats::splat(a.simd, 1.0),
        }
    }

    /// Applies the painted factor on stiffness.
    #[inline(always)]
    pub fn stiffen(&mut self, stiffness: Floats<S>) {
        self.rigidity = (self.rigidity * stiffness).max(self.least_rigidity);
        self.looseness = stiffness.recip();
    }

    /// How a vector at each corner changes along the weft and along the warp.
    #[inline(always)]
    fn slopes(&self, [first, middle, last]: [Vectors<S>; 3]) -> [Vectors<S>; 2] {
        two!(k => (first - middle).mul_add(self.gradients[0][k], (last - middle) * self.gradients[2][k]))
    }
}

/// The strain that a substep's stress takes away: by moving the corners, and by the fabric's own give.
#[derive(Clone, Copy)]
struct Compliance<S: Simd> {
    diagonal: [Floats<S>; 3],
    /// Between shear and each of the other two.
    coupling: Floats<S>,
}

impl<S: Simd> Compliance<S> {
    #[inline(always)]
    fn strain_of(&self, Vectors([weft, warp, shear]): Vectors<S>) -> Vectors<S> {
        let (Self { diagonal, coupling }, coupled) = (*self, self.coupling * shear);
        Vectors([
            diagonal[0].mul_add(weft, coupled),
            diagonal[1].mul_add(warp, coupled),
            diagonal[2].mul_add(shear, coupling * (weft + warp)),
        ])
    }

    #[inline(always)]
    fn stress_of(&self, Vectors([weft, warp, shear]): Vectors<S>) -> Vectors<S> {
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

    /// The stress of fabric that bears no compression, given the `trial` stress of fabric that does.
    #[inline(always)]
    fn tension_field(&self, strain: Vectors<S>, trial: Vectors<S>) -> Vectors<S> {
        let Vectors([weft, warp, shear]) = trial;
        let spread = [weft - warp, shear + shear];
        let is_taut = (weft + warp).simd_ge(length_of(spread));
        let (pull, [cosine, sine]) = pull_along(spread);
        let (given, across) = (self.strain_of(pull), Vectors([-sine, sine, cosine]));
        let per_give = given.dot(pull).recip();
        let tension = (strain.dot(pull) * per_give).max(0.0);
        let coupled = given.dot(across);
        let firmness =
            tension * (coupled * per_give).mul_add(-coupled, self.strain_of(across).dot(across));
        let Vectors([weft, warp, shear]) = given.mul_add(-tension, strain);

        let (pull, _) =
            pull_along([firmness.mul_add(cosine, weft - warp), firmness.mul_add(sine, shear)]);
        trial.or_else(is_taut, pull * (strain.dot(pull) / self.strain_of(pull).dot(pull)).max(0.0))
    }
}

#[inline(always)]
fn length_of<S: Simd>([x, y]: [Floats<S>; 2]) -> Floats<S> {
    x.mul_add(x, y * y).max(TINY).sqrt()
}

/// A stress in one direction, and the cosine and sine of twice its angle, which `turn` is in proportion to.
#[inline(always)]
fn pull_along<S: Simd>(turn: [Floats<S>; 2]) -> (Vectors<S>, [Floats<S>; 2]) {
    let per_length = length_of(turn).recip();
    let [cosine, sine] = two!(k => turn[k] * per_length);
    (Vectors([cosine + 1.0, 1.0 - cosine, sine]), [cosine, sine])
}

/// How the corners move, for each unit of inverse mass, to restore the triangles' shapes. They end the substep at
/// `ends`, by `motions`.
#[inline(always)]
pub(super) fn stretch<S: Simd>(
    ends: [Vectors<S>; 3],
    motions: [Vectors<S>; 3],
    weights: [Floats<S>; 3],
    shape: &RestShape<S>,
    cloth: &ClothParams,
    seconds: f32,
) -> [Vectors<S>; 3] {
    long_body!(weights[0].simd, {
        let RestShape { gradients, per_cell, rigidity, looseness, .. } = *shape;
        let [weft, warp] = shape.slopes(ends);
        let (squares, skew) = ([weft.square(), warp.square()], weft.dot(warp));
        let area = weft.cross(warp).square().max(FLATTEST_AREA_SQUARED).sqrt();
        let per_trace = area.mul_add(2.0, squares[0] + squares[1]).sqrt().recip();
        let (lengths, slant) = (two!(k => (squares[k] + area) * per_trace), skew * per_trace);
        let strain = Vectors([lengths[0] - 1.0, lengths[1] - 1.0, slant + slant]);
        let per_area = area.recip();
        let axes = two!(k => [weft, warp][k].mul_add(lengths[1 - k] * per_area, [warp, weft][k] * (-slant * per_area)));

        let weighted = two!(k => Vectors(three!(corner => gradients[corner][k] * weights[corner])));
        let along = two!(k => Vectors(three!(corner => gradients[corner][k])));
        let mobility = two!(k => weighted[k].dot(along[k]));
        let both = mobility[0] + mobility[1];
        let give = cloth.stretch_compliance * (2.0 / (seconds * seconds));
        let damping =
            (strain.0[0].max(strain.0[1]) + slant.abs()).max(0.0).min(GREATEST_SLIVER_DAMPING)
                + SLIVER_DAMPING;
        let compliance = Compliance {
            diagonal: three!(k => (per_cell * looseness).mul_add(give[k], both.mul_add(damping, [mobility[0], mobility[1], both][k]))),
            coupling: weighted[0].dot(along[1]),
        };
        let trial = compliance.stress_of(strain);
        let taut = compliance.tension_field(strain, trial);

        let softness = (weights[0] + weights[1] + weights[2])
            .mul_add(1.0 / 3.0, looseness * (0.5 * give.x.min(give.y)))
            * per_cell;
        let buckling =
            (trial - taut).dot(strain) * softness * (2.0 / (BUCKLING_STRAIN * BUCKLING_STRAIN));
        let least = (rigidity * softness * (BUCKLING_STIFFNESS * seconds * seconds)).min(1.0);
        let firmness = (least * buckling).mul_add(buckling, least).min(least.max(CRUSHED_FIRMNESS));
        let rates = shape.slopes(motions);
        let shearing = axes[0].dot(rates[1]) + axes[1].dot(rates[0]);
        let viscous =
            compliance.stress_of(Vectors([axes[0].dot(rates[0]), axes[1].dot(rates[1]), shearing]));
        let Vectors([weft, warp, shear]) =
            (trial - taut).mul_add(firmness, viscous.mul_add(STRAIN_RATE_DAMPING, taut));

        let twist = shear.mul_sub(lengths[0] - lengths[1], slant * (weft - warp)) * per_trace;
        let pulls = [
            axes[0].mul_add(weft, axes[1] * (shear - twist)),
            axes[0].mul_add(shear + twist, axes[1] * warp),
        ];
        three!(corner => pulls[0].mul_add(-gradients[corner][0], pulls[1] * -gradients[corner][1]))
    })
}
