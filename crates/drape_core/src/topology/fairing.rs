//! Finds the line that a zigzag of slits stands for, in the plane.
//!
//! A blade parts two triangles where it passes between their centres, so each slit is a *gate* that the line went
//! through. The line is the stiffest of a few smoothing splines that passes all gates, once its weights have risen
//! wherever it missed one.

use bevy_math::{DVec2, prelude::*};

/// A smoothing spline: the order of the differences that it keeps small, their weight, and the greatest weight of a gate.
#[derive(Clone, Copy)]
struct Spline {
    order: usize,
    stiffness: f64,
    greatest_weight: f64,
}

/// From the stiffest to the most pliant. The first is straight over hundreds of slits, and weights can only tilt it. The others
/// keep their curvature, so that they cut no corner of an arc, and smooth over about eight slits and two.
const SPLINES: [Spline; 3] = [
    Spline { order: 2, stiffness: 1e10, greatest_weight: 1e3 },
    Spline { order: 3, stiffness: 1e7, greatest_weight: 30.0 },
    Spline { order: 3, stiffness: 2e3, greatest_weight: 60.0 },
];
const BANDS: usize = 4;
/// In slits: how far the line may miss a gate.
const SLACK: f32 = 0.04;
/// A missed gate also raises the weights of this many on either side, so that the line turns towards their mean.
const SPREAD: usize = 2;
const MOST_ROUNDS: usize = 24;

/// Where a corner of the zigzag belongs.
pub(super) struct Faired {
    pub point: Vec2,
    /// The line's direction there, or zero.
    pub tangent: Vec2,
}

/// `gates` has the centres of the triangles on either side of each edge of the polyline `corners`. There are at least two.
pub(super) fn fair(corners: &[Vec2], gates: &[[Vec2; 2]]) -> Vec<Faired> {
    let [stiff @ .., pliant] = SPLINES;
    let line = stiff.into_iter().find_map(|it| thread_gates(corners, gates, it).ok());
    let (Ok(line) | Err(line)) = line.map_or_else(|| thread_gates(corners, gates, pliant), Ok);
    let last = line.len() - 2;
    let mut starts = vec![0.0];
    line.windows(2).for_each(|it| starts.push(starts[starts.len() - 1] + it[0].distance(it[1])));
    let direction = |segment: usize| (line[segment + 1] - line[segment]).normalize_or_zero();

    // The first and the last segment run on without end.
    let arc_length_of = |(index, &corner): (usize, &Vec2)| {
        let near = (index.saturating_sub(3).min(last)..=(index + 1).min(last)).map(|it| {
            let low = if it == 0 { f32::MIN } else { 0.0 };
            let high = if it == last { f32::MAX } else { starts[it + 1] - starts[it] };
            let along = (corner - line[it]).dot(direction(it)).max(low).min(high);
            (corner.distance_squared(line[it] + along * direction(it)), starts[it] + along)
        });
        near.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |it| it.1)
    };
    let nearest: Vec<f32> = corners.iter().enumerate().map(arc_length_of).collect();
    let place = |index: usize| {
        // A slit that lies across the line would shrink to nothing, so the corners are spaced more evenly.
        let arc_length = match index.checked_sub(1).and_then(|it| nearest.get(it..it + 3)) {
            Some(&[before, own, after]) => 0.25 * (before + after) + 0.5 * own,
            _ => nearest[index],
        };
        let segment = starts.partition_point(|&it| it <= arc_length).saturating_sub(1).min(last);
        let tangent = direction(segment);
        Faired { point: line[segment] + (arc_length - starts[segment]) * tangent, tangent }
    };
    (0..corners.len()).map(place).collect()
}

/// A point of the line for each gate, which is an error if it misses some.
fn thread_gates(
    corners: &[Vec2],
    gates: &[[Vec2; 2]],
    spline: Spline,
) -> Result<Vec<Vec2>, Vec<Vec2>> {
    let count = gates.len();
    let slit = corners.windows(2).map(|it| it[0].distance(it[1])).sum::<f32>() / count as f32;
    let spacing = |it: &[Vec2]| f64::from(0.5 * it[0].distance(it[2]) / slit).max(0.2);
    let mut knots = vec![0.0];
    corners.windows(3).for_each(|it| knots.push(knots[knots.len() - 1] + spacing(it)));
    let middles: Vec<Vec2> = gates.iter().map(|it| it[0].midpoint(it[1])).collect();
    let (mut weights, mut line) = (vec![1.0; count], Vec::new());
    for _ in 0..MOST_ROUNDS {
        line = smoothing_spline(&middles, &weights, &knots, spline);
        let mut factors = vec![1.0_f64; count];
        for (index, [left, right]) in gates.iter().enumerate() {
            let chord = line[(index + 1).min(count - 1)] - line[index.saturating_sub(1)];
            let across = chord.perp().normalize_or_zero();
            let room = 0.5 * (*left - *right).dot(across).abs() + SLACK * slit;
            if (line[index] - middles[index]).dot(across).abs() > room {
                let near = index.saturating_sub(SPREAD)..(index + SPREAD + 1).min(count);
                factors[near].iter_mut().for_each(|it| *it = it.max(1.5));
                factors[index] = 2.0;
            }
        }
        if factors.iter().all(|&it| it == 1.0) {
            return Ok(line);
        }
        let raised =
            weights.iter().zip(factors).map(|(it, by)| (it * by).min(spline.greatest_weight));
        let raised: Vec<f64> = raised.collect();
        if std::mem::replace(&mut weights, raised) == weights {
            break;
        }
    }
    Err(line)
}

/// The points that minimise their weighted squared distances from `targets` plus the spline's stiffness times their squared
/// divided differences at the `knots`. The matrix is banded, symmetric and positive definite, so elimination needs no pivoting.
fn smoothing_spline(targets: &[Vec2], weights: &[f64], knots: &[f64], spline: Spline) -> Vec<Vec2> {
    let (count, Spline { order, stiffness, .. }) = (targets.len(), spline);
    // Each row from its diagonal on. The last ones take what would lie beyond the end.
    let mut rows: Vec<[f64; BANDS]> = weights.iter().map(|&it| [it, 0.0, 0.0, 0.0]).collect();
    let mut sides: Vec<DVec2> =
        targets.iter().zip(weights).map(|it| it.0.as_dvec2() * it.1).collect();
    rows.resize(count + BANDS, [0.0; BANDS]);
    sides.resize(count + BANDS, DVec2::ZERO);
    for (first, knots) in knots.windows(order + 1).enumerate() {
        // The weight of one point in the divided difference.
        let share = |own: usize| {
            let others = (0..=order).filter(|&it| it != own);
            others.map(|it| knots[own] - knots[it]).product::<f64>().recip()
        };
        for (row, column) in (0..=order).flat_map(|row| (row..=order).map(move |it| (row, it))) {
            rows[first + row][column - row] += stiffness * share(row) * share(column);
        }
    }
    for index in 0..count {
        let (row, side) = (rows[index], sides[index]);
        for below in 1..BANDS {
            let factor = row[below] / row[0];
            (below..BANDS).for_each(|it| rows[index + below][it - below] -= factor * row[it]);
            sides[index + below] -= side * factor;
        }
    }
    for index in (0..count).rev() {
        let known: DVec2 = (1..BANDS).map(|it| rows[index][it] * sides[index + it]).sum();
        sides[index] = (sides[index] - known) / rows[index][0];
    }
    sides[..count].iter().map(|it| it.as_vec2()).collect()
}
