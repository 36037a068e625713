//! Reads and mixes the attributes of a mesh's vertices.

use bevy::{
    mesh::{Indices, PrimitiveTopology, VertexAttributeValues},
    prelude::*,
};

/// A vertex's new value: three vertices, and their weights.
pub(super) type Mix = ([u32; 3], Vec3);

/// The triangles of a drawn mesh. One of lines or points has none.
pub(super) fn faces_of(mesh: &Mesh) -> &[[u32; 3]] {
    match (mesh.primitive_topology(), mesh.indices()) {
        (PrimitiveTopology::TriangleList, Some(Indices::U32(it))) => it.as_chunks().0,
        _ => &[],
    }
}

/// A mesh whose vertices are copies of `sources` in `mesh`.
pub(super) fn gathered(mesh: &Mesh, sources: Vec<u32>, indices: Vec<u32>) -> Mesh {
    let copied = mesh.clone().with_inserted_indices(Indices::U32(sources));
    copied.with_duplicated_vertices().with_inserted_indices(Indices::U32(indices))
}

/// Sets each of the listed vertices to a mix of what others were. Attributes that are not made of `f32` stay.
pub(super) fn mix_vertices(mesh: &mut Mesh, mixes: &[(u32, Mix)]) {
    fn mix<const N: usize>(values: &mut [[f32; N]], mixes: &[(u32, Mix)]) {
        let former = values.to_vec();
        for &(vertex, (sources, weights)) in mixes {
            let [a, b, c] = sources.map(|it| former[it as usize]);
            // As differences, so that a value which all three share stays to the bit.
            values[vertex as usize] = std::array::from_fn(|k| {
                a[k] + weights.y * (b[k] - a[k]) + weights.z * (c[k] - a[k])
            });
        }
    }
    for (_, values) in mesh.attributes_mut() {
        match values {
            VertexAttributeValues::Float32(it) => mix::<1>(it.as_chunks_mut().0, mixes),
            VertexAttributeValues::Float32x2(it) => mix(it, mixes),
            VertexAttributeValues::Float32x3(it) => mix(it, mixes),
            VertexAttributeValues::Float32x4(it) => mix(it, mixes),
            _ => {}
        }
    }
}

/// Whether two vertices have the same UVs and colour.
pub(super) fn look_alike(mesh: &Mesh, first: u32, second: u32) -> bool {
    let [a, b] = [first as usize, second as usize];
    let is_same = |a: &[f32], b: &[f32]| a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-4);
    let painted = [Mesh::ATTRIBUTE_UV_0, Mesh::ATTRIBUTE_UV_1, Mesh::ATTRIBUTE_COLOR];
    a == b
        || painted.into_iter().all(|attribute| match mesh.attribute(attribute) {
            Some(VertexAttributeValues::Float32x2(it)) => is_same(&it[a], &it[b]),
            Some(VertexAttributeValues::Float32x4(it)) => is_same(&it[a], &it[b]),
            _ => true,
        })
}

/// The positions or the normals of a mesh, or nothing.
pub(super) fn vectors_of(mesh: &Mesh, attribute: bevy::mesh::MeshVertexAttribute) -> &[Vec3] {
    bytemuck::cast_slice(
        mesh.attribute(attribute).and_then(|it| it.as_float3()).unwrap_or_default(),
    )
}
