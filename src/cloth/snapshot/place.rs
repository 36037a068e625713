//! Keeps a snapshot with its cloth's entity, wherever teleports, vehicles and shifts of origin have taken that.

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    math::DAffine3,
    prelude::*,
};
use drape_core::{
    abi::{ClothState, WORLD_SPACE, split_metres},
    frame::ParticleState,
};

use super::saved::SavedPlace;
use crate::cloth::{
    components::{Cloth, ClothTeleport},
    runtime::{SpaceView, is_usable, precise, rigid_motion},
};

/// On a cloth whose own entity has teleported. The `Transform` of any other says only where it started.
#[derive(Component)]
pub(super) struct HasTeleported;

pub(super) fn note_teleport(
    insert: On<Insert, ClothTeleport>,
    cloths: Query<(), With<Cloth>>,
    mut commands: Commands,
) {
    if cloths.contains(insert.entity) {
        commands.entity(insert.entity).try_insert(HasTeleported);
    }
}

#[derive(SystemParam)]
pub(super) struct Places<'w, 's> {
    poses: Query<'w, 's, (&'static GlobalTransform, Option<&'static ChildOf>), Allow<Disabled>>,
    teleported: Query<'w, 's, (), (With<HasTeleported>, Allow<Disabled>)>,
}

impl Places<'_, '_> {
    /// The poses of a cloth's entity and of its parent, as far as they are usable.
    fn poses_of(&self, cloth: Entity) -> [Option<DAffine3>; 2] {
        let parent = self.poses.get(cloth).ok().and_then(|it| it.1).map(ChildOf::parent);
        [Some(cloth), parent]
            .map(|it| Some(self.poses.get(it?).ok()?.0).filter(|it| is_usable(it)).map(precise))
    }

    pub fn save(&self, cloth: Entity, space: &SpaceView) -> SavedPlace {
        let [own, parent] = self.poses_of(cloth);
        SavedPlace {
            own: own.unwrap_or_default().to_cols_array(),
            parent: parent.map(|it| it.to_cols_array()),
            space: (space.id != WORLD_SPACE).then(|| space.drawn.to_cols_array()),
        }
    }

    /// The map from the saved positions to the world as it is now.
    pub fn motion_since(&self, cloth: Entity, saved: Option<SavedPlace>) -> DAffine3 {
        let Some(saved) = saved else { return DAffine3::IDENTITY };
        let [own, parent] = self.poses_of(cloth);
        let ends = if self.teleported.contains(cloth) {
            Some(saved.own).zip(own)
        } else {
            saved.parent.zip(parent)
        };
        let moved = ends.map(|(then, now)| rigid_motion([DAffine3::from_cols_array(&then), now]));
        let space = saved.space.map(|it| DAffine3::from_cols_array(&it)).unwrap_or_default();
        moved.filter(DAffine3::is_finite).unwrap_or_default() * space
    }
}

/// Moves a cloth's `state` and its `particles` as a whole.
pub(super) fn move_state(
    state: &mut ClothState,
    particles: &mut [ParticleState],
    motion: DAffine3,
) {
    if motion == DAffine3::IDENTITY {
        return;
    }
    let (origin, offset) = split_metres(motion.transform_point3(state.origin.as_dvec3()));
    let motion = bevy::math::Affine3A::from_mat3_translation(motion.matrix3.as_mat3(), offset);
    (state.origin, state.next_origin, state.summary) =
        (origin, origin, state.summary.moved_by(motion));
    for particle in particles {
        particle.position = motion.transform_point3(particle.position);
        particle.velocity = motion.transform_vector3(particle.velocity);
    }
}
