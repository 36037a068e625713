//! Bounds for a cloth whose positions the main world may learn a few frames late.

use bevy::{
    camera::primitives::Aabb,
    math::{DAffine3, DVec3},
    prelude::*,
};
use drape_core::abi::ClothState;

use crate::cloth::solver::StepStamp;

/// A whip's tip can gain speed faster than anything that drives it.
const SAFETY: f64 = 2.0;

/// What was last learnt of where a cloth is.
#[derive(Component)]
pub(crate) struct Measurement {
    pub state: ClothState,
    pub stamp: StepStamp,
}

impl Measurement {
    /// The measured box, grown by how far the cloth can have gone by `now` and by `margin` metres, in
    /// the space that `local_from_world` leads to.
    pub fn bounds(
        &self,
        now: StepStamp,
        gravity: Vec3,
        margin: f32,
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
