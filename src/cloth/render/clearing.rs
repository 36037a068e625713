//! Finds the colliders that a cloth could be drawn inside of.
//!
//! Cloth is shown up to a step ago, and a collider where it is now. So the backend sweeps the collider over that last
//! stretch of its way, and shows the cloth pushed aside. The simulation does not change.

use bevy::prelude::*;
use drape_core::{abi::SweptCollider, geometry::BoxTree};

use super::{
    lag::{correction_margin, is_drawn_as_stepped, lead_among},
    outputs::Shown,
};
use crate::cloth::{
    anchors::Anchors,
    colliders::ListedColliders,
    rest::RestData,
    runtime::{ClothClock, FrameEntry, Measurement, Progress, SolverCloth},
};

pub(super) fn find_shown_colliders(
    mut cloths: Query<(
        &SolverCloth,
        &RestData,
        &Anchors,
        &FrameEntry,
        &Measurement,
        &Progress,
        &mut Shown,
    )>,
    listed: Res<ListedColliders>,
    clock: Res<ClothClock>,
    mut index: Local<BoxTree>,
    mut near: Local<Vec<usize>>,
) {
    let lags = |it: &SweptCollider| it.turn != Vec3::ZERO || it.sweep > 0.0;
    let (has_lag, mut is_indexed) = (listed.shown.iter().any(lags), false);
    for (cloth, rest, anchors, entry, measurement, progress, mut shown) in &mut cloths {
        shown.colliders.clear();
        shown.lead = Vec3::ZERO;
        let is_plain = is_drawn_as_stepped(rest, anchors);
        // The animated pose is the artist's, and may lie inside the capsules that were fitted to the body.
        if (is_plain && !has_lag) || !entry.is_live() || anchors.simulated_share < 1.0 {
            continue;
        }
        if !std::mem::replace(&mut is_indexed, true) {
            index.fill(listed.shown.iter().map(SweptCollider::bounds).zip(0..));
        }
        let summary = measurement.state.summary;
        let margin = correction_margin(&cloth.packed, rest, anchors)
            + summary.largest_size.max(entry.params.thickness);
        let until = progress.moving_until(measurement.stamp, clock.now);
        near.clear();
        near.extend(index.overlapping(measurement.reach(until, margin)));
        near.retain(|&it| listed.shown[it].filter().touches(entry.params.filter()));
        // Those that stand still are met too, or cloth would be pushed into them.
        if !is_plain || near.iter().any(|&it| lags(&listed.shown[it])) {
            near.sort_unstable();
            if is_plain && !cloth.packed.is_pinned {
                let velocity = measurement.mean_velocity(cloth.particle_count());
                shown.lead = lead_among(
                    near.iter().map(|&it| (&listed.shown[it], listed.velocities[it])),
                    velocity,
                );
            }
            let with_friction = |it: SweptCollider| SweptCollider {
                friction: it.friction_or(entry.params.friction),
                ..it
            };
            shown.colliders.extend(near.iter().map(|&it| with_friction(listed.shown[it])));
        }
    }
}
