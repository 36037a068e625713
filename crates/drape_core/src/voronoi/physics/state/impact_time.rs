//! When a circle on a straight path first strikes another circle, a segment or a wall. Times are in steps from now, and
//! rates in lengths a step.

use bevy_math::DVec2;

use super::{segment::Segment, walls::Walls};
use crate::voronoi::primitives::Disc;

/// No move takes a circle deeper into a fixed body than this share of its own radius. It passes only at 1.
pub const DEEPEST: f32 = 0.5;
/// A path is no impact unless it goes deeper by this share of the radius. That is more than a resting overlap, so a
/// rolling circle does not trip over the joint of two segments.
const SLACK: f64 = 0.03;
/// The same, for two circles that are still apart.
const GRAZE: f64 = 1e-3;

/// A circle on its way.
#[derive(Clone, Copy)]
pub struct Course {
    pub disc: Disc,
    pub rate: DVec2,
}

impl Course {
    #[inline]
    pub fn disc_after(&self, time: f64) -> Disc {
        Disc { center: self.disc.center + self.rate * time, ..self.disc }
    }

    /// The time within `left` at which it strikes `other`. If they overlap already, that is now.
    #[inline]
    pub fn strikes_circle(&self, other: &Self, left: f64) -> Option<f64> {
        let (offset, rate) = (self.disc.center - other.disc.center, self.rate - other.rate);
        let (reach, radius) =
            (self.disc.radius + other.disc.radius, self.disc.radius.min(other.disc.radius));
        // Most pairs end here, before any root is taken.
        time_to_point(offset, rate, reach).filter(|&it| it <= left)?;
        let distance = offset.length();
        let slack =
            if distance > reach { GRAZE * radius } else { slack_at(reach - distance, radius) };
        strike(distance, reach, slack, left, |it| time_to_point(offset, rate, it))
    }

    pub fn strikes_segment(&self, segment: &Segment, left: f64) -> Option<f64> {
        let (distance, reach) =
            (segment.offset_of(self.disc.center).length(), self.disc.radius + segment.radius);
        let slack = slack_at(reach - distance, self.disc.radius);
        strike(distance, reach, slack, left, |it| self.time_to_segment(segment, it))
    }

    /// The time within `left` at which it strikes a wall, and which.
    pub fn strikes_wall(&self, walls: &Walls, left: f64) -> Option<(f64, u32)> {
        let strikes =
            walls.distances(&self.disc).into_iter().zip(0..).filter_map(|(distance, wall)| {
                let closing = -self.rate.dot(Walls::normal(wall).as_dvec2());
                let time_to = |reach: f64| (closing > 0.0).then(|| (distance - reach) / closing);
                let radius = self.disc.radius;
                Some((strike(distance, radius, SLACK * radius, left, time_to)?, wall))
            });
        strikes.min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// The time within `left` from which it overlaps `segment`, however little.
    pub fn touches(&self, segment: &Segment, left: f64) -> Option<f64> {
        let reach = self.disc.radius + segment.radius;
        if segment.offset_of(self.disc.center).length() < reach {
            return Some(0.0);
        }
        self.time_to_segment(segment, reach).filter(|&it| it <= left)
    }

    /// When the centre comes within `reach` of the segment's axis. A segment that turns is taken to keep its length.
    fn time_to_segment(&self, segment: &Segment, reach: f64) -> Option<f64> {
        let offsets = segment.ends.map(|it| self.disc.center - it);
        let rates = segment.moves.map(|it| self.rate - it);
        let at_ends = [0, 1].map(|it| time_to_point(offsets[it], rates[it], reach));

        let (axis, turning) =
            (segment.ends[1] - segment.ends[0], segment.moves[1] - segment.moves[0]);
        let at_sides = [1.0, -1.0].map(|side| {
            // The height over this side, times the length, is a quadratic in time. It is entered at the falling root.
            let square = side * turning.perp_dot(rates[0]);
            let linear = side * (axis.perp_dot(rates[0]) + turning.perp_dot(offsets[0]));
            let height = side * axis.perp_dot(offsets[0]) - reach * axis.length();
            let is_rounding = height < 0.0 && height > -1e-6 * reach * axis.length();
            let height = if is_rounding { 0.0 } else { height };
            let root = (linear * linear - 4.0 * square * height).sqrt();
            let time = if linear < 0.0 {
                2.0 * height / (root - linear)
            } else {
                -(linear + root) / (2.0 * square)
            };
            let (axis, offset) = (axis + turning * time, offsets[0] + rates[0] * time);
            let is_beside = (0.0..axis.length_squared()).contains(&offset.dot(axis));
            (time >= 0.0 && is_beside).then_some(time)
        });
        at_ends.into_iter().chain(at_sides).flatten().min_by(f64::total_cmp)
    }
}

/// The earlier of a known impact and one with `slot` at `time`. At one time it is the lower slot, so that the order of a
/// search cannot show.
#[inline]
pub fn earlier(known: Option<(f64, u32)>, time: Option<f64>, slot: u32) -> Option<(f64, u32)> {
    time.map(|it| (it, slot)).filter(|&it| known.is_none_or(|known| it < known)).or(known)
}

/// How much deeper than `depth` a path may go unnoticed.
#[inline]
fn slack_at(depth: f64, radius: f64) -> f64 {
    (f64::from(DEEPEST) * radius - depth).max(0.0).min(SLACK * radius)
}

/// The time at which `distance` falls to `reach`, if it goes on by `slack` within `left`.
#[inline]
fn strike(
    distance: f64,
    reach: f64,
    slack: f64,
    left: f64,
    time_to: impl Fn(f64) -> Option<f64>,
) -> Option<f64> {
    let deep = time_to(distance.min(reach) - slack).filter(|&it| it <= left)?;
    Some(if distance > reach { time_to(reach).map_or(deep, |it| it.min(deep)) } else { 0.0 })
}

/// When an approaching `offset` shrinks to `reach`. It counts from the closest approach, which is exact at any speed.
#[inline]
fn time_to_point(offset: DVec2, rate: DVec2, reach: f64) -> Option<f64> {
    let (closing, squared_rate) = (-offset.dot(rate), rate.length_squared());
    let room = reach * reach * squared_rate - offset.perp_dot(rate).powi(2);
    (closing > 0.0 && room > 0.0).then(|| ((closing - room.sqrt()) / squared_rate).max(0.0))
}
