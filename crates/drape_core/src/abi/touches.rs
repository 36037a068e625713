//! What colliders have done to cloths in one frame, for the game to hear of.

use bevy_math::prelude::*;

use super::declare::shared;

shared! {
    /// The most pairs of a collider and a cloth that a frame has sums for.
    pub const MOST_TOUCHES: usize = 8192;
    /// The words of one pair's `TouchSums`. All are zero until the two touch.
    pub const TOUCH_WORDS: usize = 8;
    /// Units of the summed impulse in one N·s. The sum has room for 65,536 N·s.
    pub const TOUCH_IMPULSE_UNITS: f32 = 65_536.0;
    /// Units of a touch's place in one metre.
    pub const TOUCH_PLACE_UNITS: f32 = 1024.0;
    /// Added to those units, so that the furthest place either way is the greatest word.
    pub const TOUCH_PLACE_BIAS: i32 = 1 << 30;
    /// In m: the furthest from a collider's centre that a touch is told to be.
    pub const FURTHEST_TOUCH: f32 = 1e6;
}

/// One pair's sums: the impulse; the bits of the greatest change of a particle's velocity, which order as it does; and on
/// each axis, how far the touches reach up and down from the collider's centre.
pub type TouchSums = [u32; TOUCH_WORDS];

/// A pair's sums in their own units.
#[derive(Clone, Copy)]
pub struct Touch {
    /// In N·s.
    pub impulse: f32,
    /// In m/s.
    pub speed: f32,
    /// In m: from the collider's centre to the middle of all touches, along the world's axes.
    pub arm: Vec3,
}

impl Touch {
    /// `None` if the two have not touched.
    pub fn of(sums: &TouchSums) -> Option<Self> {
        let middle = |axis: usize| (f64::from(sums[2 + axis]) - f64::from(sums[5 + axis])) as f32;
        (sums[1] != 0).then(|| Self {
            impulse: sums[0] as f32 / TOUCH_IMPULSE_UNITS,
            speed: f32::from_bits(sums[1]),
            arm: Vec3::from([0, 1, 2].map(middle)) * (0.5 / TOUCH_PLACE_UNITS),
        })
    }
}
