//! Particles are stored as rows, and worked on as one vector for each field. This turns the one
//! into the other.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x4, f32x8, prelude::*};

use crate::simd::{
    lanes::*,
    shuffles::{groups_of, unzip_groups, unzip_in_groups},
};

/// One particle's record, which a single load fetches.
pub(crate) type Row = [f32; 8];

const IN_ORDER: [u16; LANES] = [0, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120];

/// A loop that is sure to be unrolled.
macro_rules! each_lane {
    ($lane:ident => $work:expr) => {
        four!(group => four!(k => {
            let $lane = 4 * group + k;
            $work
        }))
    };
}

/// One row for each lane.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Rows(pub [Row; LANES]);

impl Rows {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> [Floats<S>; 8] {
        gather(simd, self.0.as_flattened(), &IN_ORDER)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, [a, b, c, d, e, f, g, h]: [Floats<S>; 8]) {
        long_body!(a.simd, {
            let [front, back] = [HalfRows::new([a, b, c, d]), HalfRows::new([e, f, g, h])];
            each_lane!(lane => self.0[lane] = *front.lane(lane).combine(back.lane(lane)));
        })
    }

    /// Leaves a column for each field where the rows were, for work in several passes.
    #[inline(always)]
    pub fn store_columns<S: Simd>(&mut self, fields: [Floats<S>; 8]) {
        two!(half => four!(k => self.as_columns_mut()[4 * half + k] = fields[4 * half + k].into()));
    }

    #[inline(always)]
    pub fn load_columns<S: Simd>(&self, simd: S) -> [Floats<S>; 8] {
        let [[a, b, c, d], [e, f, g, h]] =
            two!(half => four!(k => self.as_columns()[4 * half + k].load(simd)));
        [a, b, c, d, e, f, g, h]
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

/// Four fields of each lane, still side by side. Vector `k` holds lanes `k`, `k + 4`, `k + 8` and
/// `k + 12`, so that no number leaves its group of four on its way to a field: those shuffles are
/// the cheap ones on every processor.
#[derive(Clone, Copy)]
pub(crate) struct HalfRows<S: Simd>(pub [Floats<S>; 4]);

impl<S: Simd> HalfRows<S> {
    #[inline(always)]
    pub fn new(fields: [Floats<S>; 4]) -> Self {
        Self(Self(fields).fields())
    }

    /// Both halves of sixteen rows, which start at `offsets` in `table`.
    #[inline(always)]
    pub fn gather<T: Copy + Into<u32>>(simd: S, table: &[f32], offsets: &[T; LANES]) -> [Self; 2] {
        long_body!(simd, {
            let halves = four!(k => {
                let [a, b, c, d] = four!(group => {
                    let offset = offsets[4 * group + k].into() as usize;
                    f32x8::from_slice(simd, &table[offset..offset + 8])
                });
                unzip_groups(a.combine(b), c.combine(d))
            });
            two!(half => Self(four!(k => halves[k][half])))
        })
    }

    #[inline(always)]
    pub fn fields(self) -> [Floats<S>; 4] {
        long_body!(self.0[0].simd, {
            let [a, b, c, d] = self.0;
            let (low, high) = (unzip_in_groups(a, b), unzip_in_groups(c, d));
            let [[x, z], [y, w]] = two!(k => unzip_in_groups(low[k], high[k]));
            [x, y, z, w]
        })
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> f32x4<S> {
        groups_of(self.0[lane % 4])[lane / 4]
    }

    #[inline(always)]
    pub fn store(&self, half_rows: &mut [[f32; 4]; LANES]) {
        long_body!(self.0[0].simd, {
            each_lane!(lane => half_rows[lane] = *self.lane(lane));
        })
    }
}

/// Each field of sixteen rows, which start at `offsets` in `table`.
#[inline(always)]
pub(crate) fn gather<S: Simd, T: Copy + Into<u32>>(
    simd: S,
    table: &[f32],
    offsets: &[T; LANES],
) -> [Floats<S>; 8] {
    let [front, back] = HalfRows::gather(simd, table, offsets);
    let ([a, b, c, d], [e, f, g, h]) = (front.fields(), back.fields());
    [a, b, c, d, e, f, g, h]
}

/// The fields of [`Particle`](crate::abi::Particle), for sixteen particles.
#[derive(Clone, Copy)]
pub(crate) struct Particles<S: Simd> {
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
