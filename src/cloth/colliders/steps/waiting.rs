//! Holds the new cloths that could fall through a collider whose mesh is being indexed, or start inside it.

use bevy::{math::bounding::IntersectsVolume, prelude::*};

use crate::cloth::runtime::{
    ClothClock, FrameBuilder, FrameEntry, Measurement, Progress, SolverCloth, StartCause,
};

/// Whether a cloth that has moved must wait depends on what holds it, which `activity/` knows.
pub(crate) fn await_meshes(
    mut cloths: Query<(&SolverCloth, &Measurement, &mut FrameEntry, &mut Progress)>,
    builder: Res<FrameBuilder>,
    clock: Res<ClothClock>,
    mut was_waiting: Local<bool>,
) {
    let awaited = &builder.awaited_colliders;
    if !std::mem::replace(&mut *was_waiting, !awaited.is_empty()) && awaited.is_empty() {
        return;
    }
    for (cloth, measurement, mut entry, mut progress) in &mut cloths {
        let at_rest = cloth.packed.at_rest;
        let reach =
            measurement.reach(builder.end_of_ticks(clock.now), at_rest.low.distance(at_rest.high));
        let is_new = !progress.has_moved && entry.start != Some(StartCause::Restored);
        let mut near = awaited.iter().filter(|it| it.bounds().intersects(&reach));
        let must_wait = is_new && near.any(|it| it.filter().touches(entry.params.filter()));
        // Only as it starts is a cloth lifted out of a solid.
        if std::mem::replace(&mut progress.awaits_collider, must_wait) && !must_wait {
            entry.start.get_or_insert(StartCause::Teleported);
        }
    }
}
