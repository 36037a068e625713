//! Learns how long a unit of the solver's work takes on this machine.
//!
//! The CPU times its steps. Most GPUs cannot, or only at a cost, so there it is told by how the frames' time follows their
//! work.

use std::collections::VecDeque;

/// The most frames by which a GPU's time can show later than its work.
const LONGEST_LAG: usize = 3;
/// A change of work by less than this share is lost in the frames' noise.
const LEAST_CHANGE: f32 = 0.2;
/// A slope counts if it rests on this share of the variance that the best founded one has.
const LEAST_EVIDENCE: f32 = 0.1;
/// The frames for which a measured cost is trusted.
const MEASUREMENT_FRAMES: u32 = 16;
/// The share that a frame keeps of an estimate. Shedding holds the work steady, so without this nothing would ever show
/// that an estimate is too high.
const KEPT_SHARE: f32 = 0.97;

/// The slope of a frame's time over its work, for one lag between the two.
#[derive(Clone, Copy, Default)]
struct Slope {
    /// The work and the time of the last frame that was taken in.
    last: [f32; 2],
    /// Running sums of the changes' products, and of the squares of those of work.
    covariance: f32,
    variance: f32,
}

impl Slope {
    fn add(&mut self, work: f32, seconds: f32) {
        let change = work - self.last[0];
        self.covariance *= KEPT_SHARE;
        if change.abs() > LEAST_CHANGE * work.max(self.last[0]) {
            self.covariance = 0.5 * self.covariance + change * (seconds - self.last[1]);
            self.variance = 0.5 * self.variance + change * change;
            self.last = [work, seconds];
        } else if change == 0.0 {
            // Whatever changed the time, it was not cloth.
            self.last[1] = seconds;
        }
    }
}

#[derive(Default)]
pub(super) struct CostModel {
    /// The work of the last frames, the latest first.
    works: VecDeque<f32>,
    slopes: [Slope; LONGEST_LAG + 1],
    /// The last two costs that the backend measured, and the frames for which those still hold.
    measured: Option<([f32; 2], u32)>,
    /// In s: the time of the last frame.
    seconds: f32,
}

impl CostModel {
    /// Takes in a frame of so much `work`, which took so many `seconds` in all, and any cost that has been measured.
    pub fn add_frame(&mut self, work: f32, seconds: f32, measured: Option<f32>) {
        self.works.truncate(LONGEST_LAG);
        self.works.push_front(work);
        self.slopes.iter_mut().zip(&self.works).for_each(|(slope, &work)| slope.add(work, seconds));
        self.seconds = seconds;
        self.measured = match (measured, self.measured) {
            (Some(cost), before) => {
                Some(([cost, before.map_or(cost, |it| it.0[0])], MEASUREMENT_FRAMES))
            }
            (None, before) => before
                .and_then(|(costs, left)| Some((costs, left.checked_sub((work > 0.0).into())?))),
        };
    }

    /// In s for a unit of work.
    pub fn cost(&self) -> f32 {
        // One frame that the system interrupted says nothing of the next.
        if let Some(([last, before], _)) = self.measured {
            return last.min(before);
        }
        // A longer lag has yet to meet the latest change. Beside a far greater one, what it knows is noise.
        let widest = self.slopes.iter().fold(0.0, |most, it| it.variance.max(most));
        let slopes = self.slopes.iter().filter(|it| it.variance > LEAST_EVIDENCE * widest);
        let slopes = slopes.map(|it| it.covariance / it.variance);
        let least_work = self.works.iter().copied().fold(f32::MAX, f32::min);
        slopes.fold(0.0, f32::max).min(self.seconds / least_work.max(1.0))
    }

    /// In s: how much of the last frame was the solver's.
    pub fn last_seconds(&self) -> f32 {
        (self.cost() * self.works.front().copied().unwrap_or(0.0)).min(self.seconds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COST: f32 = 1e-8;

    /// The estimate after frames of these `works`, each of which takes what `seconds` says of its index.
    fn estimate(works: &[f32], seconds: impl Fn(usize) -> f32) -> f32 {
        let mut model = CostModel::default();
        works
            .iter()
            .enumerate()
            .for_each(|(frame, &work)| model.add_frame(work, seconds(frame), None));
        model.cost()
    }

    #[test]
    fn a_sudden_load_is_priced_as_soon_as_it_shows_however_late() {
        for lag in 0..=LONGEST_LAG {
            let works = [vec![1e4; 60], vec![1.5e7; lag + 1]].concat();
            let cost = estimate(&works, |it| (COST * works[it.saturating_sub(lag)]).max(0.016));
            assert!((0.8 * COST..1.1 * COST).contains(&cost), "{lag}: {cost}");
        }
    }

    #[test]
    fn frames_that_grow_for_another_reason_are_not_put_down_to_cloth() {
        // The frames go from one tick to three, and so does the work, a frame later.
        for frames in 61..70 {
            let works: Vec<f32> = (0..frames).map(|it| if it <= 60 { 1e5 } else { 3e5 }).collect();
            let cost =
                estimate(&works, |it| if it < 60 { 0.016 } else { 0.048 } + COST * works[it]);
            assert!(cost * 1e5 < 0.004, "{frames}: {cost}");
        }
    }
}
