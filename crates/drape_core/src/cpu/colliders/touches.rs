//! Sums what each collider does to each cloth in a frame, where a game listens. `abi/touches.rs` gives the words.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bevy_math::prelude::*;

use crate::abi::{
    FURTHEST_TOUCH, TOUCH_IMPULSE_UNITS, TOUCH_PLACE_BIAS, TOUCH_PLACE_UNITS, TOUCH_WORDS,
    TouchSums,
};

#[derive(Default)]
pub(crate) struct TouchCounter([AtomicU32; TOUCH_WORDS]);

impl TouchCounter {
    /// Adds touches that lie between `low` and `high` from the collider's centre.
    pub fn add(&self, impulse: f32, speed: f32, [low, high]: [Vec3; 2]) {
        self.0[0].fetch_add((impulse * TOUCH_IMPULSE_UNITS).round() as u32, Relaxed);
        self.0[1].fetch_max(speed.to_bits(), Relaxed);
        for (word, reach) in
            self.0[2..].iter().zip([high, -low].map(|it| it.to_array()).as_flattened())
        {
            let units = (reach.clamp(-FURTHEST_TOUCH, FURTHEST_TOUCH) * TOUCH_PLACE_UNITS).round();
            word.fetch_max((units as i32 + TOUCH_PLACE_BIAS) as u32, Relaxed);
        }
    }

    /// Empties the sums, and gives them.
    pub fn take(&self) -> TouchSums {
        self.0.each_ref().map(|it| it.swap(0, Relaxed))
    }
}
