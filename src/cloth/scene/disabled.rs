//! Entities that were disabled when their scene was saved.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

/// Becomes `Disabled` within the entity's first frame. Bevy gives an entity that is spawned disabled no global transform and
/// no visibility, even once it is enabled.
#[derive(Component, Reflect, Clone, Default)]
#[reflect(Component, Default)]
#[type_path = "bevy_drape"]
pub(crate) struct StartsDisabled;

pub(super) fn disable_entities(
    mut commands: Commands,
    marked: Query<Entity, With<StartsDisabled>>,
) {
    for entity in &marked {
        commands.entity(entity).try_remove::<StartsDisabled>().try_insert(Disabled);
    }
}
