//! Asks for memory ahead of its use, which matters once a cloth outgrows the caches.

use bytemuck::Pod;
use fearless_simd::prelude::*;

/// How many packs a loop looks ahead: about as long as main memory takes.
pub(super) const PACKS_AHEAD: usize = 6;
/// In bytes.
const CACHE_LINE: usize = 64;

/// It does nothing where stable Rust has no instruction for it.
#[inline(always)]
pub(super) fn prefetch<S: Simd, T: Pod>(simd: S, value: &T) {
    #[cfg(target_arch = "x86_64")]
    if let Some(token) = simd.level().as_sse2() {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn fetch(token: Sse2, byte: &u8) {
                _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(byte).cast());
            }
        );
        for line in bytemuck::bytes_of(value).as_chunks::<CACHE_LINE>().0 {
            fetch(token, &line[0]);
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (simd, value, CACHE_LINE);
}

/// For the round `index` of a loop over `items`: asks for the item `ahead` of it, and in the first
/// round for all before that too.
#[inline(always)]
pub(super) fn prefetch_ahead<S: Simd, T: Pod>(simd: S, items: &[T], index: usize, ahead: usize) {
    if index == 0 {
        for item in items.iter().take(ahead) {
            prefetch(simd, item);
        }
    }
    if let Some(item) = items.get(index + ahead) {
        prefetch(simd, item);
    }
}
