//! What a scene file holds beyond authored components: meshes and skins that have no file of their own,
//! and how a cloth is tied to anchors that have moved.
//!
//! Saved scenes depend on these names. A new field needs a default.

use bevy::{
    mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    prelude::*,
};

use super::mesh::EmbeddedMesh;
use crate::cloth::{
    components::{Cloth, ClothDetail, ClothParts, ClothProblem, ClothSkin},
    runtime::Reporter,
};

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
    /// For the `Mesh3d` of a collider, or of any other entity that is no cloth.
    pub collider: Option<EmbeddedMesh>,
    /// The bind poses and the joints are for `ClothSkin` or `SkinnedMesh`, whose handle Bevy cannot save.
    pub inverse_bindposes: Vec<[f32; 16]>,
    #[entities]
    pub joints: Vec<Entity>,
    /// For `MeshMorphWeights`.
    pub morph_weights: Vec<f32>,
}

impl EmbeddedAssets {
    /// Bevy's renderer fails at joints or morph weights that the mesh has no use for. A cloth checks its own.
    fn drop_unmatched(&mut self, mut report: impl FnMut(String)) {
        let Some(mesh) = self.collider.as_ref().filter(|_| self.cloth.is_none()) else { return };
        if !self.joints.is_empty() && !mesh.has_skin() {
            report("its mesh has no skin for its `joints`, which are left out".into());
            self.joints.clear();
        }
        if !self.morph_weights.is_empty() && !mesh.has_morphs() {
            report("its mesh has no targets for its `morph_weights`, which are left out".into());
            self.morph_weights.clear();
        }
    }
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

pub(super) fn unpack_assets(
    mut commands: Commands,
    mut packed: Query<(
        Entity,
        &mut EmbeddedAssets,
        Option<&mut ClothDetail>,
        Option<&mut ClothParts>,
        Has<Cloth>,
        Has<Mesh3d>,
    )>,
    mut meshes: Option<ResMut<Assets<Mesh>>>,
    mut bindposes: Option<ResMut<Assets<SkinnedMeshInverseBindposes>>>,
    mut reporter: Reporter,
) {
    for (entity, mut assets, detail, listed, is_cloth, has_mesh) in &mut packed {
        assets.drop_unmatched(|it| reporter.report_once(Some(entity), &ClothProblem::BadScene(it)));
        let mut add = |mesh: EmbeddedMesh| {
            let mesh = mesh
                .into_mesh(|it| reporter.report_once(Some(entity), &ClothProblem::BadScene(it)));
            // Without mesh assets, the cloth or collider reports just that.
            meshes.as_mut().map_or_else(default, |it| it.add(mesh))
        };
        #[cfg_attr(not(feature = "gpu"), expect(unused_variables))]
        let EmbeddedAssets {
            cloth,
            drawn,
            parts,
            collider,
            inverse_bindposes,
            joints,
            morph_weights,
        } = std::mem::take(&mut *assets);
        let is_plain_mesh = (has_mesh || collider.is_some()) && !is_cloth && cloth.is_none();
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
            let inverse_bindposes = bindposes.add(matrices);
            match is_plain_mesh {
                true => entity.try_insert(SkinnedMesh { inverse_bindposes, joints }),
                false => entity.try_insert(ClothSkin { inverse_bindposes, joints }),
            };
        }
        #[cfg(feature = "gpu")]
        if !morph_weights.is_empty() {
            entity
                .try_insert(bevy::mesh::morph::MeshMorphWeights::Value { weights: morph_weights });
        }
    }
}
