//! Once a substep: contacts between particles, of one cloth or of two. `contacts.wgsl` explains the steps.
//!
//! Each pair is met once, and adds to both particles' sums; `advance.rs` applies them.

use bevy_math::prelude::*;
use fearless_simd::{prelude::*, u32x16};

use super::{
    discs::{DiscGap, Discs, gap_between_discs},
    sums::{add_correction, to_fixed_point},
    tile_pair::{LockedTile, TilePair},
};
use crate::{
    abi::{
        COPLANAR_GAP, CUSHION_SECONDS, CUSHIONED_SPEED, FIRST_PARTING_SPEED, LEAST_LENGTH,
        PARTICLE_PARTING_SPEED, PARTING_REACH, REST_SHARE, RUNAWAY_SPEED, SEAM_REACH,
        SHORTFALL_FAST, TIGHT_FOLD, TINY,
    },
    cpu::{
        cloth::SEWN_MARK,
        support::{
            HalfRows, Particles, along_surface, contact_correction, gather, safe_length, shortened,
        },
    },
    simd::lanes::*,
    sync::lock,
};

/// Pairs are solved once there are this many.
const FULL: usize = 256;
/// Room for those, for all pairs of two more packs, and for a store of all lanes.
const ROOM: usize = FULL + LANES * LANES + LANES;

/// Pairs that may touch, as the offsets of their rows in the two tiles of a [`TilePair`].
pub(crate) struct ParticlePairs {
    offsets: [[u32; ROOM]; 2],
    count: usize,
    corrections: [[[f32; 4]; ROOM]; 2],
}

impl Default for ParticlePairs {
    fn default() -> Self {
        Self { offsets: [[0; ROOM]; 2], count: 0, corrections: [[[0.0; 4]; ROOM]; 2] }
    }
}

impl ParticlePairs {
    /// Pairs one particle with those of `others` whose bits are set.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, own: u32, others: u32x16<S>, bits: u64) {
        if bits == 0 {
            return;
        }
        let places = self.count..self.count + LANES;
        u32x16::splat(others.simd, own).store_slice(&mut self.offsets[0][places.clone()]);
        others
            .compress(Mask::from_bitmask(others.simd, bits))
            .store_slice(&mut self.offsets[1][places]);
        self.count += bits.count_ones() as usize;
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.count >= FULL
    }

    /// Adds the pairs' corrections to their particles' sums, and forgets them.
    #[inline(always)]
    pub fn solve<S: Simd>(&mut self, simd: S, tiles: &TilePair) {
        if self.count > 0 {
            apart!(simd, self.solve_some(simd, tiles));
        }
    }

    #[inline(always)]
    fn solve_some<S: Simd>(&mut self, simd: S, tiles: &TilePair) {
        let count = std::mem::take(&mut self.count);
        for offsets in &mut self.offsets {
            offsets[count..count + LANES].fill(0);
        }
        let mut is_cut = false;
        for batch in 0..count.div_ceil(LANES) {
            let offsets =
                [&self.offsets[0].as_chunks().0[batch], &self.offsets[1].as_chunks().0[batch]];
            let fixed = collide(simd, tiles, offsets, &mut is_cut);
            two!(side => fixed[side].store(&mut self.corrections[side].as_chunks_mut().0[batch]));
        }
        for (side, (offsets, corrections)) in
            tiles.sides.iter().zip(self.offsets.iter().zip(&self.corrections))
        {
            let mut sums = lock(&side.tile.sums);
            sums.shortfalls |= if is_cut { SHORTFALL_FAST } else { 0 };
            let sums = sums.of_packs.as_flattened_mut();
            for (&offset, &fixed) in offsets[..count].iter().zip(corrections) {
                add_correction(&mut sums[offset as usize / 8], fixed.simd_into(simd));
            }
        }
    }
}

/// One side of sixteen pairs.
#[derive(Clone, Copy)]
struct ContactSide<S: Simd> {
    particles: Particles<S>,
    recent_motion: Vectors<S>,
    /// A particle shares its mass among its contacts, which stops them overshooting together and
    /// keeps momentum.
    shared_weight: Floats<S>,
    rest: Vectors<S>,
    is_on_lip: Mask<S>,
    discs: Discs<S>,
    is_sewn: Mask<S>,
}

impl<S: Simd> ContactSide<S> {
    #[inline(always)]
    fn gather(simd: S, side: &LockedTile, offsets: &[u32; LANES]) -> Self {
        let particles =
            Particles::new(gather(simd, bytemuck::cast_slice(&side.particles), offsets));
        let [x, y, z, crowding, u, v, w, marks] =
            gather(simd, bytemuck::cast_slice(&side.scratch.histories), offsets);
        let discs = side.discs.as_flattened();
        Self {
            particles,
            recent_motion: Vectors([x, y, z]),
            shared_weight: particles.inverse_mass * crowding.max(1.0),
            rest: Vectors([u, v, w]),
            is_on_lip: marks.simd_eq(1.0) | marks.simd_gt(SEWN_MARK),
            discs: Discs::unpack(simd, &offsets.map(|it| discs[it as usize / 8])),
            is_sewn: marks.simd_ge(SEWN_MARK),
        }
    }
}

/// Both sides' corrections in fixed point.
#[inline(always)]
fn collide<S: Simd>(
    simd: S,
    tiles: &TilePair,
    offsets: [&[u32; LANES]; 2],
    is_cut: &mut bool,
) -> [HalfRows<S>; 2] {
    let first = ContactSide::gather(simd, &tiles.sides[0], offsets[0]);
    let second = ContactSide::gather(simd, &tiles.sides[1], offsets[1]);
    let (own, other) = (first.particles, second.particles);
    let motion = (own.velocity - other.velocity) * tiles.seconds;
    let mut size = own.size.max(other.size);
    let mut least_reach = Floats::splat(simd, tiles.thickness);
    if tiles.is_one_cloth {
        let at_rest = (first.rest - second.rest).square().sqrt();
        least_reach = least_reach.max(at_rest.mul_add(-TIGHT_FOLD.recip(), size + size));
        size = size.min(at_rest * REST_SHARE);
        size = or_zero(!(first.is_on_lip & second.is_on_lip), size);
    }
    if tiles.is_one_family {
        let beside_seam = size.min(own.size.min(other.size) * SEAM_REACH);
        size = (first.is_sewn | second.is_sewn).select(beside_seam, size);
        size = or_zero(!(first.is_sewn & second.is_sewn), size);
    }

    let between = own.position - other.position + Vectors::splat(simd, tiles.shift);
    let DiscGap { way: gap, reach, axis } = gap_between_discs(
        [first.discs, second.discs],
        [own.size, other.size],
        between,
        size,
        least_reach,
    );
    let closest_at = (-between.dot(motion) / motion.square().max(TINY)).max(0.0).min(1.0);

    let apart = safe_length(gap);
    let normal = (gap * apart.recip())
        .or_else(apart.simd_gt(LEAST_LENGTH), Vectors::splat(simd, Vec3::NEG_Y));
    let (overlap, seconds) = (reach - apart, tiles.seconds / tiles.slowing);
    let cushioned = (overlap * CUSHION_SECONDS.recip()).min(-CUSHIONED_SPEED) * seconds;
    let parting = (PARTICLE_PARTING_SPEED * PARTING_REACH / reach)
        .max(FIRST_PARTING_SPEED)
        .min(tiles.parting_speed);
    let depth = (overlap.min(parting * seconds) - motion.dot(normal))
        .max(cushioned - motion.dot(axis) * axis.dot(normal));
    let weight = first.shared_weight + second.shared_weight;
    let touches = motion.mul_add(closest_at, between).square().simd_lt(size * size)
        & motion.square().simd_lt((RUNAWAY_SPEED * tiles.seconds).powi(2))
        & depth.simd_gt(0.0)
        & apart.simd_ge((size - reach) * COPLANAR_GAP)
        & weight.simd_gt(0.0)
        & own.size.min(other.size).simd_gt(0.0);

    let recent = along_surface(first.recent_motion - second.recent_motion, normal);
    let slipped = shortened(recent, depth * tiles.friction);
    let correction =
        contact_correction(motion + slipped, normal, depth, tiles.friction) * weight.recip();
    let whole = Floats::splat(simd, 1.0);
    [
        to_fixed_point(correction * own.inverse_mass, own.size, whole, touches, is_cut),
        to_fixed_point(correction * -other.inverse_mass, other.size, whole, touches, is_cut),
    ]
}
