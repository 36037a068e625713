//! What all deforming colliders with one mesh share.

use bevy::{platform::collections::HashMap, prelude::*};
use drape_core::{bake::Influences, geometry::ColliderMesh};

use super::morphs::read_morph_offsets;
use crate::cloth::{
    colliders::shapes::in_terms_of_colliders,
    components::ClothProblem,
    rest::{read_influences, read_surface},
};

pub(super) struct DeformingSource {
    /// The vertices that move differently. An exporter splits them along every seam and crease.
    pub points: Vec<Vec3A>,
    /// For each point, as indices into `joints`. Empty if the mesh has no skin weights.
    pub influences: Vec<Influences>,
    /// The joints of the skin that have weight, in rising order.
    pub joints: Vec<u16>,
    /// For each morph target, the points that it moves and how far.
    pub morphs: Vec<Vec<(u32, Vec3A)>>,
    /// The BVH in the bind pose, whose tree every pose keeps.
    pub bvh: ColliderMesh,
}

impl DeformingSource {
    pub fn new(mesh: &Mesh) -> Result<Self, ClothProblem> {
        let surface = read_surface(mesh).map_err(in_terms_of_colliders)?;
        if surface.faces.is_empty() {
            return Err(in_terms_of_colliders(ClothProblem::Empty));
        }
        let skin = match mesh.contains_attribute(Mesh::ATTRIBUTE_JOINT_INDEX) {
            true => read_influences(mesh, usize::MAX)?,
            false => Vec::new(),
        };
        let offsets = read_morph_offsets(mesh);
        let targets = || offsets.chunks_exact(surface.positions.len());

        let mut vertices: Vec<usize> = Vec::new();
        let mut point_with: HashMap<Vec<u32>, u32> = default();
        let mut point_of: Vec<Option<u32>> = vec![None; surface.positions.len()];
        let mut find_point = |vertex: usize| {
            let places = targets().map(|it| it[vertex]).chain([surface.positions[vertex]]);
            let parts = skin.get(vertex).into_iter().flat_map(|it| it.parts());
            let key = (places.flat_map(|it| it.to_array().map(f32::to_bits)))
                .chain(parts.flat_map(|(joint, weight)| [joint.into(), weight.to_bits()]));
            *point_with.entry(key.collect()).or_insert_with(|| {
                vertices.push(vertex);
                vertices.len() as u32 - 1
            })
        };
        let triangles: Vec<[u32; 3]> = (surface.faces.iter())
            .map(|face| {
                face.map(|it| *point_of[it as usize].get_or_insert_with(|| find_point(it as usize)))
            })
            .collect();

        let mut influences: Vec<Influences> =
            vertices.iter().filter_map(|&it| skin.get(it).copied()).collect();
        let mut joints: Vec<u16> = influences.iter().flat_map(|it| it.anchors).collect();
        joints.sort_unstable();
        joints.dedup();
        for joint in influences.iter_mut().flat_map(|it| &mut it.anchors) {
            *joint = joints.partition_point(|it| it < joint) as u16;
        }
        let moved_by = |target: &[Vec3]| {
            let offsets = (0..).zip(vertices.iter().map(|&it| Vec3A::from(target[it])));
            offsets.filter(|it| it.1 != Vec3A::ZERO).collect()
        };
        let points: Vec<Vec3A> = vertices.iter().map(|&it| surface.positions[it].into()).collect();
        let (bvh, morphs) =
            (ColliderMesh::deforming(&points, &triangles), targets().map(moved_by).collect());
        Ok(Self { points, influences, joints, morphs, bvh })
    }
}
