//! Puts the bodies into each step, and has the cloths under them take enough substeps.

use bevy::prelude::*;
use drape_core::{
    abi::{Body, ClothState, MOST_BODIES, NONE, PLANE},
    bake::SubstepDemand,
};

use super::slots::RigidBodies;
use crate::cloth::{
    anchors::Anchors,
    colliders::ListedColliders,
    components::{ClothBody, ClothCollider, ClothProblem, ClothPush},
    runtime::{
        FrameBuilder, FrameEntry, Measurement, PoseTracker, Reporter, SolverCloth, StepBuilder,
    },
};

/// In m. A body nearer to a cloth than this, and than four steps take it, may come to rest on it.
const NEARNESS: f32 = 0.2;
/// In m a step, and in m/s². A body that moves and is pushed by less stands on something else.
const LEAST_SWEEP: f32 = 0.003;
const LEAST_PUSH: f32 = 1.0;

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
        let (Ok((_, mass)), Some(track)) =
            (masses.get(coupling.entity), tracker.track(coupling.entity))
        else {
            continue;
        };
        let members = &members[members.partition_point(|it| it[0] < slot)..];
        let members = members.iter().take_while(|it| it[0] == slot).map(|it| it[1]);
        for ((step, pose), count) in builder.ticks.iter_mut().zip(&track.steps).zip(steps_before..)
        {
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
            let center = pose.translation() + pose.rotation().normalize() * mass.center_of_mass;
            body.attach_colliders(
                center,
                members.clone(),
                &mut step.colliders,
                &mut step.body_parts,
            );
            step.bodies.push(body);
            step.body_centers.push(center);
        }
    }
}

/// Also notes the body that carries each cloth, which does not weigh on it.
pub(super) fn weigh_bodies_on_cloths(
    mut cloths: Query<(&SolverCloth, &Anchors, &Measurement, &mut FrameEntry)>,
    bodies: Res<RigidBodies>,
    parents: Query<&ChildOf>,
    builder: Res<FrameBuilder>,
) {
    if bodies.slots.is_empty() {
        return;
    }
    for (cloth, anchors, measurement, mut entry) in &mut cloths {
        let carrier = anchors
            .list
            .iter()
            .find_map(|it| bodies.slot_under(it.entity?, &parents))
            .unwrap_or(NONE);
        entry.params.carrier = carrier;
        let Some(step) = builder.ticks.last() else { continue };
        let mass = cloth.packed.mass * cloth.packed.mass_scale(entry.fabric.density);
        let particle_mass = mass / cloth.particle_count() as f32;
        for body in step
            .bodies
            .iter()
            .filter(|it| it.slot != carrier && may_weigh_on(it, step, &measurement.state))
        {
            entry.add_demand(SubstepDemand::of_weight(body.mass(), 2.0 * body.arm * particle_mass));
            entry.steps.iter_mut().for_each(|it| it.has_impulses = true);
        }
    }
}

/// Whether a body may come to rest on a cloth, by that cloth's last known box.
fn may_weigh_on(body: &Body, step: &StepBuilder, cloth: &ClothState) -> bool {
    let [low, high] = [cloth.summary.low, cloth.summary.high].map(|it| it + cloth.origin.as_vec3());
    let parts = body.parts(&step.body_parts);
    parts.iter().map(|it| &step.colliders[it.collider as usize]).any(|it| {
        let is_loose = it.sweep > LEAST_SWEEP || body.acceleration.length() > LEAST_PUSH;
        is_loose && (it.low - high).max(low - it.high).max_element() <= NEARNESS + 4.0 * it.sweep
    })
}
