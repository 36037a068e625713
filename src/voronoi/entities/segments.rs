//! Gives the simulation the segments that the game has changed.

use bevy::{math::DVec2, prelude::*};
use drape_core::voronoi::{Circles, Layers, Segment};

use super::{
    placements::{Ancestry, Placements, Pose},
    world::CircleWorld,
};
use crate::voronoi::interface::{
    authoring::{CircleBody, CircleLayers, CircleSensor, FixedSegment},
    problem::{CircleProblem, check_bounded},
};

pub(super) type Segments<'w, 's> = Query<
    'w,
    's,
    (
        Entity,
        &'static FixedSegment,
        &'static Transform,
        Option<&'static CircleLayers>,
        Option<&'static ChildOf>,
        Has<CircleSensor>,
        Has<CircleBody>,
    ),
>;

/// A segment as its entity has it now, in the world.
struct Placed {
    entity: Entity,
    segment: Segment,
    pose: Pose,
    layers: Layers,
    is_sensor: bool,
}

/// Gives the segments that are at fault.
pub(super) fn read_segments(
    query: &Segments,
    ancestry: &Ancestry,
    world: &mut CircleWorld,
    placements: &mut Placements,
) -> Vec<(Entity, CircleProblem)> {
    let (CircleWorld { slots, physics, .. }, mut problems) = (world, Vec::new());
    for (entity, authored, transform, layers, child_of, is_sensor, is_circle) in query {
        if is_circle {
            problems.push((entity, CircleProblem::TwoShapes));
            continue;
        }
        child_of.into_iter().for_each(|it| placements.locate(it.parent(), ancestry));
        match place(authored, transform, child_of, placements) {
            Err(problem) => problems.push((entity, problem)),
            Ok((segment, pose)) => {
                slots.visit(&[entity]);
                physics.circles.grow(slots.count());
                placements.grow(slots.count());
                let placed = Placed {
                    entity,
                    segment,
                    pose,
                    layers: CircleLayers::or_default(layers),
                    is_sensor,
                };
                placed.copy(
                    slots.order()[slots.order().len() - 1],
                    &mut physics.circles,
                    placements,
                );
            }
        }
    }
    problems
}

fn place(
    authored: &FixedSegment,
    transform: &Transform,
    child_of: Option<&ChildOf>,
    placements: &Placements,
) -> Result<(Segment, Pose), CircleProblem> {
    authored.check()?;
    let frames = placements.frames(child_of).map_err(Clone::clone)?;
    let FixedSegment { start, end, radius, restitution, friction } = *authored;
    let ends = [start, end].map(|end| {
        let in_parent = transform.transform_point(end.extend(0.0));
        frames.map_or(in_parent, |it| it[0].transform_point3(in_parent)).truncate()
    });
    ends.into_iter().try_for_each(|it| check_bounded("Transform", it))?;
    let (ends, moves) = (ends.map(|it| it.as_dvec2()), [DVec2::ZERO; 2]);
    Ok((
        Segment { ends, moves, radius: radius.into(), restitution, friction },
        Pose::of(transform, frames),
    ))
}

impl Placed {
    fn copy(self, slot: u32, state: &mut Circles, placements: &mut Placements) {
        let Self { entity, mut segment, pose, layers, is_sensor } = self;
        let (index, last) = (slot as usize, state.segments.get(&slot).copied());
        if last == Some(segment)
            && (state.layers[index], state.bodies[index].is_sensor) == (layers, is_sensor)
        {
            return;
        }
        let (shift, turn) = placements.replace_pose(index, pose);
        if let Some(last) = last {
            let moves = [0, 1].map(|it| segment.ends[it] - last.ends[it]);
            let span = last.ends[0].distance(last.ends[1]) + 2.0 * last.radius;
            if !placements.is_jump(
                entity,
                moves[0].midpoint(moves[1]).as_vec2(),
                span as f32,
                Vec2::ZERO,
            ) {
                segment = Segment { ends: last.ends, moves, ..segment };
                state.carry(slot, shift, turn, pose.position.as_dvec2());
            }
        }
        state.set_segment(slot, segment, is_sensor, layers);
    }
}
