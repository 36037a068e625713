//! Ties a cloth to its anchors and joints, and says where those have it start.

use bevy::{
    ecs::system::SystemParam, math::DAffine3, mesh::skinning::SkinnedMeshInverseBindposes,
    prelude::*,
};

use super::{
    authored::AuthoredItem,
    instance::Tie,
    life::Life,
    poses::{current_pose, precise},
};
use crate::cloth::components::ClothProblem;

#[derive(SystemParam)]
pub(crate) struct Tying<'w, 's> {
    transforms: TransformHelper<'w, 's>,
    bindposes: Option<Res<'w, Assets<SkinnedMeshInverseBindposes>>>,
}

impl Tying<'_, '_> {
    fn pose(&self, entity: Entity) -> Option<DAffine3> {
        current_pose(&self.transforms, entity).as_ref().map(precise)
    }

    pub fn tie(&self, authored: &AuthoredItem, life: &mut Life) {
        let mut earlier = std::mem::take(&mut life.ties);
        if std::mem::replace(&mut life.tied_at, *authored.transform) != *authored.transform {
            earlier.clear();
        }
        life.joints.clear();
        if let Some((bindposes, joints)) = authored.skeleton() {
            let bindposes = self.bindposes.as_ref().and_then(|it| it.get(bindposes));
            life.joints.extend(
                joints.iter().zip(bindposes.into_iter().flat_map(|it| it.iter())).map(
                    |(&joint, pose)| Tie {
                        anchor: Some(joint),
                        anchor_from_local: Some(DAffine3::from_mat4(pose.as_dmat4())),
                    },
                ),
            );
        }
        let own_pose = match authored.skeleton().is_some_and(|it| !it.1.is_empty()) {
            true => self.pose_on_skin(&life.joints),
            false => self.pose(authored.entity),
        };
        life.ties.extend(life.pins.groups().map(|(_, anchor)| {
            // On one of its own joints it sits as it was bound, whatever the pose is now.
            let known = life.joints.iter().chain(&earlier).find(|tie| tie.anchor == anchor);
            let as_now = || Some(self.pose(anchor?)?.inverse() * own_pose?);
            Tie {
                anchor,
                anchor_from_local: known.and_then(|it| it.anchor_from_local).or_else(as_now),
            }
        }));
    }

    fn pose_on(&self, tie: &Tie) -> Option<DAffine3> {
        Some(self.pose(tie.anchor?)? * tie.anchor_from_local?)
    }

    /// A skinned mesh lies where its joints put it, whatever its own transform.
    fn pose_on_skin(&self, joints: &[Tie]) -> Option<DAffine3> {
        joints.iter().filter_map(|it| self.pose_on(it)).find(|pose| pose.inverse().is_finite())
    }

    pub fn starting_pose(&self, entity: Entity, life: &Life) -> Result<DAffine3, ClothProblem> {
        let own_pose = self.pose(entity).ok_or(ClothProblem::InvalidTransform)?;
        // Pins to the world hold where the cloth starts, so that must not follow another group's anchor.
        let is_on_world =
            life.pins.groups().any(|(regions, anchor)| anchor.is_none() && !regions.is_empty());
        let on_anchor = || self.pose_on(life.ties.first().filter(|_| !is_on_world)?);
        Ok(self.pose_on_skin(&life.joints).or_else(on_anchor).unwrap_or(own_pose))
    }
}
