//! Culling bounds for a cloth whose positions the CPU learns a few frames late.

use bevy::{
    camera::primitives::Aabb,
    math::{DAffine3, DVec3, bounding::Aabb3d},
    prelude::*,
};
use drape_core::abi::ClothState;

/// A whip's tip can gain speed faster than anything that drives it.
const SAFETY: f64 = 2.0;

/// A moment of the simulation.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Stamp {
    pub step: u64,
    pub seconds: f64,
    /// The length of the last step's substeps.
    pub substep_seconds: f32,
    /// In m: the sum over all steps of the furthest that the wind, a collider or an anchor moved.
    pub disturbance: f64,
}

impl Stamp {
    /// A distance beyond all reason counts as 10,000 km, or it would spoil the sum for good.
    pub fn disturb(&mut self, metres: f32) {
        self.disturbance += f64::from(metres.min(1e7));
    }
}

/// What was last learnt of where a cloth is.
pub(crate) struct Measurement {
    pub state: ClothState,
    pub stamp: Stamp,
}

impl Measurement {
    /// The measured box, grown by how far the cloth can have gone by `now` and by `margin` metres, in
    /// the entity's space.
    pub fn bounds(
        &self,
        now: Stamp,
        (gravity, margin): (Vec3, f32),
        local_from_world: DAffine3,
    ) -> Aabb {
        let summary = self.state.summary;
        let late = now.seconds - self.stamp.seconds;
        let travel = f64::from(summary.top_speed) * late
            + 0.5 * f64::from(gravity.length()) * late * late
            + (now.disturbance - self.stamp.disturbance);
        let center = self.state.origin.as_dvec3() + summary.low.midpoint(summary.high).as_dvec3();
        let half_size = 0.5 * (summary.high - summary.low).as_dvec3()
            + DVec3::splat(SAFETY * travel + f64::from(margin));
        Aabb {
            center: local_from_world.transform_point3(center).as_vec3a(),
            half_extents: (local_from_world.matrix3.abs() * half_size).as_vec3a(),
        }
    }
}

/// The box along the world's axes around an entity's `bounds`, grown by `margin` metres.
pub(crate) fn world_bounds(bounds: &Aabb, pose: &GlobalTransform, margin: f32) -> Aabb3d {
    let pose = pose.affine();
    Aabb3d::new(
        pose.transform_point3a(bounds.center),
        pose.matrix3.abs() * bounds.half_extents + margin,
    )
}
