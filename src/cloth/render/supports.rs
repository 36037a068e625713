//! Finds the floor and the wall that the curves of a coarse cloth must not dip into.

use bevy::prelude::*;
use drape_core::{
    abi::{PLANE, ROUNDED_BOX, SweptCollider},
    geometry::BoxTree,
};

use super::outputs::Shown;
use crate::cloth::{
    colliders::ListedColliders,
    components::ClothSettings,
    rest::RestData,
    runtime::{ClothClock, FrameEntry, Measurement, Progress},
};

/// A face is a floor if the cosine between its normal and the way up is over this.
const LEVEL_COSINE: f32 = 0.9999;

/// Whatever cloth lies on bears it from below. Of other flat faces, only the nearest counts.
pub(super) fn find_supports(
    mut cloths: Query<(&RestData, &FrameEntry, &Measurement, &Progress, &mut Shown)>,
    listed: Res<ListedColliders>,
    settings: Res<ClothSettings>,
    clock: Res<ClothClock>,
    mut index: Local<BoxTree>,
) {
    let (up, mut is_indexed) = (-settings.gravity.normalize_or_zero(), false);
    for (rest, entry, measurement, progress, mut shown) in &mut cloths {
        if rest.reduction.segments <= 1 || !entry.is_live() {
            continue;
        }
        if !std::mem::replace(&mut is_indexed, true) {
            let flat = listed.shown.iter().zip(0..).filter(|it| has_flat_faces(it.0));
            index.fill(flat.map(|(it, place)| (it.bounds(), place)));
        }
        let until = progress.moving_until(measurement.stamp, clock.now);
        let reach = measurement.reach(until, measurement.state.summary.largest_size);
        let walls = (index.overlapping(reach).map(|it| &listed.shown[it]))
            .filter(|it| it.filter().touches(entry.params.filter()))
            .map(|it| face_towards(it, reach.min.midpoint(reach.max).into()))
            .filter(|&(height, normal)| {
                let is_near = height < 0.5 * normal.abs().dot((reach.max - reach.min).into());
                is_near && normal.dot(up) < LEVEL_COSINE
            });
        shown.supports = [up, walls.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1];
    }
}

/// A sphere and a capsule are boxes too, of no width.
fn has_flat_faces(collider: &SweptCollider) -> bool {
    let has_faces = collider.scale.cmpgt(Vec3::ZERO).bitmask().count_ones() >= 2;
    collider.kind == PLANE || (collider.kind == ROUNDED_BOX && has_faces)
}

/// The height of `point` over the face that it is furthest in front of, in m, and that face's normal.
fn face_towards(collider: &SweptCollider, point: Vec3) -> (f32, Vec3) {
    let rotation = Quat::from_array(collider.rotation);
    let local = rotation.inverse() * (point - collider.origin.as_vec3() - collider.offset);
    if collider.kind == PLANE {
        return (local.y, rotation * Vec3::Y);
    }
    let heights = local.abs() - collider.scale - collider.radius;
    (heights.max_element(), rotation * (Vec3::AXES[heights.max_position()] * local.signum()))
}
