//! The positions of a recording's points through time.

use bevy_math::prelude::*;

pub struct Frames {
    /// At least one.
    pub point_count: usize,
    /// Frame after frame.
    pub positions: Vec<Vec3>,
}

impl Frames {
    pub fn count(&self) -> usize {
        self.positions.len() / self.point_count
    }

    pub fn frame(&self, index: usize) -> &[Vec3] {
        &self.positions[index * self.point_count..][..self.point_count]
    }

    /// Fills `points` with the Catmull-Rom spline through four frames, at `share` of the way from the second to the third.
    pub fn interpolate(&self, indices: [usize; 4], share: f32, points: &mut Vec<Vec3A>) {
        let (t, rest) = (share, 1.0 - share);
        let weights =
            [-0.5 * t * rest * rest, t * (0.5 + t * (2.0 - 1.5 * t)), -0.5 * t * t * rest];
        let [before, from, to, after] = indices.map(|it| self.frame(it));
        points.clear();
        points.extend(before.iter().zip(from).zip(to.iter().zip(after)).map(|((a, b), (c, d))| {
            // Differences leave a point that stands still exactly where it is.
            let [a, b, c, d] = [a, b, c, d].map(|&it| Vec3A::from(it));
            b + weights[0] * (a - b) + weights[1] * (c - b) + weights[2] * (d - b)
        }));
    }

    /// The corners of a box around all that [`interpolate`](Self::interpolate) gives for frames that follow each other.
    pub fn bounds(&self) -> [Vec3; 2] {
        let around = |[low, high]: [Vec3; 2], it: &Vec3| [low.min(*it), high.max(*it)];
        let [low, high] = self.positions.iter().fold([Vec3::MAX, Vec3::MIN], around);
        // The spline's negative weights add up to an eighth at most, and act on differences between frames.
        let later = &self.positions[self.point_count..];
        let steps = self.positions.iter().zip(later).map(|(a, b)| (b - a).abs());
        let overshoot = steps.fold(Vec3::ZERO, Vec3::max).min(high - low) / 8.0;
        [low - overshoot, high + overshoot]
    }
}
