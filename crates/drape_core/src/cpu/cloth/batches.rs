//! A *batch*: sixteen elements, with a column for each field.

use std::hash::{Hash, Hasher};

use bytemuck::{Pod, Zeroable};

use crate::{
    abi::{NO_WING, PATCH_CAPACITY, PackedElement},
    simd::lanes::*,
};

/// The most members of one of the CPU's patches, which may stand for several of the layout's.
pub(crate) const MOST_MEMBERS: usize = 2 * PATCH_CAPACITY;
/// The offset of the row that empty lanes work on, after those of the members.
pub(crate) const SPARE_ROW: u16 = 8 * MOST_MEMBERS as u16;

/// An element, with its three corners and three wings as members of one of the CPU's patches.
#[derive(Clone, Copy)]
pub(crate) struct Element<'a> {
    pub packed: &'a PackedElement,
    pub members: [Option<u16>; 6],
}

impl<'a> Element<'a> {
    /// `member_of` takes the ids in `packed` to members.
    pub fn new(packed: &'a PackedElement, member_of: impl Fn(u32) -> u32) -> Self {
        Self {
            packed,
            members: packed.members().map(|id| (id != NO_WING).then(|| member_of(id) as u16)),
        }
    }
}

impl Hash for Element<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (bytemuck::bytes_of(self.packed), self.members).hash(state);
    }
}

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
    let signed_cell = a * d - b * c;
    [-d, c, -b, a].map(|it| it / signed_cell)
}

impl Batch {
    /// A lane without an element holds one that can be solved, and moves nothing.
    pub fn new(elements: &[Element]) -> Self {
        let [zero, one] = [0.0, 1.0].map(|it| Column([it; LANES]));
        let mut batch = Self {
            offsets: [[SPARE_ROW; LANES]; 6],
            shape: [one, zero, zero, one],
            hinge_diagonal: [one; 3],
            ..Zeroable::zeroed()
        };
        for (lane, &Element { packed: element, members: ids }) in elements.iter().enumerate() {
            for (k, (offsets, id)) in batch.offsets.iter_mut().zip(ids).enumerate() {
                offsets[lane] = id.or(ids[k % 3]).map_or(SPARE_ROW, |id| 8 * id);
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
