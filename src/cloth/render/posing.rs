//! Finds the poses of the vertices that follow a skin or an anchor and not their cloth.

use bevy::prelude::*;

use super::outputs::Shown;
use crate::cloth::{
    anchors::{Anchors, Ties},
    rest::RestData,
    runtime::{FrameEntry, VertexBinding, precise},
};

/// The joints that only such vertices have are no anchors of the cloth, or a waving hand would keep a coat awake.
pub(super) fn pose_vertices(
    mut cloths: Query<(&VertexBinding, &RestData, &Ties, &Anchors, &FrameEntry, &mut Shown)>,
    joints: Query<&GlobalTransform>,
    mut poses: Local<Vec<bevy::math::DAffine3>>,
) {
    for (binding, rest, ties, anchors, entry, mut shown) in &mut cloths {
        if binding.iter().all(|it| it.drawing.posed_boxes.is_empty()) {
            continue;
        }
        let groups = &anchors.list[..anchors.list.len() - rest.anchor_bindings.joints.len()];
        let of_lost =
            anchors.list[rest.wearer().map_or(0, |it| it.anchor)].now * rest.rest_from_local();
        let of_joints =
            ties.skin_poses(|it| joints.get(it).ok().map(precise).filter(|it| it.is_finite()));
        poses.clear();
        let from_world = entry.space.drawn.inverse();
        poses.extend(of_joints.map(|it| it.map_or(of_lost, |it| from_world * it)));
        poses.extend(groups.iter().map(|it| it.now * rest.rest_from_local()));
        if shown.anchors != *poses {
            std::mem::swap(&mut shown.anchors, &mut poses);
            shown.written = None;
        }
    }
}
