//! Keeps near pairs a thickness apart, with friction. `contacts.wgsl` explains the steps.

use std::sync::Mutex;

use fearless_simd::prelude::*;

use super::{
    closest_points::ClosestPoints,
    pair_cache::PairLists,
    pairs::{ClusterPair, PairBatch, PairKind, is_exempt},
    primitives::{Offsets, ROW},
};
use crate::{
    abi::{CCD_SOFT_FLOOR, SURFACE_PARTING_SPEED, TINY, TOUCHING_DISTANCE},
    cpu::{
        contacts::{add_correction, to_fixed_point},
        support::{along_surface, contact_correction, safe_length, shortened},
    },
    simd::lanes::*,
    sync::lock,
};

/// The corrections of one side of a [`ClusterPair`], until the lock of its sums is taken: for one corner of a
/// batch, its particles, their corrections in fixed point, and the lanes that have one.
#[derive(Default)]
pub(super) struct Corrections(Vec<(Offsets, [[f32; 4]; LANES], u64)>);

impl Corrections {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    fn move_to<S: Simd>(&mut self, simd: S, sums: &mut [[i32; 4]]) {
        for (offsets, fixed, lanes) in &self.0 {
            for lane in set_bits(*lanes) {
                let sum = &mut sums[(offsets[lane % LANES] / ROW) as usize];
                add_correction(sum, fixed[lane % LANES].simd_into(simd));
            }
        }
        self.0.clear();
    }
}

/// Solves the contacts of every batch in `lists` that can have come within reach, and adds the corrections to
/// `sums`, which has those of each side's cloth.
pub(super) fn collide_clusters<S: Simd>(
    simd: S,
    sides: &ClusterPair,
    lists: &mut PairLists,
    seconds: f32,
    sums: [&Mutex<Vec<[i32; 4]>>; 2],
    corrections: &mut [Corrections; 2],
) {
    apart!(simd, {
        let (worn, spread) = (lists.worn, sides.spread);
        for (&kind, list) in sides.kinds().iter().zip(&mut lists.by_kind) {
            let sides = sides.facing(kind);
            for batch in list.iter_mut().filter(|it| it.rooms[0] <= worn + spread) {
                collide(simd, &sides, batch, worn, seconds, corrections);
            }
            let is_swapped = kind == PairKind::TriangleAndVertex;
            for (side, corrections) in corrections.iter_mut().enumerate() {
                if !corrections.is_empty() {
                    corrections.move_to(simd, &mut lock(sums[side ^ usize::from(is_swapped)]));
                }
            }
        }
    })
}

/// `worn` is [`PairLists::worn`].
#[inline(always)]
fn collide<S: Simd>(
    simd: S,
    sides: &ClusterPair,
    batch: &mut PairBatch,
    worn: f32,
    seconds: f32,
    corrections: &mut [Corrections; 2],
) {
    let paths = sides.paths(simd, batch.offsets());
    let [start, motions] = sides.courses(&paths);
    let ClosestPoints { weights, normal, distance } = start.closest_points();
    let (reach, motion) = (batch.reach.load(simd), motions.mix(&weights));
    let is_used = reach.simd_gt(0.0);
    let apart = is_used.select(start.separation(normal), Floats::splat(simd, f32::MAX));
    batch.rooms = two!(k => reach.mul_add(-[1.0, CCD_SOFT_FLOOR][k], apart).reduce_min() + worn);

    let closing = -motion.dot(normal);
    let depth = (reach - distance).min(SURFACE_PARTING_SPEED * seconds) + closing;
    let closest_at = (closing * distance / motion.square().max(TINY)).max(0.0).min(1.0);
    let miss = safe_length(motion.mul_add(closest_at, normal * distance));
    let depth = miss.simd_gt(reach * 0.5).select(depth.min(reach - miss), depth);
    let mut lanes =
        (is_used & depth.simd_gt(0.0) & distance.simd_gt(TOUCHING_DISTANCE)).to_bitmask();
    if sides.trajectories[0].is_marked || sides.trajectories[1].is_marked {
        for lane in set_bits(lanes).filter(|&lane| is_exempt(sides, batch, lane)) {
            lanes &= !(1 << lane);
        }
    }
    if lanes == 0 {
        return;
    }

    let histories = sides.histories(simd, batch.offsets());
    let shares = four!(k => weights[k].abs());
    let mut weight = Floats::splat(simd, 0.0);
    let mut recent = Vectors([weight; 3]);
    four!(k => {
        let [x, y, z, crowding, ..] = histories[k];
        weight = (shares[k] * paths[k].inverse_mass).mul_add(crowding.max(1.0), weight);
        recent = Vectors([x, y, z]).mul_add(weights[k], recent);
    });
    let slipped = shortened(along_surface(recent, normal), depth * sides.friction);
    let correction =
        contact_correction(motion + slipped, normal, depth, sides.friction) * weight.recip();
    let touches = Mask::from_bitmask(simd, lanes) & weight.simd_gt(0.0);
    for k in 0..4 {
        let own = correction * (weights[k] * paths[k].inverse_mass);
        let mut fixed = [[0.0; 4]; LANES];
        to_fixed_point(own, paths[k].size, shares[k], touches, &mut false).store(&mut fixed);
        let lanes = (touches & shares[k].simd_gt(0.0)).to_bitmask();
        corrections[sides.side_of(k)].0.push((batch.offsets[k], fixed, lanes));
    }
}
