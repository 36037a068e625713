//! Sixteen particles or elements side by side: numbers, vectors, and the way to them from rows.
//!
//! Every function that takes lanes is `#[inline(always)]` and holds no closure. Otherwise it would
//! be compiled apart from the kernel that chose the instruction set, for the baseline one. Only
//! exactly rounded operations are used, so processors with fused multiply-add agree to the bit.

use std::ops::{Add, Mul, Neg, Sub};

use bevy::math::Vec3;
use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x4, f32x8, f32x16, mask32x16, prelude::*};

pub(super) const LANES: usize = 16;
pub(super) type Floats<S> = f32x16<S>;
pub(super) type Mask<S> = mask32x16<S>;
/// One particle's record, which a single load fetches.
pub(super) type Row = [f32; 8];

/// One number for each lane, in one cache line.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Column(pub [f32; LANES]);

/// One row for each lane.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Rows(pub [Row; LANES]);

/// An array of `$value` for `$k` from 0 to 2.
macro_rules! three {
    ($k:ident => $value:expr) => {
        [three!($k = 0, $value), three!($k = 1, $value), three!($k = 2, $value)]
    };
    ($k:ident = $index:literal, $value:expr) => {{
        let $k: usize = $index;
        $value
    }};
}
pub(super) use three;

impl Column {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Floats<S> {
        Floats::load_array_ref(simd, &self.0)
    }
}

impl<S: Simd> From<Floats<S>> for Column {
    #[inline(always)]
    fn from(lanes: Floats<S>) -> Self {
        Self(lanes.to_array())
    }
}

impl Rows {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> [Floats<S>; 8] {
        let mut pairs = [Floats::splat(simd, 0.0); 8];
        for (pair, column) in pairs.iter_mut().zip(self.as_columns()) {
            *pair = column.load(simd);
        }
        unzip(unzip(unzip(pairs)))
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, fields: [Floats<S>; 8]) {
        for (column, pair) in self.as_columns_mut().iter_mut().zip(zip(zip(zip(fields)))) {
            *column = pair.into();
        }
    }

    #[inline(always)]
    pub fn as_columns(&self) -> &[Column; 8] {
        bytemuck::cast_ref(self)
    }

    #[inline(always)]
    pub fn as_columns_mut(&mut self) -> &mut [Column; 8] {
        bytemuck::cast_mut(self)
    }
}

/// Each field of sixteen rows, which start at `offsets` in `table`.
#[inline(always)]
pub(super) fn gather<S: Simd, T: Copy + Into<u32>>(
    simd: S,
    table: &[f32],
    offsets: &[T; LANES],
) -> [Floats<S>; 8] {
    let mut pairs = [Floats::splat(simd, 0.0); 8];
    for (pair, &[first, second]) in pairs.iter_mut().zip(offsets.as_chunks().0) {
        let (first, second) = (first.into() as usize, second.into() as usize);
        *pair = f32x8::from_slice(simd, &table[first..first + 8])
            .combine(f32x8::from_slice(simd, &table[second..second + 8]));
    }
    unzip(unzip(unzip(pairs)))
}

/// Adds each lane's four fields to the half row at its offset. Lanes may share an offset.
#[inline(always)]
pub(super) fn scatter_add<S: Simd>(
    table: &mut [f32],
    offsets: &[u16; LANES],
    fields: [Floats<S>; 4],
) {
    for (&offset, quarter) in offsets.iter().zip(half_rows(fields)) {
        let place = &mut table[offset as usize..offset as usize + 4];
        (f32x4::from_slice(quarter.simd, place) + quarter).store_slice(place);
    }
}

/// Each lane's four fields.
#[inline(always)]
pub(super) fn half_rows<S: Simd>(fields: [Floats<S>; 4]) -> [f32x4<S>; LANES] {
    let mut rows = [f32x4::splat(fields[0].simd, 0.0); LANES];
    for (four, lanes) in rows.as_chunks_mut().0.iter_mut().zip(zip(zip(fields))) {
        let (low, high) = lanes.split();
        *four = [low.split().0, low.split().1, high.split().0, high.split().1];
    }
    rows
}

/// Moves the even numbers of all vectors in front of the odd ones. Once for each halving of a
/// record's length, this turns records into fields.
#[inline(always)]
pub(super) fn unzip<S: Simd, const N: usize>(vectors: [Floats<S>; N]) -> [Floats<S>; N] {
    let mut result = vectors;
    for k in 0..N / 2 {
        (result[k], result[N / 2 + k]) = vectors[2 * k].deinterleave(vectors[2 * k + 1]);
    }
    result
}

#[inline(always)]
pub(super) fn zip<S: Simd, const N: usize>(vectors: [Floats<S>; N]) -> [Floats<S>; N] {
    let mut result = vectors;
    for k in 0..N / 2 {
        (result[2 * k], result[2 * k + 1]) = vectors[k].interleave(vectors[N / 2 + k]);
    }
    result
}

/// The lanes whose bits are set, lowest first.
#[inline(always)]
pub(super) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lane)
    })
}

#[derive(Clone, Copy)]
pub(super) struct Vectors<S: Simd>(pub [Floats<S>; 3]);

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    pub fn splat(simd: S, vector: Vec3) -> Self {
        Self(three!(axis => Floats::splat(simd, vector[axis])))
    }

    #[inline(always)]
    pub fn load(simd: S, columns: &[Column]) -> Self {
        Self(three!(axis => columns[axis].load(simd)))
    }

    #[inline(always)]
    pub fn columns(self) -> [Column; 3] {
        three!(axis => self.0[axis].into())
    }

    #[inline(always)]
    pub fn extend(self, last: Floats<S>) -> [Floats<S>; 4] {
        [self.0[0], self.0[1], self.0[2], last]
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Floats<S> {
        let ([x, y, z], other) = (self.0, other.0);
        z.mul_add(other[2], y.mul_add(other[1], x * other[0]))
    }

    #[inline(always)]
    pub fn square(self) -> Floats<S> {
        self.dot(self)
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        let (a, b) = (self.0, other.0);
        Self(three!(k => a[(k + 1) % 3].mul_sub(b[(k + 2) % 3], a[(k + 2) % 3] * b[(k + 1) % 3])))
    }

    /// `self * factor + other`.
    #[inline(always)]
    pub fn mul_add(self, factor: impl SimdInto<Floats<S>, S>, other: Self) -> Self {
        let factor = factor.simd_into(self.0[0].simd);
        Self(three!(axis => self.0[axis].mul_add(factor, other.0[axis])))
    }

    /// `self` in the lanes of `mask`, and `other` in the rest.
    #[inline(always)]
    pub fn or_else(self, mask: Mask<S>, other: Self) -> Self {
        Self(three!(axis => mask.select(self.0[axis], other.0[axis])))
    }
}

impl<S: Simd> Add for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(three!(axis => self.0[axis] + other.0[axis]))
    }
}

impl<S: Simd> Sub for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(three!(axis => self.0[axis] - other.0[axis]))
    }
}

impl<S: Simd> Neg for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(three!(axis => -self.0[axis]))
    }
}

impl<S: Simd, F: SimdInto<Floats<S>, S>> Mul<F> for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: F) -> Self {
        let factor = factor.simd_into(self.0[0].simd);
        Self(three!(axis => self.0[axis] * factor))
    }
}

/// The fields of [`Particle`](crate::cloth::solver::records::Particle).
#[derive(Clone, Copy)]
pub(super) struct Particles<S: Simd> {
    pub position: Vectors<S>,
    pub inverse_mass: Floats<S>,
    pub velocity: Vectors<S>,
    pub size: Floats<S>,
}

impl<S: Simd> Particles<S> {
    #[inline(always)]
    pub fn new([x, y, z, inverse_mass, u, v, w, size]: [Floats<S>; 8]) -> Self {
        Self { position: Vectors([x, y, z]), inverse_mass, velocity: Vectors([u, v, w]), size }
    }

    #[inline(always)]
    pub fn fields(self) -> [Floats<S>; 8] {
        let ([x, y, z], [u, v, w]) = (self.position.0, self.velocity.0);
        [x, y, z, self.inverse_mass, u, v, w, self.size]
    }
}
