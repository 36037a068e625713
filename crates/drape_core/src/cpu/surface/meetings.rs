//! The pairs that are near between two slabs, kept for as long as no other can have come near.

use fearless_simd::prelude::*;

use super::{
    boxes::{Candidates, find_candidates},
    nearest::Corners,
    sides::{Sides, SlabId},
    slabs::Offsets,
    tangles::Crossing,
    threats::{FLOOR, Threat, find_threats},
};
use crate::{cpu::contacts::REST_SHARE, simd::lanes::*};

/// In thicknesses: how much further than contact a list looks.
const MARGIN: f32 = 0.5;
/// In thicknesses: how far past its margin a list still serves between slabs that move fast, and
/// in how many substeps they must cover that. Contacts then start late; the guard misses nothing.
const LENIENCE: f32 = 0.8;
const LENIENT_SUBSTEPS: f32 = 8.0;
/// In thicknesses: a pair within this is likely to touch before the next listing.
const CLOSE: f32 = 1.08;
/// In m. Pairs nearer than this at rest are one place, as at a seam that was not welded.
pub(super) const SEAM: f32 = 5e-5;

/// Sixteen pairs.
pub(super) struct Batch {
    pub offsets: [Offsets; 4],
    /// The distance that each keeps, or zero for a lane that is not used.
    pub reach: Column,
    /// The least by which one was beyond its reach, and beyond its soft floor, when last looked at; plus
    /// what the meeting had worn by then.
    pub rooms: [f32; 2],
}

#[derive(Default)]
pub(super) struct Meeting {
    other: SlabId,
    /// The last substep that it was followed through.
    followed: u64,
    /// For each `Kind`.
    pub lists: [Vec<Batch>; 3],
    thickness: f32,
    margin: f32,
    /// The most that the sides moved against each other between the listing and this substep.
    pub worn: f32,
    /// The same within that last substep.
    last_spread: f32,
}

/// The meetings that a slab leads, and what they found.
#[derive(Default)]
pub(super) struct Meetings {
    all: Vec<Meeting>,
    /// The pairs that the substep may have taken through each other.
    pub threats: Vec<Threat>,
    pub crossings: Vec<Crossing>,
    /// The substep in which it meets others again, after it was found crushed among too many.
    pub resumes_at: u64,
}

/// One worker's memory for searches.
#[derive(Default)]
pub(super) struct Searcher {
    pub found: Candidates,
    /// Those about to touch go first, so that the batches of the others can be passed by.
    kept: [Candidates; 2],
    passing: Vec<Batch>,
}

impl Batch {
    #[inline(always)]
    pub fn offsets(&self) -> [&Offsets; 4] {
        four!(k => &self.offsets[k])
    }
}

impl Searcher {
    /// Lists every pair whose path may bring it within `range`.
    #[inline(always)]
    fn list<S: Simd>(&mut self, simd: S, sides: &Sides, range: f32, list: &mut Vec<Batch>) {
        let Self { found, kept, .. } = self;
        match sides.has_edges {
            true => find_candidates::<S, 2, 2>(simd, sides, range, found),
            false => find_candidates::<S, 1, 3>(simd, sides, range, found),
        }
        apart(
            simd,
            #[inline(always)]
            || {
                two!(k => kept[k].count = 0);
                for batch in 0..found.close() {
                    let offsets = four!(k => found.offsets(k, batch));
                    let [start, motion] = sides.courses(&sides.paths(simd, offsets));
                    let (end, normal) =
                        (start.moved(&motion, Floats::splat(simd, 1.0)), start.nearest().normal);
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
                    list.push(Batch { offsets: four!(k => *offsets[k]), reach, rooms: [-1.0; 2] });
                }
            },
        );
    }
}

#[inline(always)]
fn reach_of<S: Simd>(simd: S, sides: &Sides, offsets: [&Offsets; 4]) -> Floats<S> {
    if !sides.is_one_cloth {
        return Floats::splat(simd, sides.thickness);
    }
    let rests = four!(k => sides.tables[0].gather_rests(simd, offsets[k]));
    let distance = Corners::new(rests, sides.has_edges).nearest().distance;
    or_zero(distance.simd_gt(SEAM), (distance * REST_SHARE).min(sides.thickness))
}

impl Meetings {
    /// Frees the lists, and keeps what they found.
    pub fn give_up_until(&mut self, substep: u64) {
        (self.all, self.resumes_at) = (Vec::new(), substep);
    }

    /// The meeting of `sides`, with every pair listed that their paths bring into touch.
    #[inline(always)]
    pub fn renew<S: Simd>(
        &mut self,
        simd: S,
        (sides, substep): (&Sides, u64),
        searcher: &mut Searcher,
    ) -> &mut Meeting {
        let place = self.all.iter().position(|it| it.other == sides.ids[1]);
        let place = place.or_else(|| self.all.iter().position(|it| it.followed + 1 < substep));
        let place = place.unwrap_or(self.all.len());
        self.all.resize_with(self.all.len().max(place + 1), Meeting::default);

        let (meeting, spread) = (&mut self.all[place], sides.spread);
        meeting.worn += std::mem::replace(&mut meeting.last_spread, f32::INFINITY);
        let holds = std::mem::replace(&mut meeting.followed, substep) + 1 == substep
            && meeting.thickness == sides.thickness
            && meeting.worn + spread
                <= meeting.margin + (LENIENT_SUBSTEPS * spread).min(LENIENCE * sides.thickness);
        if !holds {
            let margin = Some(MARGIN * sides.thickness)
                .filter(|&it| 2.0 * spread < it + LENIENCE * sides.thickness);
            (meeting.other, meeting.thickness) = (sides.ids[1], sides.thickness);
            (meeting.margin, meeting.worn) = (margin.unwrap_or(0.0), 0.0);
            for (&kind, list) in sides.kinds().iter().zip(&mut meeting.lists) {
                searcher.list(simd, &sides.facing(kind), sides.thickness + meeting.margin, list);
            }
        }
        meeting
    }

    /// Takes anew how far the sides of this substep's meetings moved against each other.
    pub fn remeasure(&mut self, substep: u64, spread_to: impl Fn(SlabId) -> f32) {
        for meeting in self.all.iter_mut().filter(|it| it.followed == substep) {
            meeting.last_spread = spread_to(meeting.other);
        }
    }

    /// Adds to the threats.
    #[inline(always)]
    pub fn check<S: Simd>(
        &mut self,
        simd: S,
        (sides, substep, round): (&Sides, u64, u32),
        searcher: &mut Searcher,
    ) {
        let spread = sides.spread;
        let mut meeting =
            self.all.iter_mut().find(|it| it.other == sides.ids[1] && it.followed == substep);
        meeting.iter_mut().for_each(|it| it.last_spread = spread);
        let meeting =
            meeting.filter(|it| it.worn + spread < it.margin + (1.0 - FLOOR) * it.thickness);
        for &kind in sides.kinds() {
            let (sides, mut passing) = (sides.facing(kind), std::mem::take(&mut searcher.passing));
            let (list, worn) = match &meeting {
                Some(meeting) => (&meeting.lists[kind as usize], meeting.worn + spread),
                None => {
                    searcher.list(simd, &sides, FLOOR * sides.thickness, &mut passing);
                    (&passing, 0.0)
                }
            };
            for batch in list.iter().filter(|it| it.rooms[1] <= worn) {
                find_threats(simd, &sides, (batch, round == 0), &mut self.threats);
            }
            searcher.passing = passing;
        }
    }
}
