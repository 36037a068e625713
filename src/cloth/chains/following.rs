//! What chains share with the tracking of poses: their wearers' paths, and the colliders on their bones.

use bevy::prelude::*;

use super::{
    bones::BonePoses,
    running::{Roster, Running},
};
use crate::cloth::{
    components::ClothProblem,
    runtime::{FrameBuilder, PoseTracker, Reporter},
};

/// Colliders are swept before chains step. So one on a chain's bone is met where the last frame drew it, and not where the
/// animation has just put it.
pub(super) fn hold_last_poses(mut roster: ResMut<Roster>, mut poses: BonePoses) {
    let skeletons = roster.0.values_mut().filter_map(|it| it.skeleton.as_mut());
    for skeleton in skeletons.filter(|it| !it.own_colliders.is_empty()) {
        poses.write_again(&mut skeleton.bones);
    }
}

pub(super) fn follow_wearers(
    mut roster: ResMut<Roster>,
    mut tracker: PoseTracker,
    transforms: TransformHelper,
    builder: Res<FrameBuilder>,
    mut reporter: Reporter,
) {
    for (&entity, Running { skeleton, path, .. }) in &mut roster.0 {
        let Some(skeleton) = skeleton else { continue };
        let teleports = &tracker.poses.teleports;
        path.teleport = [skeleton.root, entity].iter().find_map(|it| teleports.get(it)).copied();
        path.steps.clear();
        let Some(wearer) = skeleton.wearer else {
            path.steps.resize(builder.ticks.len() + 1, default());
            (path.lag, path.has_jumped) = default();
            continue;
        };
        if let Some(track) = tracker.track(wearer) {
            path.steps.extend(&track.steps);
            (path.lag, path.has_jumped) = (track.lag(), track.has_teleported);
        // A scale of zero is how games hide a character, and no fault.
        } else if !transforms
            .compute_global_transform(wearer)
            .is_ok_and(|it| it.affine().is_finite())
        {
            reporter.report(Some(entity), &ClothProblem::InvalidTransform);
        }
    }
}
