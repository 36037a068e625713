//! Between a mesh and what a recording keeps of it.

use bevy::{
    asset::RenderAssetUsages,
    mesh::{Indices, MeshVertexAttribute, PrimitiveTopology, VertexAttributeValues},
    prelude::*,
};

use super::saved::{SavedPart, joined_indices};

/// Which of a recording's parts one mesh draws, and how.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct MeshLayout {
    /// The mesh has this part, and then all from `rest_from` on.
    pub part: usize,
    pub rest_from: usize,
    pub hides_tangents: bool,
    pub is_rewound: bool,
}

impl MeshLayout {
    /// All parts, as they were recorded.
    pub const WHOLE: Self =
        Self { part: 0, rest_from: 1, hides_tangents: false, is_rewound: false };

    pub(super) fn has(&self, part: usize) -> bool {
        part == self.part || part >= self.rest_from
    }
}

/// The values of an attribute, or none if the mesh lacks it or has it in another format.
pub(super) fn values_of<T: bytemuck::Pod>(mesh: &Mesh, attribute: MeshVertexAttribute) -> Vec<T> {
    let values = mesh.try_attribute(attribute).ok();
    let values = values.filter(|it| it.len() * size_of::<T>() == it.get_bytes().len());
    values.map_or_else(Vec::new, |it| bytemuck::pod_collect_to_vec(it.get_bytes()))
}

/// `SavedRecording::corners`.
pub(super) fn corners_of(mesh: &Mesh) -> u8 {
    match mesh.primitive_topology() {
        PrimitiveTopology::PointList => 1,
        PrimitiveTopology::LineList => 2,
        _ => 3,
    }
}

/// `None` for a mesh that the game has edited out of shape.
pub(super) fn read_part(mesh: &Mesh, vertex_count: u32) -> Option<SavedPart> {
    let tangents: Vec<[f32; 4]> = values_of(mesh, Mesh::ATTRIBUTE_TANGENT);
    let part = SavedPart {
        vertex_count,
        indices: mesh.try_indices().ok()?.iter().map(|it| it as u32).collect(),
        uvs: values_of(mesh, Mesh::ATTRIBUTE_UV_0),
        second_uvs: values_of(mesh, Mesh::ATTRIBUTE_UV_1),
        colors: values_of(mesh, Mesh::ATTRIBUTE_COLOR),
        handedness: tangents.iter().map(|it| it[3]).collect(),
    };
    part.is_sound(corners_of(mesh).into()).then_some(part)
}

/// Whether most of a mesh's area is wound against its normals.
pub(super) fn is_wound_backwards(mesh: &Mesh, faces: &[[u32; 3]]) -> bool {
    let [positions, normals] =
        [Mesh::ATTRIBUTE_POSITION, Mesh::ATTRIBUTE_NORMAL].map(|it| values_of::<Vec3>(mesh, it));
    let agreement = |face: &[u32; 3]| {
        let [a, b, c] = face.map(|it| positions.get(it as usize).copied());
        Some((b? - a?).cross(c? - a?).dot(*normals.get(face[0] as usize)?))
    };
    faces.iter().filter_map(agreement).sum::<f32>() < 0.0
}

/// One attribute of all `parts`, with `usual` for those that lack it. `None` if all do.
fn joined<T: Copy>(parts: &[&SavedPart], own: fn(&SavedPart) -> &[T], usual: T) -> Option<Vec<T>> {
    let padded = parts.iter().flat_map(|part| {
        (0..part.vertex_count as usize).map(|it| own(part).get(it).copied().unwrap_or(usual))
    });
    parts.iter().any(|it| !own(it).is_empty()).then(|| padded.collect())
}

/// A mesh whose positions, normals and tangents have yet to be written.
pub(super) fn blank_mesh(parts: &[SavedPart], corners: u8, layout: MeshLayout) -> Mesh {
    let parts: Vec<&SavedPart> =
        parts.iter().enumerate().filter(|it| layout.has(it.0)).map(|it| it.1).collect();
    let count: usize = parts.iter().map(|it| it.vertex_count as usize).sum();
    let mut indices = joined_indices(parts.iter().copied());
    if layout.is_rewound {
        indices.chunks_mut(corners.into()).for_each(<[u32]>::reverse);
    }
    // Bevy uploads the indices again with each change of the vertices.
    let indices = match u16::try_from(count) {
        Ok(_) => Indices::U16(indices.into_iter().map(|it| it as u16).collect()),
        Err(_) => Indices::U32(indices),
    };
    let topology = match corners {
        1 => PrimitiveTopology::PointList,
        2 => PrimitiveTopology::LineList,
        _ => PrimitiveTopology::TriangleList,
    };
    let handedness = joined(&parts, |it| &it.handedness, 1.0).filter(|_| !layout.hides_tangents);
    let tangents = handedness.map(|it| Vec::from_iter(it.iter().map(|&w| [0.0, 0.0, 0.0, w])));
    let attributes: [(_, Option<VertexAttributeValues>); 6] = [
        (Mesh::ATTRIBUTE_POSITION, Some(vec![Vec3::ZERO; count].into())),
        (Mesh::ATTRIBUTE_NORMAL, Some(vec![Vec3::ZERO; count].into())),
        (Mesh::ATTRIBUTE_TANGENT, tangents.map(Into::into)),
        (Mesh::ATTRIBUTE_UV_0, joined(&parts, |it| &it.uvs, [0.0; 2]).map(Into::into)),
        (Mesh::ATTRIBUTE_UV_1, joined(&parts, |it| &it.second_uvs, [0.0; 2]).map(Into::into)),
        (Mesh::ATTRIBUTE_COLOR, joined(&parts, |it| &it.colors, [1.0; 4]).map(Into::into)),
    ];
    let mut mesh = Mesh::new(topology, RenderAssetUsages::default()).with_inserted_indices(indices);
    for (attribute, values) in attributes {
        values.into_iter().for_each(|it| mesh.insert_attribute(attribute, it));
    }
    mesh
}
