//! The boxes of a cluster's vertices, edges or triangles.
//!
//! A box is taken at both ends of the substep and not swept, so shared motion widens nothing.

use bevy_math::prelude::*;
use fearless_simd::prelude::*;

use super::{primitives::Primitives, trajectories::Trajectories};
use crate::simd::lanes::*;

/// Sixteen boxes: the low corners at the start and at the end, and then the high ones.
pub(super) type Boxes = [[Column; 6]; 2];

/// The boxes of one kind of primitive.
#[derive(Default)]
pub(super) struct PrimitiveBoxes {
    /// For each pack, the box of each of its primitives.
    pub of_primitives: Vec<Boxes>,
    /// The box of each whole pack, sixteen at a time.
    pub of_packs: Vec<Boxes>,
}

impl PrimitiveBoxes {
    pub fn fill<S: Simd>(&mut self, simd: S, primitives: &Primitives, trajectories: &Trajectories) {
        apart!(simd, {
            self.of_primitives.resize(primitives.pack_count(), Default::default());
            self.of_packs.resize(primitives.pack_count().div_ceil(LANES), Default::default());
            for (pack, boxes) in self.of_primitives.iter_mut().enumerate() {
                let mut low = [Floats::splat(simd, f32::INFINITY); 6];
                let mut high = [Floats::splat(simd, f32::NEG_INFINITY); 6];
                for offsets in primitives.pack(pack) {
                    let path = trajectories.gather_paths(simd, offsets);
                    let ends = [path.position.0, (path.position + path.velocity).0];
                    two!(end => three!(axis => {
                        let k = 3 * end + axis;
                        (low[k], high[k]) = (low[k].min(ends[end][axis]), high[k].max(ends[end][axis]));
                    }));
                }
                let whole = &mut self.of_packs[pack / LANES];
                for k in 0..6 {
                    (boxes[0][k], boxes[1][k]) = (low[k].into(), high[k].into());
                    whole[0][k].0[pack % LANES] = low[k].reduce_min();
                    whole[1][k].0[pack % LANES] = high[k].reduce_max();
                }
            }
        })
    }
}

/// Sixteen boxes, grown by a range and moved into the frame of the other side.
pub(super) struct GrownBoxes<S: Simd>(pub [[Floats<S>; 6]; 2]);

impl<S: Simd> GrownBoxes<S> {
    #[inline(always)]
    pub fn new(simd: S, boxes: &Boxes, shift: Vec3, range: f32) -> Self {
        Self(two!(side => {
            let by = shift + [-range, range][side];
            let [[a, b, c], [d, e, f]] =
                two!(end => three!(axis => boxes[side][3 * end + axis].load(simd) + by[axis]));
            [a, b, c, d, e, f]
        }))
    }

    /// The boxes that do not stay to one side of one lane of `boxes`.
    #[inline(always)]
    pub fn meet(&self, boxes: &Boxes, lane: usize) -> Mask<S> {
        let (Self([low, high]), lane) = (self, lane % LANES);
        let [x, y, z] = three!(axis => {
            let above = two!(end => low[3 * end + axis].simd_gt(boxes[1][3 * end + axis].0[lane]));
            let below = two!(end => high[3 * end + axis].simd_lt(boxes[0][3 * end + axis].0[lane]));
            (above[0] & above[1]) | (below[0] & below[1])
        });
        !(x | y | z)
    }
}
