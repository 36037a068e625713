//! Finds where a recording can be joined to itself, and blends the join.

use bevy_math::prelude::*;

use super::{blending::restore_lengths, frames::Frames};

/// In s: the length of the blend, and how far from either end of the recording a match is looked for.
const SEAM_SECONDS: f32 = 0.4;
const SEARCH_SECONDS: f32 = 2.0;
/// About so many points stand for the cloth in the search.
const COMPARED_POINTS: usize = 256;

/// The frames from `start` to before `end`. The last of them give way to a *seam*, which fades them into those before
/// `start`. The seam's frames are kept after the recorded ones.
#[derive(Clone, Copy)]
pub struct Loop {
    pub start: usize,
    pub end: usize,
    pub seam_length: usize,
}

impl Loop {
    /// Finds the loop whose seam joins the most alike stretches, and appends that seam to `frames`.
    pub fn close(frames: &mut Frames, frame_seconds: f32, edges: &[[u32; 2]]) -> Self {
        let own = Self::find(frames, frame_seconds);
        for index in 0..own.seam_length {
            let shapes = [own.end, own.start].map(|it| frames.frame(it - own.seam_length + index));
            let share = fade(index, own.seam_length);
            let mut blend: Vec<Vec3> =
                shapes[0].iter().zip(shapes[1]).map(|(a, b)| a + share * (b - a)).collect();
            restore_lengths(&mut blend, shapes, share, edges);
            frames.positions.extend(blend);
        }
        own
    }

    /// Stretches that are alike in each frame are alike in velocity too.
    fn find(frames: &Frames, frame_seconds: f32) -> Self {
        let count = frames.count();
        let [seam_length, reach] = [SEAM_SECONDS, SEARCH_SECONDS]
            .map(|it| ((it / frame_seconds).round() as usize).min(count / 4));
        let span = seam_length + reach;
        // An odd stride does not keep to a few columns of a grid.
        let stride = (frames.point_count / COMPARED_POINTS) | 1;
        let distance = |pair: usize| {
            let [early, late] =
                [pair / span, count - span + pair % span].map(|it| frames.frame(it));
            early.iter().zip(late).step_by(stride).map(|(a, b)| a.distance_squared(*b)).sum()
        };
        let distances: Vec<f32> = (0..span * span).map(distance).collect();
        let weights: Vec<f32> =
            (0..seam_length).map(|it| fade(it, seam_length)).map(|it| it * (1.0 - it)).collect();
        let cost = |early: usize, late: usize| -> f32 {
            weights
                .iter()
                .enumerate()
                .map(|(k, it)| it * distances[(early + k) * span + late + k])
                .sum()
        };
        // Of equals the first wins, which is the longest.
        let pairs = (0..=reach).flat_map(|early| (0..=reach).rev().map(move |late| (early, late)));
        let best = pairs.map(|it| (cost(it.0, it.1), it)).min_by(|a, b| a.0.total_cmp(&b.0));
        let (early, late) = best.map_or((0, 0), |it| it.1);
        Self { start: early + seam_length, end: count - reach + late, seam_length }
    }

    /// Whether this can be a loop of `count` frames, the seam's among them.
    pub fn fits(&self, count: usize) -> bool {
        self.start < self.end
            && self.seam_length <= self.end - self.start
            && count.checked_sub(self.end).is_some_and(|it| it >= self.seam_length)
    }

    /// Which of `count` frames shows at `index`, which may lie before or beyond the loop.
    pub fn frame_at(&self, index: i64, count: usize) -> usize {
        let length = (self.end - self.start) as i64;
        let left = (length - (index - self.start as i64).rem_euclid(length)) as usize;
        if left <= self.seam_length { count - left } else { self.end - left }
    }
}

/// The share of the earlier stretch in a frame of the seam. It starts and ends level, so that velocities do not jump.
fn fade(index: usize, length: usize) -> f32 {
    let time = (index + 1) as f32 / (length + 1) as f32;
    time * time * (3.0 - 2.0 * time)
}
