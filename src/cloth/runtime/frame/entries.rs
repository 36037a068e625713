//! Gives each cloth its part in the frame.

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData},
    prelude::*,
};
use drape_core::{
    abi::{LIVE, SETTLING},
    sharing::SharedBytes,
};

use super::{
    builder::FrameBuilder,
    params::{SETTLING_DAMPING, apply_fabric, idle_params},
};
use crate::cloth::{
    components::{ClothActivity, ClothLayers, ClothMotion, ClothStats, Fabric},
    rest::RestData,
    runtime::state::{
        FrameEntry, Progress, SETTLING_STEP, SolverCloth, StartCause, StateReadbacks,
    },
    solver::Backend,
};

/// The steps of settling in which a cloth that has been untangled loses the speed that this gave it.
const CALMING_STEPS: u32 = 15;

pub(super) fn begin_entries(
    mut cloths: Query<(
        &SolverCloth,
        &RestData,
        &mut Progress,
        &mut FrameEntry,
        Option<&Fabric>,
        Option<&ClothLayers>,
        Has<Disabled>,
    )>,
    builder: Res<FrameBuilder>,
    mut stats: ResMut<ClothStats>,
    mut shared: Local<SharedBytes>,
) {
    shared.clear();
    (stats.cloths, stats.particles, stats.pattern_bytes) = (0, 0, 0);
    for (cloth, rest, mut progress, mut entry, fabric, layers, is_disabled) in &mut cloths {
        let entry = &mut *entry;
        entry.fabric = fabric.copied().unwrap_or_default();
        entry.is_running = !is_disabled && entry.fabric.check().is_ok();
        entry.params = idle_params(cloth);
        (entry.params.space, entry.shelter, entry.load) = (entry.space.id, None, 0.0);
        entry.params.layers = ClothLayers::record(layers);
        (entry.start, entry.teleport) = (progress.pending_start.take(), None);
        entry.activity = ClothActivity::Awake;
        (entry.demand, entry.first_demand) = default();
        (entry.wind_speed, entry.nearby_travel, entry.settling_travel, entry.is_struck) = default();
        entry.steps.clear();
        entry.steps.resize(builder.ticks.len(), default());
        entry.kicks.clear();
        stats.pattern_bytes += rest.count_bytes(&mut shared);
        if entry.is_running {
            stats.cloths += 1;
            stats.particles += cloth.particle_count();
        }
    }
    stats.pattern_bytes += shared.total() as u64;
}

/// Gives the cloths that start their steps of settling, and their partners as many.
pub(super) fn count_settling_steps(
    mut cloths: Query<(Entity, &FrameEntry, &mut Progress, Option<&ClothMotion>), Allow<Disabled>>,
    builder: Res<FrameBuilder>,
) {
    for (entity, entry, mut progress, motion) in &mut cloths {
        match entry.start {
            Some(StartCause::New | StartCause::Teleported) => {
                let motion = motion.copied().filter(|it| it.check().is_ok()).unwrap_or_default();
                progress.settling_steps = (motion.settle_seconds / SETTLING_STEP).ceil() as u32;
            }
            // Settling again might only repeat the trouble.
            Some(StartCause::Lost) => progress.settling_steps = 0,
            Some(StartCause::Restored) => (progress.has_moved, progress.settling_steps) = (true, 0),
            None => {}
        }
        if let Some(steps) = builder.untangling_steps.get(&entity) {
            progress.settling_steps = steps + progress.settling_steps.max(CALMING_STEPS);
        }
    }
    let mut has_spread = true;
    while std::mem::take(&mut has_spread) {
        for &partners in &builder.partners {
            let Ok(pair) = cloths.get_many_mut(partners) else { continue };
            let can_share = pair.iter().all(|(_, entry, progress, _)| {
                entry.is_running
                    && !progress.awaits_collider
                    && !matches!(entry.start, Some(StartCause::Lost | StartCause::Restored))
            });
            let [first, second] = pair.each_ref().map(|it| it.2.settling_steps);
            if can_share && first != second {
                pair.into_iter().for_each(|mut it| it.2.settling_steps = first.max(second));
                has_spread = true;
            }
        }
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Candidate {
    cloth: &'static SolverCloth,
    entry: &'static mut FrameEntry,
    progress: &'static mut Progress,
    readbacks: &'static mut StateReadbacks,
}

pub(super) fn assign_roles(
    mut cloths: Query<Candidate, Allow<Disabled>>,
    mut builder: ResMut<FrameBuilder>,
    backend: Res<Backend>,
) {
    let (is_ready, steps_after) = (backend.is_ready(), builder.steps_after());
    for CandidateItem { cloth, mut entry, mut progress, mut readbacks } in &mut cloths {
        let (can_step, is_unsettled) = (entry.is_running && is_ready, progress.settling_steps > 0);
        let must_wait = std::mem::take(&mut progress.awaits_partner)
            || is_unsettled
            || progress.awaits_collider;
        entry.settles = can_step && is_unsettled && !progress.awaits_collider;
        entry.is_held = can_step && must_wait && entry.start.is_none();
        builder.has_settlers |= entry.settles;

        if entry.is_posed() {
            readbacks.latest = None;
            progress.disturb(steps_after);
        }
        if entry.is_live() {
            progress.has_moved |= !builder.ticks.is_empty();
        } else {
            progress.is_idle = !entry.settles;
            if !entry.sits_out() {
                progress.calm_since = steps_after as i64;
            }
        }
        if entry.needs_params() {
            let FrameEntry { params, fabric, settles, .. } = &mut *entry;
            params.step_kind = LIVE;
            apply_fabric(params, fabric, &cloth.packed);
            if *settles {
                (params.step_kind, params.damping) =
                    (SETTLING, params.damping.max(SETTLING_DAMPING));
            }
        }
    }
}
