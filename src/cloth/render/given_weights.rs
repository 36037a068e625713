//! The morph weights that the game gave a mesh, which a running cloth keeps apart from those that draw it.

use bevy::{
    mesh::morph::{MeshMorphWeights, MorphWeights},
    prelude::*,
};

use super::outputs::StandIn;

/// Empty if the entity has none.
pub(crate) fn given_morph_weights(entity: EntityRef, world: &World) -> Vec<f32> {
    match entity.get::<StandIn>().map_or(entity.get(), |it| it.morphs.as_ref()) {
        Some(MeshMorphWeights::Value { weights }) => weights.clone(),
        Some(MeshMorphWeights::Reference(owner)) => {
            world.get(*owner).map_or(&[][..], MorphWeights::weights).into()
        }
        None => Vec::new(),
    }
}
