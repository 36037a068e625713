//! Gives each live cloth the kind of step that its activity asks for, and says what it asks of each.

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData},
    prelude::*,
};
use drape_core::{
    abi::{
        ClothStep, GREATEST_SLOWING, LIVE, MAX_SUBSTEPS, MERGED, PLANNED_STEPS, SETTLING,
        substeps_for_swing,
    },
    bake::SubstepDemand,
};

use super::builder::{FrameBuilder, StepBuilder};
use crate::cloth::{
    components::{ClothActivity, ClothInfo, ClothStats},
    rest::RestData,
    runtime::state::{FrameEntry, Measurement, Progress, SolverCloth, StepNeeds, Waking},
};

/// The steps until a cloth that has woken has planned its own substeps again.
const WAKING_STEPS: u32 = 3 * PLANNED_STEPS as u32 / 2;
/// In m/s: the least speed at which a pin goes to its place.
const GLIDING_SPEED: f32 = 1.0;

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Needy {
    pub entity: Entity,
    pub cloth: &'static SolverCloth,
    rest: &'static RestData,
    pub measurement: &'static Measurement,
    pub entry: &'static mut FrameEntry,
    pub progress: &'static mut Progress,
}

/// A piece that comes off has no tethers, and so needs the substeps of a loose cloth. Each tear renews `ClothInfo`.
pub(super) fn follow_tears(
    mut cloths: Query<&mut RestData, (Changed<ClothInfo>, Allow<Disabled>)>,
) {
    for rest in cloths.iter_mut().filter(|it| !it.baked.is_compact()) {
        let RestData { resolution, baked, .. } = rest.into_inner();
        resolution.follow_tears(baked);
    }
}

pub(super) fn gather_needs(
    mut cloths: Query<(Needy, &mut ClothActivity)>,
    mut builder: ResMut<FrameBuilder>,
    mut stats: ResMut<ClothStats>,
) {
    let (mut awake_particles, mut contacts) = (0, 0.0);
    (stats.searches, stats.search_bytes) = (0, 0);
    for (mut it, mut shown_activity) in cloths.iter_mut().filter(|(it, _)| it.entry.is_live()) {
        let activity = it.entry.activity;
        shown_activity.set_if_neq(activity);
        let was_asleep =
            std::mem::replace(&mut it.progress.activity, activity) == ClothActivity::Asleep;
        it.progress.is_idle = activity <= ClothActivity::Lagging;
        if !activity.takes_steps() {
            it.entry.params.step_kind = 0;
            continue;
        }
        if was_asleep {
            it.progress.waking =
                Waking { steps: WAKING_STEPS, need: it.measurement.state.pace.need };
        }
        let lags = activity == ClothActivity::Lagging;
        it.entry.params.step_kind = if lags { MERGED } else { LIVE };
        builder.has_lagging_cloths |= lags;
        builder.has_live_cloths |= !lags;
        if !builder.ticks.is_empty() {
            it.ask_of_ticks(&mut builder);
            (it.progress.last_step, it.progress.changes) =
                (builder.steps_after(), it.progress.changes + 1);
        }
        awake_particles += it.cloth.particle_count().saturating_sub(it.entry.stopped_particles);
        let summary = &it.measurement.state.summary;
        contacts += summary.contacts;
        stats.searches += summary.searches as u64;
        stats.search_bytes += summary.search_bytes as u64;
    }
    (stats.awake_particles, stats.contacts) = (awake_particles, contacts.round() as u32);
    if builder.has_lagging_cloths {
        builder.merge_ticks();
    }
    let FrameBuilder { ticks, merged, .. } = &mut *builder;
    ticks.iter_mut().chain([merged]).for_each(allow_for_limbs);
}

/// Only the solver knows which cloths a limb is near, so any that follows its load may be.
fn allow_for_limbs(step: &mut StepBuilder) {
    if step.cloths.iter().any(|it| it.least_substeps < it.most_substeps) {
        let swing = step.colliders.iter().fold(0.0, |most, it| it.swing().max(most));
        step.most_substeps = step.most_substeps.max(substeps_for_swing(swing, step.seconds));
    }
}

impl NeedyItem<'_, '_> {
    fn ask_of_ticks(&mut self, builder: &mut FrameBuilder) {
        let seconds = builder.ticks[0].seconds;
        let (own_seconds, lags) =
            (self.entry.demanding_seconds(seconds), self.entry.params.step_kind == MERGED);
        let waking = &mut self.progress.waking;
        let woken = if lags { 1 } else { builder.ticks.len() }.min(waking.steps as usize);
        for needs in &mut self.entry.steps[..woken] {
            needs.demand = needs.demand.max(SubstepDemand::of_substeps(waking.need, own_seconds));
            (waking.steps, needs.has_impulses) = (waking.steps - 1, true);
        }
        // The cloth has taken at most so many steps since it was measured.
        let unmeasured = builder.steps_before.saturating_sub(self.measurement.stamp.step);
        if lags {
            let needs = self.entry.steps.iter().copied().fold(default(), StepNeeds::followed_by);
            self.ask_of(&mut builder.merged, needs, seconds, unmeasured + 1);
            self.entry.params.time_scale /= builder.ticks.len() as f32;
            return;
        }
        for (index, step) in builder.ticks.iter_mut().enumerate() {
            self.ask_of(step, self.entry.steps[index], seconds, unmeasured + index as u64 + 1);
        }
    }

    /// Adds the cloth to a `step` that lasts `seconds` for it, and is at most the `ahead`th since it was measured.
    pub fn ask_of(&mut self, step: &mut StepBuilder, needs: StepNeeds, seconds: f32, ahead: u64) {
        let (entry, pace) = (&mut *self.entry, &self.measurement.state.pace);
        if let Some(links) = self.rest.resolution.links {
            let (demand, sweeps) = links.demand(entry.load, entry.params.mass_scale);
            (entry.demand, entry.params.link_sweeps) = (entry.demand.max(demand), sweeps);
        }
        let density = self.cloth.packed.own_density.unwrap_or(entry.fabric.density);
        let (weight, own_seconds) = (
            self.rest.resolution.weight_demand(entry.fabric.bending / density),
            entry.demanding_seconds(seconds),
        );
        let params = &mut entry.params;
        params.step_index = step.cloths.len() as u32;
        params.weight_substeps = weight.substeps(own_seconds);
        params.first_substeps = weight.max(entry.first_demand).substeps(own_seconds);
        params.greatest_substeps = SubstepDemand::GREATEST.substeps(own_seconds);

        let demand = entry.demand.max(needs.demand);
        let is_unplanned = params.has_surface() || params.step_kind == SETTLING;
        let fixed =
            entry.substeps.or(is_unplanned.then(|| demand.max(weight).substeps(own_seconds)));
        let least_substeps =
            fixed.unwrap_or(demand.substeps(own_seconds)).div_ceil(params.plan_divisor);
        let asked = ClothStep {
            space_acceleration: needs.space.acceleration,
            space_velocity: needs.space.velocity,
            padding: 0,
            least_substeps,
            most_substeps: if fixed.is_some() { least_substeps } else { MAX_SUBSTEPS },
            most_slowing: if fixed.is_some() || needs.has_impulses {
                1.0
            } else {
                GREATEST_SLOWING
            },
            travel: needs.travel().max(entry.wind_speed * params.time_scale * seconds),
            pin_stride: needs.anchor_travel + GLIDING_SPEED * step.seconds,
        };
        step.cloths.push(asked);
        let most = asked.substeps(pace.most_within(ahead, params), params.plan_divisor);
        step.most_substeps = step.most_substeps.max(most);
        let size = self.cloth.packed.at_rest.largest_size.max(entry.fabric.thickness);
        step.largest_size = step.largest_size.max(size);
        step.work += entry.expected_work(pace, seconds) / entry.params.plan_divisor as f32;
    }
}
