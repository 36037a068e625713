//! The two shuffles that turn records into lanes and back. Written portably, they compile to
//! twice the instructions on wide x86 vectors, which therefore have their own versions.

use fearless_simd::{f32x4, prelude::*};

#[cfg(target_arch = "x86_64")]
use super::dispatch::register_bytes;
use super::lanes::*;

/// The four groups of four numbers.
#[inline(always)]
pub(crate) fn groups_of<S: Simd>(lanes: Floats<S>) -> [f32x4<S>; 4] {
    let (low, high) = lanes.split();
    [low.split().0, low.split().1, high.split().0, high.split().1]
}

#[inline(always)]
pub(crate) fn from_groups<S: Simd>([a, b, c, d]: [f32x4<S>; 4]) -> Floats<S> {
    a.combine(b).combine(c.combine(d))
}

/// Within each group, interleaves the low numbers of both, and then the high ones.
#[inline(always)]
pub(crate) fn zip_in_groups<S: Simd>(a: Floats<S>, b: Floats<S>) -> [Floats<S>; 2] {
    #[cfg(target_arch = "x86_64")]
    if const { register_bytes::<S>() == 64 } {
        return x86::zip_with_avx512(a, b);
    } else if const { register_bytes::<S>() == 32 } {
        return x86::zip_with_avx2(a, b);
    }
    let (a, b) = (groups_of(a), groups_of(b));
    [from_groups(four!(k => a[k].zip_low(b[k]))), from_groups(four!(k => a[k].zip_high(b[k])))]
}

/// The even groups of both, and then the odd ones.
#[inline(always)]
pub(crate) fn unzip_groups<S: Simd>(a: Floats<S>, b: Floats<S>) -> [Floats<S>; 2] {
    #[cfg(target_arch = "x86_64")]
    if const { register_bytes::<S>() == 64 } {
        return x86::unzip_with_avx512(a, b);
    }
    let (a, b) = (groups_of(a), groups_of(b));
    two!(k => from_groups([a[k], a[k + 2], b[k], b[k + 2]]))
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use fearless_simd::{f32x8, kernel, prelude::*};

    use super::super::lanes::*;

    kernel!(
        #[inline(always)]
        fn zip_512(token: Avx512, a: __m512, b: __m512) -> [__m512; 2] {
            [_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b)]
        }
    );
    kernel!(
        #[inline(always)]
        fn unzip_512(token: Avx512, a: __m512, b: __m512) -> [__m512; 2] {
            [_mm512_shuffle_f32x4::<0x88>(a, b), _mm512_shuffle_f32x4::<0xDD>(a, b)]
        }
    );
    kernel!(
        #[inline(always)]
        fn zip_256(token: Avx2, a: __m256, b: __m256) -> [__m256; 2] {
            [_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b)]
        }
    );

    /// The same numbers, as a vector of another instruction set.
    #[inline(always)]
    fn recast<S: Simd, T: Simd>(lanes: Floats<S>, simd: T) -> Floats<T> {
        Floats::load_array(simd, lanes.to_array())
    }

    #[inline(always)]
    pub fn zip_with_avx512<S: Simd>(a: Floats<S>, b: Floats<S>) -> [Floats<S>; 2] {
        let Some(wide) = a.simd.level().as_avx512() else { unreachable!() };
        let zipped = zip_512(wide, recast(a, wide).into(), recast(b, wide).into());
        two!(k => recast(Floats::simd_from(wide, zipped[k]), a.simd))
    }

    #[inline(always)]
    pub fn zip_with_avx2<S: Simd>(a: Floats<S>, b: Floats<S>) -> [Floats<S>; 2] {
        let Some(wide) = a.simd.level().as_avx2() else { unreachable!() };
        let ((a0, a1), (b0, b1)) = (recast(a, wide).split(), recast(b, wide).split());
        let (low, high) =
            (zip_256(wide, a0.into(), b0.into()), zip_256(wide, a1.into(), b1.into()));
        two!(k => {
            let both = f32x8::simd_from(wide, low[k]).combine(f32x8::simd_from(wide, high[k]));
            recast(both, a.simd)
        })
    }

    #[inline(always)]
    pub fn unzip_with_avx512<S: Simd>(a: Floats<S>, b: Floats<S>) -> [Floats<S>; 2] {
        let Some(wide) = a.simd.level().as_avx512() else { unreachable!() };
        let unzipped = unzip_512(wide, recast(a, wide).into(), recast(b, wide).into());
        two!(k => recast(Floats::simd_from(wide, unzipped[k]), a.simd))
    }
}
