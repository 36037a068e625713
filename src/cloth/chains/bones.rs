//! Reads the bones' animated poses, and writes their simulated ones.
//!
//! Only rotations are written. A bone without an animation track still has last frame's, so each bone remembers what it was
//! given: any other rotation is the animation's, or the game's.

use bevy::{ecs::system::SystemParam, math::Affine3A, prelude::*};
use drape_core::cpu::chains::{LocalPose, NodeRole};

/// An entity of a skeleton.
#[derive(Clone, Copy)]
pub(super) struct Bone {
    pub entity: Entity,
    pub role: NodeRole,
    /// Whether the simulation turns it.
    pub turns: bool,
    animated: Quat,
    written: Quat,
}

impl Bone {
    pub fn new(entity: Entity, role: NodeRole) -> Self {
        Self { entity, role, turns: false, animated: Quat::NAN, written: Quat::NAN }
    }

    /// Takes in the rotation that the entity has, and gives the animated one.
    fn animated_rotation(&mut self, found: Quat) -> Quat {
        if found != self.written {
            self.animated = found;
        }
        self.animated
    }
}

#[derive(SystemParam)]
pub(super) struct BonePoses<'w, 's> {
    poses: Query<'w, 's, (&'static mut Transform, &'static mut GlobalTransform)>,
    parents: Query<'w, 's, &'static ChildOf>,
    children: Query<'w, 's, &'static Children>,
}

impl BonePoses<'_, '_> {
    pub fn contains(&self, entity: Entity) -> bool {
        self.poses.contains(entity)
    }

    /// Adds each bone's animated pose to `locals`, and says whether all have one.
    pub fn read(&self, bones: &mut [Bone], locals: &mut Vec<LocalPose>) -> bool {
        bones.iter_mut().all(|bone| {
            let Ok((transform, _)) = self.poses.get(bone.entity) else { return false };
            locals.push(LocalPose {
                translation: transform.translation.into(),
                rotation: bone.animated_rotation(transform.rotation),
                scale: transform.scale.into(),
            });
            true
        })
    }

    /// Transforms have propagated by now, so this sets the global ones too. `globals` count from `origin`.
    pub fn write(
        &mut self,
        bones: &mut [Bone],
        locals: &[LocalPose],
        globals: &[Affine3A],
        origin: Vec3A,
    ) {
        // A change that is announced has Bevy visit every bone again in the next frame. Only what rides on them, such as a
        // physics engine's collider, needs to hear of it.
        let has_riders =
            bones.iter().any(|it| matches!(it.role, NodeRole::Rider | NodeRole::Marker));
        for ((bone, local), &pose) in bones.iter_mut().zip(locals).zip(globals) {
            if bone.role != NodeRole::Ancestor
                && let Ok((mut transform, mut global)) = self.poses.get_mut(bone.entity)
            {
                if bone.turns {
                    let transform = if has_riders {
                        &mut *transform
                    } else {
                        transform.bypass_change_detection()
                    };
                    (transform.rotation, bone.written) = (local.rotation, local.rotation);
                }
                *global = Affine3A { translation: pose.translation + origin, ..pose }.into();
            }
        }
    }

    /// Turns the bones as the last frame drew them, whatever the animation has done since.
    pub fn write_again(&mut self, bones: &mut [Bone]) {
        for bone in bones.iter_mut().filter(|it| it.written.is_finite()) {
            if let Ok((mut transform, _)) = self.poses.get_mut(bone.entity) {
                bone.animated_rotation(transform.rotation);
                transform.rotation = bone.written;
            }
        }
    }

    /// Hands the bones back to their animation, in time for this frame.
    pub fn release(&mut self, bones: &mut [Bone]) {
        for bone in bones {
            let written = std::mem::replace(&mut bone.written, Quat::NAN);
            if let Ok((mut transform, _)) = self.poses.get_mut(bone.entity)
                && transform.rotation == written
            {
                transform.rotation = bone.animated;
                self.propagate_from(bone.entity);
            }
        }
    }

    fn propagate_from(&mut self, top: Entity) {
        for entity in std::iter::once(top).chain(self.children.iter_descendants(top)) {
            let parent =
                self.parents.get(entity).ok().and_then(|it| self.poses.get(it.parent()).ok());
            let parent = parent.map_or_else(default, |it| *it.1);
            if let Ok((transform, mut global)) = self.poses.get_mut(entity) {
                *global = parent * *transform;
            }
        }
    }
}
