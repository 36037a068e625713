//! Puts the bodies into each step.

use bevy::prelude::*;
use drape_core::abi::{Body, MOST_BODIES, PLANE, ROUNDED_BOX, WORLD_SPACE};

use super::slots::{RigidBodies, center_of};
use crate::cloth::{
    colliders::ListedColliders,
    components::{ClothBody, ClothCollider, ClothProblem, ClothPush},
    runtime::{FrameBuilder, PoseTracker, Reporter},
};

pub(super) fn mark_tumbling(
    bodies: Res<RigidBodies>,
    colliders: Query<Entity, With<ClothCollider>>,
    mut tracker: PoseTracker,
) {
    if !bodies.slots.is_empty() {
        let PoseTracker { poses, parents, .. } = &mut tracker;
        let on_bodies = colliders.iter().filter(|&it| bodies.slot_under(it, parents).is_some());
        poses.tumbling.extend(on_bodies.chain(bodies.slots.keys().copied()));
    }
}

pub(super) fn list_bodies(
    mut bodies: ResMut<RigidBodies>,
    masses: Query<(Entity, &ClothBody)>,
    listed: Res<ListedColliders>,
    mut tracker: PoseTracker,
    mut builder: ResMut<FrameBuilder>,
    mut reporter: Reporter,
    mut members: Local<Vec<[u32; 2]>>,
) {
    let mut levers = Vec::new();
    for (entity, body) in &masses {
        if let Err(problem) = body.check() {
            reporter.report(Some(entity), &problem);
        } else if bodies.slots.len() == MOST_BODIES && !bodies.slots.contains_key(&entity) {
            reporter.report(None, &ClothProblem::TooManyBodies { limit: MOST_BODIES as u32 });
        }
    }
    // The slot and the index of each collider that is on a body.
    members.clear();
    let colliders = builder.ticks.first().map_or(&[][..], |step| &step.colliders);
    for ((index, &entity), _) in
        (0..).zip(&listed.entities).zip(colliders).filter(|(_, it)| it.kind != PLANE)
    {
        members.extend(bodies.slot_under(entity, &tracker.parents).map(|slot| [slot, index]));
    }
    members.sort_unstable();
    bodies.retain(|it| {
        masses.get(it.entity).is_ok_and(|(_, body)| body.check().is_ok())
            && tracker.track(it.entity).is_some_and(|it| !it.has_teleported)
    });

    let steps_before = builder.steps_before;
    for (slot, coupling) in (0..).zip(&bodies.couplings) {
        let Some(coupling) = coupling else { continue };
        let Ok((_, mass)) = masses.get(coupling.entity) else { continue };
        let members = &members[members.partition_point(|it| it[0] < slot)..];
        let members = members.iter().take_while(|it| it[0] == slot).map(|it| it[1]);
        for ((index, step), count) in builder.ticks.iter_mut().enumerate().zip(steps_before..) {
            let ClothPush { acceleration, angular_acceleration, shift, turn } =
                coupling.push_of(count);
            let mut body = Body {
                slot,
                id: coupling.id,
                acceleration,
                angular_acceleration,
                shift,
                turn,
                ..Body::new(mass.inverse_mass, mass.inverse_inertia)
            };
            let mut center_in =
                |space: u32| center_of(mass, tracker.track_in(space, coupling.entity), index);
            levers.clear();
            levers.extend(members.clone().map(|member| {
                let collider = &mut step.colliders[member as usize];
                // A body can stretch any cell wider than itself.
                collider.finest_edge_cell *= f32::from(collider.kind != ROUNDED_BOX);
                let (origin, center) = center_in(collider.space);
                (
                    member,
                    (collider.origin.wrapping_sub(origin).as_vec3() - center) + collider.offset,
                )
            }));
            body.attach_colliders(&levers, &mut step.colliders, &mut step.body_parts);
            let (_, center) = center_in(WORLD_SPACE);
            step.bodies.push(body);
            step.body_centers.push(center);
        }
    }
}
