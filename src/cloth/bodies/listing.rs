//! Puts the bodies into each step, and has the cloths under them take enough substeps.

use bevy::{
    math::bounding::{Aabb3d, IntersectsVolume},
    prelude::*,
};
use drape_core::{
    abi::{Body, MOST_BODIES, PLANE, ROUNDED_BOX, WORLD_SPACE},
    bake::{EARTH_GRAVITY, SubstepDemand},
    geometry::grown,
};

use super::{
    pins::PullingPins,
    slots::{RigidBodies, center_of},
};
use crate::cloth::{
    colliders::ListedColliders,
    components::{ClothBody, ClothCollider, ClothProblem, ClothPush},
    runtime::{
        ClothClock, FrameBuilder, FrameEntry, Measurement, PoseTracker, Reporter, SolverCloth,
        StepBuilder,
    },
    solver::StepStamp,
};

/// In m. A body nearer to a cloth than this, and than four steps take it, may come to rest on it.
const NEARNESS: f32 = 0.2;
/// In m a step, and in m/s². A body that moves and is pushed by less stands on something else.
const LEAST_SWEEP: f32 = 0.003;
const LEAST_PUSH: f32 = 1.0;
/// In m: the way in which cloth is taken to stop a body, which gives the load of its speed.
const BRAKING_DISTANCE: f32 = 0.5;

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

/// A body that carries a cloth, or that its pins pull on, does not weigh on it by its colliders.
pub(super) fn weigh_bodies_on_cloths(
    mut cloths: Query<(&SolverCloth, &PullingPins, &Measurement, &mut FrameEntry)>,
    bodies: Res<RigidBodies>,
    builder: Res<FrameBuilder>,
    clock: Res<ClothClock>,
) {
    let Some(step) = builder.ticks.last().filter(|_| !bodies.slots.is_empty()) else { return };
    for (cloth, pins, measurement, mut entry) in &mut cloths {
        let mass = cloth.packed.mass * cloth.packed.mass_scale(entry.fabric.density);
        let particle_mass = mass / cloth.particle_count() as f32;
        let (carrier, space) = (entry.params.carrier, entry.space.id);
        let bounds = measurement.likely_box(
            StepStamp { changes: builder.changes, ..clock.now },
            cloth.particle_count(),
        );
        for body in step.bodies.iter().filter(|it| it.slot != carrier && !pins.pull_on(it.slot)) {
            let Some(stride) = stride_near(body, step, bounds, space) else { continue };
            let speed = stride / step.seconds;
            let load =
                body.mass() * (1.0 + speed * speed / (2.0 * EARTH_GRAVITY * BRAKING_DISTANCE));
            entry.add_demand(SubstepDemand::of_weight(load, 2.0 * body.arm * particle_mass));
            entry.load += load;
            entry.steps.iter_mut().for_each(|it| it.has_impulses = true);
        }
    }
}

/// In m: how far a body goes in a step, if it may come to rest on a cloth within these `bounds` of a `space`.
fn stride_near(body: &Body, step: &StepBuilder, bounds: Aabb3d, space: u32) -> Option<f32> {
    let colliders =
        body.parts(&step.body_parts).iter().map(|it| &step.colliders[it.collider as usize]);
    let near = colliders.filter(|it| {
        let is_loose = it.sweep > LEAST_SWEEP || body.acceleration.length() > LEAST_PUSH;
        it.space == space
            && is_loose
            && grown(bounds, NEARNESS + 4.0 * it.sweep).intersects(&it.bounds())
    });
    near.map(|it| it.travel.length()).reduce(f32::max)
}
