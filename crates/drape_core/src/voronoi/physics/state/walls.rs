//! The four walls. Circles never end a step beyond them, however fast they are.

use bevy_math::{DVec2, prelude::*};

use super::body::Body;
use crate::voronoi::primitives::Disc;

/// The number of walls: left, bottom, right and top.
pub const WALLS: u32 = 4;
/// A circle touches a wall within this share of its radius, so that resting on it is one contact.
const TOUCHING: f64 = 0.01;

pub struct Walls {
    min: DVec2,
    max: DVec2,
}

impl Walls {
    pub fn new(walls: Option<Rect>) -> Self {
        let (min, max) = walls.map_or((Vec2::NEG_INFINITY, Vec2::INFINITY), |it| (it.min, it.max));
        Self { min: min.as_dvec2(), max: max.as_dvec2() }
    }

    /// A wall's normal, which points inwards.
    pub fn normal(wall: u32) -> Vec2 {
        [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y][wall as usize]
    }

    /// From the centre of `disc` to each wall.
    #[inline]
    pub fn distances(&self, disc: &Disc) -> [f64; WALLS as usize] {
        let (low, high) = (disc.center - self.min, self.max - disc.center);
        [low.x, low.y, high.x, high.y]
    }

    #[inline]
    pub fn is_near(&self, disc: &Disc) -> bool {
        let reach = (1.0 + TOUCHING) * disc.radius;
        self.distances(disc).into_iter().fold(false, |is_near, it| is_near | (it < reach))
    }

    /// Whether a circle touches a wall across a `gap`.
    #[inline]
    pub fn is_touched(gap: f32, radius: f64) -> bool {
        f64::from(gap) < TOUCHING * radius
    }

    pub fn touched_by(&self, disc: &Disc) -> impl Iterator<Item = u32> + use<> {
        let (distances, reach) = (self.distances(disc), (1.0 + TOUCHING) * disc.radius);
        (0..WALLS).filter(move |&it| distances[it as usize] < reach)
    }

    /// Moves `disc` inside, or to the middle if it does not fit.
    pub fn confine(&self, disc: &mut Disc) {
        let (low, high) = (self.min + disc.radius, self.max - disc.radius);
        let inside = disc.center.max(low).min(high);
        disc.center = DVec2::select(low.cmple(high), inside, self.min.midpoint(self.max));
    }

    /// Puts a circle that has passed a wall back on it, with the speed that it had there. It bounces
    /// in the next step, with all the energy that it came with.
    pub fn stop(&self, disc: &mut Disc, body: &mut Body, gravity: Vec2) {
        let outside = disc.center;
        self.confine(disc);
        let back = (disc.center - outside).as_vec2();
        for axis in 0..2 {
            let (speed, gain) = (body.velocity[axis], 2.0 * gravity[axis] * back[axis]);
            // One that other circles pressed through the wall has no speed to regain.
            if gain < 0.0 || speed * back[axis] < 0.0 {
                body.velocity[axis] =
                    (speed * speed + gain.min(speed * speed)).max(0.0).sqrt().copysign(speed);
            }
        }
    }
}
