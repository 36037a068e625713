//! Reads the overlapping pairs off the diagram. `docs/internals/circles.md` has the proofs.
//!
//! Most are the ends of an edge, and floods find the rest.

use super::{
    edges::EdgeSearch,
    elements::Vertex,
    floods::{Budget, Floods},
    masks::MASKS_PER_JOB,
    triangulation::Triangulation,
};
use crate::voronoi::primitives::{Collector, TooManyPairs, site::Site};

const FLOODS_PER_JOB: usize = 64;
/// The floods may take this many steps for each site,
const STEPS_PER_SITE: usize = 32;
/// and so many in any case.
const LEAST_STEPS: usize = 100_000;

/// Why a search stopped short.
pub(crate) enum Unfinished {
    TooManyPairs(TooManyPairs),
    /// The discs overlap so deeply that floods would cost far more than the pairs that they find.
    TooCrowded,
}

impl From<TooManyPairs> for Unfinished {
    fn from(error: TooManyPairs) -> Self {
        Self::TooManyPairs(error)
    }
}

/// The memory that the search for overlaps keeps from one step to the next.
#[derive(Default)]
pub(super) struct OverlapSearch {
    /// The buried discs' own diagram.
    underlayer: Triangulation,
    buried: Vec<Site>,
    /// One for each job.
    edge_searches: Vec<EdgeSearch>,
    floods: Vec<Floods>,
    /// The vertices to flood from, in order.
    sources: Vec<Vertex>,
}

impl OverlapSearch {
    pub fn run(
        &mut self,
        triangulation: &Triangulation,
        collector: &mut Collector,
    ) -> Result<(), Unfinished> {
        let Self { underlayer, buried, edge_searches, floods, sources } = self;
        let budget = Budget::new(STEPS_PER_SITE * triangulation.discs.len() + LEAST_STEPS);
        let mut layer = triangulation;
        // Pairs of buried discs come from a diagram of those alone, which may bury some in turn.
        loop {
            let searches = first_of(edge_searches, layer.mesh.near.len().div_ceil(MASKS_PER_JOB));
            collector.each(searches.iter_mut().enumerate(), |(job, search), pairs| {
                search.run(layer, job * MASKS_PER_JOB, &budget, pairs);
            })?;
            budget.spend_ahead(layer.buried.len());
            if budget.is_spent() {
                return Err(Unfinished::TooCrowded);
            }
            sources.clear();
            sources.extend(searches.iter().flat_map(|it| &it.crowded));
            sources.sort_unstable();
            sources.dedup();

            let parts = sources.chunks(FLOODS_PER_JOB);
            collector.each(
                first_of(floods, parts.len()).iter_mut().zip(parts),
                |(floods, own), pairs| {
                    floods.around_crowded(layer, own, sources, &budget, pairs);
                },
            )?;
            let parts = layer.buried.chunks(FLOODS_PER_JOB);
            collector.each(
                first_of(floods, parts.len()).iter_mut().zip(parts),
                |(floods, own), pairs| {
                    floods.around_buried(layer, own, &budget, pairs);
                },
            )?;
            if budget.is_spent() {
                return Err(Unfinished::TooCrowded);
            } else if layer.buried.len() < 2 {
                return Ok(());
            }
            buried.clear();
            buried.extend(layer.buried.iter().map(|it| layer.site(it.vertex)));
            underlayer.build(buried, triangulation.reach);
            layer = underlayer;
        }
    }
}

/// The memory for `count` jobs.
fn first_of<T: Default>(items: &mut Vec<T>, count: usize) -> &mut [T] {
    items.resize_with(count.max(items.len()), T::default);
    &mut items[..count]
}
