//! Tells users how each cloth is doing.

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData},
    prelude::*,
};

use crate::cloth::{
    components::{ClothProblem, ClothStatus, Fabric},
    runtime::{
        resources::Reporter,
        start::{BuildStage, BuildState},
        state::{FrameEntry, Progress, Warnings},
    },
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
    mut cloths: Query<(&mut ClothStatus, Health, Option<&Progress>), Allow<Disabled>>,
) {
    for (mut status, health, progress) in &mut cloths {
        let is_settled = progress.is_some_and(|it| it.settling_steps == 0 && !it.awaits_collider);
        status.set_if_neq(match (health.failure(), &health.state.stage) {
            (Some(problem), _) => ClothStatus::Failed(problem),
            (None, BuildStage::Loading) => ClothStatus::Loading,
            (None, _) if is_settled => ClothStatus::Running,
            (None, _) => ClothStatus::Building,
        });
    }
}
