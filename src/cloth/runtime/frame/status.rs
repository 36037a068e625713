//! Tells users how each cloth is doing.

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData},
    prelude::*,
};

use crate::cloth::{
    components::{Cloth, ClothProblem, ClothStatus, Fabric},
    runtime::{
        resources::{ClothClock, Reporter},
        start::{BuildStage, BuildState},
        state::{FrameEntry, Progress, Warnings},
    },
    solver::Backend,
};

/// All that can keep a cloth from running.
#[derive(QueryData)]
pub(super) struct Health {
    state: &'static BuildState,
    fabric: Option<&'static Fabric>,
    entry: Option<&'static FrameEntry>,
}

impl HealthItem<'_, '_> {
    fn failure(&self) -> Option<ClothProblem> {
        match &self.state.stage {
            BuildStage::Failed(problem) => Some(problem.clone()),
            // `begin_entries` has checked the fabric in this frame.
            _ if self.entry.is_some_and(|it| it.is_running) => None,
            _ => self.fabric?.check().err(),
        }
    }
}

pub(super) fn report_problems(
    cloths: Query<(Entity, Health, Option<&Warnings>), Allow<Disabled>>,
    mut reporter: Reporter,
) {
    for (entity, health, warnings) in &cloths {
        let (failure, state) = (health.failure(), health.state);
        let warnings = warnings.iter().flat_map(|it| &it.problems);
        for problem in failure.as_ref().or(state.last_problem.as_ref()).into_iter().chain(warnings)
        {
            reporter.report(Some(entity), problem);
        }
    }
}

pub(super) fn update_statuses(
    mut cloths: Query<
        (&mut ClothStatus, Health, Option<&Progress>, Has<Disabled>),
        Allow<Disabled>,
    >,
    mut clock: ResMut<ClothClock>,
    backend: Res<Backend>,
) {
    clock.awaits_cloth = false;
    for (mut status, health, progress, is_disabled) in &mut cloths {
        let is_settled = progress.is_some_and(|it| it.settling_steps == 0 && !it.awaits_collider);
        status.set_if_neq(match (health.failure(), &health.state.stage) {
            (Some(problem), _) => ClothStatus::Failed(problem),
            (None, BuildStage::Loading) => ClothStatus::Loading,
            (None, _) if is_settled => ClothStatus::Running,
            (None, _) => ClothStatus::Building,
        });
        let is_stalled = *status == ClothStatus::Running && !backend.is_ready();
        clock.awaits_cloth |= !is_disabled && (is_stalled || health.state.is_coming(Some(&status)));
    }
}

/// A physics engine must not take even one tick before the cloth's first frame.
pub(super) fn await_new_cloth(_: On<Add, Cloth>, mut clock: ResMut<ClothClock>) {
    clock.awaits_cloth = true;
}
