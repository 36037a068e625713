//! Describes Avian's dynamic bodies to the cloth, and applies its pushes to them.

use avian3d::{
    math::{AdjustPrecision, AsF32, Quaternion},
    prelude::*,
};
use bevy::{ecs::entity::EntityHashMap, prelude::*};

use super::{
    owners::Owners,
    precision::narrow,
    stacks::{Neighbors, Stack},
    waiting::AwaitsCloth,
};
use crate::{Cloth, ClothBody, ClothCollider, ClothGrab, ClothPush, Pins};

/// In m/s², at a body's centre or 0.1 m from there. A weaker push does not wake a body, which can thus sleep
/// under a light cloth.
const WAKING_ACCELERATION: f32 = 0.3;
/// In m/s²: the same for a pull across gravity by pins or grabs. A ship gathers way so slowly that Avian would put it to sleep.
const WAKING_PULL: f32 = 2e-4;
/// In m and radians. Any shift wakes a body, so less than this is left out.
const LEAST_SHIFT: f32 = 1e-5;

/// On a body that has pins or a grab.
#[derive(Component)]
pub(super) struct Towed;

/// A body takes part while it has pins, a grab or a cloth collider, as it does near a cloth.
pub(super) fn enrol_bodies(
    mut commands: Commands,
    touching: Query<(Entity, Has<ClothGrab>), Or<(With<ClothGrab>, With<ClothCollider>)>>,
    pins: Query<&Pins, With<Cloth>>,
    owners: Owners,
    bodies: Query<(
        Entity,
        &RigidBody,
        Has<RigidBodyDisabled>,
        Has<AwaitsCloth>,
        Has<ClothBody>,
        Has<Towed>,
    )>,
    mut wanted: Local<EntityHashMap<bool>>,
) {
    wanted.clear();
    let anchors = pins.iter().flat_map(Pins::groups).filter_map(|it| it.1);
    for (entity, tows) in touching.iter().chain(anchors.map(|it| (it, true))) {
        if let Some(body) = owners.body_of(entity) {
            *wanted.entry(body).or_default() |= tows;
        }
    }
    for (entity, kind, is_disabled, is_waiting, is_enrolled, is_towed) in &bodies {
        match (wanted.get(&entity) == Some(&true), is_towed) {
            (true, false) => _ = commands.entity(entity).try_insert(Towed),
            (false, true) => _ = commands.entity(entity).try_remove::<Towed>(),
            _ => {}
        }
        match (
            kind.is_dynamic() && (!is_disabled || is_waiting) && wanted.contains_key(&entity),
            is_enrolled,
        ) {
            (true, false) => {
                _ = commands
                    .entity(entity)
                    .try_insert((ClothBody::new(f32::INFINITY), Stack::default()))
            }
            (false, true) => {
                _ = commands.entity(entity).try_remove::<(ClothBody, ClothPush, Stack)>()
            }
            _ => {}
        }
    }
}

/// One for each of the world's axes along which a body can travel, and about which it can turn.
fn free_axes(locked: LockedAxes) -> [Vec3; 2] {
    let locks = [
        [
            locked.is_translation_x_locked(),
            locked.is_translation_y_locked(),
            locked.is_translation_z_locked(),
        ],
        [
            locked.is_rotation_x_locked(),
            locked.is_rotation_y_locked(),
            locked.is_rotation_z_locked(),
        ],
    ];
    locks.map(|it| Vec3::from(it.map(|it| f32::from(!it))))
}

pub(super) fn describe_bodies(
    mut bodies: Query<(
        Entity,
        &mut ClothBody,
        (&ComputedMass, &ComputedAngularInertia, &ComputedCenterOfMass),
        (&Rotation, Option<&LockedAxes>, Option<&Stack>),
        Has<RigidBodyDisabled>,
    )>,
    neighbors: Neighbors,
    time: Res<Time<Physics>>,
) {
    for (entity, mut body, (mass, inertia, center), (rotation, locked, stack), is_disabled) in
        &mut bodies
    {
        let locked = if is_disabled || time.is_paused() || time.relative_speed() == 0.0 {
            LockedAxes::ALL_LOCKED
        } else {
            locked.copied().unwrap_or_default()
        };
        let [travel, turning] = free_axes(locked);
        let turning = Mat3::from_diagonal(turning);
        let (mut inverse_mass, mut inverse_inertia) =
            (narrow(mass.inverse()), inertia.rotated(rotation.0).inverse().to_mat3().f32());
        body.center_of_mass = center.0.f32();
        let stack = stack.filter(|it| !it.members.is_empty());
        if let Some(stack) = stack {
            (inverse_mass, inverse_inertia) = (stack.mass().recip(), stack.inertia().inverse());
            body.center_of_mass -= rotation.0.f32().inverse() * stack.members[0].arm;
        }
        body.inverse_mass = travel * inverse_mass;
        body.inverse_inertia = turning * inverse_inertia * turning;
        body.is_hindered = stack.is_none() && neighbors.of(entity).next().is_some();
    }
}

pub(super) fn accelerate_bodies(
    mut pushed: Query<(Entity, &ClothPush, Option<&mut Stack>, Has<Towed>)>,
    mut forces: Query<Forces>,
    gravity: Res<Gravity>,
) {
    let down = gravity.0.f32().normalize_or_zero();
    for (body, push, stack, is_towed) in &mut pushed {
        let across = push.acceleration - down * down.dot(push.acceleration);
        let wakes = (is_towed && across.length() > WAKING_PULL)
            || push.acceleration.length().max(0.1 * push.angular_acceleration.length())
                > WAKING_ACCELERATION;
        let shares = stack.map_or_else(Vec::new, |mut it| it.divide(push));
        let alone =
            shares.is_empty().then_some((body, [push.acceleration, push.angular_acceleration]));
        for (entity, accelerations) in shares.into_iter().chain(alone) {
            let (Ok(mut forces), [linear, angular]) =
                (forces.get_mut(entity), accelerations.map(|it| it.adjust_precision()))
            else {
                continue;
            };
            if wakes {
                forces.apply_linear_acceleration(linear);
                forces.apply_angular_acceleration(angular);
            } else {
                forces.non_waking().apply_linear_acceleration(linear);
                forces.non_waking().apply_angular_acceleration(angular);
            }
        }
    }
}

pub(super) fn shift_bodies(
    pushed: Query<(Entity, &ClothPush, Option<&Stack>)>,
    mut bodies: Query<
        (&mut Position, &mut Rotation, &ComputedCenterOfMass, Option<&LockedAxes>),
        Without<Sleeping>,
    >,
) {
    for (body, push, stack) in
        pushed.iter().filter(|it| it.1.shift.length().max(it.1.turn.length()) > LEAST_SHIFT)
    {
        let members = stack.map_or(&[][..], |it| &it.members);
        let alone = members.is_empty().then_some((body, Vec3::ZERO));
        for (entity, arm) in members.iter().map(|it| (it.entity, it.arm)).chain(alone) {
            let Ok((mut position, mut rotation, center, locked)) = bodies.get_mut(entity) else {
                continue;
            };
            let [travel, turning] = free_axes(locked.copied().unwrap_or_default());
            let (shift, turn) = (travel * (push.shift + push.turn.cross(arm)), turning * push.turn);
            let before = rotation.0 * center.0;
            rotation.0 =
                (Quaternion::from_scaled_axis(turn.adjust_precision()) * rotation.0).normalize();
            position.0 += shift.adjust_precision() + before - rotation.0 * center.0;
        }
    }
}
