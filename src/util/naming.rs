//! Names the entity that a logged problem is about.

use bevy::prelude::*;

/// The start of a log line about `entity`. It is empty for `None`.
pub(crate) fn subject(entity: Option<Entity>, names: &Query<&Name>) -> String {
    entity.map_or_else(String::new, |entity| match names.get(entity) {
        Ok(name) => format!("Entity {entity} \"{name}\": "),
        Err(_) => format!("Entity {entity}: "),
    })
}
