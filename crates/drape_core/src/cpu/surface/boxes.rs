//! Finds the primitives of two slabs whose boxes come near in a substep.
//!
//! A box is taken at both ends of the substep and not swept, so shared motion widens nothing.

use bevy_math::prelude::*;
use fearless_simd::{prelude::*, u32x16};

use super::{
    sides::Sides,
    slabs::{Offsets, Primitives, Slab, first_lanes},
    table::Table,
};
use crate::{
    simd::lanes::*,
    sync::{lock, read, write},
};

/// For all pairs of two packs, and a store of all lanes after the last.
const ROOM: usize = LANES * (LANES + 1);

/// The low corners at the start and at the end, and then the high ones.
type Boxes = [[Column; 6]; 2];

/// The boxes of one kind of primitive.
#[derive(Default)]
struct Layer {
    of_primitives: Vec<Boxes>,
    of_packs: Vec<Boxes>,
}

#[derive(Default)]
pub(super) struct SlabBoxes([Layer; 3]);

/// Pairs of primitives: a list for each corner of the first, and then of the second.
#[derive(Default)]
pub(super) struct Candidates {
    lists: [Vec<u32>; 5],
    pub count: usize,
    /// How many more the searches of one slab may find. At zero they find none.
    pub allowance: usize,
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
        (own, own_boxes, own_lanes): (&[Offsets], &Boxes, u64),
        (others, other_boxes, other_lanes): (&[Offsets], &Grown<S>, u64),
        [may_share, is_one_pack]: [bool; 2],
    ) {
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

    /// Fills up the last batch with particle 0, which every cloth has, and gives how many there are.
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

impl Layer {
    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, primitives: &Primitives, table: &Table) {
        self.of_primitives.resize(primitives.pack_count(), Default::default());
        self.of_packs.resize(primitives.pack_count().div_ceil(LANES), Default::default());
        for (pack, boxes) in self.of_primitives.iter_mut().enumerate() {
            let mut low = [Floats::splat(simd, f32::INFINITY); 6];
            let mut high = [Floats::splat(simd, f32::NEG_INFINITY); 6];
            for offsets in primitives.pack(pack) {
                let path = table.gather_paths(simd, offsets);
                let ends = [path.position.0, (path.position + path.velocity).0];
                two!(end => three!(axis => {
                    let k = 3 * end + axis;
                    (low[k], high[k]) = (low[k].min(ends[end][axis]), high[k].max(ends[end][axis]));
                }));
            }
            let whole = &mut self.of_packs[pack / LANES];
            for k in 0..6 {
                (boxes[0][k], boxes[1][k]) = (low[k].into(), high[k].into());
                whole[0][k].0[pack % LANES] = low[k].reduce_min();
                whole[1][k].0[pack % LANES] = high[k].reduce_max();
            }
        }
    }
}

/// Brings a slab's boxes up to `search`. No thread reads them until they are.
#[inline(always)]
fn renew<S: Simd>(simd: S, slab: &Slab, table: &Table, search: u64) {
    if let mut boxed_for = lock(&slab.boxed_for)
        && std::mem::replace(&mut *boxed_for, search) != search
    {
        for (layer, primitives) in write(&slab.boxes).0.iter_mut().zip(&slab.primitives) {
            apart(
                simd,
                #[inline(always)]
                || layer.fill(simd, primitives, table),
            );
        }
    }
}

/// Sixteen boxes, grown by a range and moved into the frame of the other side.
struct Grown<S: Simd>([[Floats<S>; 6]; 2]);

impl<S: Simd> Grown<S> {
    #[inline(always)]
    fn new(simd: S, boxes: &Boxes, shift: Vec3, range: f32) -> Self {
        Self(two!(side => {
            let by = shift + [-range, range][side];
            let [[a, b, c], [d, e, f]] =
                two!(end => three!(axis => boxes[side][3 * end + axis].load(simd) + by[axis]));
            [a, b, c, d, e, f]
        }))
    }

    /// Those that do not stay to one side of one lane of `boxes`.
    #[inline(always)]
    fn meet(&self, boxes: &Boxes, lane: usize) -> Mask<S> {
        let (Self([low, high]), lane) = (self, lane % LANES);
        let [x, y, z] = three!(axis => {
            let above = two!(end => low[3 * end + axis].simd_gt(boxes[1][3 * end + axis].0[lane]));
            let below = two!(end => high[3 * end + axis].simd_lt(boxes[0][3 * end + axis].0[lane]));
            (above[0] & above[1]) | (below[0] & below[1])
        });
        !(x | y | z)
    }
}

/// Lists the pairs that share no particle and may come within `range`. The first side gives its
/// primitives of `A` corners, and the second those of `B`.
#[inline(always)]
pub(super) fn find_candidates<S: Simd, const A: usize, const B: usize>(
    simd: S,
    sides: &Sides,
    range: f32,
    found: &mut Candidates,
) {
    two!(side => renew(simd, sides.slabs[side], sides.tables[side], sides.search));
    let (first, second) = (read(&sides.slabs[0].boxes), read(&sides.slabs[1].boxes));
    let (own, other) = (&sides.slabs[0].primitives[A - 1], &sides.slabs[1].primitives[B - 1]);
    let (own_boxes, other_boxes) = (&first.0[A - 1], &second.0[B - 1]);
    // Among the edges of one slab, the later one owns the pair.
    let is_one_list = std::ptr::eq(own, other);
    found.count = 0;
    apart(
        simd,
        #[inline(always)]
        || {
            for (group, wholes) in own_boxes.of_packs.iter().enumerate() {
                let own_packs = Grown::new(simd, wholes, sides.shift, range);
                for pack in 0..other.pack_count() {
                    let whole = &other_boxes.of_packs[pack / LANES];
                    let first = if is_one_list { pack.saturating_sub(group * LANES) } else { 0 };
                    let wanted =
                        first_lanes(own.pack_count() - group * LANES) & !first_lanes(first);
                    let met = own_packs.meet(whole, pack).to_bitmask() & wanted;
                    if met == 0 || found.count >= found.allowance {
                        continue;
                    }
                    let others =
                        Grown::new(simd, &other_boxes.of_primitives[pack], -sides.shift, range);
                    for own_pack in set_bits(met).map(|it| group * LANES + it) {
                        let boxes = &own_boxes.of_primitives[own_pack];
                        let lanes = Grown::new(simd, boxes, sides.shift, range).meet(whole, pack);
                        found.add_pairs::<S, A, B>(
                            (
                                own.pack(own_pack),
                                boxes,
                                lanes.to_bitmask() & own.lanes_of(own_pack),
                            ),
                            (other.pack(pack), &others, other.lanes_of(pack)),
                            [sides.is_one_cloth, is_one_list && own_pack == pack],
                        );
                    }
                }
            }
        },
    );
    found.allowance = found.allowance.saturating_sub(found.count);
    if found.allowance == 0 {
        found.count = 0;
    }
}
