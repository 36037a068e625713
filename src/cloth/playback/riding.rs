//! Keeps the recording of a skinned garment on its wearer.

use bevy::{mesh::skinning::SkinnedMeshInverseBindposes, prelude::*};

use super::{clock::Playhead, drawers::Drawer};
use crate::cloth::components::ClothSkin;

/// A skinned mesh lies where its joints put it, whatever its own transform. A recording takes the pose of just the joint
/// that it is relative to.
pub(super) fn ride_joints(
    drawers: Query<(Entity, &Drawer)>,
    players: Query<(&Playhead, &ClothSkin)>,
    mut poses: Query<&mut GlobalTransform>,
    bindposes: Option<Res<Assets<SkinnedMeshInverseBindposes>>>,
) {
    for (entity, drawer) in &drawers {
        let pose_on_joint = || {
            let (playhead, skin) = players.get(drawer.player).ok()?;
            let joint = playhead.recording.joint()?;
            let bindpose = *bindposes.as_ref()?.get(&skin.inverse_bindposes)?.get(joint)?;
            Some(*poses.get(*skin.joints.get(joint)?).ok()? * GlobalTransform::from(bindpose))
        };
        if let Some(pose) = pose_on_joint()
            && let Ok(mut own) = poses.get_mut(entity)
        {
            own.set_if_neq(pose);
        }
    }
}
