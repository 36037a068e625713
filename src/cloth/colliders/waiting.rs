//! Holds the cloths that could fall through a collider whose mesh is being indexed.

use bevy::{math::bounding::IntersectsVolume, prelude::*};

use super::listing::ListedColliders;
use crate::cloth::{
    components::ClothLayers,
    runtime::{
        ClothClock, FrameBuilder, FrameEntry, Measurement, Progress, SolverCloth, StartCause,
    },
};

/// A new cloth waits, and so does a loose one. One that hangs from pins and has moved goes on without the collider, since
/// stopping would show more.
pub(super) fn await_meshes(
    mut cloths: Query<(
        &SolverCloth,
        &Measurement,
        Option<&ClothLayers>,
        &mut FrameEntry,
        &mut Progress,
    )>,
    listed: Res<ListedColliders>,
    builder: Res<FrameBuilder>,
    clock: Res<ClothClock>,
    mut was_waiting: Local<bool>,
) {
    if !std::mem::replace(&mut *was_waiting, !listed.awaited.is_empty())
        && listed.awaited.is_empty()
    {
        return;
    }
    for (cloth, measurement, layers, mut entry, mut progress) in &mut cloths {
        let at_rest = cloth.packed.at_rest;
        let reach = measurement
            .world_box(builder.end_of_ticks(clock.now), at_rest.low.distance(at_rest.high));
        let can_fall = !progress.has_moved || !cloth.packed.is_pinned;
        let mut near = listed.awaited.iter().filter(|it| it.bounds().intersects(&reach));
        let must_wait = can_fall && near.any(|it| it.layers.touch(ClothLayers::record(layers)));
        // Only as it starts is a cloth lifted out of a solid.
        if std::mem::replace(&mut progress.awaits_collider, must_wait)
            && !must_wait
            && !progress.has_moved
        {
            entry.start.get_or_insert(StartCause::Teleported);
        }
    }
}
