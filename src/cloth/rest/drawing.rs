//! The mesh that shows a cloth, and how each of its vertices follows the particles.

use bevy::{
    asset::RenderAssetUsages,
    math::DAffine3,
    mesh::{Indices, MeshVertexAttribute, PrimitiveTopology, VertexAttributeValues},
    prelude::*,
};
use drape_core::{
    abi::{BINDING_WORDS, NONE},
    bake::BakedCloth,
};

use super::binder::Binder;
use crate::cloth::components::{ClothConstraints, ClothParticles, ClothProblem};

/// A copy of `source` that draws `faces`, without the skin and morph targets that would deform it
/// a second time. Vertices keep their order and their other attributes.
pub(crate) fn drawn_copy(source: &Mesh, faces: &[[u32; 3]]) -> Mesh {
    let skin = [Mesh::ATTRIBUTE_JOINT_INDEX.id, Mesh::ATTRIBUTE_JOINT_WEIGHT.id];
    let mut mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default());
    for (attribute, values) in
        source.attributes().filter(|(attribute, _)| !skin.contains(&attribute.id))
    {
        mesh.insert_attribute(*attribute, values.clone());
    }
    mesh.with_inserted_indices(Indices::U32(faces.as_flattened().to_vec()))
}

/// A mesh with one vertex for each particle: the triangles, or else the links, or else points.
pub(crate) fn mesh_by_hand(particles: &ClothParticles, constraints: &ClothConstraints) -> Mesh {
    let (topology, indices) = match (&constraints.triangles[..], &constraints.links[..]) {
        ([], []) => (PrimitiveTopology::PointList, (0..particles.positions.len() as u32).collect()),
        ([], links) => {
            (PrimitiveTopology::LineList, links.iter().flat_map(|link| link.ends).collect())
        }
        (triangles, _) => (PrimitiveTopology::TriangleList, triangles.as_flattened().to_vec()),
    };
    Mesh::new(topology, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, particles.positions.clone())
        .with_inserted_indices(Indices::U32(indices))
}

/// What either backend needs to keep one mesh on its cloth.
pub(crate) struct Drawing {
    pub vertex_count: u32,
    /// The size of a vertex, in words. Position and normal come first in it.
    pub stride: u32,
    /// Where the tangent lies, in words from the start of a vertex, or [`NONE`].
    pub tangent_offset: u32,
    /// The interleaved vertices, as the renderer stores them; then three words for each, where the GPU
    /// keeps the position that it drew last. The CPU has no use for them.
    pub vertices: Vec<u32>,
    /// One binding for each vertex, then the fans that they point to. With embeddings the bindings are
    /// the particles', and an embedding for each vertex follows.
    pub words: Vec<u32>,
    /// Where the embeddings begin in `words`, or [`NONE`].
    pub first_embedding: u32,
    /// In m: the furthest that an embedded vertex is from the cloth.
    pub furthest_offset: f32,
    /// With embeddings, the facet that each vertex is embedded in.
    pub host_facets: Vec<u32>,
}

impl Drawing {
    /// Binds `mesh` to the cloth, and gives it normals if it has none.
    pub fn new(
        mesh: &mut Mesh,
        vertex_particles: &[Option<u32>],
        baked: &BakedCloth,
        solver_index_of: &[u32],
        world_from_local: DAffine3,
    ) -> Result<Self, ClothProblem> {
        let mut binder =
            Binder::new(mesh, vertex_particles, baked, solver_index_of, world_from_local);
        binder.fill_missing_normals();
        mesh.insert_attribute(Mesh::ATTRIBUTE_NORMAL, binder.normals.clone());
        let mut words = vec![0; BINDING_WORDS * vertex_particles.len()];
        binder.bind_all(mesh, 0..vertex_particles.len(), &mut words);
        Self::of(mesh, words)
    }

    pub(super) fn of(mesh: &Mesh, words: Vec<u32>) -> Result<Self, ClothProblem> {
        let stride = mesh.get_vertex_size();
        if !stride.is_multiple_of(4) {
            let cause =
                "a vertex is not a whole number of 4-byte words; widen its custom attributes";
            return Err(ClothProblem::UnusableMesh(cause.into()));
        }
        let has_tangents = matches!(
            mesh.attribute(Mesh::ATTRIBUTE_TANGENT),
            Some(VertexAttributeValues::Float32x4(_))
        );
        Ok(Self {
            vertex_count: mesh.count_vertices() as u32,
            stride: stride as u32 / 4,
            tangent_offset: if has_tangents {
                word_offset(mesh, Mesh::ATTRIBUTE_TANGENT)
            } else {
                NONE
            },
            vertices: Vec::new(),
            words,
            first_embedding: NONE,
            furthest_offset: 0.0,
            host_facets: Vec::new(),
        })
    }

    /// Fills `vertices`, for the GPU.
    pub fn interleave(&mut self, mesh: &Mesh) {
        let mut bytes = mesh.create_packed_vertex_buffer_data();
        bytes.extend(mesh.attribute(Mesh::ATTRIBUTE_POSITION).map_or(&[][..], |it| it.get_bytes()));
        self.vertices = bytes.chunks_exact(4).map(bytemuck::pod_read_unaligned).collect();
    }
}

fn word_offset(mesh: &Mesh, wanted: MeshVertexAttribute) -> u32 {
    let earlier = mesh.attributes().filter(|(attribute, _)| attribute.id < wanted.id);
    earlier.map(|(attribute, _)| attribute.format.size() as u32).sum::<u32>() / 4
}
