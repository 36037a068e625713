//! Ties a cloth to its anchors and joints, and says where those have it start.

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    math::DAffine3,
    mesh::skinning::SkinnedMeshInverseBindposes,
    prelude::*,
};

use super::anchor::{Anchor, Anchors};
use crate::cloth::{
    components::{ClothSettings, Pins},
    rest::RestData,
    runtime::{Authored, AuthoredItem, BuildState, SolverCloth, current_pose, precise},
    scene::SavedTies,
};

/// How a cloth sits on one anchor.
#[derive(Clone, Copy)]
pub(crate) struct Tie {
    pub anchor: Option<Entity>,
    /// The cloth's pose in the anchor's space, once both have one.
    pub anchor_from_local: Option<DAffine3>,
}

#[derive(Component, Default)]
pub(crate) struct Ties {
    /// A tie for each group of pins. Ties date from spawning and outlive restarts, because an anchor moves on while the
    /// cloth's own `Transform` stays behind. Moving that `Transform` makes new ones.
    pub groups: Vec<Tie>,
    /// A tie for each joint of the skin.
    joints: Vec<Tie>,
    /// The `Transform` that `groups` were made with. `None` for a cloth that is new.
    tied_at: Option<Transform>,
    /// `StartConditions::up`. It outlives restarts too, or a cape that restarts in a somersault would hang by its hem.
    up: Option<Vec3>,
}

impl Ties {
    /// The map from the mesh to the world by each joint of the skin, if `pose_of` has the joint's.
    pub fn skin_poses(
        &self,
        pose_of: impl Fn(Entity) -> Option<DAffine3>,
    ) -> impl Iterator<Item = Option<DAffine3>> {
        self.joints.iter().map(move |it| Some(pose_of(it.anchor?)? * it.anchor_from_local?))
    }
}

/// The cosine within which a skinned mesh stands upright on one of its axes.
const UPRIGHT_COSINE: f32 = 0.95;

/// The gradient of height in the space of a mesh whose entity is at `own_pose`, and that is held at `pose`.
fn up_in_mesh([own_pose, pose]: [DAffine3; 2], gravity: Vec3, is_skinned: bool) -> Vec3 {
    let up = (-gravity).normalize_or(Vec3::Y).as_dvec3();
    let ups = [pose, own_pose].map(|it| (it.matrix3.transpose() * up).normalize().as_vec3());
    let on_axis = |up: Vec3| {
        Some(Vec3::AXES[up.abs().max_position()] * up.signum())
            .filter(|it| it.dot(up) > UPRIGHT_COSINE)
    };
    // A skin's pose is its first joint's, which may crouch or lean. No animation moves the entity.
    ups.into_iter().filter(|_| is_skinned).find_map(on_axis).unwrap_or(ups[0])
}

#[derive(SystemParam)]
pub(super) struct Skeletons<'w, 's> {
    transforms: TransformHelper<'w, 's>,
    bindposes: Option<Res<'w, Assets<SkinnedMeshInverseBindposes>>>,
}

pub(super) fn tie_cloths(
    mut cloths: Query<(Authored, &Transform, Option<&SavedTies>, &mut BuildState, &mut Ties)>,
    skeletons: Skeletons,
    settings: Res<ClothSettings>,
) {
    for (authored, &transform, saved, mut state, mut ties) in &mut cloths {
        if ties.tied_at.is_none() {
            (ties.groups, ties.tied_at) =
                (saved.map(read_saved_ties).unwrap_or_default(), Some(transform));
        }
        if state.must_restart {
            if ties.tied_at.replace(transform) != Some(transform) || state.was_speck() {
                (ties.groups, ties.up) = default();
            }
            skeletons.tie(&authored, &state.pins, &mut ties);
            state.conditions.joint_count = ties.joints.len();
        }
        if let Some(own_pose) = state.conditions.world_from_local.filter(|_| state.is_pending()) {
            let pose = skeletons.held_pose(&ties, &state.pins).unwrap_or(own_pose);
            state.conditions.world_from_local = Some(pose);
            state.conditions.up = *ties.up.get_or_insert_with(|| {
                up_in_mesh([own_pose, pose], settings.gravity, authored.has_joints())
            });
        }
    }
}

pub(super) fn create_anchors(
    mut cloths: Query<
        (&BuildState, &RestData, &Ties, &mut Anchors),
        (Added<SolverCloth>, Allow<Disabled>),
    >,
) {
    for (state, rest, ties, mut anchors) in &mut cloths {
        let world_from_rest = rest
            .world_from_rest(state.conditions.world_from_local.unwrap_or(rest.world_from_local));
        let joints =
            rest.anchor_bindings.joints.iter().filter_map(|&it| ties.joints.get(usize::from(it)));
        let anchor_of = |tie: &Tie| Anchor {
            anchor_from_rest: tie.anchor_from_local.map(|it| it * rest.local_from_rest()),
            ..Anchor::new(tie.anchor, world_from_rest)
        };
        anchors.list = ties.groups.iter().chain(joints).map(anchor_of).collect();
        anchors.simulated_share = 1.0;
    }
}

fn read_saved_ties(saved: &SavedTies) -> Vec<Tie> {
    let tie = |(&anchor, pose): (&Entity, &[f64; 12])| Tie {
        anchor: Some(anchor),
        anchor_from_local: Some(DAffine3::from_cols_array(pose))
            .filter(|it| it.inverse().is_finite()),
    };
    saved.anchors.iter().zip(&saved.poses).map(tie).collect()
}

impl Skeletons<'_, '_> {
    fn pose(&self, entity: Entity) -> Option<DAffine3> {
        current_pose(&self.transforms, entity).as_ref().map(precise)
    }

    fn tie(&self, authored: &AuthoredItem, pins: &Pins, ties: &mut Ties) {
        let earlier = std::mem::take(&mut ties.groups);
        ties.joints.clear();
        if let Some((bindposes, joints)) = authored.skeleton() {
            let bindposes = self.bindposes.as_ref().and_then(|it| it.get(bindposes));
            let tie = |(&joint, pose): (&Entity, &Mat4)| Tie {
                anchor: Some(joint),
                anchor_from_local: Some(DAffine3::from_mat4(pose.as_dmat4())),
            };
            ties.joints
                .extend(joints.iter().zip(bindposes.into_iter().flat_map(|it| it.iter())).map(tie));
        }
        let own_pose = match authored.has_joints() {
            true => self.pose_on_skin(&ties.joints),
            false => self.pose(authored.entity),
        };
        ties.groups.extend(pins.groups().map(|(_, anchor)| {
            // On one of its own joints a cloth sits as it was bound, whatever the pose is now.
            let known = ties.joints.iter().chain(&earlier).find(|tie| tie.anchor == anchor);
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

    /// Where the skin, or else the first anchor, has the cloth by now.
    fn held_pose(&self, ties: &Ties, pins: &Pins) -> Option<DAffine3> {
        // Pins to the world hold where the cloth starts, so that must not follow another group's anchor.
        let is_on_world =
            pins.groups().any(|(regions, anchor)| anchor.is_none() && !regions.is_empty());
        self.pose_on_skin(&ties.joints)
            .or_else(|| self.pose_on(ties.groups.first().filter(|_| !is_on_world)?))
    }
}
