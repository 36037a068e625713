//! Gathers and scatters the rows of one chunk of elements' particles, half a row at a time.
//!
//! A load of a whole row would have to wait for the store of its half to reach the cache.

use std::ops::{Add, Sub};

use fearless_simd::{f32x4, f32x8, prelude::*};

use crate::simd::{
    lanes::*,
    native::{Native, NativeVectors, group_count, group_of, native_from_groups},
    shuffles::unzip_native,
};

/// The rows of a patch's members. Every `u16` is the offset of a whole row in so many numbers, so no access needs a check.
pub(crate) type RowTable = [f32; (1 << 16) + 8];

/// The numbers before one half of a particle's row.
#[derive(Clone, Copy)]
pub(crate) enum Half {
    /// With the inverse mass.
    Position = 0,
    /// With the size.
    Velocity = 4,
}

/// As [`HalfRows`](super::HalfRows), for the lanes of one register.
#[derive(Clone, Copy)]
pub(crate) struct ChunkRows<S: Simd>([Native<S>; 4]);

/// A loop over a register's groups that is sure to be unrolled.
macro_rules! each_group {
    ($group:ident => $work:expr) => {
        four!($group => if $group < group_count::<S>() {
            $work
        })
    };
}

impl<S: Simd> ChunkRows<S> {
    /// The fourth field repeats the third.
    #[inline(always)]
    pub fn new(Vectors([x, y, z]): NativeVectors<S>) -> Self {
        Self(Self([x, y, z, z]).fields())
    }

    /// One half of the rows that start at `offsets` in `table`.
    #[inline(always)]
    pub fn gather(simd: S, table: &RowTable, offsets: &[u16], half: Half) -> Self {
        long_body!(simd, {
            Self(four!(k => native_from_groups!(simd, group => {
                let start = usize::from(offsets[4 * group + k]) + half as usize;
                f32x4::from_slice(simd, &table[start..start + 4])
            })))
        })
    }

    #[inline(always)]
    pub fn fields(self) -> [Native<S>; 4] {
        long_body!(self.0[0].token(), {
            let [a, b, c, d] = self.0;
            let (low, high) = (unzip_native::<S>(a, b), unzip_native::<S>(c, d));
            let [[x, z], [y, w]] = two!(k => unzip_native::<S>(low[k], high[k]));
            [x, y, z, w]
        })
    }

    #[inline(always)]
    pub fn split(self) -> (NativeVectors<S>, Native<S>) {
        let [x, y, z, last] = self.fields();
        (Vectors([x, y, z]), last)
    }

    #[inline(always)]
    pub fn vectors(self) -> NativeVectors<S> {
        self.split().0
    }

    /// `other`, with `self` times `factor` added to its three axes. Its fourth field stays.
    #[inline(always)]
    pub fn mul_add(self, factor: f32, other: Self) -> Self {
        let on_axes = f32x4::load_array(self.0[0].token(), [factor, factor, factor, 0.0]);
        Self(four!(k => self.0[k].mul_add(Native::<S>::block_splat(on_axes), other.0[k])))
    }

    /// Adds `factor` times the axes to the second halves of the rows at `offsets`. Only lanes that add nothing may
    /// share a row.
    #[inline(always)]
    pub fn add_to_velocities(self, factor: f32, table: &mut RowTable, offsets: &[u16]) {
        let simd = self.0[0].token();
        long_body!(simd, {
            let sums = self.mul_add(factor, Self::gather(simd, table, offsets, Half::Velocity));
            // Read after a store, each offset would be loaded again.
            let starts = four!(k => four!(group => offsets.get(4 * group + k).map_or(0, |&it| usize::from(it))));
            four!(k => each_group!(group => {
                let start = starts[k][group] + Half::Velocity as usize;
                group_of::<S>(sums.0[k], group).store_slice(&mut table[start..start + 4]);
            }));
        })
    }

    /// Adds both halves to the rows at `offsets`.
    #[inline(always)]
    pub fn add_whole([front, back]: [Self; 2], table: &mut RowTable, offsets: &[u16]) {
        let simd = front.0[0].token();
        long_body!(simd, {
            four!(k => each_group!(group => {
                let added = group_of::<S>(front.0[k], group).combine(group_of::<S>(back.0[k], group));
                let row = &mut table[offsets[4 * group + k].into()..][..8];
                (f32x8::from_slice(simd, row) + added).store_slice(row);
            }));
        })
    }
}

impl<S: Simd> Add for ChunkRows<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(four!(k => self.0[k] + other.0[k]))
    }
}

impl<S: Simd> Sub for ChunkRows<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(four!(k => self.0[k] - other.0[k]))
    }
}
