//! The system that takes a step.

use bevy::{ecs::system::SystemParam, prelude::*};
use drape_core::voronoi::{Jobs, Threads};

use super::{
    placements::{Ancestry, Placements},
    read::{Circles, read_circles},
    segments::{Segments, read_segments},
    world::CircleWorld,
    write::{Targets, write_circles},
};
use crate::voronoi::interface::{
    authoring::{CircleBody, CircleVelocity},
    messages::ContactMessages,
    problem::{CircleProblem, Reporter},
    settings::{CircleSettings, CircleThreads},
};

#[derive(SystemParam)]
pub struct Sources<'w, 's> {
    circles: Circles<'w, 's>,
    segments: Segments<'w, 's>,
    ancestry: Ancestry<'w, 's>,
}

/// The bodies' entities, and what ties them to the simulation.
#[derive(SystemParam)]
pub struct Bodies<'w, 's> {
    queries: ParamSet<'w, 's, (Sources<'static, 'static>, Targets<'static, 'static>)>,
    placements: ResMut<'w, Placements>,
    world: ResMut<'w, CircleWorld>,
}

/// Removing its velocity is a way to stop a circle, and should not make it a ghost.
pub fn restore_velocities(
    mut commands: Commands,
    circles: Query<Entity, (With<CircleBody>, Without<CircleVelocity>)>,
) {
    circles.iter().for_each(|it| _ = commands.entity(it).try_insert(CircleVelocity::default()));
}

/// One system, so that no other can see the circles halfway or have its changes overwritten.
pub fn step(
    settings: Res<CircleSettings>,
    most_threads: Res<CircleThreads>,
    time: Res<Time>,
    mut threads: Local<Threads>,
    mut bodies: Bodies,
    mut reporter: Reporter,
    mut messages: ContactMessages,
) {
    reporter.start_step();
    match settings.check() {
        Ok(()) => bodies.world.settings = *settings,
        Err(problem) => reporter.report(None, problem),
    }
    bodies.placements.stepped_at = time.elapsed();
    let (seconds, mut problems) = (time.delta_secs(), Vec::new());
    threads.run(most_threads.count_for(bodies.world.slots.count()), &mut |jobs| {
        problems = bodies.read(seconds, jobs);
        if bodies.world.step(seconds, jobs) {
            let Bodies { queries, placements, world } = &mut bodies;
            let mut targets = queries.p1();
            jobs.both(
                || world.announce_contacts(&mut messages),
                || write_circles(&mut targets, world, placements, jobs),
            );
        }
    });
    problems.into_iter().for_each(|(entity, problem)| reporter.report(Some(entity), problem));
}

impl Bodies<'_, '_> {
    /// Gives the bodies that are at fault.
    fn read(&mut self, seconds: f32, jobs: Jobs) -> Vec<(Entity, CircleProblem)> {
        let (world, placements) = (&mut *self.world, &mut *self.placements);
        let Sources { circles, segments, ancestry } = self.queries.p0();
        world.slots.start_scan();
        if let Some(moves) = world.slots.close_gaps() {
            world.physics.renumber(&moves);
            placements.renumber(&moves);
        }
        placements.start_step();
        let mut problems = read_circles(&circles, &ancestry, world, placements, seconds, jobs);
        problems.extend(read_segments(&segments, &ancestry, world, placements));
        world.slots.end_scan();
        world.slots.vacated.iter().for_each(|&it| world.physics.circles.remove(it));
        problems
    }
}
