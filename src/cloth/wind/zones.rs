//! Puts wind zones into each step.

use bevy::prelude::*;
use drape_core::abi::{Zone, split_metres};

use crate::cloth::components::{WindZone, WindZoneShape};

pub(crate) fn place_zone(zone: &WindZone, pose: Transform) -> Zone {
    let (half_size, radius) = match zone.shape {
        WindZoneShape::Sphere { radius } => (Vec3::ZERO, radius * pose.scale.abs().max_element()),
        WindZoneShape::Cuboid { size } => (0.5 * size * pose.scale.abs(), 0.0),
    };
    let (origin, offset) = split_metres(pose.translation.as_dvec3());
    Zone {
        rotation: pose.rotation.normalize().to_array(),
        origin,
        shelter: zone.shelter,
        offset,
        per_fade: (zone.fade * pose.scale.abs().min_element()).max(1e-6).recip(),
        half_size,
        radius,
        wind: pose.rotation * (pose.scale.signum() * zone.wind),
        padding: 0,
    }
}
