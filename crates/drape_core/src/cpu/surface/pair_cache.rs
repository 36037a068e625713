//! Keeps the lists of near pairs between two clusters for as long as no other pair can have come near.

use fearless_simd::prelude::*;

use super::{
    broad_phase::{Candidates, find_candidates},
    ccd::{Impact, find_impacts},
    closest_points::PairPoints,
    intersections::Intersection,
    pairs::{ClusterId, ClusterPair, PairBatch},
    primitives::Offsets,
};
use crate::{
    abi::{CCD_FLOOR, REST_SHARE, SEAM_DISTANCE},
    simd::lanes::*,
};

/// In thicknesses: how much further than contact a list looks.
const MARGIN: f32 = 0.5;
/// In thicknesses: how far past its margin a list still serves between clusters that move fast, and
/// in how many substeps they must cover that. Contacts then start late; CCD misses nothing.
const LENIENCE: f32 = 0.8;
const LENIENT_SUBSTEPS: f32 = 8.0;
/// In thicknesses: a pair within this is likely to touch before the next listing.
const CLOSE: f32 = 1.08;

/// The near pairs between one cluster and an `other`.
#[derive(Default)]
pub(super) struct PairLists {
    other: ClusterId,
    /// The last substep that the lists were followed through.
    followed: u64,
    pub by_kind: [Vec<PairBatch>; 3],
    thickness: f32,
    /// In m: how much further than contact the lists looked.
    margin: f32,
    /// The most that the sides moved against each other between the listing and this substep.
    pub worn: f32,
    /// The most that they moved against each other within the substep `followed`.
    last_spread: f32,
}

/// The lists of pairs that a cluster leads, and what was found among them.
#[derive(Default)]
pub(super) struct PairCache {
    all: Vec<PairLists>,
    pub impacts: Vec<Impact>,
    pub intersections: Vec<Intersection>,
    /// The substep in which the cluster searches again after an overflow. Until then no substep is safe.
    pub resumes_at: u64,
}

/// One worker's memory for searches.
#[derive(Default)]
pub(super) struct Searcher {
    pub found: Candidates,
    /// The pairs that are about to touch go first, so that the batches of the others can be passed by.
    kept: [Candidates; 2],
    /// The list that CCD makes for itself where the cached one may miss a pair.
    passing: Vec<PairBatch>,
}

impl Searcher {
    /// Lists every pair whose path may bring it within `range`.
    fn list<S: Simd>(
        &mut self,
        simd: S,
        sides: &ClusterPair,
        range: f32,
        list: &mut Vec<PairBatch>,
    ) {
        let Self { found, kept, .. } = self;
        match sides.has_edges {
            true => find_candidates::<S, 2, 2>(simd, sides, range, found),
            false => find_candidates::<S, 1, 3>(simd, sides, range, found),
        }
        apart!(simd, {
            two!(k => kept[k].count = 0);
            for batch in 0..found.close() {
                let offsets = four!(k => found.offsets(k, batch));
                let [start, motion] = sides.courses(&sides.paths(simd, offsets));
                let (end, normal) =
                    (start.moved(&motion, Floats::splat(simd, 1.0)), start.closest_points().normal);
                let apart = start.separation(normal).min(end.separation(normal));
                let near = apart.simd_lt(range).to_bitmask() & found.lanes_of(batch);
                let close = apart.simd_lt(CLOSE * sides.thickness).to_bitmask();
                two!(k => kept[k].keep(simd, offsets, near & [close, !close][k]));
            }
            let [kept, further] = kept;
            for batch in 0..further.close() {
                kept.keep(simd, four!(k => further.offsets(k, batch)), further.lanes_of(batch));
            }
            list.clear();
            for batch in 0..kept.close() {
                let offsets = four!(k => kept.offsets(k, batch));
                let lanes = Mask::from_bitmask(simd, kept.lanes_of(batch));
                let reach = or_zero(lanes, reach_of(simd, sides, offsets)).into();
                list.push(PairBatch { offsets: four!(k => *offsets[k]), reach, rooms: [-1.0; 2] });
            }
        });
    }
}

/// The distance that each pair keeps: the thickness, or less if it is nearer at rest, or zero at a seam.
#[inline(always)]
fn reach_of<S: Simd>(simd: S, sides: &ClusterPair, offsets: [&Offsets; 4]) -> Floats<S> {
    if !sides.is_one_cloth {
        return Floats::splat(simd, sides.thickness);
    }
    let rests = four!(k => sides.trajectories[0].gather_rests(simd, offsets[k]));
    let distance = PairPoints::new(rests, sides.has_edges).closest_points().distance;
    or_zero(distance.simd_gt(SEAM_DISTANCE), (distance * REST_SHARE).min(sides.thickness))
}

impl PairCache {
    /// Frees the lists, and keeps what they found.
    pub fn give_up_until(&mut self, substep: u64) {
        (self.all, self.resumes_at) = (Vec::new(), substep);
    }

    /// The lists of `sides`, with every pair that their paths bring into touch.
    pub fn renew<S: Simd>(
        &mut self,
        simd: S,
        sides: &ClusterPair,
        substep: u64,
        searcher: &mut Searcher,
    ) -> &mut PairLists {
        let place = self.all.iter().position(|it| it.other == sides.ids[1]);
        let place = place.or_else(|| self.all.iter().position(|it| it.followed + 1 < substep));
        let place = place.unwrap_or(self.all.len());
        self.all.resize_with(self.all.len().max(place + 1), PairLists::default);

        let (lists, spread) = (&mut self.all[place], sides.spread);
        lists.worn += std::mem::replace(&mut lists.last_spread, f32::INFINITY);
        let holds = std::mem::replace(&mut lists.followed, substep) + 1 == substep
            && lists.thickness == sides.thickness
            && lists.worn + spread
                <= lists.margin + (LENIENT_SUBSTEPS * spread).min(LENIENCE * sides.thickness);
        if !holds {
            let margin = Some(MARGIN * sides.thickness)
                .filter(|&it| 2.0 * spread < it + LENIENCE * sides.thickness);
            (lists.other, lists.thickness) = (sides.ids[1], sides.thickness);
            (lists.margin, lists.worn) = (margin.unwrap_or(0.0), 0.0);
            for (&kind, list) in sides.kinds().iter().zip(&mut lists.by_kind) {
                searcher.list(simd, &sides.facing(kind), sides.thickness + lists.margin, list);
            }
        }
        lists
    }

    /// Takes anew how far the sides of this substep's lists moved against each other.
    pub fn remeasure(&mut self, substep: u64, spread_to: impl Fn(ClusterId) -> f32) {
        for lists in self.all.iter_mut().filter(|it| it.followed == substep) {
            lists.last_spread = spread_to(lists.other);
        }
    }

    /// Runs one round of CCD on the pairs of `sides`, and adds to the impacts.
    pub fn find_impacts<S: Simd>(
        &mut self,
        simd: S,
        sides: &ClusterPair,
        substep: u64,
        round: u32,
        searcher: &mut Searcher,
    ) {
        let spread = sides.spread;
        let mut lists =
            self.all.iter_mut().find(|it| it.other == sides.ids[1] && it.followed == substep);
        lists.iter_mut().for_each(|it| it.last_spread = spread);
        let lists =
            lists.filter(|it| it.worn + spread < it.margin + (1.0 - CCD_FLOOR) * it.thickness);
        for &kind in sides.kinds() {
            let (sides, mut passing) = (sides.facing(kind), std::mem::take(&mut searcher.passing));
            let (list, worn) = match &lists {
                Some(lists) => (&lists.by_kind[kind as usize], lists.worn + spread),
                None => {
                    searcher.list(simd, &sides, CCD_FLOOR * sides.thickness, &mut passing);
                    (&passing, 0.0)
                }
            };
            for batch in list.iter().filter(|it| it.rooms[1] <= worn) {
                find_impacts(simd, &sides, batch, round == 0, &mut self.impacts);
            }
            searcher.passing = passing;
        }
    }
}
