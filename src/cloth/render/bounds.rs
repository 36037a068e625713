//! Culling bounds.

use bevy::{
    camera::primitives::Aabb,
    ecs::{entity_disabling::Disabled, query::QueryData},
    math::DAffine3,
    prelude::*,
};

use drape_core::abi::WORLD_SPACE;

use super::{lag::correction_margin, outputs::Shown};
use crate::cloth::{
    activity::LevelOfDetail,
    anchors::Anchors,
    components::ClothProblem,
    rest::RestData,
    runtime::{
        ClothClock, FrameEntry, Measurement, Progress, Reporter, SolverCloth, SpaceView,
        VertexBinding, is_usable, precise,
    },
    solver::StepStamp,
};

#[derive(QueryData)]
pub(super) struct Bounded {
    entity: Entity,
    cloth: &'static SolverCloth,
    rest: &'static RestData,
    measurement: &'static Measurement,
    progress: &'static Progress,
    anchors: &'static Anchors,
    entry: &'static FrameEntry,
    detail: &'static LevelOfDetail,
    binding: Option<&'static VertexBinding>,
}

/// All parts of a cloth get the bounds of the whole, so that it steps while any is in view.
pub(super) fn update_bounds(
    cloths: Query<Bounded, Allow<Disabled>>,
    mut drawers: Query<(&GlobalTransform, &mut Shown, Option<&mut Aabb>), Allow<Disabled>>,
    clock: Res<ClothClock>,
    mut reporter: Reporter,
) {
    for cloth in &cloths {
        let parts = cloth.binding.iter().flat_map(|it| &it[1..]).map(|it| it.entity);
        let entities = std::iter::once(cloth.entity).chain(parts);
        let morphed = drawers.iter_many(entities.clone()).filter_map(|it| it.1.morphed.as_ref());
        let drawings = cloth.binding.iter().flat_map(|it| it.iter()).map(|it| &it.drawing);
        let offset = drawings
            .chain(morphed.map(|it| &it.0))
            .fold(0.0, |most, it| it.furthest_offset.max(most));
        for entity in entities {
            let Ok((pose, mut shown, _)) = drawers.get_mut(entity) else { continue };
            if is_usable(pose) {
                // An entity that rides with its cloth keeps one pose, so that sleeping cloth is not drawn again.
                let SpaceView { id, drawn, rounding, .. } = cloth.entry.space;
                let (last, own) = (shown.world_from_local, drawn.inverse() * precise(pose));
                let is_still = id != WORLD_SPACE
                    && last.matrix3 == own.matrix3
                    && last.translation.abs_diff_eq(own.translation, rounding.into());
                shown.world_from_local = if is_still { last } else { own };
            } else if !pose.affine().is_finite() {
                // A zero scale is no fault here: it is how games shrink things away.
                reporter.report(Some(entity), &ClothProblem::InvalidTransform);
            }
            let local_from_world = shown.world_from_local.inverse();
            let Ok((_, shown, _)) = drawers.get(cloth.entity) else { continue };
            let bounds = cloth.bounds(clock.now, shown, offset, local_from_world);
            if let Ok((.., Some(mut aabb))) = drawers.get_mut(entity) {
                aabb.set_if_neq(bounds);
            }
        }
    }
}

fn union(first: Aabb, [low, high]: [Vec3; 2]) -> Aabb {
    Aabb::from_min_max(low.min(first.min().into()), high.max(first.max().into()))
}

impl BoundedItem<'_, '_> {
    /// The culling bounds, in the space that `local_from_world` leads to. They also hold any part of the animated pose that
    /// is drawn. `offset` is the furthest that a vertex is from the cloth.
    fn bounds(
        &self,
        now: StepStamp,
        shown: &Shown,
        offset: f32,
        local_from_world: DAffine3,
    ) -> Aabb {
        let pushed = shown.colliders.iter().fold(0.0, |most, it| it.sweep.max(most));
        let (packed, measured_at) = (&self.cloth.packed, self.measurement.stamp);
        let margin = offset
            + pushed
            + correction_margin(packed, self.rest, self.anchors)
            + self.detail.view_margin;
        let moving_until = self.progress.moving_until(measured_at, now);
        let simulated = self.measurement.bounds(moving_until, margin, local_from_world);
        let blended =
            self.anchors.list.iter().filter(|_| self.anchors.simulated_share < 1.0).map(|anchor| {
                let posed = packed.at_rest.moved_by((local_from_world * anchor.now).as_affine3a());
                [posed.low, posed.high]
            });
        let boxes =
            self.binding.iter().flat_map(|it| it.iter()).flat_map(|it| &it.drawing.posed_boxes);
        let posed = boxes.filter_map(|&(anchor, [low, high])| {
            let map = (local_from_world * *shown.anchors.get(usize::from(anchor))?).as_affine3a();
            let center = map.transform_point3(low.midpoint(high));
            let half_size = map.matrix3.abs() * (0.5 * (high - low))
                + local_from_world.matrix3.abs().as_mat3() * Vec3::splat(offset);
            Some([center - half_size, center + half_size])
        });
        blended.chain(posed).fold(simulated, union)
    }
}
