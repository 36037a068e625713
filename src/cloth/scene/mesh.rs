//! A mesh that has no file of its own, in a scene file.

use bevy::{
    asset::RenderAssetUsages,
    mesh::{Indices, MeshVertexAttribute, PrimitiveTopology, VertexAttributeValues},
    prelude::*,
};

use super::attribute::EmbeddedAttribute;

/// The attributes that have fields of their own, in the order of those.
const STANDARD: [MeshVertexAttribute; 8] = [
    Mesh::ATTRIBUTE_POSITION,
    Mesh::ATTRIBUTE_NORMAL,
    Mesh::ATTRIBUTE_UV_0,
    Mesh::ATTRIBUTE_UV_1,
    Mesh::ATTRIBUTE_TANGENT,
    Mesh::ATTRIBUTE_COLOR,
    Mesh::ATTRIBUTE_JOINT_INDEX,
    Mesh::ATTRIBUTE_JOINT_WEIGHT,
];

/// A list of triangles. Attributes that it lacks are empty.
// Bevy's `SerializedMesh` promises nothing from one version to the next.
#[derive(Reflect, Clone, Default, PartialEq)]
#[reflect(Default)]
#[type_path = "bevy_drape"]
pub(crate) struct EmbeddedMesh {
    positions: Vec<[f32; 3]>,
    triangles: Vec<[u32; 3]>,
    normals: Vec<[f32; 3]>,
    uvs: Vec<[f32; 2]>,
    second_uvs: Vec<[f32; 2]>,
    tangents: Vec<[f32; 4]>,
    colors: Vec<[f32; 4]>,
    joints: Vec<[u16; 4]>,
    weights: Vec<[f32; 4]>,
    custom: Vec<EmbeddedAttribute>,
    /// Target by target, each vertex's offsets of position, normal and tangent.
    morph_targets: Vec<[f32; 9]>,
    morph_names: Vec<String>,
}

impl EmbeddedMesh {
    /// `leave_out` hears of each attribute that cannot be saved.
    #[cfg(feature = "inspector")]
    pub fn new(
        mesh: &Mesh,
        mut leave_out: impl FnMut(String),
    ) -> Result<Self, crate::cloth::components::ClothProblem> {
        fn read<T: bytemuck::Pod>(mesh: &Mesh, attribute: MeshVertexAttribute) -> Vec<T> {
            let values = mesh.attribute(attribute).map_or(&[][..], |it| it.get_bytes());
            bytemuck::pod_collect_to_vec(values)
        }
        let triangles = crate::cloth::rest::read_surface(mesh)?.faces;
        let custom = (mesh.attributes())
            .filter(|(attribute, _)| STANDARD.iter().all(|it| it.id != attribute.id))
            .filter_map(|it| EmbeddedAttribute::new(it.0, it.1).map_err(&mut leave_out).ok());
        let embedded = Self {
            triangles,
            positions: read(mesh, Mesh::ATTRIBUTE_POSITION),
            normals: read(mesh, Mesh::ATTRIBUTE_NORMAL),
            uvs: read(mesh, Mesh::ATTRIBUTE_UV_0),
            second_uvs: read(mesh, Mesh::ATTRIBUTE_UV_1),
            tangents: read(mesh, Mesh::ATTRIBUTE_TANGENT),
            colors: read(mesh, Mesh::ATTRIBUTE_COLOR),
            joints: read(mesh, Mesh::ATTRIBUTE_JOINT_INDEX),
            weights: read(mesh, Mesh::ATTRIBUTE_JOINT_WEIGHT),
            custom: custom.collect(),
            ..default()
        };
        #[cfg(feature = "gpu")]
        let embedded = Self {
            morph_targets: (mesh.try_morph_targets().into_iter().flatten())
                .map(|it| {
                    bytemuck::cast([it.position, it.normal, it.tangent].map(<[f32; 3]>::from))
                })
                .collect(),
            morph_names: mesh.try_morph_target_names().ok().flatten().unwrap_or_default().into(),
            ..embedded
        };
        Ok(embedded)
    }

    pub(super) fn has_skin(&self) -> bool {
        !self.joints.is_empty() && !self.weights.is_empty()
    }

    pub(super) fn has_morphs(&self) -> bool {
        !self.morph_targets.is_empty()
            && self.morph_targets.len().is_multiple_of(self.positions.len())
    }

    /// `report` hears of what is damaged. Whatever uses the mesh checks the rest, as it would any other.
    pub(super) fn into_mesh(self, mut report: impl FnMut(String)) -> Mesh {
        let vertices = self.positions.len();
        let mut mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
            .with_inserted_indices(Indices::U32(self.triangles.into_flattened()));
        for attribute in &self.custom {
            match attribute.unpack(vertices) {
                Ok((attribute, _)) if STANDARD.iter().any(|it| it.id == attribute.id) => report(
                    format!("the attribute `{}` of its mesh has one of Bevy's ids", attribute.name),
                ),
                Ok((attribute, values)) => mesh.insert_attribute(attribute, values),
                Err(fault) => report(fault),
            }
        }
        let standard = [
            self.positions.into(),
            self.normals.into(),
            self.uvs.into(),
            self.second_uvs.into(),
            self.tangents.into(),
            self.colors.into(),
            VertexAttributeValues::Uint16x4(self.joints),
            self.weights.into(),
        ];
        for (attribute, values) in STANDARD.into_iter().zip(standard).filter(|it| !it.1.is_empty())
        {
            mesh.insert_attribute(attribute, values);
        }
        #[cfg(feature = "gpu")]
        if !self.morph_targets.len().is_multiple_of(vertices) {
            report(
                "the morph targets of its mesh do not fit its vertices, and are left out".into(),
            );
        } else if !self.morph_targets.is_empty() {
            let offsets = |it: &[f32; 9]| [0, 3, 6].map(|at| Vec3::from_slice(&it[at..])).into();
            mesh.set_morph_targets(self.morph_targets.iter().map(offsets).collect());
            if !self.morph_names.is_empty() {
                mesh.set_morph_target_names(self.morph_names);
            }
        }
        mesh
    }
}
