//! Finds the circles that the game has changed, on all threads, and gives those to the simulation.

use std::{ops::Range, slice::from_ref};

use bevy::prelude::*;
use drape_core::voronoi::{self as core, Body, Disc, Jobs, LARGEST, Shape};

use super::{
    placements::{Ancestry, Placements, Pose, position_of},
    world::CircleWorld,
};
use crate::voronoi::interface::{
    authoring::{CircleBody, CircleLayers, CircleSensor, CircleVelocity, FixedCircle},
    problem::{CircleProblem, check_bounded},
};

/// Masses are held within these, so that impulses fit an `f32`.
const MASSES: [f32; 2] = [1e-20, 1e20];
pub(super) const ROWS_PER_JOB: usize = 4096;

pub(super) type Circles<'w, 's> = Query<
    'w,
    's,
    (
        Entity,
        &'static CircleBody,
        &'static Transform,
        &'static CircleVelocity,
        Option<&'static CircleLayers>,
        Option<&'static ChildOf>,
        Has<FixedCircle>,
        Has<CircleSensor>,
    ),
>;

/// Circles that lie side by side in the ECS.
#[derive(Clone, Copy)]
struct Table<'a> {
    /// Where they start in the order of slots.
    first: usize,
    circles: &'a [CircleBody],
    transforms: &'a [Transform],
    velocities: &'a [CircleVelocity],
    layers: Option<&'a [CircleLayers]>,
    parents: Option<&'a [ChildOf]>,
    is_fixed: bool,
    is_sensor: bool,
}

/// Gives the circles that are at fault.
pub(super) fn read_circles(
    query: &Circles,
    ancestry: &Ancestry,
    world: &mut CircleWorld,
    placements: &mut Placements,
    seconds: f32,
    jobs: Jobs,
) -> Vec<(Entity, CircleProblem)> {
    let CircleWorld { slots, physics, .. } = world;
    let mut tables = Vec::new();
    if let Ok(all) = query.contiguous_iter() {
        for (entities, circles, transforms, velocities, layers, parents, is_fixed, is_sensor) in all
        {
            let first = slots.order().len();
            tables.push(Table {
                first,
                circles,
                transforms,
                velocities,
                layers,
                parents,
                is_fixed,
                is_sensor,
            });
            slots.visit(entities);
        }
    } else {
        // A disabling component in a sparse set leaves Bevy no whole tables to give.
        for (entity, circle, transform, velocity, layers, parent, is_fixed, is_sensor) in query {
            tables.push(Table {
                first: slots.order().len(),
                circles: from_ref(circle),
                transforms: from_ref(transform),
                velocities: from_ref(velocity),
                layers: layers.map(from_ref),
                parents: parent.map(from_ref),
                is_fixed,
                is_sensor,
            });
            slots.visit(&[entity]);
        }
    }
    for siblings in
        tables.iter().filter_map(|it| it.parents).flat_map(|it| it.chunk_by(ChildOf::eq))
    {
        placements.locate(siblings[0].parent(), ancestry);
    }
    physics.circles.grow(slots.count());
    placements.grow(slots.count());

    let order = slots.order();
    let mut changes = vec![Vec::new(); order.len().div_ceil(ROWS_PER_JOB)];
    jobs.each(changes.iter_mut().enumerate(), |(job, changes)| {
        let (start, end) = (job * ROWS_PER_JOB, (job + 1) * ROWS_PER_JOB);
        let first_table = tables.partition_point(|it| it.first + it.circles.len() <= start);
        for table in tables[first_table..].iter().take_while(|it| it.first < end) {
            let rows =
                start.saturating_sub(table.first)..(end - table.first).min(table.circles.len());
            table.find_changes(rows, &order[table.first..], &physics.circles, placements, changes);
        }
    });

    let mut problems = Vec::new();
    for (table, row) in changes.into_iter().flatten() {
        let slot = order[table.first + row];
        let entity = slots.entity(slot);
        if let Err(problem) =
            table.copy(row, slot, entity, &mut physics.circles, placements, seconds)
        {
            problems.push((entity, problem));
            physics.circles.remove(slot);
        }
    }
    problems
}

impl Table<'_> {
    /// Adds the `rows` whose circles the game has changed. It is all that a sleeping pile costs.
    fn find_changes<'a>(
        &'a self,
        rows: Range<usize>,
        slots: &[u32],
        state: &core::Circles,
        placements: &Placements,
        changes: &mut Vec<(&'a Self, usize)>,
    ) {
        for row in rows {
            if !self.is_as_left(row, slots[row], state, placements) {
                changes.push((self, row));
            }
        }
    }

    /// Whether a circle is as the last step left it. This compares values, since a game may bypass change detection,
    /// and since a mere `&mut` must not wake a pile.
    #[inline(always)]
    fn is_as_left(
        &self,
        row: usize,
        slot: u32,
        state: &core::Circles,
        placements: &Placements,
    ) -> bool {
        let Ok(frames) = placements.frames(self.parents.map(|it| &it[row])) else { return false };
        let (slot, circle, transform) = (slot as usize, &self.circles[row], &self.transforms[row]);
        let (body, position, velocity) =
            (&state.bodies[slot], position_of(transform, frames), self.velocities[row]);
        let moves_alike = if self.is_fixed {
            Pose::of(transform, frames).facing == placements.facings[slot]
        } else {
            velocity.linear == body.velocity && velocity.angular == body.rim_speed / circle.radius
        };
        moves_alike
            && body.shape == Shape::Circle
            && (body.is_free(), body.is_sensor) == (!self.is_fixed, self.is_sensor)
            && position == placements.shown(slot)
            && position.abs().max_element() <= LARGEST
            && (circle.radius, circle.mass) == placements.sizes[slot]
            && (circle.restitution, circle.friction) == (body.restitution, body.friction)
            && circle.rolling_resistance == body.rolling_resistance
            && CircleLayers::or_default(self.layers.map(|it| &it[row])) == state.layers[slot]
    }

    fn copy(
        &self,
        row: usize,
        slot: u32,
        entity: Entity,
        state: &mut core::Circles,
        placements: &mut Placements,
        seconds: f32,
    ) -> Result<(), CircleProblem> {
        let (index, circle, velocity) = (slot as usize, self.circles[row], self.velocities[row]);
        circle.check()?;
        let frames = placements.frames(self.parents.map(|it| &it[row])).map_err(Clone::clone)?;
        let pose = Pose::of(&self.transforms[row], frames);
        check_bounded("Transform::translation", pose.position)?;
        velocity.check()?;

        let CircleBody { radius, restitution, friction, rolling_resistance, .. } = circle;
        let (shape, is_sensor) = (Shape::Circle, self.is_sensor);
        let mut body =
            Body { restitution, friction, rolling_resistance, shape, is_sensor, ..default() };
        let (was, last_center) = (state.bodies[index], state.discs[index].center);
        let has_stayed = was.shape == shape && pose.position == placements.shown(index);
        let mut center = if has_stayed { last_center } else { pose.position.as_dvec2() };
        if self.is_fixed {
            let (shift, turn) = placements.replace_pose(index, pose);
            let announced = velocity.linear * seconds;
            if was.shape == shape && !placements.is_jump(entity, shift, 2.0 * radius, announced) {
                // The circle takes its move within the step, and so strikes what is in its way.
                let turn = if was.is_free() { 0.0 } else { turn };
                state.carry(slot, shift, turn, std::mem::replace(&mut center, last_center));
                (body.velocity, body.rim_speed) = (shift / seconds, turn * radius / seconds);
            }
        } else {
            placements.show(index, pose.position);
            (body.velocity, body.rim_speed) = (velocity.linear, velocity.angular * radius);
            body.inverse_mass = circle.mass().clamp(MASSES[0], MASSES[1]).recip();
        }
        placements.sizes[index] = (radius, circle.mass);
        let layers = CircleLayers::or_default(self.layers.map(|it| &it[row]));
        state.set_circle(slot, Disc { center, radius: radius.into() }, body, layers);
        Ok(())
    }
}
