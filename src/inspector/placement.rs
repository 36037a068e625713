//! Where a saved scene puts its entities: as they stand, but with cloth where its anchors hold it, and chains unswung.

use bevy::{
    ecs::{entity::EntityHashMap, entity_disabling::Disabled},
    math::{Affine3A, DAffine3},
    prelude::*,
};

use super::anatomy::holds_of;
use crate::cloth::{components::ClothSkin, scene::SavedTies};

/// In m. A cloth whose anchor has carried it no further keeps its own transform, to the digit.
const UNMOVED: f32 = 1e-4;

pub(super) struct Placement<'w> {
    pub world: &'w World,
    /// The rotation that each bone of a chain has in its animation. A swung one would load as the pose to return to.
    pub animated: EntityHashMap<Quat>,
}

impl Placement<'_> {
    fn parent_of(&self, entity: Entity) -> Option<Entity> {
        self.world.get(entity).map(ChildOf::parent)
    }

    fn local(&self, entity: Entity) -> Option<Transform> {
        let own = *self.world.get::<Transform>(entity)?;
        Some(self.animated.get(&entity).map_or(own, |&it| own.with_rotation(it)))
    }

    fn global(&self, entity: Entity) -> Option<GlobalTransform> {
        // Bevy does not propagate to disabled entities.
        let is_stale = std::iter::successors(Some(entity), |&it| self.parent_of(it))
            .any(|it| self.animated.contains_key(&it) || self.world.get::<Disabled>(it).is_some());
        match self.local(entity).filter(|_| is_stale) {
            Some(local) => Some(self.global_of_parent(entity) * local),
            None => self.world.get(entity).copied(),
        }
    }

    fn global_of_parent(&self, entity: Entity) -> GlobalTransform {
        self.parent_of(entity).and_then(|it| self.global(it)).unwrap_or_default()
    }

    /// A cloth's entity stays behind when its anchor moves, and would be tied to it wrongly on loading. This
    /// gives the pose to start it in, and its ties to the anchors that would hold it elsewhere.
    pub fn held_pose(&self, cloth: EntityRef) -> Option<(Affine3A, SavedTies)> {
        let holds =
            holds_of(cloth).filter(|_| ClothSkin::newest(cloth.get(), cloth.get()).is_none())?;
        let pose_by = |&(anchor, from_local): &(Option<Entity>, DAffine3)| {
            let anchor = anchor.map_or(Some(default()), |it| self.global(it))?;
            Some((anchor.affine().as_daffine3() * from_local).as_affine3a())
                .filter(|it| it.inverse().is_finite())
        };
        let on_world = holds.iter().filter(|it| it.0.is_none());
        let pose = on_world.chain(&holds).find_map(pose_by)?;
        let apart =
            holds.iter().filter(|it| pose_by(it).is_some_and(|it| !it.abs_diff_eq(pose, UNMOVED)));
        let (anchors, poses) = apart.filter_map(|it| Some((it.0?, it.1.to_cols_array()))).unzip();
        Some((pose, SavedTies { anchors, poses }))
    }

    /// Each entity's nearest ancestor among `entities`, and its transform from that ancestor.
    pub fn places(&self, entities: &[EntityRef]) -> Vec<(Option<Entity>, Transform)> {
        let pose_of = |entity: &EntityRef| {
            let own = self.global(entity.id()).unwrap_or_default();
            match self.held_pose(*entity).filter(|it| !it.0.abs_diff_eq(own.affine(), UNMOVED)) {
                Some((carried, _)) => (entity.id(), (carried.into(), true)),
                None => (entity.id(), (own, false)),
            }
        };
        let poses: EntityHashMap<(GlobalTransform, bool)> = entities.iter().map(pose_of).collect();
        let place = |entity: Entity| {
            let (pose, is_carried) = poses[&entity];
            let is_frame =
                |it: &Entity| poses.get(it).is_some_and(|it| it.0.affine().inverse().is_finite());
            let mut ancestors =
                std::iter::successors(self.parent_of(entity), |&it| self.parent_of(it));
            let parent = ancestors.find(is_frame);
            let (frame, is_frame_carried) = parent.map_or_else(default, |it| poses[&it]);
            let is_as_it_was =
                !is_carried && !is_frame_carried && self.global_of_parent(entity) == frame;
            let own = self.local(entity).filter(|_| is_as_it_was);
            (parent, own.unwrap_or_else(|| pose.reparented_to(&frame)))
        };
        entities.iter().map(|it| place(it.id())).collect()
    }
}
