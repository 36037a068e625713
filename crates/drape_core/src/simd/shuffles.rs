//! The two shuffles that turn records into lanes and back. Written portably, they compile to
//! twice the instructions on wide x86 vectors, which therefore have their own versions.

use fearless_simd::{f32x4, prelude::*};

#[cfg(target_arch = "x86_64")]
use super::dispatch::register_bytes;
use super::{lanes::*, native::Native};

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

/// Within each group, the even numbers of both, and then the odd ones. Intel's processors do twice as many of these
/// shuffles in a cycle as of those that interleave.
#[inline(always)]
pub(crate) fn unzip_in_groups<S: Simd>(a: Floats<S>, b: Floats<S>) -> [Floats<S>; 2] {
    let (mut both, width) = ([Column::default(); 2], Native::<S>::LEN);
    four!(register => if register * width < LANES {
        let lanes = register * width..(register + 1) * width;
        let [a, b] = two!(k => Native::<S>::from_slice(a.simd, &[a, b][k].as_slice()[lanes.clone()]));
        let unzipped = unzip_native::<S>(a, b);
        two!(k => unzipped[k].store_slice(&mut both[k].0[lanes.clone()]));
    });
    two!(k => both[k].load(a.simd))
}

/// As [`unzip_in_groups`], for one register of each.
#[inline(always)]
pub(crate) fn unzip_native<S: Simd>(a: Native<S>, b: Native<S>) -> [Native<S>; 2] {
    #[cfg(target_arch = "x86_64")]
    if const { register_bytes::<S>() == 64 } {
        return x86::unzip_native_with_avx512::<S>(a, b);
    } else if const { register_bytes::<S>() == 32 } {
        return x86::unzip_native_with_avx2::<S>(a, b);
    }
    [a.unzip_low(b), a.unzip_high(b)]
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

    use super::super::{lanes::*, native::Native};

    kernel!(
        #[inline(always)]
        fn unzip_512(token: Avx512, a: __m512, b: __m512) -> [__m512; 2] {
            [_mm512_shuffle_f32x4::<0x88>(a, b), _mm512_shuffle_f32x4::<0xDD>(a, b)]
        }
    );
    kernel!(
        #[inline(always)]
        fn unzip_in_groups_512(token: Avx512, a: __m512, b: __m512) -> [__m512; 2] {
            [_mm512_shuffle_ps::<0x88>(a, b), _mm512_shuffle_ps::<0xDD>(a, b)]
        }
    );
    kernel!(
        #[inline(always)]
        fn unzip_in_groups_256(token: Avx2, a: __m256, b: __m256) -> [__m256; 2] {
            [_mm256_shuffle_ps::<0x88>(a, b), _mm256_shuffle_ps::<0xDD>(a, b)]
        }
    );

    /// The same numbers, as a vector of another instruction set.
    #[inline(always)]
    fn recast<S: Simd, T: Simd>(lanes: Floats<S>, simd: T) -> Floats<T> {
        Floats::load_array(simd, lanes.to_array())
    }

    #[inline(always)]
    pub fn unzip_native_with_avx512<S: Simd>(a: Native<S>, b: Native<S>) -> [Native<S>; 2] {
        let Some(wide) = a.token().level().as_avx512() else { unreachable!() };
        let [low, high] = two!(k => Floats::from_slice(wide, [a, b][k].as_slice()));
        let both = unzip_in_groups_512(wide, low.into(), high.into());
        two!(k => Native::<S>::from_slice(a.token(), Floats::simd_from(wide, both[k]).as_slice()))
    }

    #[inline(always)]
    pub fn unzip_native_with_avx2<S: Simd>(a: Native<S>, b: Native<S>) -> [Native<S>; 2] {
        let Some(wide) = a.token().level().as_avx2() else { unreachable!() };
        let [low, high] = two!(k => f32x8::from_slice(wide, [a, b][k].as_slice()));
        let both = unzip_in_groups_256(wide, low.into(), high.into());
        two!(k => Native::<S>::from_slice(a.token(), f32x8::simd_from(wide, both[k]).as_slice()))
    }

    #[inline(always)]
    pub fn unzip_with_avx512<S: Simd>(a: Floats<S>, b: Floats<S>) -> [Floats<S>; 2] {
        let Some(wide) = a.simd.level().as_avx512() else { unreachable!() };
        let unzipped = unzip_512(wide, recast(a, wide).into(), recast(b, wide).into());
        two!(k => recast(Floats::simd_from(wide, unzipped[k]), a.simd))
    }
}
