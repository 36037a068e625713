//! Gives each live cloth its activity.

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    math::{
        DAffine3,
        bounding::{Aabb3d, BoundingVolume},
    },
    prelude::*,
};
use drape_core::abi::TRIANGLE_REACH;

use super::{
    islands::{IslandBuilder, IslandNode},
    lod::LevelOfDetail,
    sleep::Surroundings,
};
use crate::cloth::{
    anchors::Anchors,
    components::{ClothActivity, ClothSettings, ClothSleep},
    rest::RestData,
    runtime::{
        ClothClock, FrameBuilder, FrameEntry, Measurement, Progress, Reporter, SolverCloth,
        ValidSettings,
    },
    solver::StepStamp,
};

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct LiveCloth {
    cloth: &'static SolverCloth,
    rest: &'static RestData,
    measurement: &'static Measurement,
    entry: &'static mut FrameEntry,
    progress: &'static mut Progress,
    anchors: &'static mut Anchors,
    detail: &'static mut LevelOfDetail,
    surroundings: &'static mut Surroundings,
}

#[derive(SystemParam)]
pub(super) struct CriteriaSources<'w, 's> {
    settings: Res<'w, ValidSettings>,
    sleep: Res<'w, ClothSleep>,
    clock: Res<'w, ClothClock>,
    cameras: Query<'w, 's, (&'static Camera, &'static GlobalTransform), With<Camera3d>>,
}

/// What every cloth of one frame is judged by.
struct Criteria<'a> {
    settings: &'a ClothSettings,
    sleep: ClothSleep,
    cameras: &'a [Vec3A],
    /// The length of the frame's steps in all, and their end.
    seconds: f32,
    until: StepStamp,
}

pub(super) fn choose_activities(
    mut cloths: Query<LiveCloth>,
    mut builder: ResMut<FrameBuilder>,
    CriteriaSources { settings, sleep, clock, cameras }: CriteriaSources,
    mut reporter: Reporter,
    mut islands: Local<IslandBuilder>,
    mut eyes: Local<Vec<Vec3A>>,
) {
    eyes.clear();
    eyes.extend(
        cameras
            .iter()
            .filter(|(camera, _)| camera.is_active)
            .map(|(_, pose)| pose.translation_vec3a()),
    );
    let is_valid = sleep.check().inspect_err(|problem| reporter.report(None, problem)).is_ok();
    let criteria = Criteria {
        settings: &settings,
        sleep: if is_valid { *sleep } else { ClothSleep::NEVER },
        cameras: &eyes,
        seconds: builder.ticks.iter().map(|it| it.seconds).sum(),
        until: builder.end_of_ticks(clock.now),
    };
    islands.nodes.clear();
    // Each pass meets the live cloths in the order of their nodes.
    let is_live = |it: &LiveClothItem| it.entry.is_live();
    islands.nodes.extend(cloths.iter_mut().filter(is_live).map(|mut it| it.node(&criteria)));

    if let Some(step_seconds) = builder.ticks.last().map(|it| it.seconds) {
        islands.survey(&builder, &settings);
        for (mut cloth, node) in cloths.iter_mut().filter(is_live).zip(&mut islands.nodes) {
            cloth.find_least_activity(node, &criteria, step_seconds);
        }
        islands.level();
        islands.drop_idle_attachments(&mut builder);
    }
    for (mut cloth, node) in cloths.iter_mut().filter(is_live).zip(&islands.nodes) {
        cloth.entry.activity = node.activity;
        if node.activity == ClothActivity::Unseen {
            cloth.anchors.stay_behind();
        }
    }
}

impl LiveClothItem<'_, '_> {
    fn node(&mut self, criteria: &Criteria) -> IslandNode {
        let (settings, measurement) = (criteria.settings, self.measurement);
        let (FrameEntry { params, fabric, kicks, .. }, summary) =
            (&*self.entry, measurement.state.summary);
        let margin = TRIANGLE_REACH * summary.largest_size.max(fabric.thickness);
        let world_box = |at: StepStamp| {
            let bounds = measurement.bounds(at, settings.gravity, margin, DAffine3::IDENTITY);
            Aabb3d { min: bounds.min(), max: bounds.max() }
        };
        let (is_kicked, has_moving_anchors) = (!kicks.is_empty(), self.anchors.are_moving());
        let is_calm = summary.top_speed < criteria.sleep.speed && !is_kicked && !has_moving_anchors;
        let is_known = is_calm && self.progress.calm_since <= measurement.stamp.step as i64;
        let measured = world_box(measurement.stamp);
        let was_distant = self.progress.activity == ClothActivity::Distant;
        let mut node = IslandNode {
            slot: self.cloth.slot(),
            params: *params,
            measured,
            reach: if is_known { measured } else { world_box(criteria.until).merge(&measured) },
            // Nothing could carry a cloth between two anchors that move.
            may_pause: self.detail.may_pause(criteria.seconds)
                && (self.rest.sole_wearer().is_some() || !has_moving_anchors),
            is_distant: self.detail.is_distant(was_distant, measured, criteria.cameras)
                && params.can_tear == 0
                && !params.has_surface(),
            feels_air: settings.air_density * fabric.drag > 0.0,
            is_calm,
            surroundings: 0,
            is_in_unsteady_wind: false,
            is_sheltered: false,
            is_needed: is_kicked,
            can_sleep: false,
            activity: self.progress.activity,
        };
        if is_calm {
            node.note(&params.without_offsets());
            node.note(&[
                settings.air_density,
                fabric.strength.unwrap_or(0.0),
                settings.substeps.unwrap_or(0) as f32,
            ]);
            node.note(&settings.gravity);
            self.anchors.list.iter().for_each(|it| node.note(&it.world_from_rest.to_cols_array()));
        }
        node
    }

    /// Finds the least that the cloth may do, apart from its island.
    fn find_least_activity(
        &mut self,
        node: &mut IslandNode,
        criteria: &Criteria,
        step_seconds: f32,
    ) {
        let is_unchanged =
            std::mem::replace(&mut self.surroundings.0, node.surroundings) == node.surroundings;
        if !node.is_calm
            || node.is_in_unsteady_wind
            || !is_unchanged
            || self.progress.activity == ClothActivity::Unseen
        {
            self.progress.calm_since = criteria.until.step as i64;
        }
        let calm_steps = self.measurement.stamp.step as i64 - self.progress.calm_since;
        node.can_sleep = calm_steps as f32 * step_seconds >= criteria.sleep.seconds;
        node.activity = match node {
            IslandNode { is_needed: false, may_pause: true, .. } => ClothActivity::Unseen,
            IslandNode { is_needed: false, is_distant: true, .. } => ClothActivity::Distant,
            _ => ClothActivity::Awake,
        };
    }
}
