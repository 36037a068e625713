//! Reads morph targets and their weights. Bevy has them only with its feature `morph`, which `gpu` turns on.

#[cfg(feature = "gpu")]
use bevy::mesh::morph::MeshMorphWeights;
use bevy::{ecs::system::SystemParam, prelude::*};

/// How far each target moves each vertex, target by target.
#[cfg(feature = "gpu")]
pub(super) fn read_morph_offsets(mesh: &Mesh) -> Vec<Vec3> {
    mesh.try_morph_targets().into_iter().flatten().map(|it| it.position).collect()
}

#[cfg(not(feature = "gpu"))]
pub(super) fn read_morph_offsets(_: &Mesh) -> Vec<Vec3> {
    Vec::new()
}

#[cfg(feature = "gpu")]
#[derive(SystemParam)]
pub(crate) struct Weights<'w, 's> {
    own: Query<'w, 's, &'static MeshMorphWeights>,
    shared: Query<'w, 's, &'static MorphWeights>,
}

#[cfg(not(feature = "gpu"))]
#[derive(SystemParam)]
pub(crate) struct Weights {}

#[cfg(feature = "gpu")]
impl Weights<'_, '_> {
    pub fn of(&self, entity: Entity) -> &[f32] {
        match self.own.get(entity) {
            Ok(MeshMorphWeights::Value { weights }) => weights,
            Ok(MeshMorphWeights::Reference(owner)) => {
                self.shared.get(*owner).map_or(&[], |it| it.weights())
            }
            Err(_) => &[],
        }
    }
}

#[cfg(not(feature = "gpu"))]
impl Weights {
    pub fn of(&self, _: Entity) -> &[f32] {
        &[]
    }
}
