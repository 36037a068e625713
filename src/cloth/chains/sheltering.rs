//! Has the limits on a wearer's motion count against the shelter that it is in. Chains step in the world's space.

use bevy::{
    math::{DAffine3, DMat3, DVec3, bounding::Aabb3d},
    prelude::*,
};
use drape_core::{
    abi::{Pose, WORLD_SPACE},
    bake::Wearer,
};

use super::running::Motion;
use crate::cloth::{
    components::ClothMotion,
    runtime::{GREATEST_JOLT, StepBuilder},
};

/// `Inertia::advance` for a wearer that goes between these poses in a `tick`.
pub(super) fn advance_inertia(
    motion: &mut Motion,
    wearer: Wearer,
    [start, end]: [DAffine3; 2],
    limits: &ClothMotion,
    tick: &StepBuilder,
) -> [Pose; 2] {
    let (seconds, place) =
        (f64::from(tick.seconds), start.transform_point3(wearer.center.as_dvec3()).as_vec3());
    let mut velocity = DVec3::ZERO;
    for zone in tick.wind_zones.iter().filter(|it| it.space == WORLD_SPACE && it.shelter > 0.0) {
        let share =
            (zone.depth_of(&Aabb3d::new(place, Vec3::ZERO)) * zone.per_fade + 1.0).clamp(0.0, 1.0);
        let own = zone.velocity + zone.spin.cross(place - zone.origin.as_vec3() - zone.offset);
        velocity = velocity.lerp(own.as_dvec3(), f64::from(share * zone.shelter));
    }
    let end = DAffine3::from_translation(-velocity * seconds) * end;
    let [carried, kick] = motion.inertia.advance(wearer, [start, end], limits, 0.0, tick.seconds);

    // The chains feel the shelter's braking. A change that no vehicle could make, as on entering it, carries them.
    let change = velocity - std::mem::replace(&mut motion.shelter_velocity, velocity);
    match change.length() > f64::from(GREATEST_JOLT) * seconds {
        true => [carried, kick.plus_field(Pose::field(DVec3::ZERO, change, DMat3::ZERO))],
        false => [carried, kick],
    }
}
