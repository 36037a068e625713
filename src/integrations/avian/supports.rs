//! Finds what stands on what, from the shapes alone. Avian has no contacts yet for a new body, and none for one that is held.

use avian3d::{
    collision::collider::contact_query::contact,
    math::{AdjustPrecision, AsF32, Scalar},
    prelude::*,
};
use bevy::{
    ecs::system::SystemParam,
    math::bounding::{Aabb3d, IntersectsVolume},
    prelude::*,
};
use drape_core::geometry::grown;

use super::{owners::Owners, stacks::UPWARD_COSINE};
use crate::cloth::{anchors::Figure, runtime::current_pose};

/// In m: a body that is spawned no higher than this above another stands on it.
const FOOTING: f32 = 0.1;

/// A collider where it is now.
pub(super) struct Solid<'a> {
    /// Its body, or its own entity if it has none.
    pub owner: Entity,
    pub bounds: Aabb3d,
    collider: &'a Collider,
    pose: Transform,
}

#[derive(SystemParam)]
pub(super) struct Solids<'w, 's> {
    colliders:
        Query<'w, 's, (Entity, &'static Collider), (Without<Sensor>, Without<ColliderDisabled>)>,
    figures: Query<'w, 's, Entity, With<Figure>>,
    owners: Owners<'w, 's>,
    transforms: TransformHelper<'w, 's>,
    gravity: Res<'w, Gravity>,
}

impl Solids<'_, '_> {
    pub(super) fn list(&self) -> Vec<Solid<'_>> {
        let solid = |(entity, collider)| {
            let pose = current_pose(&self.transforms, entity)?.compute_transform();
            let own = Collider::aabb(collider, pose.translation.adjust_precision(), pose.rotation);
            Some(Solid {
                owner: self.owners.body_of(entity).unwrap_or(entity),
                bounds: Aabb3d { min: own.min.f32().into(), max: own.max.f32().into() },
                collider,
                pose,
            })
        };
        self.colliders.iter().filter_map(solid).collect()
    }

    /// The bodies that have the capsule of a figure.
    pub(super) fn figures(&self) -> impl Iterator<Item = Entity> {
        self.figures.iter().filter_map(|it| self.owners.body_of(it))
    }

    pub(super) fn stands_on(&self, upper: &Solid, lower: &Solid) -> bool {
        let is_below = || {
            let [from, to] = [lower, upper].map(|it| it.pose.translation.adjust_precision());
            let [turn, own_turn] = [lower, upper].map(|it| it.pose.rotation);
            let reach = Scalar::from(FOOTING);
            let found = contact(lower.collider, from, turn, upper.collider, to, own_turn, reach);
            let up = -self.gravity.0.f32().normalize_or_zero();
            found
                .ok()
                .flatten()
                .is_some_and(|it| (turn * it.local_normal1.f32()).dot(up) > UPWARD_COSINE)
        };
        grown(upper.bounds, FOOTING).intersects(&lower.bounds) && is_below()
    }
}
