//! Copies circles from their entities into the simulation, and back.

use bevy::{
    ecs::{entity::EntityHashMap, system::SystemParam},
    math::Affine3A,
    prelude::*,
};
use drape_core::voronoi::{Body, Disc, keep_moved};

use super::{
    CircleBody, CircleProblem, CircleVelocity, CircleWorld, FixedCircle,
    problem::{Reporter, check_bounded},
};

/// Masses are held within these, so that impulses fit an `f32`.
const MASSES: [f32; 2] = [1e-20, 1e20];

/// What reading the circles' transforms leaves for writing them.
#[derive(Default)]
pub(super) struct Placements {
    /// Where each slot's `Transform` left it. While the two agree, the circle keeps its `f64` place.
    shown: Vec<Vec2>,
    /// The way to the world from each parent of circles, and back.
    parents: EntityHashMap<Result<[Affine3A; 2], CircleProblem>>,
}

/// The circles, and the ancestors of any entity.
#[derive(SystemParam)]
pub(super) struct Sources<'w, 's> {
    circles: Query<
        'w,
        's,
        (
            Entity,
            &'static CircleBody,
            &'static Transform,
            &'static CircleVelocity,
            Has<FixedCircle>,
            Option<&'static ChildOf>,
        ),
    >,
    ancestry: Ancestry<'w, 's>,
}

type Ancestry<'w, 's> = Query<
    'w,
    's,
    (Option<&'static Transform>, Option<&'static ChildOf>, Has<CircleBody>, Has<FixedCircle>),
>;
pub(super) type Targets<'w, 's> = Query<
    'w,
    's,
    (Entity, &'static mut Transform, &'static mut CircleVelocity, Option<&'static ChildOf>),
    With<CircleBody>,
>;

/// Removing its velocity is a way to stop a circle, and should not make it a ghost.
pub(super) fn restore_velocities(
    mut commands: Commands,
    circles: Query<Entity, (With<CircleBody>, Without<CircleVelocity>)>,
) {
    circles.iter().for_each(|it| _ = commands.entity(it).try_insert(CircleVelocity::default()));
}

pub(super) fn read_circles(
    Sources { circles, ancestry }: Sources,
    CircleWorld { slots, physics, .. }: &mut CircleWorld,
    Placements { shown, parents }: &mut Placements,
    seconds: f32,
    reporter: &mut Reporter,
) {
    slots.start_scan();
    if let Some(moves) = slots.close_gaps() {
        physics.renumber(&moves);
        keep_moved(shown, &moves);
    }
    parents.clear();

    circles.iter().for_each(|(entity, circle, transform, velocity, is_fixed, child_of)| {
        let checked = circle.check().and_then(|()| {
            let position = match child_of {
                None => transform.translation.truncate(),
                Some(&ChildOf(parent)) => {
                    let frames =
                        parents.entry(parent).or_insert_with(|| frames_of(parent, &ancestry));
                    let [to_world, _] = frames.as_ref().map_err(Clone::clone)?;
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

        let (slot, is_new) = slots.visit(entity);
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
        let last_inverse_mass = body.inverse_mass;
        *body = Body { restitution, friction, ..default() };
        if !is_fixed {
            (body.velocity, body.rim_speed) = (velocity.linear, velocity.angular * radius);
            body.inverse_mass = circle.mass().clamp(MASSES[0], MASSES[1]).recip();
            physics.has_lost_weight |= !is_new && body.inverse_mass > 2.0 * last_inverse_mass;
        } else if moved.length() <= 2.0 * radius {
            body.velocity = moved / seconds;
        }
    });

    slots.end_scan();
    for &slot in &slots.vacated {
        (physics.discs[slot as usize], physics.bodies[slot as usize]) = (Disc::ABSENT, default());
    }
}

/// `GlobalTransform` lags behind within a frame, so this multiplies the ancestors' own.
fn frames_of(parent: Entity, ancestry: &Ancestry) -> Result<[Affine3A; 2], CircleProblem> {
    let (mut to_world, mut next) = (Affine3A::IDENTITY, Some(parent));
    while let Some(Ok((Some(transform), child_of, is_circle, is_fixed))) =
        next.map(|it| ancestry.get(it))
    {
        if is_circle && !is_fixed {
            return Err(CircleProblem::InsideCircle);
        }
        (to_world, next) = (transform.compute_affine() * to_world, child_of.map(ChildOf::parent));
    }
    let back = to_world.inverse();
    if back.is_finite() { Ok([to_world, back]) } else { Err(CircleProblem::FlatParent) }
}

pub(super) fn write_circles(
    mut circles: Targets,
    world: &CircleWorld,
    Placements { shown, parents }: &mut Placements,
) {
    let mut visited = 0;
    circles.iter_mut().for_each(|(entity, mut transform, mut velocity, child_of)| {
        let Some(slot) = world.slots.slot_at(visited, entity).map(|it| it as usize) else { return };
        visited += 1;
        let (disc, body) = (&world.physics.discs[slot], &world.physics.bodies[slot]);
        if !body.is_free() {
            return;
        }
        *velocity =
            CircleVelocity { linear: body.velocity, angular: body.rim_speed / disc.radius as f32 };
        let (position, transform) = (disc.center.as_vec2(), &mut *transform);
        match child_of.and_then(|it| parents.get(&it.parent())?.as_ref().ok()) {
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
            transform.rotation = (rotation_by(body.turn) * transform.rotation).normalize();
        }
    });
}

/// Not normalised. Most turns are so small that the tangent's series is exact, and much quicker.
fn rotation_by(angle: f32) -> Quat {
    let half = 0.5 * angle;
    if half.abs() < 0.02 {
        Quat::from_xyzw(0.0, 0.0, half + half.powi(3) / 3.0, 1.0)
    } else {
        Quat::from_rotation_z(angle)
    }
}
