//! Chooses between repairing the diagram and building it anew.

use bevy_math::Rect;

use super::{
    kinetic::KineticTriangulation,
    overlaps::{OverlapSearch, Unfinished},
    repair::Repair,
};
use crate::voronoi::primitives::{Collector, Disc, Jobs, site::MedianDisc};

/// Work for each vertex, after which the sites have mixed so far that their order no longer suits
/// the caches.
const WORK_BETWEEN_REBUILDS: usize = 400;

/// The power diagram of a list of discs, as its dual triangulation.
#[derive(Default)]
pub struct Diagram {
    pub(super) kinetic: KineticTriangulation,
    repair: Repair,
    search: OverlapSearch,
    rebuilds: u64,
    pub(super) median_radius: f64,
    /// Whether nothing has changed since the last search for overlaps.
    pub(crate) is_as_searched: bool,
}

impl Diagram {
    /// Afterwards the cells are right throughout the discs' bounding box and `region`.
    pub fn update(&mut self, discs: &[Disc], region: Option<Rect>) {
        self.update_with(discs, region, Jobs::ALONE);
    }

    fn update_with(&mut self, discs: &[Disc], region: Option<Rect>, jobs: Jobs) {
        let kinetic = &mut self.kinetic;
        let (median, known) = (MedianDisc::of(discs), kinetic.vertices.len());
        (self.median_radius, self.is_as_searched) = (median.radius, false);
        let is_worth_repairing = known > 0
            && (known / 2..2 * known).contains(&discs.len())
            && kinetic.triangulation.work - kinetic.work_at_rebuild
                < WORK_BETWEEN_REBUILDS * known.max(1000)
            && !median.is_far_from(kinetic.origin)
            && kinetic.extent_of(region) <= kinetic.triangulation.reach;
        if !is_worth_repairing || self.repair.run(kinetic, discs, jobs).is_err() {
            kinetic.origin = median.center;
            kinetic.rebuild(discs, region);
            self.rebuilds += 1;
        }
    }

    /// Makes the next update build the diagram anew.
    pub fn forget(&mut self) {
        self.kinetic.vertices.clear();
        self.is_as_searched = false;
    }

    /// How many times the diagram has been built anew.
    pub fn rebuilds(&self) -> u64 {
        self.rebuilds
    }

    pub(crate) fn find_overlaps(
        &mut self,
        discs: &[Disc],
        collector: &mut Collector,
        jobs: Jobs,
    ) -> Result<(), Unfinished> {
        self.update_with(discs, None, jobs);
        self.is_as_searched = true;
        self.search.run(&self.kinetic.triangulation, collector)
    }
}
