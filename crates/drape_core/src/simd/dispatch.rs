//! Compiles kernels for each instruction set, and chooses among them at run time.
//!
//! A function that takes lanes must be compiled with its instruction set enabled. So either its body is
//! in [`apart!`], or it is `#[inline(always)]`, as is any closure in it.
//!
//! Compile time follows the code that is inlined, times the instruction sets. It is kept down thus:
//!
//! - x86-64 gets AVX-512, AVX2 and its baseline, SSE2, but not SSE4.2 as well.
//! - Each kernel is [`apart!`] in its own module, so an edit compiles only the kernels that it touches.
//! - [`long_body!`] and [`short_body!`] hold inlining back where it costs the most and gains the least.

use fearless_simd::prelude::*;

/// The bytes in one of the instruction set's registers. A branch on it in a `const` block is never
/// compiled, where one on `Simd::level` would be inlined in full before it is dropped.
pub(crate) const fn register_bytes<S: Simd>() -> usize {
    size_of::<S::f32s>()
}

/// Without an aligned local, the compiler spills the caller's vectors across cache lines.
#[inline(always)]
pub(crate) fn align_stack() {
    #[repr(align(64))]
    struct CacheLine(#[expect(dead_code)] [u8; 64]);
    std::hint::black_box(&CacheLine([0; 64]));
}

/// Runs `$kernel` with `$simd` as the widest instruction set that `$level` allows.
#[cfg(not(target_arch = "x86_64"))]
macro_rules! in_lanes {
    ($level:expr, $simd:ident => $kernel:expr) => {
        fearless_simd::dispatch!($level, $simd => {
            $crate::simd::dispatch::align_stack();
            $kernel
        })
    };
}

/// Runs `$kernel` with `$simd` as the widest instruction set that `$level` allows.
///
/// As `fearless_simd::dispatch!` does, it leaves out the sets below the target's own, and AVX-512 under
/// `--cfg disable_dispatch_avx512`.
#[cfg(target_arch = "x86_64")]
macro_rules! in_lanes {
    ($level:expr, $simd:ident => $kernel:expr) => {{
        use $crate::simd::dispatch::x86::{HAS_AVX2, HAS_AVX512, HAS_SSE2};
        let level: fearless_simd::Level = $level;
        if HAS_AVX512 && let Some($simd) = level.as_avx512() {
            in_lanes!(@run $simd, $kernel)
        } else if HAS_AVX2 && let Some($simd) = level.as_avx2() {
            in_lanes!(@run $simd, $kernel)
        } else if HAS_SSE2 && let Some($simd) = level.as_sse2() {
            in_lanes!(@run $simd, $kernel)
        } else {
            unreachable!("no level is below the target's own")
        }
    }};
    (@run $simd:ident, $kernel:expr) => {
        fearless_simd::Simd::vectorize(
            $simd,
            #[inline(always)]
            || {
                $crate::simd::dispatch::align_stack();
                $kernel
            },
        )
    };
}
pub(crate) use in_lanes;

/// Which instruction sets the kernels are compiled for.
#[cfg(target_arch = "x86_64")]
pub(crate) mod x86 {
    use fearless_simd::Level;

    pub const HAS_AVX512: bool = !cfg!(disable_dispatch_avx512);
    pub const HAS_AVX2: bool = !(HAS_AVX512 && matches!(Level::baseline(), Level::Avx512(_)));
    pub const HAS_SSE2: bool = !matches!(Level::baseline(), Level::Avx2(_) | Level::Avx512(_));
}

/// Compiles `$body` as a function of its own, for the instruction set of `$simd`. A `return` in it ends
/// only the body. It holds a kernel, or rare work that would crowd a kernel's registers.
macro_rules! apart {
    ($simd:expr, $body:expr) => {{
        // Declared here, it is compiled with the calling module and not with this one.
        #[inline(never)]
        fn apart<S: fearless_simd::Simd, R>(simd: S, work: impl FnOnce() -> R) -> R {
            simd.vectorize(
                #[inline(always)]
                || {
                    $crate::simd::dispatch::align_stack();
                    work()
                },
            )
        }
        apart(
            $simd,
            #[inline(always)]
            || $body,
        )
    }};
}
pub(crate) use apart;

/// SSE2 takes four instructions for each operation on lanes, so it is by far the slowest set to compile.
/// It serves only processors without AVX2.
pub(crate) const fn is_sse2<S: Simd>() -> bool {
    cfg!(target_arch = "x86_64") && register_bytes::<S>() == 16
}

/// Whether [`long_body!`] is inlined. Debug assertions would then take the compiler minutes, and
/// unoptimised code a huge stack.
pub(crate) const fn inlines_long_bodies<S: Simd>() -> bool {
    !(cfg!(debug_assertions) || cfg!(unoptimized) || is_sse2::<S>())
}

/// The body of an `#[inline(always)]` function over `S: Simd` that is long or much used.
macro_rules! long_body {
    ($simd:expr, $body:block) => {
        if const { $crate::simd::dispatch::inlines_long_bodies::<S>() } {
            $body
        } else {
            $crate::simd::dispatch::apart!($simd, $body)
        }
    };
}
pub(crate) use long_body;

/// The body of an `#[inline(always)]` function over `S: Simd` that is short and much used. For SSE2 the
/// compiler simplifies it once and then inlines it, instead of simplifying each inlined copy.
macro_rules! short_body {
    ($simd:expr, $body:block) => {
        if const { $crate::simd::dispatch::is_sse2::<S>() } {
            fearless_simd::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $body,
            )
        } else {
            $body
        }
    };
}
pub(crate) use short_body;
