//! A running cloth, as `pacing.rs` sees it in one frame.

use bevy::{
    math::{
        DAffine3,
        bounding::{Aabb3d, BoundingVolume},
    },
    prelude::*,
};
use bytemuck::{Pod, bytes_of};
use drape_core::abi::ClothParams;

use super::{
    ClothActivity, inertia::Inertia, instance::Instance, pace::Allowance, step_inputs::Needs,
};
use crate::cloth::{
    components::{ClothSettings, ClothSleep, Fabric},
    present::Stamp,
};

/// In particle sizes: how far from its particles a cloth can be touched. `near.wgsl` has a like number.
const TOUCHING_SIZES: f32 = 2.5;

#[derive(Clone, Copy)]
pub(super) struct Runner {
    pub entity: Entity,
    /// Its index in `SolverFrame::cloths`.
    pub listed_at: usize,
    pub needs: Needs,
    pub allowance: Allowance,
    /// As it was before this frame's steps.
    pub inertia: Inertia,
    /// Where it can be touched: as last measured, and by the end of this frame.
    pub measured: Aabb3d,
    pub reach: Aabb3d,
    /// It was slow when last measured, and nothing has been found to move it.
    pub is_calm: bool,
    /// The sum of the checksums of all that acts on it, while it is calm.
    pub surroundings: u32,
    /// The wind that reaches it is unsteady.
    pub is_buffeted: bool,
    pub is_sheltered: bool,
    pub feels_air: bool,
    /// An attachment or a body acts on it, and those take part in live steps alone.
    pub is_needed: bool,
    /// It would sleep, were it alone.
    pub is_drowsy: bool,
    pub activity: ClothActivity,
}

impl Runner {
    /// `until` is the end of this frame's steps.
    pub fn new(
        (entity, instance): (Entity, &Instance),
        (params, fabric): (&ClothParams, &Fabric),
        (settings, sleep): (&ClothSettings, &ClothSleep),
        until: Stamp,
    ) -> Self {
        let (measurement, summary) = (&instance.measurement, instance.measurement.state.summary);
        let margin = TOUCHING_SIZES * summary.largest_size.max(fabric.thickness);
        let world_box = |at: Stamp| {
            let bounds = measurement.bounds(at, (settings.gravity, margin), DAffine3::IDENTITY);
            Aabb3d { min: bounds.min(), max: bounds.max() }
        };
        let is_moved = instance.is_kicked || instance.has_moving_anchors();
        let is_calm = summary.top_speed < sleep.speed && !is_moved;
        let is_known = is_calm && instance.pace.calm_since <= measurement.stamp.step as i64;
        let measured = world_box(measurement.stamp);
        let mut runner = Self {
            entity,
            listed_at: instance.listed_at,
            needs: default(),
            allowance: default(),
            inertia: default(),
            measured,
            reach: if is_known { measured } else { world_box(until).merge(&measured) },
            is_calm,
            surroundings: 0,
            is_buffeted: false,
            is_sheltered: false,
            feels_air: settings.air_density * fabric.drag > 0.0,
            is_needed: instance.is_kicked,
            is_drowsy: false,
            activity: instance.pace.activity,
        };
        if is_calm {
            runner.note(&params.apart_from_its_place());
            runner.note(&[
                settings.air_density,
                fabric.strength.unwrap_or(0.0),
                settings.substeps.unwrap_or(0) as f32,
            ]);
            runner.note(&settings.gravity);
            instance.anchors.iter().for_each(|it| runner.note(&it.world_from_rest.to_cols_array()));
        }
        runner
    }

    /// Adds to its surroundings. The order does not matter.
    pub fn note<T: Pod>(&mut self, influence: &T) {
        self.surroundings = self.surroundings.wrapping_add(crc32fast::hash(bytes_of(influence)));
    }
}
