//! Once a substep: tethers, the long-range attachments that keep each particle within reach of its pins.

use std::mem::offset_of;

use bevy_math::prelude::*;
use fearless_simd::{prelude::*, u32x16};

use super::{
    cloth::{CpuCloth, PinPaths, RestPack, RestTethers, SLACK_TETHER, Tile, lane_of},
    colliders::Reaction,
    pin_pulls::TetherReactions,
    support::{Particles, Rows, Substep, gather, safe_length},
};
use crate::{
    abi::{COARSE_SUBSTEP, CROSSED_TETHER_GAIN, ClothParams, Particle, RUNAWAY_SPEED},
    simd::lanes::*,
    sync::{lock, read},
};

/// Lets each tether allow what a hanging strip of the fabric stretches, if that has changed.
pub(super) fn let_out_tethers(cloth: &mut CpuCloth) {
    let ClothParams { strain_per_metre, longest_tether, .. } = cloth.params;
    if cloth.tether_strain.replace(strain_per_metre) == Some(strain_per_metre) {
        return;
    }
    for tile in &mut cloth.tiles {
        for (place, &RestTethers { lengths, weft_share }) in tile.rest.tethers.iter().enumerate() {
            let along_first = strain_per_metre.dot(Vec2::new(weft_share, 1.0 - weft_share));
            for (tether, strain) in
                [along_first, strain_per_metre.max_element()].into_iter().enumerate()
            {
                let load_length = lengths[tether].max(longest_tether) - 0.5 * lengths[tether];
                tile.tether_lengths[place / LANES][tether].0[place % LANES] =
                    lengths[tether] * (1.0 + strain * load_length);
            }
        }
    }
}

/// Applies the tethers as they will stand at the end of `substep`, to packs that are in columns.
///
/// In a short loop of its own, the processor overlaps one pack's square root with the next one's.
pub(super) fn apply_tethers<S: Simd>(
    simd: S,
    packs: &mut [Rows],
    cloth: &CpuCloth,
    tile: &Tile,
    substep: Substep,
    reactions: &[Reaction],
) {
    apart!(simd, {
        let (inputs, seconds) = (substep.inputs, substep.seconds());
        let stiffness = cloth.params.tether_stiffness * cloth.mobility();
        let share = cloth.params.tether_share / seconds;
        // A body that pins pull on yields to the tethers, and the share allows for just that.
        let has_gain = cloth.params.pulls == 0 && seconds > COARSE_SUBSTEP;
        let elapsed = (substep.index + 1) as f32 * seconds;
        if tile.tethers.is_empty() {
            return;
        }
        let (paths, mut reactions) = (&*read(&cloth.pin_paths), TetherReactions::new(reactions));
        let mut pulls = (cloth.params.can_tear != 0).then(|| lock(&tile.pulls));
        for (index, (pack, rest)) in packs.iter_mut().zip(&tile.rests).enumerate() {
            let Particles { position, inverse_mass, velocity, .. } =
                Particles::new(pack.load_columns(simd));
            let pins = offset_of!(RestPack, tether_pins);
            tile.next.rests.prefetch_part(simd, index, pins..pins + size_of::<[Column; 2]>());
            tile.next.tether_lengths.prefetch(simd, index);
            let gaps = two!(tether => {
                let [start, pin_velocity] = pins_at(simd, &paths.rows, &rest.tether_pins[tether]);
                (position - start) + velocity.mul_add(seconds, pin_velocity * -elapsed)
            });
            let per_length = two!(tether => safe_length(gaps[tether]).recip());
            let mut rate = Floats::splat(simd, share.min(stiffness * seconds));
            if has_gain {
                let cosine = (gaps[0].dot(gaps[1]) * per_length[0] * per_length[1]).abs();
                let has_second = tile.tether_lengths[index][1].load(simd).simd_lt(SLACK_TETHER);
                let gain = CROSSED_TETHER_GAIN * share;
                rate = or_zero(has_second, cosine)
                    .mul_add(-gain, share + gain)
                    .min(stiffness * seconds);
            }
            let (mut pulled, first_gap) = (velocity, gaps[0]);
            for tether in 0..2 {
                let (gap, allowed) = (gaps[tether], tile.tether_lengths[index][tether].load(simd));
                let excess = or_zero(
                    inverse_mass.simd_ne(0.0),
                    (1.0 - allowed * per_length[tether]).max(0.0),
                );
                pulled = gap.mul_add(excess * -rate, pulled);
                if !paths.pulls.is_empty() {
                    let change = gap * (excess * rate);
                    let is_tame = change.square().simd_lt(RUNAWAY_SPEED * RUNAWAY_SPEED);
                    let lanes = (excess.simd_gt(0.0) & is_tame).to_bitmask();
                    let impulses = (change * inverse_mass.recip()).columns();
                    pull_on_pins(
                        &mut reactions,
                        paths,
                        &rest.tether_pins[tether],
                        &impulses,
                        lanes,
                    );
                }
            }
            if let Some(pulls) = &mut pulls {
                let pull = (velocity - pulled).dot(first_gap)
                    / (safe_length(first_gap) * (inputs.seconds * cloth.mobility()));
                let earlier =
                    or_zero(Mask::splat(simd, substep.index > 0), pulls[index].load(simd));
                pulls[index] = (earlier + pull.max(0.0)).into();
            }
            pack.as_columns_mut()[4..7].copy_from_slice(&pulled.columns());
        }
        reactions.finish();
    })
}

/// Passes on the `impulses` of some `lanes` to those of their pins that pull.
#[inline(never)]
fn pull_on_pins<'a>(
    reactions: &mut TetherReactions<'a>,
    paths: &'a PinPaths,
    offsets: &[u32; LANES],
    impulses: &[Column; 3],
    lanes: u64,
) {
    for lane in set_bits(lanes) {
        if let Some(pull) = &paths.pulls[offsets[lane] as usize / 8] {
            reactions.add(pull, lane_of(impulses, lane));
        }
    }
}

/// Where some pins start the step, and their velocities. Neighbours often hang from the same one.
#[inline(always)]
fn pins_at<S: Simd>(simd: S, paths: &[Particle], offsets: &[u32; LANES]) -> [Vectors<S>; 2] {
    if u32x16::load_array_ref(simd, offsets).simd_eq(offsets[0]).all_true() {
        let path = &paths[offsets[0] as usize / 8];
        return [Vectors::splat(simd, path.position), Vectors::splat(simd, path.velocity)];
    }
    let paths = Particles::new(gather(simd, bytemuck::cast_slice(paths), offsets));
    [paths.position, paths.velocity]
}
