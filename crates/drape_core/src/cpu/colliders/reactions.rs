//! Sums what particles do to each rigid body, in fixed point.

use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use bevy_math::prelude::*;

use crate::abi::SweptCollider;

/// What particles did to one body in a substep, in fixed point: the impulse, its moment, and the mass
/// that touched.
#[derive(Default)]
pub(crate) struct Reaction([AtomicI32; 7]);

impl Reaction {
    /// Adds the impulse of particles of `mass` kg, in the body's `unit`. `moment` is about its centre of mass, and over its
    /// arm.
    pub fn add(&self, unit: f32, impulse: Vec3, moment: Vec3, mass: f32) {
        let values = [impulse.x, impulse.y, impulse.z, moment.x, moment.y, moment.z, mass];
        for (sum, value) in self.0.iter().zip(values) {
            sum.fetch_add((value / unit).round() as i32, Relaxed);
        }
    }

    /// The same on a collider, with a `moment` about that collider's own centre.
    pub fn add_on(&self, collider: &SweptCollider, impulse: Vec3, moment: Vec3, mass: f32) {
        let moment = (moment + collider.lever.cross(impulse)) / collider.arm;
        self.add(collider.impulse_unit, impulse, moment, mass);
    }

    /// Empties the sums, and gives them times `unit`.
    pub fn take(&self, unit: f32) -> [f32; 7] {
        self.0.each_ref().map(|it| it.swap(0, Relaxed) as f32 * unit)
    }
}
