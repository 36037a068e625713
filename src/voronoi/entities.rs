//! Copies circles from their entities into the simulation, and back.

use std::mem::take;

use bevy::{
    ecs::{entity::EntityHashMap, system::SystemParam},
    math::Affine3A,
    platform::collections::HashSet,
    prelude::*,
};

use super::{
    CircleBody, CircleError, CircleProblem, CircleSettings, CircleVelocity, CircleWorld, Disc,
    FixedCircle, physics::Body, problem::check_bounded, roster::keep_moved,
};

/// Masses are held within these, so that impulses fit an `f32`.
const MASSES: [f32; 2] = [1e-20, 1e20];

#[derive(Resource, Default)]
pub(super) struct Placements {
    /// Where each slot's `Transform` left it. While the two agree, the circle keeps its `f64` place.
    shown: Vec<Vec2>,
    /// The way to the world from each parent of circles, and back.
    parents: EntityHashMap<[Affine3A; 2]>,
}

/// Logs and announces each problem once, however many steps it lasts.
#[derive(SystemParam)]
pub(super) struct Reporter<'w, 's> {
    last_step: Local<'s, HashSet<Option<Entity>>>,
    this_step: Local<'s, HashSet<Option<Entity>>>,
    errors: MessageWriter<'w, CircleError>,
    names: Query<'w, 's, &'static Name>,
}

impl Reporter<'_, '_> {
    #[cold]
    fn report(&mut self, entity: Option<Entity>, problem: CircleProblem) {
        self.this_step.insert(entity);
        if !self.last_step.contains(&entity) {
            error!("{}{problem}", crate::naming::subject(entity, &self.names));
            self.errors.write(CircleError { entity, problem });
        }
    }
}

pub(super) fn read_circles(
    (settings, time): (Res<CircleSettings>, Res<Time>),
    (world, placements): (ResMut<CircleWorld>, ResMut<Placements>),
    circles: Query<(
        Entity,
        &CircleBody,
        &Transform,
        &CircleVelocity,
        Has<FixedCircle>,
        Option<&ChildOf>,
    )>,
    ancestry: Query<(Option<&Transform>, Option<&ChildOf>)>,
    mut reporter: Reporter,
) {
    let CircleWorld { roster, physics, settings: valid_settings, .. } = world.into_inner();
    let Placements { shown, parents } = placements.into_inner();
    *reporter.last_step = take(&mut reporter.this_step);
    match settings.check() {
        Ok(()) => *valid_settings = *settings,
        Err(problem) => reporter.report(None, problem),
    }
    roster.start_roll_call();
    if let Some(moves) = roster.close_gaps() {
        physics.renumber(&moves);
        keep_moved(shown, &moves);
    }
    parents.clear();

    circles.iter().for_each(|(entity, circle, transform, velocity, is_fixed, child_of)| {
        let checked = circle.check().and_then(|()| {
            let position = match child_of {
                None => transform.translation.truncate(),
                Some(&ChildOf(parent)) => {
                    let [to_world, back] =
                        parents.entry(parent).or_insert_with(|| frames_of(parent, &ancestry));
                    back.is_finite().then_some(()).ok_or(CircleProblem::FlatParent)?;
                    to_world.transform_point3(transform.translation).truncate()
                }
            };
            check_bounded("Transform::translation", position)?;
            velocity.check().map(|()| position)
        });
        let position = match checked {
            Ok(position) => position,
            Err(problem) => return reporter.report(Some(entity), problem),
        };

        let (slot, is_new) = roster.call(entity);
        let slot = slot as usize;
        if slot >= shown.len() {
            shown.resize(slot + 1, position);
            physics.discs.resize(slot + 1, Disc::ABSENT);
            physics.bodies.resize(slot + 1, Body::default());
        }
        let moved = if is_new { Vec2::ZERO } else { position - shown[slot] };
        let disc = &mut physics.discs[slot];
        if is_new || moved != Vec2::ZERO {
            (disc.center, shown[slot]) = (position.as_dvec2(), position);
        }
        disc.radius = circle.radius.into();
        let CircleBody { restitution, friction, radius, .. } = *circle;
        let body = &mut physics.bodies[slot];
        *body = Body { restitution, friction, ..default() };
        if !is_fixed {
            (body.velocity, body.rim_speed) = (velocity.linear, velocity.angular * radius);
            body.inverse_mass = circle.mass().clamp(MASSES[0], MASSES[1]).recip();
        } else if moved.length() <= 2.0 * radius {
            body.velocity = moved / time.delta_secs();
        }
    });

    roster.end_roll_call();
    for &slot in &roster.left {
        (physics.discs[slot as usize], physics.bodies[slot as usize]) = (Disc::ABSENT, default());
    }
}

/// `GlobalTransform` lags behind within a frame, so this multiplies the ancestors' own.
fn frames_of(
    parent: Entity,
    ancestry: &Query<(Option<&Transform>, Option<&ChildOf>)>,
) -> [Affine3A; 2] {
    let line = std::iter::successors(ancestry.get(parent).ok(), |(_, child_of)| {
        ancestry.get(child_of.as_ref()?.parent()).ok()
    });
    let transforms = line.map_while(|(transform, _)| transform.map(Transform::compute_affine));
    let to_world = transforms.fold(Affine3A::IDENTITY, |below, above| above * below);
    [to_world, to_world.inverse()]
}

pub(super) fn write_circles(
    world: Res<CircleWorld>,
    placements: ResMut<Placements>,
    mut circles: Query<
        (Entity, &mut Transform, &mut CircleVelocity, Option<&ChildOf>),
        With<CircleBody>,
    >,
) {
    let Placements { shown, parents } = placements.into_inner();
    let mut called = 0;
    circles.iter_mut().for_each(|(entity, mut transform, mut velocity, child_of)| {
        let Some(slot) = world.roster.slot_at(called, entity).map(|it| it as usize) else { return };
        called += 1;
        let (disc, body) = (&world.physics.discs[slot], &world.physics.bodies[slot]);
        if !body.is_free() {
            return;
        }
        *velocity =
            CircleVelocity { linear: body.velocity, angular: body.rim_speed / disc.radius as f32 };
        let (position, transform) = (disc.center.as_vec2(), &mut *transform);
        match child_of.and_then(|it| parents.get(&it.parent())) {
            None => {
                (transform.translation, shown[slot]) =
                    (position.extend(transform.translation.z), position)
            }
            Some([to_world, back]) => {
                let depth = to_world.transform_point3(transform.translation).z;
                transform.translation = back.transform_point3(position.extend(depth));
                shown[slot] = to_world.transform_point3(transform.translation).truncate();
            }
        }
        if body.turn != 0.0 {
            transform.rotation =
                (Quat::from_rotation_z(body.turn) * transform.rotation).normalize();
        }
    });
}
