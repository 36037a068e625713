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
    for (four, first) in masks.chunks(4).zip((first..).step_by(8 * LANES)) {
        let mut bits = match <[u16; 4]>::try_from(four) {
            Ok(four) if cfg!(target_endian = "little") => bytemuck::cast(four),
            _ => four.iter().rev().fold(0, |bits, &it| bits << LANES | u64::from(it)),
        };
        // Taking six at a time, and dropping those too many, mispredicts few branches.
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
}
