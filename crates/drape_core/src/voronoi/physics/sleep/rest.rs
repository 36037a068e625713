//! When a circle is ready to sleep. Speeds and times scale with gravity and radius, so they suit any unit.

use crate::voronoi::physics::state::{Body, Step, Travel};

/// A circle rests below this share of √(gravity × radius), which is 2 cm/s for 10 cm on Earth,
const RESTING_SPEED: f32 = 0.02;
/// once that has lasted for this many times √(radius / gravity). One that starts down a slope of 0.4° is faster by then.
const RESTING_TIME: f32 = 5.0;
const LEAST_RESTING_SECONDS: f32 = 0.5;

/// Whether a circle was slow enough to sleep in this step. Without gravity, only one that stands still is.
#[inline]
pub fn is_resting(body: &Body, travel: &Travel, radius: f32, step: &Step) -> bool {
    let speeds =
        [body.velocity.length_squared(), travel.shift.length_squared() * step.rate * step.rate];
    speeds[0].max(speeds[1]).max(body.rim_speed.powi(2))
        <= RESTING_SPEED.powi(2) * step.gravity_strength * radius
}

#[inline]
pub fn has_rested(travel: &Travel, radius: f32, step: &Step) -> bool {
    travel.rested >= LEAST_RESTING_SECONDS
        && (step.gravity_strength == 0.0
            || travel.rested.powi(2) * step.gravity_strength >= RESTING_TIME.powi(2) * radius)
}
