//! What a scene file holds beyond authored components: meshes and skins that have no file of their own,
//! and how a cloth is tied to anchors that have moved.
//!
//! Saved scenes depend on these names. A new field needs a default.

use bevy::{
    asset::RenderAssetUsages,
    mesh::{
        Indices, MeshVertexAttribute, PrimitiveTopology, VertexAttributeValues,
        skinning::SkinnedMeshInverseBindposes,
    },
    prelude::*,
};

use crate::cloth::components::{Cloth, ClothDetail, ClothParts, ClothSkin};

/// Meshes and skins in a scene file. [`unpack_assets`] swaps this for the components that use them.
#[derive(Component, Reflect, Clone, Default, PartialEq)]
#[reflect(Component, Default)]
#[type_path = "bevy_drape"]
pub(crate) struct EmbeddedAssets {
    /// For `Cloth::Mesh`.
    pub cloth: Option<EmbeddedMesh>,
    /// For `ClothDetail::drawn`.
    pub drawn: Option<EmbeddedMesh>,
    /// For each of the `ClothParts`.
    #[reflect(default)]
    pub parts: Vec<Option<EmbeddedMesh>>,
    /// For a collider's `Mesh3d`.
    pub collider: Option<EmbeddedMesh>,
    /// The bind poses and the joints are for `ClothSkin`, whose handle Bevy cannot save.
    pub inverse_bindposes: Vec<[f32; 16]>,
    #[entities]
    pub joints: Vec<Entity>,
}

/// The poses that a cloth starts with in the spaces of some of its anchors, in place of those that their
/// transforms give.
#[derive(Component, Reflect, Clone, Default)]
#[reflect(Component, Default)]
#[type_path = "bevy_drape"]
pub(crate) struct SavedTies {
    #[entities]
    pub anchors: Vec<Entity>,
    /// For each anchor, the columns of an affine map.
    pub poses: Vec<[f64; 12]>,
}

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
}

impl EmbeddedMesh {
    #[cfg(feature = "inspector")]
    pub fn new(mesh: &Mesh) -> Result<Self, crate::cloth::components::ClothProblem> {
        fn read<T: bytemuck::Pod>(mesh: &Mesh, attribute: MeshVertexAttribute) -> Vec<T> {
            let values = mesh.attribute(attribute).map_or(&[][..], |it| it.get_bytes());
            bytemuck::pod_collect_to_vec(values)
        }
        Ok(Self {
            triangles: crate::cloth::rest::read_surface(mesh)?.faces,
            positions: read(mesh, Mesh::ATTRIBUTE_POSITION),
            normals: read(mesh, Mesh::ATTRIBUTE_NORMAL),
            uvs: read(mesh, Mesh::ATTRIBUTE_UV_0),
            second_uvs: read(mesh, Mesh::ATTRIBUTE_UV_1),
            tangents: read(mesh, Mesh::ATTRIBUTE_TANGENT),
            colors: read(mesh, Mesh::ATTRIBUTE_COLOR),
            joints: read(mesh, Mesh::ATTRIBUTE_JOINT_INDEX),
            weights: read(mesh, Mesh::ATTRIBUTE_JOINT_WEIGHT),
        })
    }

    /// Whatever uses the mesh checks it, as it would any other.
    fn into_mesh(self) -> Mesh {
        let attributes: [(MeshVertexAttribute, VertexAttributeValues); 8] = [
            (Mesh::ATTRIBUTE_POSITION, self.positions.into()),
            (Mesh::ATTRIBUTE_NORMAL, self.normals.into()),
            (Mesh::ATTRIBUTE_UV_0, self.uvs.into()),
            (Mesh::ATTRIBUTE_UV_1, self.second_uvs.into()),
            (Mesh::ATTRIBUTE_TANGENT, self.tangents.into()),
            (Mesh::ATTRIBUTE_COLOR, self.colors.into()),
            (Mesh::ATTRIBUTE_JOINT_INDEX, VertexAttributeValues::Uint16x4(self.joints)),
            (Mesh::ATTRIBUTE_JOINT_WEIGHT, self.weights.into()),
        ];
        let mut mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
            .with_inserted_indices(Indices::U32(self.triangles.into_flattened()));
        for (attribute, values) in attributes.into_iter().filter(|it| !it.1.is_empty()) {
            mesh.insert_attribute(attribute, values);
        }
        mesh
    }
}

pub(super) fn unpack_assets(
    mut commands: Commands,
    mut packed: Query<(
        Entity,
        &mut EmbeddedAssets,
        Option<&mut ClothDetail>,
        Option<&mut ClothParts>,
    )>,
    mut meshes: Option<ResMut<Assets<Mesh>>>,
    mut bindposes: Option<ResMut<Assets<SkinnedMeshInverseBindposes>>>,
) {
    // Without mesh assets, the cloth or collider reports just that.
    let mut add =
        |mesh: EmbeddedMesh| meshes.as_mut().map_or_else(default, |it| it.add(mesh.into_mesh()));
    for (entity, mut assets, detail, listed) in &mut packed {
        let EmbeddedAssets { cloth, drawn, parts, collider, inverse_bindposes, joints } =
            std::mem::take(&mut *assets);
        let mut entity = commands.entity(entity);
        entity.try_remove::<EmbeddedAssets>();
        if let Some(mesh) = cloth {
            entity.try_insert(Cloth::from_mesh(add(mesh)));
        }
        if let Some((mesh, mut detail)) = drawn.zip(detail) {
            detail.drawn = Some(add(mesh));
        }
        for (mesh, part) in
            parts.into_iter().zip(listed.into_iter().flat_map(|it| &mut it.into_inner().0))
        {
            mesh.into_iter().for_each(|it| part.mesh = add(it));
        }
        if let Some(mesh) = collider {
            entity.try_insert(Mesh3d(add(mesh)));
        }
        if let Some(bindposes) = bindposes.as_mut().filter(|_| !joints.is_empty()) {
            let matrices: Vec<Mat4> = inverse_bindposes.iter().map(Mat4::from_cols_array).collect();
            entity.try_insert(ClothSkin { inverse_bindposes: bindposes.add(matrices), joints });
        }
    }
}
