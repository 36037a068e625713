//! Bending that is soft against the substep: its force is found once and *held* for a few substeps.
//!
//! Such a force changes little within them, and costs more to find than all of stretch. It is the gradient of the
//! energy that the constraint lowers, so cloth comes to rest in the same shape. A force that lagged
//! would pump energy in, so it is found for where the particles will be a little past the middle of the hold. No hold
//! outlasts its step, so a snapshot has nothing to keep. The GPU is bound by memory, and bends in every substep.

use std::sync::RwLock;

use bytemuck::Zeroable;
use fearless_simd::{f32x4, prelude::*};

use super::{
    bending::{Integration, bend},
    cloth::{Batch, CpuCloth, CpuPatch, FabricTerms, Hold, PatchMemory, WaveKind},
    islands::{Islands, Member},
    support::{Particles, Row, Rows, Substep},
};
use crate::{
    abi::{PATCH_CAPACITY, Particle},
    simd::lanes::*,
    sync::{read, write},
};

/// The most substeps that a force is held for. Any more would gain little.
const LONGEST_HOLD: u32 = 5;
/// In substeps: how much further ahead a force is found than the mean of its substeps' starts. It then damps as an implicit
/// substep does.
const LEAD: f32 = 1.0;
/// The share of the stable stiffness that a cloth may have at rest. Compression shortens its triangles, and stiffens it.
const RESTING_SHARE: f32 = 0.8;
/// The share of it that one crushed hinge may reach.
const CRUSHED_SHARE: f32 = 0.2;

/// For each particle of a tile, a row: where it is headed and its inverse mass, and then the velocity that bending adds
/// in each substep.
pub(super) type HeldRows = RwLock<Vec<Rows>>;

pub(super) fn new_held_rows() -> HeldRows {
    RwLock::new(vec![Rows::zeroed(); PATCH_CAPACITY / LANES])
}

/// The greatest square of the angle that a vibration may turn by in a substep, if its force is held for `length` of
/// them. Beyond that it grows.
fn stable_limit(length: u32) -> f32 {
    4.0 / (length as f32 * (length as f32 + 2.0 * LEAD))
}

/// Decides how each cloth of the `islands` holds its bending in a step of so many `seconds`.
pub(super) fn plan_holds(cloths: &mut [CpuCloth], islands: &Islands, seconds: f32) {
    for island in &islands.list {
        let mut first_tile = 0;
        for member in islands.cloths_of(island) {
            let cloth = &mut cloths[member.index as usize];
            let count = count_holds(cloth, island.substeps, seconds);
            cloth.hold = count.map(|count| Hold { count, first_tile });
            first_tile += count.map_or(0, |_| cloth.tiles.len());
        }
    }
}

/// How many [`HeldRows`] an island of these `members` needs.
pub(super) fn held_tiles_of(cloths: &[CpuCloth], members: &[Member]) -> usize {
    let cloths = members.iter().map(|it| &cloths[it.index as usize]);
    cloths.filter(|it| it.hold.is_some()).map(|it| it.tiles.len()).sum()
}

/// Into how many holds a cloth's step of so many `seconds` falls. `None` if it must bend in every substep.
fn count_holds(cloth: &CpuCloth, substeps: u32, seconds: f32) -> Option<u32> {
    let turn = cloth.bending_modes.frequency_squared(&cloth.params)
        * cloth.mobility()
        * (seconds / substeps as f32).powi(2);
    let length =
        (2..=LONGEST_HOLD.min(substeps)).rfind(|&it| turn <= RESTING_SHARE * stable_limit(it))?;
    // CCD changes positions after the next substep is predicted, and a pin that pulls changes its mass.
    (turn > 0.0 && !cloth.params.has_surface() && cloth.params.pulls == 0)
        .then(|| substeps.div_ceil(length))
}

impl Hold {
    /// The substeps of the hold that begins with `substep`, if one does.
    pub fn length_from(self, Substep { inputs, index }: Substep) -> Option<u32> {
        let start = |hold: u32| (hold * inputs.substeps).div_ceil(self.count);
        let hold = index * self.count / inputs.substeps;
        (index < inputs.substeps && start(hold) == index).then(|| start(hold + 1) - index)
    }

    /// In s: how far ahead forces are found, if a hold begins with `substep`.
    pub fn lookahead(self, substep: Substep) -> Option<f32> {
        Some((0.5 * (self.length_from(substep)? - 1) as f32 + LEAD) * substep.seconds())
    }
}

/// Begins a hold for a pack, whose velocities are still those that the last substep ended with.
#[inline(always)]
pub(super) fn look_ahead<S: Simd>(particles: &Particles<S>, seconds: f32, held: &mut Rows) {
    let ([x, y, z], zero) = (
        particles.velocity.mul_add(seconds, particles.position).0,
        Floats::splat(particles.size.simd, 0.0),
    );
    held.store([x, y, z, particles.inverse_mass, zero, zero, zero, zero]);
}

/// As [`look_ahead`], for a pin that has just been aimed.
pub(super) fn look_ahead_of_pin(pin: &Particle, seconds: f32, held: &mut Row) {
    (pin.position + pin.velocity * seconds).write_to_slice(held);
}

/// Adds one patch's forces to the `held` rows of its cloth's tiles, for a hold of `length` substeps of so many `seconds`.
pub(super) fn sum_bending<S: Simd>(
    simd: S,
    cloth: &CpuCloth,
    patch: &CpuPatch,
    held: &[HeldRows],
    length: u32,
    seconds: f32,
    memory: &mut PatchMemory,
) {
    apart!(simd, {
        memory.load(patch, |tile| &held[tile]);
        let (terms, stiffest) =
            (&FabricTerms::new(&cloth.params, seconds), CRUSHED_SHARE * stable_limit(length));
        for wave in patch.waves().filter(|it| it.kind != WaveKind::Links) {
            patch.prefetch_after(simd, wave, size_of::<Batch>());
            bend(simd, wave, terms, Integration::Explicit { stiffest }, memory.numbers());
        }
        memory.store(patch, |tile| &held[tile]);
    })
}

/// Adds a substep's worth of the held forces to a tile's particles.
#[inline(always)]
pub(super) fn apply_bending<S: Simd>(simd: S, particles: &mut [Rows], held: &[Rows]) {
    for (pack, held) in particles.iter_mut().zip(held) {
        for (row, held) in pack.0.iter_mut().zip(&held.0) {
            (f32x4::from_slice(simd, &row[4..]) + f32x4::from_slice(simd, &held[4..]))
                .store_slice(&mut row[4..]);
        }
    }
}

/// As [`apply_bending`], in a stage of its own.
pub(super) fn apply_new_bending<S: Simd>(simd: S, particles: &RwLock<Vec<Rows>>, held: &HeldRows) {
    apart!(simd, apply_bending(simd, &mut write(particles), &read(held)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::abi::StepInputs;

    #[test]
    fn holds_cover_a_step_once_and_none_is_longer_than_was_found_stable() {
        for substeps in 2..100 {
            let inputs = &StepInputs { substeps, ..Zeroable::zeroed() };
            for longest in 2..=LONGEST_HOLD {
                let (hold, mut next) =
                    (Hold { count: substeps.div_ceil(longest), first_tile: 0 }, 0);
                for index in 0..=substeps {
                    let length = hold.length_from(Substep { inputs, index });
                    assert_eq!(length.is_some(), index == next && index < substeps);
                    assert!(length <= Some(longest));
                    next += length.unwrap_or(0);
                }
                assert_eq!(next, substeps);
            }
        }
    }
}
