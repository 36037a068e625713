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

/// For motion vectors: puts the last frame's positions back into a mesh that has this frame's, and the way between them
/// into the morph target `target`.
#[cfg(feature = "gpu")]
pub(super) fn morph_from_last_frame(
    mesh: &mut Mesh,
    last_positions: &mut Vec<[f32; 3]>,
    target: u32,
) {
    let Ok(Float32x3(positions)) = mesh.try_attribute_mut(Mesh::ATTRIBUTE_POSITION) else {
        return;
    };
    if last_positions.len() != positions.len() {
        last_positions.clone_from(positions);
    }
    std::mem::swap(positions, last_positions);
    let mut targets = vec![bevy::mesh::morph::MorphAttributes::default(); 2 * positions.len()];
    let active = &mut targets[target as usize * positions.len()..];
    for (morph, (&now, &before)) in active.iter_mut().zip(last_positions.iter().zip(&*positions)) {
        morph.position = Vec3::from(now) - Vec3::from(before);
    }
    mesh.set_morph_targets(targets);
}
