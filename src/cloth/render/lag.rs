//! Works out how to draw a cloth where its anchors are by now, though its steps lag up to one behind.

use bevy::{
    math::{DAffine3, DMat3},
    prelude::*,
};
use drape_core::{
    abi::{Pose, SweptCollider},
    frame::PackedCloth,
};

use crate::cloth::{
    anchors::{Anchor, Anchors, furthest_travel},
    rest::RestData,
};

/// As shares of a collider's speed: cloth that slips by under the first is carried by it, and by over the second is not.
const LEAST_SLIP: f32 = 0.2;
const GREATEST_SLIP: f32 = 0.5;

/// Whether a cloth is drawn just as its steps left it.
pub(super) fn is_drawn_as_stepped(rest: &RestData, anchors: &Anchors) -> bool {
    let lags = |it: &Anchor| it.before != it.now || it.world_from_rest != it.now;
    anchors.simulated_share == 1.0
        && !(rest.anchor_bindings.is_held && anchors.list.iter().any(lags))
}

/// Adds `DrawRequest::poses`. The first two are fields that carry the particles with their wearer, from the last step's
/// start and from its end. With guides, each anchor then has what it has moved beyond that, and its pose now.
pub(super) fn push_corrections(
    poses: &mut Vec<Pose>,
    packed: &PackedCloth,
    rest: &RestData,
    anchors: &Anchors,
    blend: f32,
) {
    let mut corrections = [DAffine3::IDENTITY; 2];
    let mut pivot = anchors.list[0].now.translation;
    if let Some(wearer) = rest.sole_wearer() {
        let (anchor, center) = (&anchors.list[wearer.anchor], wearer.center.as_dvec3());
        pivot = anchor.now.transform_point3(center);
        corrections = [anchor.before, anchor.world_from_rest].map(|then| {
            match wearer.turns || anchors.shrunk.is_some() {
                true => anchor.now * then.inverse(),
                false => DAffine3::from_translation(pivot - then.transform_point3(center)),
            }
        });
    }
    poses.extend(corrections.map(|it| {
        Pose::field(pivot, it.transform_point3(pivot) - pivot, it.matrix3 - DMat3::IDENTITY)
    }));
    let blend = f64::from(blend);
    for anchor in anchors.list.iter().filter(|_| !packed.guides.is_empty()) {
        let (start, end) =
            (corrections[0] * anchor.before, corrections[1] * anchor.world_from_rest);
        let left = DAffine3::from_mat3_translation(
            anchor.now.matrix3 - start.matrix3 * (1.0 - blend) - end.matrix3 * blend,
            anchor.now.translation - start.translation.lerp(end.translation, blend),
        );
        poses.extend([left, anchor.now].map(Pose::from));
    }
}

/// In m: how far the corrections can take a cloth from its particles' own box.
pub(super) fn correction_margin(packed: &PackedCloth, rest: &RestData, anchors: &Anchors) -> f32 {
    let held_by = anchors.list.iter().filter(|_| rest.anchor_bindings.is_held);
    let lags = held_by.flat_map(|it| {
        [it.before, it.world_from_rest].map(|then| furthest_travel(packed, then, it.now))
    });
    // A cloth may hang to the far side of its anchor from its rest shape.
    3.0 * lags.fold(0.0, f32::max)
}

/// In m: how far to draw a loose cloth of this mean `velocity` ahead of its steps, so that it stays on a deck that carries it.
/// Each of the `colliders` near it comes with its own velocity.
pub(super) fn lead_among<'a>(
    colliders: impl Iterator<Item = (&'a SweptCollider, Vec3)>,
    velocity: Vec3,
) -> Vec3 {
    let leads = colliders.filter(|it| it.1 != Vec3::ZERO).map(|(collider, own)| {
        let slip = velocity.distance(own) / own.length();
        (((GREATEST_SLIP - slip) / (GREATEST_SLIP - LEAST_SLIP)).clamp(0.0, 1.0), collider.travel)
    });
    leads.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(Vec3::ZERO, |(share, travel)| share * travel)
}
