//! The meshes that show a cloth, before they are bound to it.

use std::sync::Arc;

use bevy::{
    asset::RenderAssetUsages,
    mesh::{Indices, PrimitiveTopology},
    prelude::*,
};

use super::source::read_surface;
use crate::cloth::components::{ClothConstraints, ClothParticles, ClothProblem};

/// What one morph target adds to each vertex's position and normal.
pub(super) type MorphTarget = Vec<[Vec3; 2]>;

#[derive(Clone)]
pub(crate) struct DrawnMesh {
    pub mesh: Mesh,
    /// False if the vertices are the cloth's own and each is drawn on its particle, which costs a third as much.
    pub(super) is_embedded: bool,
    /// For each vertex of an embedded mesh, its index among the cloth's. Empty if the mesh is only drawn.
    pub(super) vertices: Vec<u32>,
    pub(super) morphs: Arc<[MorphTarget]>,
}

impl DrawnMesh {
    pub(super) fn on_particles(mesh: Mesh) -> Self {
        Self { mesh, is_embedded: false, vertices: Vec::new(), morphs: default() }
    }

    /// A copy of `source` that is embedded in the cloth.
    pub(super) fn apart(source: &Mesh) -> Result<Self, ClothProblem> {
        let mut mesh = drawn_copy(source, &read_surface(source)?.faces);
        if mesh.attribute(Mesh::ATTRIBUTE_NORMAL).and_then(|it| it.as_float3()).is_none() {
            mesh.compute_smooth_normals();
        }
        Ok(Self {
            mesh,
            is_embedded: true,
            vertices: Vec::new(),
            morphs: read_morph_targets(source).into(),
        })
    }
}

#[cfg(feature = "gpu")]
pub(super) fn read_morph_targets(mesh: &Mesh) -> Vec<MorphTarget> {
    let all = mesh.get_morph_targets().unwrap_or_default();
    let targets = all.chunks_exact(mesh.count_vertices().max(1));
    targets.map(|it| it.iter().map(|it| [it.position, it.normal]).collect()).collect()
}

/// Without the `gpu` feature Bevy may have no morph targets.
#[cfg(not(feature = "gpu"))]
pub(super) fn read_morph_targets(_: &Mesh) -> Vec<MorphTarget> {
    Vec::new()
}

/// A copy of `source` that draws `faces`, without the skin and morph targets that would deform it
/// a second time. Vertices keep their order and their other attributes.
pub(super) fn drawn_copy(source: &Mesh, faces: &[[u32; 3]]) -> Mesh {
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
pub(super) fn mesh_by_hand(particles: &ClothParticles, constraints: &ClothConstraints) -> Mesh {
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
