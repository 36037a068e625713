//! Writes the circles' transforms and velocities, on all threads. Those of sleeping circles are not marked as changed.

use bevy::{
    ecs::change_detection::{ContiguousMut, Tick},
    prelude::*,
};
use drape_core::voronoi::{Circles, Jobs};

use super::{
    placements::{Placements, position_of},
    read::ROWS_PER_JOB,
    world::CircleWorld,
};
use crate::voronoi::interface::authoring::{CircleBody, CircleVelocity};

pub(super) type Targets<'w, 's> = Query<
    'w,
    's,
    (Entity, &'static mut Transform, &'static mut CircleVelocity, Option<&'static ChildOf>),
    With<CircleBody>,
>;

/// Part of a table's column, with the ticks that change detection reads.
type Column<'a, T> = (&'a mut [T], &'a mut [Tick]);

pub(super) fn write_circles(
    targets: &mut Targets,
    world: &CircleWorld,
    placements: &Placements,
    jobs: Jobs,
) {
    let (state, slots) = (&world.physics.circles, &world.slots);
    let mut position = 0;
    let Ok(tables) = targets.contiguous_iter_mut() else {
        // A disabling component in a sparse set leaves Bevy no whole tables to give.
        for (entity, mut transform, mut velocity, parent) in targets {
            if let Some(slot) = slots.slot(entity).filter(|&it| has_news(it, &velocity, state)) {
                write(slot, &mut transform, &mut velocity, parent, state, placements);
            }
        }
        return;
    };
    let mut tables: Vec<_> = tables
        .map(|(entities, transforms, velocities, parents)| {
            let first = position;
            position += entities.len();
            let (transforms, velocities) = (
                ContiguousMut::bypass_change_detection_split(transforms),
                ContiguousMut::bypass_change_detection_split(velocities),
            );
            (first, entities, transforms, velocities, parents)
        })
        .collect();
    let chunks =
        tables.iter_mut().flat_map(|(first, entities, transforms, velocities, parents)| {
            let (table, now) = ((*first, *entities, *parents), transforms.1.this_run());
            let columns = chunks_of(transforms.0, transforms.1.changed_mut())
                .zip(chunks_of(velocities.0, velocities.1.changed_mut()));
            columns.enumerate().map(move |(job, columns)| (table, job * ROWS_PER_JOB, columns, now))
        });
    jobs.each(chunks, |((first, entities, parents), start, (transforms, velocities), now)| {
        let rows = transforms
            .0
            .iter_mut()
            .zip(transforms.1)
            .zip(velocities.0.iter_mut().zip(velocities.1));
        for (((transform, moved), (velocity, sped)), row) in rows.zip(start..) {
            let slot = slots.slot_at(first + row, entities[row]);
            if let Some(slot) = slot.filter(|&it| has_news(it, velocity, state)) {
                write(slot, transform, velocity, parents.map(|it| &it[row]), state, placements);
                (*moved, *sped) = (now, now);
            }
        }
    });
}

fn chunks_of<'a, T>(
    values: &'a mut [T],
    ticks: &'a mut [Tick],
) -> impl Iterator<Item = Column<'a, T>> {
    values.chunks_mut(ROWS_PER_JOB).zip(ticks.chunks_mut(ROWS_PER_JOB))
}

/// Whether a circle is awake, or has only just stopped.
#[inline]
fn has_news(slot: u32, velocity: &CircleVelocity, state: &Circles) -> bool {
    let body = &state.bodies[slot as usize];
    body.is_awake() || (body.is_asleep() && *velocity != CircleVelocity::default())
}

#[inline]
fn write(
    slot: u32,
    transform: &mut Transform,
    velocity: &mut CircleVelocity,
    parent: Option<&ChildOf>,
    state: &Circles,
    placements: &Placements,
) {
    let slot = slot as usize;
    let (disc, body, turn) = (&state.discs[slot], &state.bodies[slot], state.travels[slot].turn);
    *velocity =
        CircleVelocity { linear: body.velocity, angular: body.rim_speed / disc.radius as f32 };
    let (position, frames) = (disc.center.as_vec2(), placements.frames(parent).unwrap_or_default());
    transform.translation = match frames {
        None => position.extend(transform.translation.z),
        Some([to_world, back]) => back
            .transform_point3(position.extend(to_world.transform_point3(transform.translation).z)),
    };
    placements.show(slot, position_of(transform, frames));
    if turn != 0.0 {
        transform.rotation = (rotation_by(turn) * transform.rotation).normalize();
    }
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
