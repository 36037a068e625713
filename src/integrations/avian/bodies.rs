//! Describes Avian's dynamic bodies to the cloth, and applies its pushes to them.

use avian3d::{
    dynamics::solver::joint_graph::JointGraph,
    math::{AdjustPrecision, AsF32, Quaternion},
    prelude::*,
};
use bevy::{ecs::entity::EntityHashSet, prelude::*};

use super::{precision::narrow, waiting::AwaitsCloth};
use crate::{Cloth, ClothBody, ClothCollider, ClothGrab, ClothPush, Pins};

/// In m/s², at a body's centre or 0.1 m from there. A weaker push does not wake a body, which can thus sleep
/// under a light cloth.
const WAKING_ACCELERATION: f32 = 0.3;
/// In m and radians. Any shift wakes a body, so less than this is left out.
const LEAST_SHIFT: f32 = 1e-5;

/// A body takes part while it has pins, a grab or a cloth collider, as it does near a cloth.
pub(super) fn enrol_bodies(
    mut commands: Commands,
    touching: Query<Entity, Or<(With<ClothGrab>, With<ClothCollider>)>>,
    pins: Query<&Pins, With<Cloth>>,
    parents: Query<&ChildOf>,
    bodies: Query<(Entity, &RigidBody, Has<RigidBodyDisabled>, Has<AwaitsCloth>, Has<ClothBody>)>,
    mut wanted: Local<EntityHashSet>,
) {
    wanted.clear();
    let body_of = |entity: Entity| {
        [entity].into_iter().chain(parents.iter_ancestors(entity)).find(|&it| bodies.contains(it))
    };
    let anchors = pins.iter().flat_map(Pins::groups).filter_map(|it| it.1);
    wanted.extend(touching.iter().chain(anchors).filter_map(body_of));
    for (entity, kind, is_disabled, is_waiting, is_enrolled) in &bodies {
        match (
            kind.is_dynamic() && (!is_disabled || is_waiting) && wanted.contains(&entity),
            is_enrolled,
        ) {
            (true, false) => _ = commands.entity(entity).try_insert(ClothBody::new(f32::INFINITY)),
            (false, true) => _ = commands.entity(entity).try_remove::<(ClothBody, ClothPush)>(),
            _ => {}
        }
    }
}

pub(super) fn describe_bodies(
    mut bodies: Query<(
        Entity,
        &mut ClothBody,
        (&ComputedMass, &ComputedAngularInertia, &ComputedCenterOfMass),
        (&Rotation, Option<&LockedAxes>, Option<&RigidBodyColliders>),
        Has<RigidBodyDisabled>,
    )>,
    contacts: Res<ContactGraph>,
    joints: Res<JointGraph>,
    time: Res<Time<Physics>>,
) {
    for (entity, mut body, (mass, inertia, center), (rotation, locked, colliders), is_disabled) in
        &mut bodies
    {
        let locked = if is_disabled || time.is_paused() || time.relative_speed() == 0.0 {
            LockedAxes::ALL_LOCKED
        } else {
            locked.copied().unwrap_or_default()
        };
        let free = |locks: [bool; 3]| Vec3::from(locks.map(|it| f32::from(!it)));
        let travel = free([
            locked.is_translation_x_locked(),
            locked.is_translation_y_locked(),
            locked.is_translation_z_locked(),
        ]);
        let turning = Mat3::from_diagonal(free([
            locked.is_rotation_x_locked(),
            locked.is_rotation_y_locked(),
            locked.is_rotation_z_locked(),
        ]));
        let mut pairs = colliders
            .into_iter()
            .flat_map(RelationshipTarget::iter)
            .flat_map(|it| contacts.contact_pairs_with(it));
        body.inverse_mass = travel * narrow(mass.inverse());
        body.inverse_inertia =
            turning * inertia.rotated(rotation.0).inverse().to_mat3().f32() * turning;
        body.center_of_mass = center.0.f32();
        body.is_hindered = joints.joints_of(entity).next().is_some()
            || pairs.any(|it| it.is_touching() && it.generates_constraints());
    }
}

pub(super) fn accelerate_bodies(mut bodies: Query<(&ClothPush, Forces)>) {
    for (push, mut forces) in &mut bodies {
        let [linear, angular] =
            [push.acceleration, push.angular_acceleration].map(|it| it.adjust_precision());
        if push.acceleration.length().max(0.1 * push.angular_acceleration.length())
            > WAKING_ACCELERATION
        {
            forces.apply_linear_acceleration(linear);
            forces.apply_angular_acceleration(angular);
        } else {
            forces.non_waking().apply_linear_acceleration(linear);
            forces.non_waking().apply_angular_acceleration(angular);
        }
    }
}

pub(super) fn shift_bodies(
    mut bodies: Query<
        (&ClothPush, &mut Position, &mut Rotation, &ComputedCenterOfMass),
        Without<Sleeping>,
    >,
) {
    for (push, mut position, mut rotation, center) in &mut bodies {
        if push.shift.length().max(push.turn.length()) > LEAST_SHIFT {
            let before = rotation.0 * center.0;
            rotation.0 = (Quaternion::from_scaled_axis(push.turn.adjust_precision()) * rotation.0)
                .normalize();
            position.0 += push.shift.adjust_precision() + before - rotation.0 * center.0;
        }
    }
}
