//! Tells users how each cloth is doing.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use crate::cloth::{
    components::{ClothProblem, ClothStatus, Fabric},
    runtime::{
        resources::Reporter,
        start::{BuildStage, BuildState},
        state::{Progress, Warnings},
    },
};

/// What keeps a cloth from running, if anything does.
fn failure_of(state: &BuildState, fabric: Option<&Fabric>) -> Option<ClothProblem> {
    match &state.stage {
        BuildStage::Failed(problem) => Some(problem.clone()),
        _ => fabric?.check().err(),
    }
}

pub(super) fn report_problems(
    cloths: Query<(Entity, &BuildState, Option<&Fabric>, Option<&Warnings>), Allow<Disabled>>,
    mut reporter: Reporter,
) {
    for (entity, state, fabric, warnings) in &cloths {
        let failure = failure_of(state, fabric);
        let warnings = warnings.iter().flat_map(|it| &it.problems);
        for problem in failure.as_ref().or(state.last_problem.as_ref()).into_iter().chain(warnings)
        {
            reporter.report(Some(entity), problem);
        }
    }
}

pub(super) fn update_statuses(
    mut cloths: Query<
        (&mut ClothStatus, &BuildState, Option<&Fabric>, Option<&Progress>),
        Allow<Disabled>,
    >,
) {
    for (mut status, state, fabric, progress) in &mut cloths {
        let is_settled = progress.is_some_and(|it| it.settling_steps == 0);
        status.set_if_neq(match (failure_of(state, fabric), &state.stage) {
            (Some(problem), _) => ClothStatus::Failed(problem),
            (None, BuildStage::Loading) => ClothStatus::Loading,
            (None, _) if is_settled => ClothStatus::Running,
            (None, _) => ClothStatus::Building,
        });
    }
}
