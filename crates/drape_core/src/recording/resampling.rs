//! Makes evenly spaced frames of samples that skip some steps, as a game's frame of several ticks does.

use bevy_math::prelude::*;

use super::{blending::restore_lengths, frames::Frames};

/// In frames: a sample this near to a frame is that frame.
const SAME_MOMENT: f64 = 1e-2;
/// In frames: across a longer gap a spline alone would shrink the cloth visibly.
const LONG_GAP: f64 = 2.5;

/// `times` has the moment of each of `samples`, in frames, rising from zero. The result ends at the last of them, or before.
pub fn resample(samples: &Frames, times: &[f64], edges: &[[u32; 2]]) -> Frames {
    let last = times.len() - 1;
    let mut positions = Vec::new();
    for frame in 0..=(times[last] + SAME_MOMENT) as usize {
        let time = frame as f64;
        let to = times.partition_point(|&it| it < time - SAME_MOMENT).min(last);
        if times[to] <= time + SAME_MOMENT {
            positions.extend_from_slice(samples.frame(to));
            continue;
        }
        // Hermite's cubic, with velocities by central differences.
        let (from, start) = (to - 1, positions.len());
        let (before, after, gap) =
            (from.saturating_sub(1), (to + 1).min(last), times[to] - times[from]);
        let t = ((time - times[from]) / gap) as f32;
        let leaving = t * (1.0 - t) * (1.0 - t) * (gap / (times[to] - times[before])) as f32;
        let arriving = t * t * (t - 1.0) * (gap / (times[after] - times[from])) as f32;
        let [a, b, c, d] = [before, from, to, after].map(|it| samples.frame(it));
        positions.extend((0..samples.point_count).map(|it| -> Vec3 {
            let eased = b[it] + t * t * (3.0 - 2.0 * t) * (c[it] - b[it]);
            eased + leaving * (c[it] - a[it]) + arriving * (d[it] - b[it])
        }));
        if gap > LONG_GAP {
            restore_lengths(&mut positions[start..], [b, c], t, edges);
        }
    }
    Frames { point_count: samples.point_count, positions }
}
