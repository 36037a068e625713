//! How each vertex of a mesh follows a cloth's particles.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use bevy::{
    math::DAffine3,
    mesh::{MeshVertexAttribute, VertexAttributeValues},
    prelude::*,
};
use drape_core::{
    abi::{BINDING_WORDS, NONE},
    bake::{BakedCloth, Influences},
    vertices::DrawingLayout,
};

use super::{binder::Binder, drawn_mesh::MorphTarget};
use crate::cloth::components::ClothProblem;

/// What an embedded vertex follows.
#[derive(Clone, Copy)]
pub(super) enum Seat {
    Facet(u32),
    /// As in `VertexHost`.
    Span([u32; 3]),
    Pose(Influences),
}

/// What it takes to morph an embedded mesh.
#[derive(Default)]
pub(super) struct MorphBasis {
    pub targets: Arc<[MorphTarget]>,
    /// The vertex of the targets that each vertex is, or is a tear's copy of. Empty if there are no copies.
    pub sources: Vec<u32>,
    /// For each particle, the map from the world at rest to its frame.
    pub frames: Vec<Mat3A>,
    /// From the mesh's space to the world at rest.
    pub linear: Mat3,
}

/// A number that was never given before, and is not zero.
pub(super) fn next_revision() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

/// What either backend needs to keep one mesh on its cloth.
#[derive(Clone)]
pub(crate) struct Drawing {
    /// Tells this drawing from all others, but for its morphed forms. `morphing` tells those apart, and is zero here.
    pub revision: u64,
    pub morphing: u64,
    pub vertex_count: u32,
    /// The size of a vertex, in words. Position and normal come first in it.
    pub stride: u32,
    /// Where the tangent lies, in words from the start of a vertex, or [`NONE`].
    pub tangent_offset: u32,
    /// The interleaved vertices, as the renderer stores them; then three words for each, where the GPU
    /// keeps the position that it drew last. The CPU has no use for them.
    pub vertices: Arc<[u32]>,
    /// The bindings and their fans, any embeddings, and any stencils, as `layout` has them.
    pub words: Vec<u32>,
    pub layout: DrawingLayout,
    /// In m: the furthest that a vertex is from the simulated cloth.
    pub furthest_offset: f32,
    /// For each anchor that some vertices follow in place of the cloth, their box in the mesh's space.
    pub posed_boxes: Vec<(u16, [Vec3; 2])>,
    /// With embeddings, what each vertex follows.
    pub(super) seats: Arc<[Seat]>,
    pub(super) morphs: Option<Arc<MorphBasis>>,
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
            revision: next_revision(),
            morphing: 0,
            vertex_count: mesh.count_vertices() as u32,
            stride: stride as u32 / 4,
            tangent_offset: if has_tangents {
                word_offset(mesh, Mesh::ATTRIBUTE_TANGENT)
            } else {
                NONE
            },
            vertices: default(),
            words,
            layout: DrawingLayout::PLAIN,
            furthest_offset: 0.0,
            posed_boxes: Vec::new(),
            seats: default(),
            morphs: None,
        })
    }

    /// A copy that the GPU takes for another drawing.
    pub fn renewed(&self) -> Self {
        Self { revision: next_revision(), ..self.clone() }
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
