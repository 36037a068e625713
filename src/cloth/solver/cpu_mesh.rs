//! Writes the CPU's results into a cloth's mesh asset.

use bevy::{
    mesh::{
        MeshVertexAttributeId,
        VertexAttributeValues::{Float32x3, Float32x4},
    },
    prelude::*,
};
use drape_core::vertices::VertexAttributes;

const POSITION: MeshVertexAttributeId = Mesh::ATTRIBUTE_POSITION.id;

const NORMAL: MeshVertexAttributeId = Mesh::ATTRIBUTE_NORMAL.id;

const TANGENT: MeshVertexAttributeId = Mesh::ATTRIBUTE_TANGENT.id;

/// The attributes of `mesh` that have `count` vertices. Those that a user has edited out of shape are left empty.
pub(crate) fn attributes_of(mesh: &mut Mesh, count: usize) -> VertexAttributes<'_> {
    let (mut positions, mut normals, mut tangents): (&mut [_], &mut [_], &mut [_]) = default();
    let fitting = mesh.try_attributes_mut().into_iter().flatten().filter(|it| it.1.len() == count);
    for (attribute, values) in fitting {
        match (attribute.id, values) {
            (POSITION, Float32x3(it)) => positions = it,
            (NORMAL, Float32x3(it)) => normals = it,
            (TANGENT, Float32x4(it)) => tangents = it,
            _ => {}
        }
    }
    VertexAttributes { positions, normals, tangents }
}
