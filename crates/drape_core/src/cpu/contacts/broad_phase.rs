//! The broad phase of contacts between particles: finds, within two tiles, the packs and then the
//! particles that may touch.

use fearless_simd::{prelude::*, u32x16};

use super::{narrow_phase::ParticlePairs, scattered::BoxedFragment, tile_pair::TilePair};
use crate::{
    abi::{PATCH_CAPACITY, REST_SHARE, WORK_LIMIT},
    cpu::cloth::{Fragment, GROUPS, MarginPage, MovingBox},
    simd::lanes::*,
};

/// The widest margin that is looked for, in sizes. Neighbours in smooth cloth have no more.
const WIDEST_MARGIN: f32 = 1.0 - REST_SHARE;
/// In m: what rounding can take from a margin.
const ROUNDING: f32 = 2e-6;

/// For each pack of a tile, how many particles it has found within its reach in this substep.
#[derive(Default)]
pub(crate) struct NeighborCounts([u32; PATCH_CAPACITY / LANES]);

impl NeighborCounts {
    const LIMIT: u32 = WORK_LIMIT * LANES as u32;

    pub fn has_cut(&self) -> bool {
        self.0.iter().any(|&count| count > Self::LIMIT)
    }
}

/// Finds and solves the contacts between two tiles. A pack stops at the work limit.
#[inline(always)]
pub(crate) fn collide_tiles<S: Simd>(
    simd: S,
    tiles: &TilePair,
    mut page: MarginPage,
    neighbor_counts: &mut NeighborCounts,
    pairs: &mut ParticlePairs,
) {
    let [own, other] = &tiles.sides;
    let pack_count = other.tile.rests.len();
    let other_box = other.scratch.boxes.whole.shifted(-tiles.shift);
    let mut near_tile = 0;
    for group in 0..own.tile.rests.len().div_ceil(LANES).min(GROUPS) {
        near_tile |= other_box.meets(simd, &own.scratch.boxes.packs[group], tiles.seconds).0
            << (group * LANES);
    }
    for pack in set_bits(near_tile & ((1 << own.tile.rests.len()) - 1)) {
        if tiles.is_one_tile {
            own.tile.next.margins.prefetch(simd, pack);
            if page.is_fresh() {
                own.tile.next.spheres.prefetch(simd, pack);
                own.tile.next.rests.prefetch_part(simd, pack, 0..size_of::<[Column; 3]>());
            }
        }
        let own_box = own.scratch.boxes.of_pack(pack).shifted(tiles.shift);
        // Within one tile, the lower pack owns the pair.
        let first = if tiles.is_one_tile { pack } else { 0 };
        let wanted: u64 = (1 << pack_count) - (1 << first);
        for group in first / LANES..pack_count.div_ceil(LANES) {
            let others = &other.scratch.boxes.packs[group];
            let (met, motions) = own_box.meets(simd, others, tiles.seconds);
            let met = met & wanted >> (group * LANES);
            if met == 0 {
                continue;
            }
            let wear = others.wear(simd, &own.scratch.boxes.packs[pack / LANES], pack % LANES);
            let left = page.recall(pack, group, wear);
            let mut margins = Column::from(left);
            for lane in set_bits(met & !left.simd_gt(motions).to_bitmask()) {
                if neighbor_counts.0[pack] > NeighborCounts::LIMIT {
                    break;
                }
                let other_pack = group * LANES + lane;
                let packs = [
                    Fragment { pack, lanes: own.tile.lanes_of(pack) },
                    Fragment { pack: other_pack, lanes: other.tile.lanes_of(other_pack) },
                ];
                let other_box = other.scratch.boxes.of_pack(other_pack);
                let (neighbor_count, margin) = pair_up_packs(
                    simd,
                    tiles,
                    packs,
                    own_box.size,
                    &other_box,
                    motions[lane],
                    pairs,
                );
                neighbor_counts.0[pack] += neighbor_count;
                margins.0[lane] = margin;
                if pairs.is_full() {
                    pairs.solve(simd, tiles);
                }
            }
            page.note(pack, group, margins);
        }
    }
    pairs.solve(simd, tiles);
}

/// Finds and solves the contacts between pairs of fragments of two tiles.
pub(super) fn collide_fragments<'a, S: Simd>(
    simd: S,
    tiles: &TilePair,
    fragments: impl Iterator<Item = [&'a BoxedFragment; 2]>,
    pairs: &mut ParticlePairs,
) {
    apart!(simd, {
        for [own, other] in fragments {
            let rise = own.moving.greatest_velocity - other.moving.least_velocity;
            let fall = other.moving.greatest_velocity - own.moving.least_velocity;
            let motion = rise.max(fall).length() * tiles.seconds;
            let packs = [own.fragment, other.fragment];
            pair_up_packs(simd, tiles, packs, own.moving.size, &other.moving, motion, pairs);
            if pairs.is_full() {
                pairs.solve(simd, tiles);
            }
        }
        pairs.solve(simd, tiles);
    })
}

/// Lists the pairs that `motion` can bring into touch, and gives how many are within each other's
/// size, and the packs' margin.
#[inline(always)]
fn pair_up_packs<S: Simd>(
    simd: S,
    tiles: &TilePair,
    [Fragment { pack, lanes: own_lanes }, Fragment { pack: other_pack, lanes: other_lanes }]: [Fragment;
        2],
    own_size: f32,
    other_box: &MovingBox,
    motion: f32,
    pairs: &mut ParticlePairs,
) -> (u32, f32) {
    let [own, other] = &tiles.sides;
    let reach = own_size.max(other_box.size);
    // No less than (r + motion)² - r² for any r within reach, which saves the square roots.
    let allowance = motion * (2.0 * reach + motion);

    let spheres = &own.scratch.boxes.spheres[pack];
    let positions = Vectors::load(simd, spheres) + Vectors::splat(simd, tiles.shift);
    let outside = Vectors(three!(axis => {
        let at = positions.0[axis];
        (other_box.low[axis] - at).max(at - other_box.high[axis]).max(0.0)
    }));
    // The least by which the square of a distance passes that of touching.
    let widest = reach * reach * (WIDEST_MARGIN * (2.0 + WIDEST_MARGIN));
    let mut excess = Floats::splat(simd, widest);
    let near_box = outside.square().simd_lt(reach * reach + allowance.max(widest)).to_bitmask();

    let others = &other.scratch.boxes.spheres[other_pack];
    let other_positions = Vectors::load(simd, others) - Vectors::splat(simd, tiles.shift);
    let other_rests = Vectors::load(simd, &other.tile.rests[other_pack].position);
    let rests = &own.tile.rests[pack].position;
    let other_offsets =
        u32x16::from_fn(simd, |lane| 8 * lane as u32) + (8 * LANES * other_pack) as u32;
    let is_one_pack = tiles.is_one_tile && pack == other_pack && own_lanes == other_lanes;
    let mut neighbor_count = 0;
    for lane in set_bits(near_box & own_lanes) {
        let lane = lane % LANES;
        let gap = Vectors(three!(axis => other_positions.0[axis] - spheres[axis].0[lane]));
        let (square, lanes) =
            (gap.square(), other_lanes & if is_one_pack { !1 << lane } else { !0 });
        let mut touching = others[3].load(simd).max(spheres[3].0[lane]);
        neighbor_count +=
            ((square - touching).simd_lt(allowance).to_bitmask() & lanes).count_ones();
        if tiles.is_one_cloth {
            let at_rest = Vectors(three!(axis => other_rests.0[axis] - rests[axis].0[lane]));
            touching = touching.min(at_rest.square() * (REST_SHARE * REST_SHARE));
        }
        excess = Mask::from_bitmask(simd, lanes).select(excess.min(square - touching), excess);
        let found = (square - touching).simd_lt(allowance).to_bitmask() & lanes;
        pairs.push((8 * (pack * LANES + lane)) as u32, other_offsets, found);
    }
    (neighbor_count, (reach * reach + excess.reduce_min().max(0.0)).sqrt() - reach - ROUNDING)
}
