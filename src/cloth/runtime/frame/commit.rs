//! Turns the builder into the frame's steps, and has the backend take them.

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    prelude::*,
};
use drape_core::{
    abi::{LIVE, MERGED},
    frame::FrameCloth,
};

use super::builder::{FrameBuilder, StepBuilder};
use crate::cloth::{
    components::{ClothBudget, ClothProblem, ClothProfile, ClothStats, ClothThreads},
    runtime::{
        resources::{ClothClock, Reporter, ValidSettings},
        state::{FrameEntry, Measurement, SolverCloth},
    },
    solver::{Backend, StepContext, StepStamp},
};

/// A tick has a step if any cloth is live. After the last comes the merged step, if any cloth lags.
pub(super) fn commit_ticks(
    mut builder: ResMut<FrameBuilder>,
    mut clock: ResMut<ClothClock>,
    settings: Res<ValidSettings>,
    backend: Res<Backend>,
    mut stats: ResMut<ClothStats>,
    mut reporter: Reporter,
) {
    clock.now = StepStamp { changes: clock.now.changes, ..builder.end_of_ticks(clock.now) };
    clock.pending.clear();
    let FrameBuilder { frame, ticks, merged, .. } = &mut *builder;
    if let Some(longest) = ticks.iter().map(StepBuilder::longest_list).max() {
        // The merged step and the one that settles cloths take room too.
        let room = (backend.arenas.buffer_bytes / longest as u64).saturating_sub(2);
        // The CPU's room is more than a browser's 32 bits can count.
        clock.room = usize::try_from(room).ok();
    }
    // The room that the ticks went by was the last frame's.
    let count = ticks.len().min(clock.most_steps());
    if std::mem::take(&mut clock.has_dropped_ticks) || count < ticks.len() {
        reporter.report(None, &ClothProblem::TicksDropped { limit: count as u32 });
    }
    for (index, step) in ticks[..count].iter().enumerate() {
        let steps = [Some((step, LIVE)), (index + 1 == count).then_some((&*merged, MERGED))];
        let steps = steps.map(|it| it.filter(|(step, _)| !step.cloths.is_empty()));
        let inputs = steps.map(|it| it.map(|(step, kind)| step.append_to(frame, kind, &settings)));
        frame.add_tick(inputs.into_iter().flatten());
        frame.work.last_tick = steps.iter().flatten().map(|(step, _)| step.work).sum();
        frame.work.all += frame.work.last_tick;
        stats.substeps = inputs.iter().flatten().map(|it| it.substeps).max().unwrap_or(0);
    }
}

pub(super) fn list_cloths(
    mut cloths: Query<(&SolverCloth, &FrameEntry, &mut Measurement), Allow<Disabled>>,
    mut builder: ResMut<FrameBuilder>,
    mut clock: ResMut<ClothClock>,
) {
    let FrameBuilder { frame, changes, .. } = &mut *builder;
    for (cloth, entry, mut measurement) in &mut cloths {
        frame.teleports.extend(entry.teleport);
        frame.cloths.push(FrameCloth {
            id: cloth.id,
            packed: cloth.packed.clone(),
            placement: cloth.placement(),
            start: cloth.start.clone(),
            params: entry.params,
            stopped: entry.stopped.clone(),
        });
        let is_stepped = matches!(entry.params.step_kind, LIVE | MERGED);
        let travel = entry.settling_travel + if is_stepped { entry.driven_travel() } else { 0.0 };
        if travel > 0.0 || entry.teleport.is_some() {
            clock.now.changes = *changes;
            measurement.add_travel(*changes, travel);
        }
    }
}

#[derive(SystemParam)]
pub(super) struct MachineSettings<'w> {
    threads: Res<'w, ClothThreads>,
    budget: Res<'w, ClothBudget>,
}

pub(super) fn step_solver(
    mut builder: ResMut<FrameBuilder>,
    mut backend: ResMut<Backend>,
    clock: Res<ClothClock>,
    time: Res<Time<Fixed>>,
    MachineSettings { threads, budget }: MachineSettings,
    mut stats: ResMut<ClothStats>,
    mut profile: Option<ResMut<ClothProfile>>,
) {
    let context = StepContext {
        stamp: clock.now,
        blend: clock.blend(&time),
        threads: *threads,
        profile: profile.as_mut().map(|it| &mut it.0),
        is_budgeted: matches!(*budget, ClothBudget::Milliseconds(_)),
        stats: &mut stats,
    };
    if let Some(solver) = &mut backend.solver {
        solver.step(&mut builder.frame, context);
    }
}
