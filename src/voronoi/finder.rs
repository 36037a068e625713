//! Collision detection as users can call it.

use bevy::prelude::*;
use drape_core::voronoi::{BroadPhase, Detector, Disc};

/// How to find overlapping circles. All three find the same pairs, and so give the same motion.
#[derive(Reflect, Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[reflect(Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub enum CircleDetector {
    /// The power diagram, kept between steps and repaired.
    #[default]
    Diagram,
    /// A hashed grid with a level for each size of circle, filled anew in each step.
    Grid,
    /// Every pair. The time grows with the square of the count.
    BruteForce,
}

/// The collision detection of [`VoronoiCirclesPlugin`](crate::voronoi::VoronoiCirclesPlugin), without an
/// `App`.
///
/// ```
/// use bevy::math::DVec2;
/// use bevy_drape::voronoi::{CircleDetector, Disc, OverlapFinder};
///
/// let discs = [0.0, 5.0, 1.5].map(|x| Disc { center: DVec2::new(x, 0.0), radius: 1.0 });
/// let mut finder = OverlapFinder::default();
/// assert_eq!(finder.find(&discs, CircleDetector::Diagram), [[0, 2]]);
/// ```
#[derive(Default)]
pub struct OverlapFinder(pub(super) BroadPhase);

impl OverlapFinder {
    /// Each overlapping pair once, as indices with the lower first. The pairs have no set order.
    /// Discs that are not [valid](Disc::is_valid) overlap nothing.
    ///
    /// It is fastest when most discs have the index, and nearly the place, that they had last time.
    pub fn find(&mut self, discs: &[Disc], detector: CircleDetector) -> &[[u32; 2]] {
        let detector = match detector {
            CircleDetector::Diagram => Detector::Diagram,
            CircleDetector::Grid => Detector::Grid,
            CircleDetector::BruteForce => Detector::BruteForce,
        };
        self.0.find(discs, detector)
    }

    /// Makes the next search build its diagram anew, which otherwise happens when it is cheaper.
    pub fn forget_diagram(&mut self) {
        self.0.diagram.forget();
    }

    /// How many times the diagram has been built anew.
    pub fn rebuilds(&self) -> u64 {
        self.0.diagram.rebuilds()
    }
}
