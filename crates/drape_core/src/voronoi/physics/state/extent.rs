//! A box that moves at a steady rate, around one body or many.

use std::ops::Range;

use bevy_math::{DVec2, Vec4, Vec4Swizzles};

use super::{body::kinds, circles::Circles, segment::Segment};
use crate::voronoi::primitives::Disc;

/// A box grows by this share of its coordinates and its rate, which covers their rounding and that of the tests.
const PADDING: f64 = 8.0 * f32::EPSILON as f64;

/// Bounds some bodies from the tree's time zero on. Rates are in lengths a step.
#[derive(Clone, Copy)]
pub struct Extent {
    /// The least x and y, and the greatest negated, so that all four merge and compare alike.
    sides: Vec4,
    /// How fast each of those changes, at the least.
    rates: Vec4,
    pub least_radius: f32,
    pub greatest_radius: f32,
    /// The union of the bodies' layers, and of their [`kinds`].
    pub memberships: u32,
    pub kinds: u8,
}

/// The sides of the box within `reach` of `center`, rounded outwards.
#[inline(always)]
fn sides_of(center: DVec2, reach: f64) -> Vec4 {
    let reach = reach + PADDING * (reach + center.abs().max_element());
    let (min, max) = ((center - reach).as_vec2(), (center + reach).as_vec2());
    Vec4::new(min.x, min.y, -max.x, -max.y)
}

impl Extent {
    pub(super) const EMPTY: Self = Self {
        sides: Vec4::MAX,
        rates: Vec4::MAX,
        least_radius: f32::MAX,
        greatest_radius: 0.0,
        memberships: 0,
        kinds: 0,
    };

    /// The body in `slot`, as a `disc` that moves at `rate`.
    #[inline(always)]
    pub fn of_disc(circles: &Circles, slot: u32, disc: Disc, rate: DVec2) -> Self {
        Self {
            sides: sides_of(disc.center, disc.radius + PADDING * rate.abs().max_element()),
            rates: sides_of(rate, 0.0),
            least_radius: disc.radius as f32,
            greatest_radius: disc.radius as f32,
            memberships: circles.layers[slot as usize].memberships,
            kinds: circles.bodies[slot as usize].kind(),
        }
    }

    pub fn of_segment(circles: &Circles, slot: u32, segment: &Segment) -> Self {
        let [start, end] = [0, 1].map(|it| {
            let disc = Disc { center: segment.ends[it], radius: segment.radius };
            Self::of_disc(circles, slot, disc, segment.moves[it])
        });
        let moving = if segment.is_moving() { kinds::MOVING } else { 0 };
        Self { kinds: start.kinds | moving, ..start.union(&end) }
    }

    #[inline(always)]
    pub(super) fn union(&self, other: &Self) -> Self {
        Self {
            sides: self.sides.min(other.sides),
            rates: self.rates.min(other.rates),
            least_radius: self.least_radius.min(other.least_radius),
            greatest_radius: self.greatest_radius.max(other.greatest_radius),
            memberships: self.memberships | other.memberships,
            kinds: self.kinds | other.kinds,
        }
    }

    /// Whether the box overlaps that of a `probe` at time zero.
    #[inline(always)]
    pub(super) fn overlaps(&self, probe: &Self) -> bool {
        (self.sides + probe.sides.zwxy()).cmple(Vec4::ZERO).all()
    }

    /// The box of `disc` alone, to search with.
    #[inline(always)]
    pub(super) fn probe(disc: &Disc) -> Self {
        Self { sides: sides_of(disc.center, disc.radius), ..Self::EMPTY }
    }

    /// The first time within `times` at which the two may overlap.
    #[inline(always)]
    pub fn entry_of(&self, probe: &Self, times: Range<f64>) -> Option<f64> {
        // How far each side is from the probe's opposite one, and how fast that changes.
        let (gaps, rates) = (self.sides + probe.sides.zwxy(), self.rates + probe.rates.zwxy());
        let [start, end] = [Vec4::splat(times.start as f32), Vec4::splat(times.end as f32)];
        if (gaps + rates * start).min(gaps + rates * end).cmpgt(Vec4::ZERO).any() {
            return None;
        }
        let closed = -gaps / rates;
        let entry = Vec4::select(rates.cmplt(Vec4::ZERO), closed, start).max_element();
        let exit = Vec4::select(rates.cmpgt(Vec4::ZERO), closed, end).min_element();
        // A time that is rounded past the end must not rule the box out.
        (entry <= exit).then(|| f64::from(entry).min(times.end))
    }

    /// The square of the most that any of the bodies moves in a step, as seen from `probe`.
    #[inline(always)]
    pub fn squared_rate_from(&self, probe: &Self) -> f32 {
        let rates = self.rates + probe.rates.zwxy();
        rates.min(rates.zwxy()).xy().length_squared()
    }

    /// The centre, and half the rate: where the body is, and how far from there it will be on average.
    pub(super) fn key(&self) -> Vec4 {
        let [center, rate] = [self.sides, self.rates].map(|it| it.xy() - it.zw());
        Vec4::new(center.x, center.y, 0.5 * rate.x, 0.5 * rate.y)
    }
}
