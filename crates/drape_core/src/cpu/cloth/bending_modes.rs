//! Bounds how fast a cloth's bending can make it vibrate.

use bevy_math::prelude::*;

use super::patch::contents_of;
use crate::{
    abi::{ClothParams, NO_WING, NONE, PackedElement},
    frame::Records,
};

/// Gershgorin's bound on the square of the highest angular frequency of a cloth's bending, in its rest shape and with
/// its baked masses.
#[derive(Clone, Copy)]
pub(crate) struct BendingModes {
    /// For each N·m of the fabric's rigidity.
    per_rigidity: f32,
    /// For each N/m² of its weight, which sets the least rigidity that a cell can show.
    per_weight: f32,
}

impl BendingModes {
    pub fn new(records: &Records) -> Self {
        let Records { rests, phases, .. } = records;
        // With these, the stiffness matrix stays symmetric as it is divided by the masses.
        let roots: Vec<f32> = rests
            .iter()
            .map(|it| if it.anchor == NONE { it.mass.sqrt().recip() } else { 0.0 })
            .collect();
        let mut sums = vec![Vec2::ZERO; rests.len()];
        for patch in phases.iter().flatten() {
            let (members, elements) = contents_of(records, patch);
            for element in elements.iter().filter(|it| !it.is_link()) {
                let ids = element.members();
                let places: [usize; 6] = std::array::from_fn(|k| {
                    members[ids[if ids[k] == NO_WING { k % 3 } else { k }] as usize] as usize
                });
                let gradients =
                    hinge_gradients(element, places.map(|it| rests[it].position.into()));
                let gradients: [Vec3A; 6] =
                    std::array::from_fn(|k| gradients[k] * roots[places[k]]);
                let (stiffness, rigidities) = (hinge_stiffness(element), rigidities_of(element));
                for (place, gradient) in places.into_iter().zip(gradients) {
                    let moments = stiffness * gradient;
                    sums[place] +=
                        rigidities * gradients.iter().map(|it| it.dot(moments).abs()).sum::<f32>();
                }
            }
        }
        // A sliver whose sums are not numbers is as stiff as can be.
        let greatest = sums
            .iter()
            .map(|&it| if it.is_nan() { Vec2::INFINITY } else { it })
            .fold(Vec2::ZERO, Vec2::max);
        Self { per_rigidity: greatest.x, per_weight: greatest.y }
    }

    /// In 1/s², before any slowing.
    pub fn frequency_squared(self, cloth: &ClothParams) -> f32 {
        (self.per_rigidity / cloth.bending_compliance).max(self.per_weight * cloth.weight_per_area)
            / cloth.mass_scale
    }
}

/// An element's rigidity for a fabric's of one, and for a weight of one.
fn rigidities_of(&PackedElement { shape: [a, b, c, d], stiffness, .. }: &PackedElement) -> Vec2 {
    let cell = (a * d - b * c).abs();
    Vec2::new(stiffness, cell * cell.sqrt() * stiffness.max(1.0))
}

/// The moments for each radian at the three hinges, at a rigidity of one.
fn hinge_stiffness(element: &PackedElement) -> Mat3A {
    let ([a, b, c], [ab, bc, ca]) =
        (element.hinge_diagonal.to_array(), element.hinge_coupling.to_array());
    Mat3A::from_cols_array(&[a, ab, ca, ab, b, bc, ca, bc, c]).inverse()
}

/// For each corner and wing, how fast the three hinges fold as it leaves the plane.
fn hinge_gradients(element: &PackedElement, points: [Vec3A; 6]) -> [Vec3A; 6] {
    let mut gradients = [[0.0; 3]; 6];
    for hinge in (0..3).filter(|it| element.members()[3 + it] != NO_WING) {
        let (end, far) = ((hinge + 1) % 3, (hinge + 2) % 3);
        let edge = points[end] - points[hinge];
        for tip in [far, 3 + hinge] {
            let arm = points[tip] - points[hinge];
            let along = arm.dot(edge) / edge.length_squared();
            let per_height = (arm - along * edge).length_recip();
            gradients[tip][hinge] += per_height;
            gradients[end][hinge] -= per_height * along;
            gradients[hinge][hinge] -= per_height * (1.0 - along);
        }
    }
    gradients.map(Vec3A::from)
}
