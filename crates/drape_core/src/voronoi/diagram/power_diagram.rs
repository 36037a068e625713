//! Chooses between repairing the diagram and building it anew.

use bevy_math::Rect;

use super::{kinetic::KineticTriangulation, overlaps::OverlapSearch, repair::Repair};
use crate::voronoi::primitives::{Disc, Pairs, site::MedianDisc};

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
}

impl Diagram {
    /// Afterwards the cells are right throughout the discs' bounding box and `region`.
    pub fn update(&mut self, discs: &[Disc], region: Option<Rect>) {
        let kinetic = &mut self.kinetic;
        let (median, known) = (MedianDisc::of(discs), kinetic.vertices.len());
        let is_worth_repairing = known > 0
            && (known / 2..2 * known).contains(&discs.len())
            && kinetic.triangulation.work < WORK_BETWEEN_REBUILDS * known.max(1000)
            && !median.is_far_from(kinetic.origin)
            && kinetic.extent_of(region) <= kinetic.triangulation.reach;
        if !is_worth_repairing || self.repair.run(kinetic, discs).is_err() {
            kinetic.origin = median.center;
            kinetic.rebuild(discs, region);
            self.rebuilds += 1;
        }
    }

    /// Makes the next update build the diagram anew.
    pub fn forget(&mut self) {
        self.kinetic.vertices.clear();
    }

    /// How many times the diagram has been built anew.
    pub fn rebuilds(&self) -> u64 {
        self.rebuilds
    }

    pub(crate) fn find_overlaps(&mut self, pairs: &mut Pairs) {
        self.search.run(&mut self.kinetic.triangulation, pairs);
    }
}
