//! Tells one character's body and garments from another's.

use bevy::prelude::*;

/// Makes the colliders under this entity, and the cloths that follow it or anything under it, one character. Those meet
/// each other and the world, and pass through other characters.
///
/// Only the outermost counts, so a rider who is a child of the horse's bone is one with the horse. A cloth that is
/// pinned to two characters is a part of the world.
#[derive(Component, Reflect, Debug, Clone, Copy, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
pub struct ClothWearer;
