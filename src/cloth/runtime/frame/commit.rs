//! Turns the builder into the frame's steps, and has the backend take them.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use drape_core::{
    abi::{DISTANT, Pose, SETTLING, StepInputs},
    frame::FrameCloth,
};

use super::{builder::FrameBuilder, params::SETTLING_DAMPING};
use crate::cloth::{
    components::{ClothProfile, ClothStats, ClothThreads},
    runtime::{
        resources::{ClothClock, ValidSettings},
        state::{FrameEntry, Progress, SETTLING_STEP, SolverCloth},
    },
    solver::{Backend, StepContext},
};

pub(super) fn list_cloths(
    cloths: Query<(&SolverCloth, &FrameEntry), Allow<Disabled>>,
    mut builder: ResMut<FrameBuilder>,
    mut clock: ResMut<ClothClock>,
    backend: Res<Backend>,
) {
    let (frame, mut poses) = (&mut builder.frame, 0);
    for (cloth, entry) in &cloths {
        frame.teleports.extend(entry.teleport);
        frame.cloths.push(FrameCloth {
            id: cloth.id,
            packed: cloth.packed.clone(),
            placement: cloth.placement(),
            start: cloth.start.clone(),
            params: entry.params,
        });
        // Each anchor has up to two poses in a step, and each cloth three fields.
        poses += 2 * u64::from(entry.params.anchor_count) + 3;
    }
    let steps = backend.arenas.buffer_bytes / size_of::<Pose>() as u64 / poses.max(1);
    clock.room = Some(steps.saturating_sub(1) as usize);
}

/// A tick has a step for the live cloths and one for the distant ones, if there are any.
pub(super) fn commit_ticks(
    mut builder: ResMut<FrameBuilder>,
    mut clock: ResMut<ClothClock>,
    settings: Res<ValidSettings>,
    mut stats: ResMut<ClothStats>,
) {
    let FrameBuilder { frame, ticks, live, distant, furthest_teleport, .. } = &mut *builder;
    clock.pending.clear();
    let now = &mut clock.now;
    now.disturb(*furthest_teleport);
    for step in ticks {
        let inputs = step.append_to(frame, &settings);
        let apart = StepInputs { kind: DISTANT, attachment_count: 0, body_count: 0, ..inputs };
        let live = live.map(|needs| step.with_substeps(inputs, needs, &settings));
        let distant = distant.map(|needs| step.with_substeps(apart, needs, &settings));
        (now.step, now.seconds) = (now.step + 1, now.seconds + f64::from(step.seconds));
        now.disturb(step.travel());
        stats.substeps = live.iter().chain(&distant).map(|it| it.substeps).max().unwrap_or(0);
        frame.add_tick(live.into_iter().chain(distant));
    }
}

/// Lets new and reset cloths hang before they run: for as many steps as one of them needs and a frame holds.
pub(super) fn commit_settling(
    mut cloths: Query<(&FrameEntry, &mut Progress)>,
    mut builder: ResMut<FrameBuilder>,
    mut clock: ResMut<ClothClock>,
    settings: Res<ValidSettings>,
) {
    let FrameBuilder { frame, settling, starting, .. } = &mut *builder;
    let inputs = StepInputs { kind: SETTLING, ..settling.append_to(frame, &settings) };
    let inputs = settling.with_substeps(inputs, *starting, &settings);
    let most_steps = |counts: fn(&FrameEntry) -> bool| {
        let settlers = cloths.iter().filter(|(entry, _)| entry.settles && counts(entry));
        settlers.map(|(_, progress)| progress.settling_steps).max().unwrap_or(0)
    };
    let count = most_steps(|_| true).min(frame.steps_at_once(&inputs));
    (0..count).for_each(|_| frame.add_tick([inputs]));

    // Cloths that begin together end together, since cloth that settles does not meet cloth that runs.
    let most_of_new = most_steps(|entry| entry.start.is_some());
    for (entry, mut progress) in cloths.iter_mut().filter(|(entry, _)| entry.settles) {
        let left = if entry.start.is_some() { most_of_new } else { progress.settling_steps };
        progress.settling_steps = left.saturating_sub(count);
    }
    let sinking = settings.gravity.length() / SETTLING_DAMPING * SETTLING_STEP;
    clock.now.disturb(count as f32 * (settling.travel() + sinking));
}

pub(super) fn step_solver(
    mut builder: ResMut<FrameBuilder>,
    mut backend: ResMut<Backend>,
    clock: Res<ClothClock>,
    time: Res<Time<Fixed>>,
    threads: Res<ClothThreads>,
    mut stats: ResMut<ClothStats>,
    mut profile: Option<ResMut<ClothProfile>>,
) {
    let context = StepContext {
        stamp: clock.now,
        blend: clock.blend(&time),
        threads: *threads,
        profile: profile.as_mut().map(|it| &mut it.0),
        stats: &mut stats,
    };
    if let Some(solver) = &mut backend.solver {
        solver.step(&mut builder.frame, context);
    }
}
