//! Compiles kernels for each instruction set, and chooses among them at run time.
//!
//! A function that takes lanes must be compiled with its instruction set enabled. So either its body is
//! in [`apart!`], or it is `#[inline(always)]`, as is any closure in it.
//!
//! Compile time follows the code that is inlined, times the instruction sets. It is kept down thus:
//!
//! - x86-64 gets AVX-512, AVX2 and its baseline, SSE2, but not SSE4.2 as well.
//! - Each kernel is [`apart!`] in its own module, so an edit compiles only the kernels that it touches.
//! - [`long_body!`] and [`shared_body!`] hold inlining back where it costs the most and gains the least.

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
    // Borrowed where it is made, it would become a static.
    let local = CacheLine([0; 64]);
    std::hint::black_box(&local);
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

/// Inlined in full, debug assertions would take the compiler minutes, and unoptimised code a huge stack.
pub(crate) const IS_DEBUG_BUILD: bool = cfg!(debug_assertions) || cfg!(unoptimized);

/// The body of an `#[inline(always)]` function that is long, and that the hottest kernels need inlined. A
/// debug build compiles it [`apart!`].
macro_rules! long_body {
    ($simd:expr, $body:block) => {
        if $crate::simd::dispatch::IS_DEBUG_BUILD {
            $crate::simd::dispatch::apart!($simd, $body)
        } else {
            $body
        }
    };
}
pub(crate) use long_body;

/// SSE2 takes four instructions for each operation on lanes, and so is by far the slowest set to compile.
pub(crate) const fn shares_bodies<S: Simd>() -> bool {
    IS_DEBUG_BUILD || (cfg!(target_arch = "x86_64") && register_bytes::<S>() == 16)
}

/// The body of an `#[inline(always)]` function over `S: Simd` that is much used. For SSE2, and in a debug
/// build, the compiler simplifies it once and chooses where to inline it, instead of simplifying every copy.
macro_rules! shared_body {
    ($simd:expr, $body:block) => {
        if const { $crate::simd::dispatch::shares_bodies::<S>() } {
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
pub(crate) use shared_body;
