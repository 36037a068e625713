//! Gives each live cloth the kind of step that its activity asks for, and sums what each kind needs.

use bevy::{ecs::query::QueryData, prelude::*};
use drape_core::{
    abi::{DISTANT, LIVE, PLANNED_STEPS},
    bake::SubstepDemand,
};

use super::builder::{FrameBuilder, Needs, StepBuilder};
use crate::cloth::{
    components::{ClothActivity, ClothStats},
    rest::RestData,
    runtime::state::{FrameEntry, Measurement, Progress, SolverCloth, Waking},
};

/// The steps until a cloth that has woken has planned its own substeps again.
const WAKING_STEPS: u32 = 3 * PLANNED_STEPS as u32 / 2;

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Needy {
    cloth: &'static SolverCloth,
    rest: &'static RestData,
    measurement: &'static Measurement,
    entry: &'static mut FrameEntry,
    progress: &'static mut Progress,
    activity: &'static mut ClothActivity,
}

pub(super) fn gather_needs(
    mut cloths: Query<Needy>,
    mut builder: ResMut<FrameBuilder>,
    mut stats: ResMut<ClothStats>,
) {
    let (steps_before, steps_after) = (builder.steps_before, builder.steps_after());
    let FrameBuilder { ticks, live, distant, starting, .. } = &mut *builder;
    let (mut awake_particles, mut contacts) = (0, 0.0);
    for mut it in &mut cloths {
        if !it.entry.is_live() {
            if it.entry.is_running {
                starting.add(it.needs());
            }
            continue;
        }
        let activity = it.entry.activity;
        it.activity.set_if_neq(activity);
        let was_asleep =
            std::mem::replace(&mut it.progress.activity, activity) == ClothActivity::Asleep;
        it.progress.is_idle = !activity.takes_steps();
        if it.progress.is_idle {
            it.entry.params.step_kind = 0;
            continue;
        }
        if was_asleep {
            it.progress.waking =
                Waking { steps: WAKING_STEPS, need: it.measurement.state.pace.need };
        }
        let is_distant = activity == ClothActivity::Distant;
        it.entry.params.step_kind = if is_distant { DISTANT } else { LIVE };
        (if is_distant { &mut *distant } else { &mut *live })
            .get_or_insert_default()
            .add(it.needs());
        if !ticks.is_empty() {
            it.ask_of_steps(ticks, steps_before);
            (it.progress.last_step, it.progress.changes) = (steps_after, it.progress.changes + 1);
        }
        awake_particles += it.cloth.particle_count();
        contacts += it.measurement.state.summary.contacts;
    }
    live.iter_mut().for_each(|it| it.add(*starting));
    (stats.awake_particles, stats.contacts) = (awake_particles, contacts.round() as u32);
}

impl NeedyItem<'_, '_> {
    fn needs(&self) -> Needs {
        Needs {
            demand: self.entry.demand,
            largest_size: self.cloth.packed.at_rest.largest_size.max(self.entry.fabric.thickness),
            has_surface: self.entry.params.has_surface(),
            weight_demand: self.rest.resolution.weight_demand(),
        }
    }

    /// Adds the cloth's demands to the frame's `ticks`, and what it can have planned for each.
    fn ask_of_steps(&mut self, ticks: &mut [StepBuilder], steps_before: u64) {
        let FrameEntry { params, step_demands, first_demand, .. } = &mut *self.entry;
        let (weight, seconds) = (self.rest.resolution.weight_demand(), ticks[0].seconds);
        params.weight_substeps = weight.substeps(seconds);
        params.first_substeps = weight.max(*first_demand).substeps(seconds);
        let greatest = SubstepDemand::GREATEST.substeps(seconds);
        // The cloth has taken at most so many steps since it was measured.
        let unmeasured = steps_before.saturating_sub(self.measurement.stamp.step);
        let waking = &mut self.progress.waking;
        for (index, step) in ticks.iter_mut().enumerate() {
            let (demand, plan) = match params.step_kind {
                DISTANT => (&mut step.distant_demand, &mut step.distant_plan),
                _ => (&mut step.live_demand, &mut step.live_plan),
            };
            let own =
                self.measurement.state.pace.bounds(unmeasured + index as u64 + 1, params, greatest);
            *plan = [0, 1].map(|end| plan[end].max(own[end]));
            *demand = demand.max(step_demands.get(index).copied().unwrap_or_default());
            if let Some(left) = waking.steps.checked_sub(1) {
                *demand = demand.max(SubstepDemand::of_substeps(waking.need, seconds));
                (waking.steps, step.has_impulses) = (left, true);
            }
        }
    }
}
