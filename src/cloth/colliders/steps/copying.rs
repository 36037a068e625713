//! Copies into each vehicle's space the colliders that its cloths may meet.

use bevy::{
    math::bounding::{Aabb3d, BoundingVolume, IntersectsVolume},
    prelude::*,
};
use drape_core::{
    abi::{PLANE, ROUNDED_BOX, SHELL, SOLID, SweptCollider},
    frame::Bvhs,
    geometry::{BvhQuery, BvhTraversal},
};

use super::listing::ColliderLister;

pub(crate) fn copy_colliders(mut lister: ColliderLister) {
    let (listed, builder) = (&*lister.listed, &*lister.builder);
    let mut copies = Vec::new();
    for space in lister.tracker.poses.occupied_spaces() {
        for (index, (&entity, shown)) in listed.entities.iter().zip(&listed.shown).enumerate() {
            let is_aboard =
                listed.velocities[index] != Vec3::ZERO && shown.bounds().intersects(&space.bounds);
            // The ground rushes past in the space, and would keep awake all that its box holds.
            let sweeps = || {
                builder
                    .ticks
                    .iter()
                    .map(|it| &it.colliders[index])
                    .filter(|it| it.sweep > 0.0)
                    .chain([shown])
            };
            let is_near =
                |reach: &Aabb3d| sweeps().any(|it| may_touch(it, *reach, &builder.frame.bvhs));
            if is_aboard || space.reaches.iter().any(is_near) {
                copies.push((space.id(), entity));
            }
        }
        copies.extend(listed.awaited.iter().map(|&it| (space.id(), it)));
    }
    copies.iter().for_each(|&(space, entity)| lister.list(entity, space, false));
    lister.listed.copies = copies;
}

/// Whether a collider's sweep may touch anything within `bounds`.
fn may_touch(collider: &SweptCollider, bounds: Aabb3d, bvhs: &Bvhs) -> bool {
    if !collider.bounds().intersects(&bounds) {
        return false;
    }
    let local_from_world = Mat3A::from_quat(Quat::from_array(collider.rotation)).transpose();
    let arm = bounds.center() - collider.origin.as_vec3a() - Vec3A::from(collider.offset);
    let center = local_from_world * arm;
    let travel = collider.travel.length() + collider.turn.length() * arm.length();
    let half_size = local_from_world.abs() * bounds.half_size() + travel;
    match collider.kind {
        PLANE => center.y <= half_size.y,
        ROUNDED_BOX => {
            (center.abs() - half_size).cmple((collider.scale + collider.radius).into()).all()
        }
        SHELL | SOLID => {
            let (_, faces) = BvhTraversal::new(bvhs.at(collider.first_entry), collider.scale);
            let query = BvhQuery { center, half_size, sharpness: Vec2::NEG_ONE };
            BvhTraversal::new(faces, collider.scale).0.next_leaf::<3>(&query).is_some()
        }
        _ => true,
    }
}
