//! The segments and the sensors. They have no cells, so circles find them in a tree of their own.

use bevy_math::DVec2;

use super::{body::kinds, circles::Circles, extent::Extent, tree::Tree};
use crate::voronoi::primitives::{Disc, Jobs};

/// A circle is *slow* if a step moves it by at most this share of its radius. It then passes through nothing, and is
/// not swept.
pub const SLOW: f32 = 0.75;

#[derive(Default)]
pub struct Fixtures {
    pub tree: Tree,
    /// Whether a fixture differs from the last step's.
    pub have_changed: bool,
}

impl Fixtures {
    pub fn has_sensors(&self) -> bool {
        self.tree.kinds() & kinds::SENSOR != 0
    }

    pub fn update(&mut self, circles: &mut Circles, jobs: Jobs) {
        let is_awake = |&slot: &u32| circles.bodies[slot as usize].is_awake();
        self.have_changed = circles.has_new_fixtures || circles.sensors.iter().any(is_awake);
        circles.has_new_fixtures = false;
        if !self.have_changed {
            return;
        }
        let segments = circles
            .segments
            .iter()
            .map(|(&slot, it)| (slot, Extent::of_segment(circles, slot, it)));
        let sensors = circles.sensors.iter().map(|&slot| {
            // This bounds a slow sensor for all of the step.
            let Disc { center, radius } = circles.discs[slot as usize];
            let disc = Disc { center, radius: radius * f64::from(1.0 + SLOW) };
            (slot, Extent::of_disc(circles, slot, disc, DVec2::ZERO))
        });
        self.tree.build(segments.chain(sensors), jobs);
    }
}
