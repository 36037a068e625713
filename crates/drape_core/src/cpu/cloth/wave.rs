//! A *wave*: elements of one patch that share no particle, and that kernels take one register's worth at a time.
//!
//! An element's solution is one long chain of divisions and roots, and a processor looks too short a way ahead to
//! overlap two of them. So a kernel is cut into short *stages*, each of which takes the whole wave before the next.

use arrayvec::ArrayVec;
use bevy_math::Vec3;
use fearless_simd::prelude::*;

use super::{batches::Batch, schedule::WAVE_CAPACITY};
use crate::{
    abi::ClothParams,
    simd::{
        lanes::*,
        native::{Native, NativeVectors},
    },
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum WaveKind {
    Triangles,
    /// Some triangle has one particle for two wings, as around a vertex with three triangles.
    SharedWings,
    Links,
}

#[derive(Clone, Copy)]
pub(crate) struct Wave<'a> {
    pub kind: WaveKind,
    /// The number of elements. Only the last batch has empty lanes.
    pub count: usize,
    /// The index of the first batch in the patch.
    pub first: usize,
    pub batches: &'a [Batch],
    /// For each batch, `PackedElement::stiffness`. Empty if all of the patch is unpainted.
    pub stiffnesses: &'a [Column],
}

/// What a stage has found for each chunk of a wave. The narrowest register has four lanes.
pub(crate) type Stage<T> = ArrayVec<T, { WAVE_CAPACITY / 4 }>;

/// Declares `$name`, the [`Stage`] of `$value` for each `$index` of the chunks of `$wave`.
macro_rules! stage {
    ($name:ident = for $index:ident in $wave:expr => $value:expr) => {
        let mut $name = $crate::cpu::cloth::Stage::new();
        for $index in 0..$wave.chunk_count::<S>() {
            $name.push($value);
        }
    };
}
pub(crate) use stage;

/// As many elements of a batch as a register has lanes.
#[derive(Clone, Copy)]
pub(crate) struct Chunk<'a, S: Simd> {
    pub simd: S,
    pub batch: &'a Batch,
    stiffness: Option<&'a Column>,
    first_lane: usize,
}

/// A cloth's fabric and substep, as the kernels use them. It is worked out once for a patch and not for each wave.
#[derive(Clone, Copy)]
pub(crate) struct FabricTerms {
    /// In s: the substep.
    pub seconds: f32,
    pub per_second: f32,
    /// Twice the compliances in stretch, over the square of the substep.
    pub give: Vec3,
    /// In N·m.
    rigidity: f32,
    weight_per_area: f32,
}

impl FabricTerms {
    pub fn new(cloth: &ClothParams, seconds: f32) -> Self {
        Self {
            seconds,
            per_second: seconds.recip(),
            give: cloth.stretch_compliance * (2.0 / (seconds * seconds)),
            rigidity: cloth.bending_compliance.recip(),
            weight_per_area: cloth.weight_per_area,
        }
    }
}

/// The shapes of a chunk of triangles at rest, as `rest_shape_of` in `stretch.wgsl` gives them.
#[derive(Clone, Copy)]
pub(crate) struct RestShape<S: Simd> {
    /// One over twice the area.
    pub per_cell: Native<S>,
    /// In N·m: the fabric's bending rigidity, or that whose bending length is one cell.
    pub rigidity: Native<S>,
    /// The painted factor on the fabric's compliance.
    pub looseness: Native<S>,
}

impl<'a> Wave<'a> {
    #[inline(always)]
    pub fn chunk_count<S: Simd>(&self) -> usize {
        self.count.div_ceil(Native::<S>::LEN)
    }

    #[inline(always)]
    pub fn chunk<S: Simd>(&self, simd: S, index: usize) -> Chunk<'a, S> {
        let (batch, first_lane) =
            (index * Native::<S>::LEN / LANES, index * Native::<S>::LEN % LANES);
        Chunk {
            simd,
            batch: &self.batches[batch],
            stiffness: self.stiffnesses.get(batch),
            first_lane,
        }
    }
}

impl<'a, S: Simd> Chunk<'a, S> {
    /// The offsets of the rows of a corner, from 0 to 2, or of a wing, from 3 to 5.
    #[inline(always)]
    pub fn offsets(self, point: usize) -> &'a [u16] {
        &self.batch.offsets[point][self.first_lane..][..Native::<S>::LEN]
    }

    #[inline(always)]
    pub fn splat(self, value: f32) -> Native<S> {
        Native::<S>::splat(self.simd, value)
    }

    #[inline(always)]
    pub fn load(self, column: &Column) -> Native<S> {
        Native::<S>::from_slice(self.simd, &column.0[self.first_lane..][..Native::<S>::LEN])
    }

    /// Along the weft and along the warp: the gradient of each corner's barycentric weight.
    #[inline(always)]
    pub fn gradients(self) -> [NativeVectors<S>; 2] {
        two!(k => {
            let [first, last] = two!(end => self.load(&self.batch.shape[2 * end + k]));
            Vectors([first, -first - last, last])
        })
    }

    #[inline(always)]
    pub fn rest_shape(self, fabric: &FabricTerms) -> RestShape<S> {
        let [a, b, c, d] = four!(k => self.load(&self.batch.shape[k]));
        let per_cell = a.mul_sub(d, b * c).abs();
        let least = self.splat(fabric.weight_per_area) / (per_cell * per_cell.sqrt());
        let rigidity = least.max(fabric.rigidity);
        match self.stiffness {
            None => RestShape { per_cell, rigidity, looseness: self.splat(1.0) },
            Some(painted) => {
                let painted = self.load(painted);
                RestShape {
                    per_cell,
                    rigidity: (rigidity * painted).max(least),
                    looseness: painted.recip(),
                }
            }
        }
    }
}
