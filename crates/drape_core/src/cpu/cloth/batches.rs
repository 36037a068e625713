//! A *batch*: sixteen elements, with a column for each field.

use bytemuck::{Pod, Zeroable};

use crate::{
    abi::{NO_WING, PATCH_CAPACITY, PackedElement},
    simd::lanes::*,
};

/// The offset of the row that empty lanes work on, after those of the members.
pub(crate) const SPARE_ROW: u16 = 8 * PATCH_CAPACITY as u16;

/// Elements that share no particle. The fields are those of [`PackedElement`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Batch {
    /// The offsets of the rows of three corners and three wings.
    pub offsets: [[u16; LANES]; 6],
    /// A link's length and compliance. For a triangle, the gradients of its first and last corners' barycentric
    /// weights, each along the weft and the warp.
    pub shape: [Column; 4],
    pub rest_angles: [Column; 3],
    pub hinge_diagonal: [Column; 3],
    pub hinge_coupling: [Column; 3],
}

/// From a triangle's edges 0 and 1, the gradients of its first and last corners' barycentric weights.
fn gradients_of([a, b, c, d]: [f32; 4]) -> [f32; 4] {
    let signed_cell = (f64::from(a) * f64::from(d) - f64::from(b) * f64::from(c)) as f32;
    [-d, c, -b, a].map(|it| it / signed_cell)
}

impl Batch {
    /// A lane without an element holds one that can be solved, and moves nothing.
    pub fn new(elements: &[&PackedElement]) -> Self {
        let [zero, one] = [0.0, 1.0].map(|it| Column([it; LANES]));
        let mut batch = Self {
            offsets: [[SPARE_ROW; LANES]; 6],
            shape: [one, zero, zero, one],
            hinge_diagonal: [one; 3],
            ..Zeroable::zeroed()
        };
        for (lane, element) in elements.iter().enumerate() {
            let ids = element.members();
            for (k, (offsets, id)) in batch.offsets.iter_mut().zip(ids).enumerate() {
                let present = [id, ids[k % 3]].into_iter().find(|&it| it != NO_WING);
                offsets[lane] = present.map_or(SPARE_ROW, |id| 8 * id as u16);
            }
            let set = |columns: &mut [Column], values: &[f32]| {
                columns.iter_mut().zip(values).for_each(|(column, &value)| column.0[lane] = value);
            };
            let shape = if element.is_link() { element.shape } else { gradients_of(element.shape) };
            set(&mut batch.shape, &shape);
            set(&mut batch.rest_angles, element.rest_angles.as_ref());
            set(&mut batch.hinge_diagonal, element.hinge_diagonal.as_ref());
            set(&mut batch.hinge_coupling, element.hinge_coupling.as_ref());
        }
        batch
    }
}
