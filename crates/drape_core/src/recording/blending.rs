//! Gives a blend of two shapes of one cloth its edge lengths back.
//!
//! An edge that points two ways in the two shapes is shorter in their mean, by the cosine of half the angle. So each edge
//! is asked to keep its direction at the blended length, and least squares find the points: a screened Poisson problem.
//! Unlike a sweep over the edges, it spreads the correction over the whole cloth, and varies smoothly from frame to frame.

use bevy_math::prelude::*;

/// How often the edges take their directions anew, and the iterations of conjugate gradients after each time.
const ROUNDS: usize = 8;
const ITERATIONS: usize = 24;
/// A point that the two shapes put this many edge lengths apart keeps to its guess as firmly as to one edge. One that
/// they agree on, such as a pin, does not move.
const FIRM_DISTANCE: f32 = 0.1;

/// Corrects `guess`, which lies at `share` of the way between the two `shapes`.
pub fn restore_lengths(guess: &mut [Vec3], shapes: [&[Vec3]; 2], share: f32, edges: &[[u32; 2]]) {
    let edges: Vec<[usize; 2]> = edges.iter().map(|it| it.map(|it| it as usize)).collect();
    let length_of = |&[a, b]: &[usize; 2]| {
        let [first, second] = shapes.map(|it| it[a].distance(it[b]));
        first + share * (second - first)
    };
    let lengths: Vec<f32> = edges.iter().map(length_of).collect();
    let firm = FIRM_DISTANCE * lengths.iter().sum::<f32>() / lengths.len() as f32;
    if !firm.is_normal() {
        return;
    }
    let stiffness_of = |(a, b): (&Vec3, &Vec3)| (firm * firm / a.distance_squared(*b)).min(1e9);
    let stiffnesses: Vec<f32> = shapes[0].iter().zip(shapes[1]).map(stiffness_of).collect();
    let mut diagonal = stiffnesses.clone();
    edges.as_flattened().iter().for_each(|&it| diagonal[it] += 1.0);
    let system = System { edges: &edges, stiffnesses, diagonal };

    let mut shifts = vec![Vec3A::ZERO; guess.len()];
    for _ in 0..ROUNDS {
        let mut forces: Vec<Vec3A> =
            shifts.iter().zip(&system.stiffnesses).map(|(shift, it)| -shift * it).collect();
        for (&[a, b], length) in edges.iter().zip(&lengths) {
            let edge = Vec3A::from(guess[a] - guess[b]) + shifts[a] - shifts[b];
            let shortfall = edge.normalize_or_zero() * length - edge;
            forces[a] += shortfall;
            forces[b] -= shortfall;
        }
        system.solve(forces, &mut shifts);
    }
    guess.iter_mut().zip(shifts).for_each(|(position, shift)| *position += Vec3::from(shift));
}

/// The graph's Laplacian, plus a spring from each point to its guess.
struct System<'a> {
    edges: &'a [[usize; 2]],
    stiffnesses: Vec<f32>,
    diagonal: Vec<f32>,
}

impl System<'_> {
    /// Adds to `shifts` what balances `forces`, by conjugate gradients with Jacobi's preconditioner.
    fn solve(&self, mut forces: Vec<Vec3A>, shifts: &mut [Vec3A]) {
        let mut direction = vec![Vec3A::ZERO; shifts.len()];
        let (mut response, mut last_norm) = (direction.clone(), f32::INFINITY);
        for _ in 0..ITERATIONS {
            let scaled = || forces.iter().zip(&self.diagonal).map(|(force, it)| force / it);
            let norm: f32 = scaled().zip(&forces).map(|(a, b)| a.dot(*b)).sum();
            direction
                .iter_mut()
                .zip(scaled())
                .for_each(|(it, own)| *it = own + norm / last_norm * *it);
            for ((response, it), stiffness) in
                response.iter_mut().zip(&direction).zip(&self.stiffnesses)
            {
                *response = it * stiffness;
            }
            for &[a, b] in self.edges {
                let difference = direction[a] - direction[b];
                response[a] += difference;
                response[b] -= difference;
            }
            let step = norm / direction.iter().zip(&response).map(|(a, b)| a.dot(*b)).sum::<f32>();
            if !step.is_normal() || !norm.is_normal() {
                return;
            }
            shifts.iter_mut().zip(&direction).for_each(|(shift, it)| *shift += step * it);
            forces.iter_mut().zip(&response).for_each(|(force, it)| *force -= step * it);
            last_norm = norm;
        }
    }
}
