//! Sets of edges, as a bit for each in masks of sixteen.

use super::elements::HalfEdge;
use crate::simd::lanes::*;

/// How many masks' edges make one job of a pass over all edges.
pub(super) const MASKS_PER_JOB: usize = 512;

/// Sets the bit of a half's edge.
#[inline(always)]
pub(super) fn mark(masks: &mut [u16], half: usize) {
    masks[half / 2 / LANES] |= 1 << (half / 2 % LANES);
}

/// Replaces `halves` with the first half of each edge whose bit is set. The masks start at the half `first`.
#[inline(always)]
pub(super) fn list_edges(masks: &[u16], first: HalfEdge, halves: &mut Vec<HalfEdge>) {
    halves.clear();
    let (fours, rest) = masks.as_chunks::<4>();
    let join = |four: &[u16]| four.iter().rev().fold(0, |bits, &it| bits << LANES | u64::from(it));
    let runs = fours.chunks(8).enumerate();
    let used = runs.filter(|(_, run)| run.as_flattened().iter().fold(0, |any, it| any | it) != 0);
    for (four, index) in used.flat_map(|(index, run)| run.iter().zip(8 * index..)) {
        let bits = if cfg!(target_endian = "little") { bytemuck::cast(*four) } else { join(four) };
        list_bits(bits, first + (8 * LANES * index) as HalfEdge, halves);
    }
    list_bits(join(rest), first + (8 * LANES * fours.len()) as HalfEdge, halves);
}

/// Takes six bits at a time and drops those too many, which mispredicts few branches.
#[inline(always)]
fn list_bits(mut bits: u64, first: HalfEdge, halves: &mut Vec<HalfEdge>) {
    while bits != 0 {
        let end = halves.len() + bits.count_ones().min(6) as usize;
        halves.extend_from_slice(&[(); 6].map(|()| {
            let half = first + 2 * bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
            half
        }));
        halves.truncate(end);
    }
}
