//! Puts positions on a grid, and predicts each from the same point's past and from points that are already known. What is
//! left over is a few bits, for a general compressor.
//!
//! Each point has its own linear predictor, fitted by least squares. Predicting takes only integers, so every platform
//! decodes the same bits. Stored recordings depend on [`terms`] and [`Predictor::predict`], and not on the fitting.

use bevy_math::prelude::*;

use super::frames::Frames;
use crate::geometry::Csr;

/// The earlier points that one is predicted from.
pub const NEIGHBOURS: usize = 6;
/// A point's last three moves; and for each neighbour its move now, its last two, and its offset.
pub const TERMS: usize = 3 + 4 * NEIGHBOURS;
/// The bits of a weight after the binary point.
const WEIGHT_BITS: u32 = 10;
/// About so many frames are enough to fit a predictor.
const FITTED_FRAMES: usize = 150;
/// The frames before the first that [`terms`] reads. They repeat the first.
const HISTORY: usize = 4;

#[derive(Clone, Copy, Default)]
pub struct Predictor {
    /// How many points back each neighbour is. Zero stands for none.
    pub neighbours: [u32; NEIGHBOURS],
    pub weights: [i16; TERMS],
}

pub struct Predicted {
    /// The spacing of the grid.
    pub quantum: f32,
    /// One for each point.
    pub predictors: Vec<Predictor>,
    /// For each point and each axis, what the prediction misses in each frame.
    pub residuals: Vec<i32>,
}

/// One coordinate of one point through time, on the grid, after its `HISTORY`.
type Track = Vec<i32>;

/// What the move from `time - 1` to `time` is predicted from.
fn terms(own: &[i32], neighbours: &[Option<&Track>; NEIGHBOURS], time: usize) -> [i32; TERMS] {
    let moved = |track: &[i32], ago: usize| track[time - ago].wrapping_sub(track[time - ago - 1]);
    let mut terms = [0; TERMS];
    terms[..3].copy_from_slice(&[moved(own, 1), moved(own, 2), moved(own, 3)]);
    for (terms, track) in terms[3..].as_chunks_mut().0.iter_mut().zip(neighbours) {
        if let Some(track) = track {
            let offset = track[time - 1].wrapping_sub(own[time - 1]);
            *terms = [moved(track, 0), moved(track, 1), moved(track, 2), offset];
        }
    }
    terms
}

impl Predictor {
    /// One axis of the neighbours of the point that follows those `known`.
    fn tracks<'a>(&self, known: &'a [[Track; 3]], axis: usize) -> [Option<&'a Track>; NEIGHBOURS] {
        self.neighbours.map(|back| Some(&known.get(known.len().checked_sub(back as usize)?)?[axis]))
    }

    fn predict(&self, own: &[i32], neighbours: &[Option<&Track>; NEIGHBOURS], time: usize) -> i32 {
        if time == HISTORY {
            return neighbours[0].map_or(0, |it| it[time]);
        }
        let products = terms(own, neighbours, time).into_iter().zip(self.weights);
        let sum: i64 = products.map(|(term, weight)| i64::from(term) * i64::from(weight)).sum();
        own[time - 1].wrapping_add(((sum + (1 << (WEIGHT_BITS - 1))) >> WEIGHT_BITS) as i32)
    }

    fn fit(&mut self, own: &[Track; 3], known: &[[Track; 3]]) {
        // The normal equations, with their right side as one more column.
        let mut rows = [[0.0_f64; TERMS + 1]; TERMS];
        for (axis, own) in own.iter().enumerate() {
            let neighbours = self.tracks(known, axis);
            for time in (HISTORY + 1 + axis..own.len()).step_by(own.len().div_ceil(FITTED_FRAMES)) {
                let mut sample = [f64::from(own[time].wrapping_sub(own[time - 1])); TERMS + 1];
                sample[..TERMS].copy_from_slice(&terms(own, &neighbours, time).map(f64::from));
                for (row, term) in rows.iter_mut().zip(sample) {
                    row.iter_mut().zip(sample).for_each(|(sum, other)| *sum += term * other);
                }
            }
        }
        // The ridge makes the matrix positive definite, so elimination needs no pivoting.
        (0..TERMS).for_each(|it| rows[it][it] += 1.0 + 1e-12 * rows[it][it]);
        for pivot in 0..TERMS {
            let (above, below) = rows.split_at_mut(pivot + 1);
            for row in below {
                let factor = row[pivot] / above[pivot][pivot];
                row.iter_mut().zip(above[pivot]).for_each(|(it, own)| *it -= factor * own);
            }
        }
        // Each weight is rounded before the next is found, which makes up for that.
        let one = f64::from(1 << WEIGHT_BITS);
        for (index, row) in rows.iter().enumerate().rev() {
            let found = (index + 1..TERMS).map(|it| row[it] * f64::from(self.weights[it]));
            self.weights[index] =
                ((one * row[TERMS] - found.sum::<f64>()) / row[index]).round() as i16;
        }
    }
}

/// The earlier points within two edges of `point` that are nearest to it in `shape`.
fn choose_neighbours(point: u32, linked: &Csr<u32>, shape: &[Vec3]) -> [u32; NEIGHBOURS] {
    // The hub of a fan has too many links to follow them all.
    let ring = |point: u32| linked.of(point).iter().copied().take(16);
    let mut near: Vec<u32> = ring(point).flat_map(ring).chain(ring(point)).collect();
    near.extend(point.checked_sub(1));
    near.retain(|&it| it < point);
    let distance = |it: u32| shape[it as usize].distance_squared(shape[point as usize]);
    near.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)).then(a.cmp(&b)));
    near.dedup();
    std::array::from_fn(|index| near.get(index).map_or(0, |it| point - it))
}

impl Predicted {
    /// No position may be over 2²⁴ `quantum`s from the origin.
    pub fn encode(frames: &Frames, quantum: f32, edges: &[[u32; 2]]) -> Self {
        let linked = Csr::linked(frames.point_count, edges.iter().copied());
        let mut residuals = Vec::with_capacity(3 * frames.positions.len());
        let (mut known, mut predictors) = (Vec::new(), Vec::new());
        for point in 0..frames.point_count {
            let own: [Track; 3] = [0, 1, 2].map(|axis| {
                let track = frames.positions[point..].iter().step_by(frames.point_count);
                let track = [&frames.positions[point]; HISTORY].into_iter().chain(track);
                track.map(|it| (f64::from(it[axis]) / f64::from(quantum)).round() as i32).collect()
            });
            let neighbours = choose_neighbours(point as u32, &linked, frames.frame(0));
            let mut predictor = Predictor { neighbours, ..Predictor::default() };
            predictor.fit(&own, &known);
            for (axis, own) in own.iter().enumerate() {
                let neighbours = predictor.tracks(&known, axis);
                let missed = |time| predictor.predict(own, &neighbours, time);
                residuals.extend((HISTORY..own.len()).map(|it| own[it].wrapping_sub(missed(it))));
            }
            known.push(own);
            predictors.push(predictor);
        }
        Self { quantum, predictors, residuals }
    }

    /// `None` unless the residuals make a whole number of frames, whose positions are finite.
    pub fn decode(&self) -> Option<Frames> {
        let point_count = self.predictors.len();
        let count = self.residuals.len().checked_div(3 * point_count)?;
        if count == 0 || self.residuals.len() != 3 * point_count * count {
            return None;
        }
        let mut positions = vec![Vec3::ZERO; point_count * count];
        let mut known: Vec<[Track; 3]> = Vec::new();
        for (predictor, residuals) in self.predictors.iter().zip(self.residuals.chunks(3 * count)) {
            let own = [0, 1, 2].map(|axis| {
                let (neighbours, mut own) =
                    (predictor.tracks(&known, axis), vec![0; HISTORY + count]);
                for (time, &residual) in (HISTORY..).zip(&residuals[axis * count..][..count]) {
                    let value = predictor.predict(&own, &neighbours, time).wrapping_add(residual);
                    own[if time == HISTORY { 0 } else { time }..=time].fill(value);
                }
                own
            });
            let track = positions[known.len()..].iter_mut().step_by(point_count);
            for (time, position) in (HISTORY..).zip(track) {
                *position = Vec3::from(own.each_ref().map(|it| it[time] as f32)) * self.quantum;
            }
            known.push(own);
        }
        positions.iter().all(|it| it.is_finite()).then_some(Frames { point_count, positions })
    }
}
