//! Tells which character an entity is a part of.

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    prelude::*,
};
use drape_core::abi::NO_WEARER;

use crate::cloth::components::ClothWearer;

#[derive(SystemParam)]
pub(crate) struct Wearers<'w, 's> {
    marked: Query<'w, 's, (), (With<ClothWearer>, Allow<Disabled>)>,
    parents: Query<'w, 's, &'static ChildOf, Allow<Disabled>>,
}

impl Wearers<'_, '_> {
    /// The id of the outermost `ClothWearer` on or above `entity`, so that a rider is one with the horse; or else
    /// `NO_WEARER`. Ids differ between runs, so only their equality may show in a result.
    pub fn id_of(&self, entity: Entity) -> u32 {
        if self.marked.is_empty() {
            return NO_WEARER;
        }
        let wearer = self.lineage(entity).filter(|&it| self.marked.contains(it)).last();
        wearer.map_or(NO_WEARER, |it| it.index_u32() + 1)
    }

    /// `entity`, and then its ancestors.
    pub fn lineage(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::once(entity).chain(self.parents.iter_ancestors(entity))
    }
}
