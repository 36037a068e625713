//! Finds the body that an entity belongs to. Avian's `ColliderOf` serves only colliders.

use avian3d::prelude::*;
use bevy::{ecs::system::SystemParam, prelude::*};

#[derive(SystemParam)]
pub(super) struct Owners<'w, 's> {
    bodies: Query<'w, 's, (), With<RigidBody>>,
    parents: Query<'w, 's, &'static ChildOf>,
}

impl Owners<'_, '_> {
    /// The nearest body on or above `entity`.
    pub fn body_of(&self, entity: Entity) -> Option<Entity> {
        [entity]
            .into_iter()
            .chain(self.parents.iter_ancestors(entity))
            .find(|&it| self.bodies.contains(it))
    }
}
