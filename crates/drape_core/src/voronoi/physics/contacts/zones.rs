//! Cuts the plane into strips of about equally many circles.

use bevy_math::{DVec2, Rect};

use crate::voronoi::physics::state::Circles;

/// A strip is at least about this many circles wide, so that about one contact in sixty crosses a cut.
const STRIP_WIDTH: usize = 32;
const MOST_STRIPS: usize = 64;
const SAMPLES_PER_STRIP: usize = 64;
/// Moving the cuts moves contacts between lists, so they stay for this many steps.
const STEPS_BETWEEN_CUTS: u32 = 32;

/// The strip of an awake circle, or why a body is in none. It is one byte, so that all fit the cache.
#[derive(Clone, Copy, PartialEq)]
pub struct Zone(u8);

impl Zone {
    /// A wall, an empty slot, or a fixed body that stays as it was.
    pub const STILL: Self = Self(u8::MAX);
    /// A fixed body that the game has changed in this step.
    pub const STIRRED: Self = Self(u8::MAX - 1);
    pub const ASLEEP: Self = Self(u8::MAX - 2);

    #[inline]
    pub fn strip(self) -> Option<usize> {
        Some(self.0.into()).filter(|&it| it < MOST_STRIPS)
    }
}

#[derive(Default)]
pub struct Cuts {
    axis: usize,
    /// In rising order.
    places: Vec<f64>,
    age: u32,
}

impl Cuts {
    pub fn strips(&self) -> usize {
        self.places.len() + 1
    }

    #[inline]
    pub fn zone_of(&self, center: DVec2) -> Zone {
        Zone(self.places.partition_point(|&it| it < center[self.axis]) as u8)
    }

    /// Cuts across the longer side of the awake circles, of which there are about `awake`.
    pub fn update(&mut self, circles: &Circles, awake: usize) {
        let strips = (awake.isqrt() / STRIP_WIDTH).next_power_of_two().min(MOST_STRIPS);
        self.age += 1;
        if strips == self.strips() && (strips == 1 || self.age < STEPS_BETWEEN_CUTS) {
            return;
        }
        let all = circles.discs.iter().zip(&circles.bodies);
        // An odd stride does not fall in step with the columns of a lattice as readily.
        let sample = all.step_by((awake / (SAMPLES_PER_STRIP * strips)) | 1);
        let mut centers: Vec<_> =
            sample.filter(|it| it.1.is_awake()).map(|it| it.0.center).collect();
        let bounds = centers.iter().fold(Rect::EMPTY, |all, it| all.union_point(it.as_vec2()));
        (self.axis, self.age) = (usize::from(bounds.height() > bounds.width()), 0);
        centers.sort_unstable_by(|a, b| a[self.axis].total_cmp(&b[self.axis]));
        let cut =
            |it: usize| centers.get(it * centers.len() / strips).map_or(0.0, |it| it[self.axis]);
        self.places = (1..strips).map(cut).collect();
    }
}
