//! As many lanes as one register holds: four, eight or sixteen.
//!
//! Sixteen lanes take two of AVX2's registers and four of NEON's, so long sums spill them. Such a kernel takes one
//! register's worth at a time instead. A lane's result is the same at any width.

use fearless_simd::{f32x4, prelude::*};

use super::lanes::*;

pub(crate) type Native<S> = <S as Simd>::f32s;
pub(crate) type NativeVectors<S> = Vectors<S, Native<S>>;

/// The groups of four numbers in a register.
#[inline(always)]
pub(crate) const fn group_count<S: Simd>() -> usize {
    Native::<S>::LEN / 4
}

/// A register of the groups that `$group` gives for each `$index`.
macro_rules! native_from_groups {
    ($simd:expr, $index:ident => $group:expr) => {
        if const { $crate::simd::native::group_count::<S>() == 1 } {
            Native::<S>::from_slice($simd, three!($index = 0, $group).as_slice())
        } else if const { $crate::simd::native::group_count::<S>() == 2 } {
            let [a, b] = two!($index => $group);
            Native::<S>::from_slice($simd, a.combine(b).as_slice())
        } else {
            let [a, b, c, d] = four!($index => $group);
            Native::<S>::from_slice($simd, a.combine(b).combine(c.combine(d)).as_slice())
        }
    };
}
pub(crate) use native_from_groups;

#[inline(always)]
pub(crate) fn group_of<S: Simd>(lanes: Native<S>, index: usize) -> f32x4<S> {
    f32x4::from_slice(lanes.token(), &lanes.as_slice()[4 * index..][..4])
}
