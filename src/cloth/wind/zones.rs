//! Puts wind zones into each step.

use bevy::prelude::*;
use drape_core::abi::{MOST_ZONES, Zone, split_metres};

use crate::cloth::{
    components::{ClothProblem, WindZone, WindZoneShape},
    runtime::{FrameBuilder, PoseTracker, Reporter},
};

/// Puts the zones into the ticks' steps, or into the step that settles cloths.
pub(super) fn list_zones<const IS_SETTLING: bool>(
    zones: Query<(Entity, &WindZone)>,
    mut tracker: PoseTracker,
    mut builder: ResMut<FrameBuilder>,
    mut reporter: Reporter,
    mut in_order: Local<Vec<Entity>>,
) {
    // The order of a query changes with the components present, and that of a sum shows in the result's last bits.
    in_order.extend(zones.iter().map(|(entity, _)| entity));
    in_order.sort_unstable_by_key(|it| it.index_u32());
    for (index, (entity, zone)) in zones.iter_many(in_order.drain(..)).enumerate() {
        if index >= MOST_ZONES {
            reporter.report(
                Some(entity),
                &ClothProblem::TooMany { what: "wind zones", limit: MOST_ZONES as u32 },
            );
            continue;
        }
        match zone.check().and(tracker.track(entity).ok_or(ClothProblem::InvalidTransform)) {
            Ok(track) => {
                for (step, [_, pose]) in
                    builder.steps_mut(IS_SETTLING).iter_mut().zip(track.spans(IS_SETTLING))
                {
                    step.wind_zones.push(place_zone(zone, pose.compute_transform()));
                }
            }
            Err(problem) => reporter.report(Some(entity), &problem),
        }
    }
}

fn place_zone(zone: &WindZone, pose: Transform) -> Zone {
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
