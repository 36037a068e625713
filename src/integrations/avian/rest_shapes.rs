//! Disables a collider that was made from a cloth's mesh, as `ColliderConstructorHierarchy` does for a whole scene. It has the
//! shape at rest, and would stop bodies and cloth where the cloth no longer is.

use avian3d::prelude::*;
use bevy::{
    ecs::{entity::EntityHashSet, entity_disabling::Disabled},
    prelude::*,
};

use super::shapes::is_made_from_mesh;
use crate::{Cloth, ClothParts};

/// Beside a `ColliderDisabled` that the plugin added.
#[derive(Component)]
pub(super) struct RestShape;

pub(super) fn disable_rest_shapes(
    mut commands: Commands,
    cloths: Query<(Entity, Option<&ClothParts>), (With<Cloth>, Allow<Disabled>)>,
    colliders: Query<(&Collider, Has<ColliderDisabled>), Allow<Disabled>>,
    marked: Query<Entity, With<RestShape>>,
    mut shapes: Local<EntityHashSet>,
) {
    shapes.clear();
    for (cloth, parts) in &cloths {
        for drawer in parts.iter().flat_map(|it| &it.0).map(|it| it.entity).chain([cloth]) {
            let Ok((collider, is_off)) = colliders.get(drawer) else { continue };
            if is_made_from_mesh(collider.shape()) {
                shapes.insert(drawer);
                commands.entity(drawer).try_insert_if((RestShape, ColliderDisabled), || !is_off);
            }
        }
    }
    for entity in marked.iter().filter(|it| !shapes.contains(it)) {
        commands.entity(entity).try_remove::<(RestShape, ColliderDisabled)>();
    }
}
