//! Asks for memory ahead of its use, which matters once the cloths outgrow the caches.

use std::{marker::PhantomData, ops::Range};

use fearless_simd::{Level, prelude::*};

/// In bytes.
const CACHE_LINE: usize = 64;

/// Where some items lie. Unlike a reference it needs no lock, and it is never read through.
pub(crate) struct Address<T>(usize, PhantomData<T>);

impl<T> Address<T> {
    pub fn of(items: &[T]) -> Self {
        Self(items.as_ptr().addr(), PhantomData)
    }

    /// The cache lines of one item.
    pub fn lines(&self, index: usize) -> impl Iterator<Item = usize> + use<T> {
        lines_of(self.bytes(index))
    }

    /// Prefetches one item. An index past the end does no harm.
    #[inline(always)]
    pub fn prefetch<S: Simd>(&self, simd: S, index: usize) {
        self.prefetch_part(simd, index, 0..size_of::<T>());
    }

    #[inline(always)]
    pub fn prefetch_part<S: Simd>(&self, simd: S, index: usize, bytes: Range<usize>) {
        for line in 0..bytes.len().div_ceil(CACHE_LINE) {
            prefetch(simd, self.bytes(index).start + bytes.start + line * CACHE_LINE);
        }
    }

    #[inline(always)]
    fn bytes(&self, index: usize) -> Range<usize> {
        self.0 + index * size_of::<T>()..self.0 + (index + 1) * size_of::<T>()
    }
}

impl<T> Default for Address<T> {
    fn default() -> Self {
        Self::of(&[])
    }
}

/// The cache lines that `value` lies in.
pub(crate) fn lines_under<T: ?Sized>(value: &T) -> impl Iterator<Item = usize> + use<T> {
    let start = std::ptr::from_ref(value).addr();
    lines_of(start..start + size_of_val(value))
}

fn lines_of(bytes: Range<usize>) -> impl Iterator<Item = usize> {
    (bytes.start / CACHE_LINE * CACHE_LINE..bytes.end).step_by(CACHE_LINE)
}

/// Prefetches the start of one item. An index past the end does no harm.
#[cfg(feature = "circles")]
#[inline(always)]
pub(crate) fn prefetch_item<T>(items: &[T], index: usize) {
    prefetch_at(Level::baseline(), items.as_ptr().wrapping_add(index).addr());
}

#[inline(always)]
pub(crate) fn prefetch<S: Simd>(simd: S, address: usize) {
    prefetch_at(simd.level(), address);
}

/// Prefetches one cache line, or does nothing where stable Rust has no instruction for that.
#[inline(always)]
fn prefetch_at(level: Level, address: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(token) = level.as_sse2() {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn fetch(token: Sse2, address: usize) {
                _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(address));
            }
        );
        fetch(token, address);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (level, address);
}
