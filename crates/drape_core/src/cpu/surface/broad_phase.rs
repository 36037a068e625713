//! The surfaces' broad phase: finds the *candidates*, the primitives of two clusters whose boxes come near in
//! a substep.

use fearless_simd::{prelude::*, u32x16};

use super::{
    boxes::{Boxes, GrownBoxes},
    pairs::ClusterPair,
    primitives::{Offsets, first_lanes},
};
use crate::{simd::lanes::*, sync::read};

/// The room in a list for all pairs of two packs, and a store of all lanes after the last.
const ROOM: usize = LANES * (LANES + 1);

/// Pairs of primitives: a list for each corner of the first, and then of the second.
#[derive(Default)]
pub(super) struct Candidates {
    lists: [Vec<u32>; 5],
    pub count: usize,
    /// How many more pairs the searches of one cluster may find. At zero they find none.
    pub allowance: usize,
}

/// Some of the primitives of one pack.
struct Pack<'a, B> {
    corners: &'a [Offsets],
    boxes: &'a B,
    /// A bit for each primitive that takes part.
    lanes: u64,
}

impl Candidates {
    #[inline(always)]
    fn reserve(&mut self) {
        let needed = self.count + ROOM;
        if self.lists[0].len() < needed {
            self.lists.iter_mut().for_each(|list| list.resize(2 * needed, 0));
        }
    }

    #[inline(always)]
    fn put<S: Simd>(&mut self, corner: usize, offsets: u32x16<S>) {
        offsets.store_slice(&mut self.lists[corner][self.count..][..LANES]);
    }

    /// Adds those of a batch of pairs whose bits are set.
    #[inline(always)]
    pub fn keep<S: Simd>(&mut self, simd: S, batch: [&Offsets; 4], bits: u64) {
        self.reserve();
        let mask = Mask::from_bitmask(simd, bits);
        four!(k => self.put(k, u32x16::load_array_ref(simd, batch[k]).compress(mask)));
        self.count += bits.count_ones() as usize;
    }

    /// Adds the pairs between some lanes of two packs. It takes no branch that their boxes decide.
    #[inline(always)]
    fn add_pairs<S: Simd, const A: usize, const B: usize>(
        &mut self,
        own: Pack<Boxes>,
        other: Pack<GrownBoxes<S>>,
        may_share: bool,
        is_one_pack: bool,
    ) {
        let Pack { corners: own, boxes: own_boxes, lanes: own_lanes } = own;
        let Pack { corners: others, boxes: other_boxes, lanes: other_lanes } = other;
        let simd = other_boxes.0[0][0].simd;
        let (own, others) = (&own[..A], &others[..B]);
        self.reserve();
        let [a, b, c, d, e] = &mut self.lists;
        let room = self.count..self.count + ROOM;
        let mut lists = [
            &mut a[room.clone()],
            &mut b[room.clone()],
            &mut c[room.clone()],
            &mut d[room.clone()],
            &mut e[room],
        ];
        let mut count = 0;
        for lane in set_bits(own_lanes) {
            let earlier = if is_one_pack { first_lanes(lane) } else { other_lanes };
            let mut mask = other_boxes.meet(own_boxes, lane) & Mask::from_bitmask(simd, earlier);
            let places = count % (LANES * LANES)..count % (LANES * LANES) + LANES;
            for (list, offsets) in lists.iter_mut().zip(own) {
                let particle = u32x16::splat(simd, offsets[lane % LANES]);
                particle.store_slice(&mut list[places.clone()]);
                for others in others.iter().filter(|_| may_share) {
                    mask &= !u32x16::load_array_ref(simd, others).simd_eq(particle);
                }
            }
            for (list, offsets) in lists[A..].iter_mut().zip(others) {
                let found = u32x16::load_array_ref(simd, offsets).compress(mask);
                found.store_slice(&mut list[places.clone()]);
            }
            count += mask.to_bitmask().count_ones() as usize;
        }
        self.count += count;
    }

    /// Fills up the last batch with particle 0, which every cloth has, and gives the number of batches.
    pub fn close(&mut self) -> usize {
        self.reserve();
        self.lists.iter_mut().for_each(|list| list[self.count..][..LANES].fill(0));
        self.count.div_ceil(LANES)
    }

    #[inline(always)]
    pub fn offsets(&self, corner: usize, batch: usize) -> &Offsets {
        &self.lists[corner].as_chunks().0[batch]
    }

    #[inline(always)]
    pub fn lanes_of(&self, batch: usize) -> u64 {
        first_lanes(self.count - batch * LANES)
    }
}

/// Lists the pairs that share no particle and may come within `range`. The first side gives its
/// primitives of `A` corners, and the second those of `B`.
pub(super) fn find_candidates<S: Simd, const A: usize, const B: usize>(
    simd: S,
    sides: &ClusterPair,
    range: f32,
    found: &mut Candidates,
) {
    two!(side => sides.clusters[side].renew_boxes(simd, sides.trajectories[side], sides.version));
    let (first, second) = (read(&sides.clusters[0].boxes), read(&sides.clusters[1].boxes));
    let (own, other) = (&sides.clusters[0].primitives[A - 1], &sides.clusters[1].primitives[B - 1]);
    let (own_boxes, other_boxes) = (&first[A - 1], &second[B - 1]);
    // Among the edges of one cluster, the later one owns the pair.
    let is_one_list = std::ptr::eq(own, other);
    found.count = 0;
    apart!(simd, {
        for (group, wholes) in own_boxes.of_packs.iter().enumerate() {
            let own_packs = GrownBoxes::new(simd, wholes, sides.shift, range);
            for pack in 0..other.pack_count() {
                let whole = &other_boxes.of_packs[pack / LANES];
                let first = if is_one_list { pack.saturating_sub(group * LANES) } else { 0 };
                let wanted = first_lanes(own.pack_count() - group * LANES) & !first_lanes(first);
                let met = own_packs.meet(whole, pack).to_bitmask() & wanted;
                if met == 0 || found.count >= found.allowance {
                    continue;
                }
                let others =
                    GrownBoxes::new(simd, &other_boxes.of_primitives[pack], -sides.shift, range);
                for own_pack in set_bits(met).map(|it| group * LANES + it) {
                    let boxes = &own_boxes.of_primitives[own_pack];
                    let lanes = GrownBoxes::new(simd, boxes, sides.shift, range).meet(whole, pack);
                    let lanes = lanes.to_bitmask() & own.lanes_of(own_pack);
                    found.add_pairs::<S, A, B>(
                        Pack { corners: own.pack(own_pack), boxes, lanes },
                        Pack {
                            corners: other.pack(pack),
                            boxes: &others,
                            lanes: other.lanes_of(pack),
                        },
                        sides.is_one_cloth,
                        is_one_list && own_pack == pack,
                    );
                }
            }
        }
    });
    found.allowance = found.allowance.saturating_sub(found.count);
    if found.allowance == 0 {
        found.count = 0;
    }
}
