//! A circle as geometry alone, and the cell edge between two of them.

use bevy_math::DVec2;

/// The greatest coordinate, radius or speed. Its square, with room to spare, fits an `f32`.
pub const LARGEST: f32 = 1e15;

/// A circle as geometry alone, for an `OverlapFinder`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Disc {
    /// The centre, in world units.
    pub center: DVec2,
    /// The radius, in world units.
    pub radius: f64,
}

/// The line of equal power, on which the cells of two discs meet, seen from the first.
pub(crate) struct RadicalAxis {
    /// The unit vector towards the second disc.
    pub normal: DVec2,
    /// How far each centre is from the line. Negative for one that lies outside its own cell.
    pub distances: [f64; 2],
}

impl Disc {
    /// Fills a place in a list that has no circle now.
    #[doc(hidden)]
    pub const ABSENT: Self = Self { center: DVec2::ZERO, radius: 0.0 };

    /// Whether the radius is above zero, and no number is NaN or beyond ±10¹⁵.
    #[inline]
    pub fn is_valid(&self) -> bool {
        let largest = f64::from(LARGEST);
        (self.radius > 0.0)
            & (self.radius <= largest)
            & (self.center.x.abs() <= largest)
            & (self.center.y.abs() <= largest)
    }

    /// Discs that touch at one point do not overlap.
    #[inline]
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let reach = self.radius + other.radius;
        self.center.distance_squared(other.center) < reach * reach
    }

    /// A point lies in the cell of the disc for which this is least.
    pub(crate) fn power(&self, point: DVec2) -> f64 {
        self.center.distance_squared(point) - self.radius * self.radius
    }

    /// Discs with one centre have no radical axis, and take `fallback` as their normal.
    #[inline]
    pub(crate) fn radical_axis(
        &self,
        other: &Self,
        fallback: impl FnOnce() -> DVec2,
    ) -> RadicalAxis {
        let offset = other.center - self.center;
        let apart = offset.length();
        let sum = self.radius + other.radius;
        // Nearer than this, the two distances are so large that their sum loses the depth.
        if apart < 1e-7 * sum {
            return RadicalAxis {
                normal: offset.try_normalize().unwrap_or_else(fallback),
                distances: [0.5 * apart; 2],
            };
        }
        let inverse = apart.recip();
        let distance = 0.5 * (apart + (self.radius - other.radius) * sum * inverse);
        RadicalAxis { normal: offset * inverse, distances: [distance, apart - distance] }
    }
}
