//! A fixed segment's geometry.

use bevy_math::DVec2;

use crate::voronoi::primitives::Disc;

/// A line with round ends, which the game may move.
#[derive(Clone, Copy, PartialEq)]
pub struct Segment {
    /// Where the ends are at the start of the step,
    pub ends: [DVec2; 2],
    /// and how far each goes in it.
    pub moves: [DVec2; 2],
    /// Half the thickness.
    pub radius: f64,
    /// `None` takes the circle's.
    pub restitution: Option<f32>,
    pub friction: Option<f32>,
}

impl Segment {
    /// A disc as a segment of no length.
    pub(crate) fn of_disc(disc: &Disc) -> Self {
        let (ends, moves) = ([disc.center; 2], [DVec2::ZERO; 2]);
        Self { ends, moves, radius: disc.radius, restitution: None, friction: None }
    }

    pub fn is_moving(&self) -> bool {
        self.moves != [DVec2::ZERO; 2]
    }

    /// The segment after `time` steps.
    pub(crate) fn at(&self, time: f64) -> Self {
        Self { ends: [0, 1].map(|it| self.ends[it] + self.moves[it] * time), ..*self }
    }

    /// How far along the segment its nearest point to `point` is, from 0 to 1.
    #[inline]
    pub(crate) fn share_nearest(&self, point: DVec2) -> f64 {
        let along = self.ends[1] - self.ends[0];
        ((point - self.ends[0]).dot(along) / along.length_squared().max(f64::MIN_POSITIVE))
            .clamp(0.0, 1.0)
    }

    /// From the nearest point of the segment's axis to `point`.
    #[inline]
    pub(crate) fn offset_of(&self, point: DVec2) -> DVec2 {
        point - self.ends[0].lerp(self.ends[1], self.share_nearest(point))
    }

    /// How far the part of the segment that is nearest to `point` goes in the step.
    pub(crate) fn move_near(&self, point: DVec2) -> DVec2 {
        self.moves[0].lerp(self.moves[1], self.share_nearest(point))
    }
}
