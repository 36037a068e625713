//! Once a substep: contacts between particles, of one cloth or of two.
//!
//! Each pair is met once, and adds to both particles' sums; `advance.rs` applies them.

use std::sync::RwLockReadGuard;

use bevy_math::Vec3;
use fearless_simd::{prelude::*, u32x16};

use super::{
    cloth::{Carry, CpuCloth, Tile},
    contact_sums::{add_correction, to_fixed_point},
    lanes::*,
    maths::{TINY, along_surface, contact_correction, safe_length, shortened},
    rows::*,
};
use crate::{
    abi::{CUT_FAST, RUNAWAY_SPEED},
    sync::{lock, read},
};

/// Particles of one cloth touch at this share of their distance at rest, if that is less than their
/// size. Otherwise close ones would push each other apart for ever.
pub(super) const REST_SHARE: f32 = 0.85;
/// In m/s. Particles that start out overlapping part no faster, so that they do not burst apart.
const PARTING_SPEED: f32 = 0.5;
/// Pairs are solved once there are this many.
const FULL: usize = 256;
/// Room for those, for all pairs of two more packs, and for a store of all lanes.
const ROOM: usize = FULL + LANES * LANES + LANES;

pub(super) struct Side<'a> {
    pub tile: &'a Tile,
    pub particles: RwLockReadGuard<'a, Vec<Rows>>,
    pub carry: RwLockReadGuard<'a, Carry>,
}

/// Two tiles whose boxes overlap, or one tile twice.
pub(super) struct Meeting<'a> {
    pub sides: [Side<'a>; 2],
    /// The first one's origin, from the second's.
    pub shift: Vec3,
    pub is_one_cloth: bool,
    pub is_one_tile: bool,
    pub seconds: f32,
    friction: f32,
}

impl<'a> Meeting<'a> {
    pub fn new([own, other]: [(&'a CpuCloth, &'a Tile); 2], seconds: f32) -> Self {
        Self {
            sides: two!(k => {
            let tile = [own.1, other.1][k];
            Side { tile, particles: read(&tile.particles), carry: read(&tile.carry) }
            }),
            shift: own.0.state.next_origin.wrapping_sub(other.0.state.next_origin).as_vec3(),
            is_one_cloth: own.0.id == other.0.id,
            is_one_tile: std::ptr::eq(own.1, other.1),
            seconds,
            friction: 0.5 * (own.0.params.friction + other.0.params.friction),
        }
    }
}

/// Pairs that may touch, as the offsets of their rows in the two tiles of a [`Meeting`].
pub(super) struct Pairs {
    offsets: [[u32; ROOM]; 2],
    count: usize,
    corrections: [[[f32; 4]; ROOM]; 2],
}

impl Default for Pairs {
    fn default() -> Self {
        Self { offsets: [[0; ROOM]; 2], count: 0, corrections: [[[0.0; 4]; ROOM]; 2] }
    }
}

impl Pairs {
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
    pub fn solve<S: Simd>(&mut self, simd: S, meeting: &Meeting) {
        if self.count > 0 {
            apart(
                simd,
                #[inline(always)]
                || self.solve_some(simd, meeting),
            );
        }
    }

    #[inline(always)]
    fn solve_some<S: Simd>(&mut self, simd: S, meeting: &Meeting) {
        let count = std::mem::take(&mut self.count);
        for offsets in &mut self.offsets {
            offsets[count..count + LANES].fill(0);
        }
        let mut is_cut = false;
        for batch in 0..count.div_ceil(LANES) {
            let offsets =
                [&self.offsets[0].as_chunks().0[batch], &self.offsets[1].as_chunks().0[batch]];
            let fixed = collide(simd, meeting, offsets, &mut is_cut);
            two!(side => fixed[side].store(&mut self.corrections[side].as_chunks_mut().0[batch]));
        }
        for (side, (offsets, corrections)) in
            meeting.sides.iter().zip(self.offsets.iter().zip(&self.corrections))
        {
            let mut sums = lock(&side.tile.sums);
            sums.cuts |= if is_cut { CUT_FAST } else { 0 };
            let sums = sums.of_packs.as_flattened_mut();
            for (&offset, &fixed) in offsets[..count].iter().zip(corrections) {
                add_correction(&mut sums[offset as usize / 8], fixed.simd_into(simd));
            }
        }
    }
}

/// One side of sixteen pairs.
#[derive(Clone, Copy)]
struct Party<S: Simd> {
    particles: Particles<S>,
    recent_motion: Vectors<S>,
    /// A particle shares its mass among its contacts, which stops them overshooting together and
    /// keeps momentum.
    shared_weight: Floats<S>,
    rest: Vectors<S>,
    rest_share: Floats<S>,
}

impl<S: Simd> Party<S> {
    #[inline(always)]
    fn gather(simd: S, side: &Side, offsets: &[u32; LANES]) -> Self {
        let particles =
            Particles::new(gather(simd, bytemuck::cast_slice(&side.particles), offsets));
        let [x, y, z, crowding, u, v, w, rest_share] =
            gather(simd, bytemuck::cast_slice(&side.carry.histories), offsets);
        Self {
            particles,
            recent_motion: Vectors([x, y, z]),
            shared_weight: particles.inverse_mass * crowding.max(1.0),
            rest: Vectors([u, v, w]),
            rest_share,
        }
    }
}

/// Both sides' corrections in fixed point. `gpu/contacts.wgsl` explains the steps.
#[inline(always)]
fn collide<S: Simd>(
    simd: S,
    meeting: &Meeting,
    offsets: [&[u32; LANES]; 2],
    is_cut: &mut bool,
) -> [HalfRows<S>; 2] {
    let first = Party::gather(simd, &meeting.sides[0], offsets[0]);
    let second = Party::gather(simd, &meeting.sides[1], offsets[1]);
    let (own, other) = (first.particles, second.particles);
    let gap = own.position - other.position + Vectors::splat(simd, meeting.shift);
    let motion = (own.velocity - other.velocity) * meeting.seconds;
    let closest_at = (-gap.dot(motion) / motion.square().max(TINY)).max(0.0).min(1.0);
    let mut reach = own.size.max(other.size);
    if meeting.is_one_cloth {
        reach = reach.min(
            (first.rest - second.rest).square().sqrt() * first.rest_share.min(second.rest_share),
        );
    }

    let apart = safe_length(gap);
    let normal =
        (gap * apart.recip()).or_else(apart.simd_gt(1e-9), Vectors::splat(simd, Vec3::NEG_Y));
    let depth = (reach - apart).min(PARTING_SPEED * meeting.seconds) - motion.dot(normal);
    let weight = first.shared_weight + second.shared_weight;
    let touches = motion.mul_add(closest_at, gap).square().simd_lt(reach * reach)
        & motion.square().simd_lt((RUNAWAY_SPEED * meeting.seconds).powi(2))
        & depth.simd_gt(0.0)
        & weight.simd_gt(0.0)
        & own.size.min(other.size).simd_gt(0.0);

    let recent = along_surface(first.recent_motion - second.recent_motion, normal);
    let slipped = shortened(recent, depth * meeting.friction);
    let correction =
        contact_correction(motion + slipped, normal, depth, meeting.friction) * weight.recip();
    let whole = Floats::splat(simd, 1.0);
    [
        to_fixed_point(correction * own.inverse_mass, (own.size, whole), touches, is_cut),
        to_fixed_point(correction * -other.inverse_mass, (other.size, whole), touches, is_cut),
    ]
}
