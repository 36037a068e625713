//! Collision detection as users can call it.

use bevy::prelude::*;
use drape_core::voronoi::{BroadPhase, Detector, Disc, Jobs, TooManyPairs};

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

impl From<CircleDetector> for Detector {
    fn from(detector: CircleDetector) -> Self {
        match detector {
            CircleDetector::Diagram => Self::Diagram,
            CircleDetector::Grid => Self::Grid,
            CircleDetector::BruteForce => Self::BruteForce,
        }
    }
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
pub struct OverlapFinder {
    broad_phase: BroadPhase,
    most_pairs: usize,
    /// Whether the last call of `find` was refused, and so has been logged.
    was_refused: bool,
}

impl Default for OverlapFinder {
    fn default() -> Self {
        Self { broad_phase: default(), most_pairs: Self::DEFAULT_MOST_PAIRS, was_refused: false }
    }
}

impl OverlapFinder {
    /// The most pairs that a finder lists, unless it is given [another limit](Self::with_most_pairs). They take
    /// 80 MB, and 4,473 circles at one point have more.
    pub const DEFAULT_MOST_PAIRS: usize = 10_000_000;

    /// Sets the most pairs that a search lists. The finder keeps two lists, of 8 bytes a pair.
    #[must_use]
    pub fn with_most_pairs(self, most_pairs: usize) -> Self {
        Self { most_pairs, ..self }
    }

    /// Each overlapping pair once, as indices with the lower first. The pairs have no set order.
    /// Discs that are not [valid](Disc::is_valid) overlap nothing.
    ///
    /// It is fastest when most discs have the index, and nearly the place, that they had last time.
    ///
    /// # Errors
    /// If more pairs overlap than the [limit](Self::with_most_pairs), whichever the detector.
    pub fn try_find(
        &mut self,
        discs: &[Disc],
        detector: CircleDetector,
    ) -> Result<&[[u32; 2]], TooManyPairs> {
        self.broad_phase.find(discs, detector.into(), self.most_pairs, Jobs::ALONE)
    }

    /// As [`try_find`](Self::try_find), but past the limit it gives no pairs, and logs the error once while that
    /// lasts.
    pub fn find(&mut self, discs: &[Disc], detector: CircleDetector) -> &[[u32; 2]] {
        let refusal = self.try_find(discs, detector).err();
        let was_refused = std::mem::replace(&mut self.was_refused, refusal.is_some());
        let Some(refusal) = refusal else { return self.broad_phase.pairs() };
        if !was_refused {
            error!("{refusal}");
        }
        &[]
    }

    /// Makes the next search build its diagram anew, which otherwise happens when it is cheaper.
    pub fn forget_diagram(&mut self) {
        self.broad_phase.diagram.forget();
    }

    /// How many times the diagram has been built anew.
    pub fn rebuilds(&self) -> u64 {
        self.broad_phase.diagram.rebuilds()
    }
}
