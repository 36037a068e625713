//! Discs in `f32`, for the diagram and the grid to search. A site covers its disc whatever the
//! rounding, so the search misses no pair, and the discs themselves confirm each one.

use std::ops::{Add, Mul, Sub};

use bevy_math::DVec2;
use bytemuck::{Pod, Zeroable};

use super::disc::Disc;

/// A site's radius grows by this share of its coordinates and radius: four times their rounding.
const PADDING: f32 = 2.0 * f32::EPSILON;
/// Keeps squares clear of underflow.
const LEAST_RADIUS: f32 = 1e-15;
/// Discs to look at when choosing an origin.
const SAMPLES: usize = 31;

/// A disc as a weighted point of the power diagram, measured from an origin near most discs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(16))]
pub(crate) struct Site {
    pub x: f32,
    pub y: f32,
    pub radius: f32,
    /// The index of its disc.
    pub disc: u32,
}

impl Site {
    #[inline(always)]
    pub fn new(disc: &Disc, index: u32, origin: DVec2) -> Self {
        let (x, y) = ((disc.center.x - origin.x) as f32, (disc.center.y - origin.y) as f32);
        Self { x, y, radius: padded_radius(x.abs() + y.abs(), disc.radius as f32), disc: index }
    }

    /// The squared radius, with a pseudo-random addition below its rounding in `f32`. Without that, every square of
    /// a lattice would need exact arithmetic in every step.
    #[inline(always)]
    pub fn weight(self) -> f64 {
        // Squaring the index keeps the corners of a lattice's squares from cancelling out.
        let noise = self.disc.wrapping_mul(self.disc).wrapping_mul(0x9E37_79B9) >> 3;
        // The noise fills the 29 bits that an `f64` has more than an `f32`.
        f64::from(self.radius).powi(2) * f64::from_bits(1f64.to_bits() | u64::from(noise))
    }

    #[inline(always)]
    pub fn point(self) -> [f64; 2] {
        [self.x.into(), self.y.into()]
    }

    #[inline(always)]
    pub fn distance_squared(self, other: Self) -> f32 {
        (self.x - other.x).powi(2) + (self.y - other.y).powi(2)
    }

    /// Whether two sites overlap, with a margin for every rounding on the way to the diagram.
    #[inline(always)]
    pub fn is_near(self, other: Self) -> bool {
        self.distance_squared(other) < NEAR * (self.radius + other.radius).powi(2)
    }

    /// Whether two sites' discs overlap, however the sites were rounded and padded.
    #[inline(always)]
    pub fn surely_overlaps(self, other: Self) -> bool {
        let least_reach = least_reach(self.x.abs() + self.y.abs(), self.radius + other.radius);
        self.distance_squared(other) < least_reach * least_reach.abs()
    }
}

/// A radius that covers the rounding of a site. `offset` is the sum of its absolute coordinates.
#[inline(always)]
pub(crate) fn padded_radius<T>(offset: T, radius: T) -> T
where
    T: Copy + Add<Output = T> + Add<f32, Output = T> + Mul<f32, Output = T>,
{
    radius + ((offset + radius) * PADDING + LEAST_RADIUS)
}

/// Sites nearer than this have discs that overlap. `reach` is the sum of their radii, and `offset`
/// the sum of one's absolute coordinates.
#[inline(always)]
pub(crate) fn least_reach<T>(offset: T, reach: T) -> T
where
    T: Sub<Output = T> + Sub<f32, Output = T> + Mul<f32, Output = T>,
{
    reach * (1.0 - 12.0 * PADDING) - offset * (4.0 * PADDING) - 4.0 * LEAST_RADIUS
}

/// The margin of [`Site::is_near`], as a factor on the squared distance.
pub(crate) const NEAR: f32 = 1.01;

/// Where most discs are, and how large: the medians of a sample.
pub(crate) struct MedianDisc {
    /// Sites count from here, since `f32` is finest near zero.
    pub center: DVec2,
    pub radius: f64,
}

impl MedianDisc {
    /// Takes medians, so that an outlier changes nothing.
    pub fn of(discs: &[Disc]) -> Self {
        let (mut samples, mut count) = ([Disc::ABSENT; SAMPLES], 0);
        for run in discs.chunks(discs.len().div_ceil(SAMPLES).max(1)) {
            if let Some(&disc) = run.iter().find(|it| it.is_valid()) {
                samples[count] = disc;
                count += 1;
            }
        }
        let mut median = |field: fn(&Disc) -> f64| {
            samples[..count].sort_unstable_by(|a, b| field(a).total_cmp(&field(b)));
            field(&samples[count / 2])
        };
        let center = DVec2::new(median(|it| it.center.x), median(|it| it.center.y));
        Self { center, radius: median(|it| it.radius) }
    }

    /// Whether sites around `origin` would be a tenth larger than their discs.
    pub fn is_far_from(&self, origin: DVec2) -> bool {
        f64::from(PADDING) * self.center.distance(origin) > 0.1 * self.radius
    }
}
