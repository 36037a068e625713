//! Gives the systems of the plugin's own schedules one order: by stage, and within a stage as they were added.
//!
//! Bevy's order for systems that no constraint relates shifts with whatever else is in the schedule. Results would then
//! be free to differ between an app with a renderer and its server.

use bevy::{
    ecs::{
        schedule::{ScheduleConfigs, ScheduleLabel, SingleThreadedExecutor},
        system::ScheduleSystem,
    },
    prelude::*,
};

/// A set in one of the plugin's own schedules. Those of one type run in the order of its variants.
pub(crate) trait Stage: SystemSet + Copy + Ord + std::hash::Hash {
    type Schedule: ScheduleLabel + Default;
}

pub(crate) trait AddToStage {
    /// Runs `systems` in order, after those that `stage` already has. Each sees the commands of all before it.
    fn add_to_stage<M>(
        &mut self,
        stage: impl Stage,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) -> &mut Self;
}

impl AddToStage for App {
    fn add_to_stage<M>(
        &mut self,
        stage: impl Stage,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) -> &mut Self {
        add_turn(self, stage, systems.chain())
    }
}

/// The systems of one call to `add_to_stage`.
#[derive(SystemSet, Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Turn<S: Stage> {
    stage: S,
    serial: usize,
}

/// A schedule's turns, in the order that they run.
#[derive(Resource)]
struct Turns<S: Stage>(Vec<Turn<S>>);

/// Adds the schedule of `S`, which runs on the calling thread.
pub(super) fn add_schedule<S: Stage>(app: &mut App) {
    let mut schedule = Schedule::new(S::Schedule::default());
    schedule.set_executor(SingleThreadedExecutor::new());
    app.add_schedule(schedule).insert_resource(Turns::<S>(Vec::new()));
}

fn add_turn<S: Stage>(
    app: &mut App,
    stage: S,
    mut systems: ScheduleConfigs<ScheduleSystem>,
) -> &mut App {
    let turns = &mut app.world_mut().resource_mut::<Turns<S>>().into_inner().0;
    let (earlier, later) = turns.split_at(turns.partition_point(|it| it.stage <= stage));
    if let Some(&previous) = earlier.last() {
        systems = systems.after(previous);
    }
    if let Some(&next) = later.first() {
        systems = systems.before(next);
    }
    let turn = Turn { stage, serial: turns.len() };
    turns.insert(earlier.len(), turn);
    app.add_systems(S::Schedule::default(), systems.in_set(turn).in_set(stage))
}
