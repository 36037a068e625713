//! The skin that the game gave a player, which playback keeps from the renderer.

use bevy::{mesh::skinning::SkinnedMesh, prelude::*};

use super::drawers::Drawer;

/// The entity's `SkinnedMesh`, whether or not it is drawing a recording.
pub(crate) fn given_skin(entity: EntityRef<'_>) -> Option<&'_ SkinnedMesh> {
    entity.get().or_else(|| entity.get::<Drawer>()?.stand_in.skin.as_ref())
}
