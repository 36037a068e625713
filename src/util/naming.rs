//! Names the entity that a logged problem is about.

use bevy::prelude::*;

/// The start of the line: nothing, if it is about no entity.
pub(crate) fn subject(entity: Option<Entity>, names: &Query<&Name>) -> String {
    entity.map_or_else(String::new, |entity| match names.get(entity) {
        Ok(name) => format!("Entity {entity} \"{name}\": "),
        Err(_) => format!("Entity {entity}: "),
    })
}
