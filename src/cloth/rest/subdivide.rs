//! Cuts each of a mesh's triangles into four.

use bevy::{
    mesh::{Indices, PrimitiveTopology, VertexAttributeValues},
    prelude::*,
};
use drape_core::geometry::{Subdivision, extend_between};

use super::source::read_surface;
use crate::cloth::components::ClothProblem;

/// Appends the new vertices to the old ones, and gives the two that each new one lies between.
///
/// Attributes that are not made of `f32` are dropped.
pub(crate) fn subdivide(mesh: &mut Mesh) -> Result<Vec<[u32; 2]>, ClothProblem> {
    let surface = read_surface(mesh)?;
    let Subdivision { parents, indices } =
        Subdivision::new(&surface.faces, surface.positions.len());
    let mut finer = Mesh::new(PrimitiveTopology::TriangleList, mesh.asset_usage);
    for (attribute, values) in mesh.attributes() {
        let mut values = values.clone();
        match &mut values {
            VertexAttributeValues::Float32(it) => extend_between(it, &parents, f32::midpoint),
            VertexAttributeValues::Float32x2(it) => extend_between(it, &parents, midpoint),
            VertexAttributeValues::Float32x3(it) => extend_between(it, &parents, midpoint),
            VertexAttributeValues::Float32x4(it) => extend_between(it, &parents, midpoint),
            _ => continue,
        }
        finer.insert_attribute(*attribute, values);
    }
    *mesh = finer.with_inserted_indices(Indices::U32(indices));
    Ok(parents)
}

pub(super) fn midpoint<const COUNT: usize>(start: [f32; COUNT], end: [f32; COUNT]) -> [f32; COUNT] {
    std::array::from_fn(|k| start[k].midpoint(end[k]))
}
