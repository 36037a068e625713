//! Where circles rain on a pile. The stop runs up through many of them in one step, so there the solver must know the
//! contacts that are still open, or it would press the circles into each other.

use bevy_math::{Rect, Vec2};

use super::body::Body;
use crate::voronoi::primitives::Disc;

/// A bounce off a circle that presses on others is a landing if it closes by this share of a radius a step.
const LEAST_SPEED: f32 = 0.1;
/// The stop may run this many radii from there in a step.
const REACH: f32 = 48.0;
/// A circle's margin is half its move in a step, and at most this share of its radius. Circles that close a wider gap
/// than two margins are swept, or nearly.
const WIDEST_MARGIN: f32 = 1.0 / 3.0;
/// Landings come in waves, so a site lasts this many steps.
const STEPS: u32 = 8;

/// The box around some landings.
#[derive(Clone, Copy)]
pub struct LandingSite(Rect);

impl Default for LandingSite {
    fn default() -> Self {
        Self(Rect::EMPTY)
    }
}

impl LandingSite {
    /// Whether circles of `radius` that close by `closing` in a step are fast enough to land.
    #[inline]
    pub fn is_hard(closing: f32, radius: f32) -> bool {
        closing > LEAST_SPEED * radius
    }

    pub fn add(&mut self, point: Vec2, radius: f32) {
        self.0 = self.0.union(Rect::from_center_half_size(point, Vec2::splat(REACH * radius)));
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0.union(other.0))
    }
}

#[derive(Default)]
pub struct Landings {
    site: LandingSite,
    steps_left: u32,
}

impl Landings {
    /// Takes the site of a step's landings.
    pub fn update(&mut self, site: LandingSite) {
        self.steps_left = self.steps_left.saturating_sub(1);
        if !site.0.is_empty() {
            (self.site, self.steps_left) = (site, STEPS);
        }
    }

    #[inline]
    pub fn are_on(&self) -> bool {
        self.steps_left > 0
    }

    /// How much larger than it is a circle counts, when contacts are sought for a step of `seconds`.
    #[inline]
    pub fn margin(&self, disc: &Disc, body: &Body, seconds: f32) -> f64 {
        if !(self.are_on() && body.restitution < 1.0 && self.site.0.contains(disc.center.as_vec2()))
        {
            return 0.0;
        }
        (0.5 * body.velocity.length() * seconds).min(WIDEST_MARGIN * disc.radius as f32).into()
    }
}
