//! Culling bounds.

use bevy::{
    camera::primitives::Aabb,
    ecs::{entity_disabling::Disabled, query::QueryData},
    prelude::*,
};

use super::{lag::correction_margin, outputs::Shown};
use crate::cloth::{
    activity::LevelOfDetail,
    anchors::Anchors,
    components::ClothProblem,
    rest::RestData,
    runtime::{
        ClothClock, Measurement, Progress, Reporter, SolverCloth, VertexBinding, is_usable, precise,
    },
    solver::StepStamp,
};

#[derive(QueryData)]
pub(super) struct Bounded {
    entity: Entity,
    pose: &'static GlobalTransform,
    cloth: &'static SolverCloth,
    rest: &'static RestData,
    measurement: &'static Measurement,
    progress: &'static Progress,
    anchors: &'static Anchors,
    detail: &'static LevelOfDetail,
    binding: Option<&'static VertexBinding>,
}

pub(super) fn update_bounds(
    mut cloths: Query<(Bounded, &mut Shown, Option<&mut Aabb>), Allow<Disabled>>,
    clock: Res<ClothClock>,
    mut reporter: Reporter,
) {
    for (cloth, mut shown, aabb) in &mut cloths {
        if is_usable(cloth.pose) {
            shown.world_from_local = precise(cloth.pose);
        } else if !cloth.pose.affine().is_finite() {
            // A zero scale is no fault here: it is how games shrink things away.
            reporter.report(Some(cloth.entity), &ClothProblem::InvalidTransform);
        }
        if let Some(mut aabb) = aabb {
            aabb.set_if_neq(cloth.bounds(clock.now, &shown));
        }
    }
}

impl BoundedItem<'_, '_> {
    /// The culling bounds, in the entity's space. They also hold any part of the animated pose that is drawn.
    fn bounds(&self, now: StepStamp, shown: &Shown) -> Aabb {
        let local_from_world = shown.world_from_local.inverse();
        let pushed = shown.colliders.iter().fold(0.0, |most, it| it.sweep.max(most));
        let (packed, measured_at) = (&self.cloth.packed, self.measurement.stamp);
        let offset = self.binding.map_or(0.0, |it| it.drawing.furthest_offset);
        let margin = offset
            + pushed
            + correction_margin(packed, self.rest, self.anchors)
            + self.detail.view_margin;
        let moving_until = self.progress.moving_until(measured_at, now);
        let simulated = self.measurement.bounds(moving_until, margin, local_from_world);
        self.anchors.list.iter().filter(|_| self.anchors.simulated_share < 1.0).fold(
            simulated,
            |bounds, anchor| {
                let posed = packed.at_rest.moved_by((local_from_world * anchor.now).as_affine3a());
                Aabb::from_min_max(
                    posed.low.min(bounds.min().into()),
                    posed.high.max(bounds.max().into()),
                )
            },
        )
    }
}
