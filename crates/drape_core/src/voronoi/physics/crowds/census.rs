//! Finds the overlapping pairs and the crowded circles, in time and memory that grow with the number of circles.

use bevy_math::DVec2;

use crate::voronoi::{
    broad_phase::BroadPhase,
    physics::state::{Circles, Extent, Step, Tree, kinds},
    primitives::Disc,
};

/// A circle is crowded if it overlaps more free circles than this that are no smaller. Six fit around it.
const MOST_NEIGHBORS: usize = 12;
/// The detector gives up past this many pairs for each slot, and this many more.
const PAIRS_PER_SLOT: usize = 8;
const SPARE_PAIRS: usize = 1024;
/// The most fixed circles that a circle then feels, if it is crowded and if not.
const MOST_FIXED: [usize; 2] = [16, 1024];
const QUERIES_PER_JOB: usize = 1024;

#[derive(Default)]
pub struct Census {
    /// The circles that are crowded, and in no crowd yet.
    pub crowded: Vec<u32>,
    /// Whether the detector gave up, and the pairs come from `tree`.
    is_capped: bool,
    sought: Vec<Disc>,
    counts: Vec<u8>,
    tree: Tree,
    /// The free circles of `tree`, in its order.
    free: Vec<u32>,
    capped_pairs: Vec<[u32; 2]>,
}

impl Census {
    pub fn find_crowded(&mut self, circles: &Circles, broad_phase: &mut BroadPhase, step: &Step) {
        let discs = sought_discs(circles, &mut self.sought, step);
        let found = broad_phase.find(
            discs,
            step.detector,
            PAIRS_PER_SLOT * discs.len() + SPARE_PAIRS,
            step.jobs,
        );
        self.crowded.clear();
        self.is_capped = found.is_err();
        match found {
            Ok(pairs) => self.count_pairs(pairs, circles),
            Err(_) => self.count_in_tree(circles, step),
        }
    }

    fn count_pairs(&mut self, pairs: &[[u32; 2]], circles: &Circles) {
        self.counts.clear();
        self.counts.resize(circles.discs.len(), 0);
        let mut most = 0;
        for &slot in pairs.as_flattened() {
            let count = &mut self.counts[slot as usize];
            *count = count.saturating_add(1);
            most = most.max(*count);
        }
        if usize::from(most) <= MOST_NEIGHBORS {
            return;
        }
        // Only now are the circles looked at, and only those with many overlaps.
        let sides = pairs.iter().flat_map(|&[a, b]| [[a, b], [b, a]]);
        let mut hemmed: Vec<u32> = sides
            .filter(|it| usize::from(self.counts[it[0] as usize]) > MOST_NEIGHBORS)
            .filter(|&[slot, other]| may_join(slot, circles) && hems_in(other, slot, circles))
            .map(|it| it[0])
            .collect();
        hemmed.sort_unstable();
        self.crowded.extend(
            hemmed.chunk_by(u32::eq).filter(|it| it.len() > MOST_NEIGHBORS).map(|it| it[0]),
        );
    }

    fn count_in_tree(&mut self, circles: &Circles, step: &Step) {
        self.build_tree(circles, step);
        self.crowded = self.query_free(step, |slot, crowded| {
            let mut count = 0;
            if may_join(slot, circles) {
                self.larger_around(slot, kinds::FREE | kinds::CROWDED, circles, |_| {
                    count += 1;
                    count <= MOST_NEIGHBORS
                });
            }
            crowded.extend((count > MOST_NEIGHBORS).then_some(slot));
        });
        self.crowded.sort_unstable();
    }

    /// Lists the pairs that the detector could not, once the crowded circles have joined their crowd.
    pub fn list_capped_pairs(&mut self, circles: &Circles, step: &Step) {
        if !self.is_capped {
            return;
        }
        if !self.crowded.is_empty() {
            self.build_tree(circles, step);
        }
        self.capped_pairs = self.query_free(step, |slot, pairs| {
            let body = &circles.bodies[slot as usize];
            let mut list = |other: u32, left: &mut usize| {
                pairs.push([slot.min(other), slot.max(other)]);
                *left -= 1;
                *left > 0
            };
            let (free, mut left) =
                (body.struck_kinds() & (kinds::FREE | kinds::CROWDED), MOST_NEIGHBORS);
            self.larger_around(slot, free, circles, |other| list(other, &mut left));
            let mut left = MOST_FIXED[usize::from(body.kind() == kinds::FREE)];
            self.around(slot, kinds::FIXED, 0.0, circles, |other| list(other, &mut left));
        });
    }

    /// A capped list may have a pair twice.
    pub fn pairs<'a>(&'a self, broad_phase: &'a BroadPhase) -> &'a [[u32; 2]] {
        if self.is_capped { &self.capped_pairs } else { broad_phase.pairs() }
    }

    fn build_tree(&mut self, circles: &Circles, step: &Step) {
        let kind = |slot: u32| circles.bodies[slot as usize].kind();
        let solid = (0..circles.discs.len() as u32)
            .filter(|&it| kind(it) & kinds::SOLID & !kinds::SEGMENT != 0);
        let extent =
            |slot: u32| Extent::of_disc(circles, slot, circles.discs[slot as usize], DVec2::ZERO);
        self.tree.build(solid.map(|it| (it, extent(it))), step.jobs);
        self.free.clear();
        self.free.extend(self.tree.slots().map(|it| it.0).filter(|&it| kind(it) != kinds::FIXED));
    }

    fn query_free<T: Clone + Send>(
        &self,
        step: &Step,
        query: impl Fn(u32, &mut Vec<T>) + Sync,
    ) -> Vec<T> {
        let mut results = vec![Vec::new(); self.free.len().div_ceil(QUERIES_PER_JOB)];
        step.jobs.each(self.free.chunks(QUERIES_PER_JOB).zip(&mut results), |(slots, results)| {
            slots.iter().for_each(|&it| query(it, results));
        });
        results.concat()
    }

    fn larger_around(
        &self,
        slot: u32,
        wanted: u8,
        circles: &Circles,
        visit: impl FnMut(u32) -> bool,
    ) {
        self.around(slot, wanted, circles.discs[slot as usize].radius as f32, circles, visit);
    }

    /// Visits the circles of the `wanted` kinds that overlap one and share a layer with it, while `visit` says so.
    fn around(
        &self,
        slot: u32,
        wanted: u8,
        least_radius: f32,
        circles: &Circles,
        mut visit: impl FnMut(u32) -> bool,
    ) {
        let (disc, filters) =
            (&circles.discs[slot as usize], circles.layers[slot as usize].filters);
        self.tree.around(
            disc,
            |it| {
                it.kinds & wanted != 0
                    && it.memberships & filters != 0
                    && it.greatest_radius >= least_radius
            },
            |other| {
                let is_met = disc.overlaps(&circles.discs[other as usize])
                    && circles.share_a_layer(slot, other);
                other == slot || !is_met || visit(other)
            },
        );
    }
}

fn may_join(slot: u32, circles: &Circles) -> bool {
    circles.bodies[slot as usize].kind() == kinds::FREE
}

/// Whether `other` counts towards crowding the circle in `slot`.
fn hems_in(other: u32, slot: u32, circles: &Circles) -> bool {
    circles.bodies[other as usize].is_free()
        && circles.discs[other as usize].radius >= circles.discs[slot as usize].radius
        && circles.share_a_layer(slot, other)
        && circles.discs[other as usize].overlaps(&circles.discs[slot as usize])
}

/// The discs whose overlaps may be contacts: without the sensors, and with the margins of landing circles.
fn sought_discs<'a>(circles: &'a Circles, spare: &'a mut Vec<Disc>, step: &Step) -> &'a [Disc] {
    if !circles.landings.are_on() {
        return circles.solid_discs(spare);
    }
    spare.clear();
    spare.extend(circles.discs.iter().zip(&circles.bodies).map(|(disc, body)| {
        let radius = disc.radius + circles.landings.margin(disc, body, step.seconds);
        if body.is_sensor { Disc::ABSENT } else { Disc { radius, ..*disc } }
    }));
    spare
}
