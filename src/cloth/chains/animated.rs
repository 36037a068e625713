//! The rotations that swinging bones would have without their chains.

use bevy::{ecs::entity::EntityHashMap, prelude::*};

use super::{bones::BonePoses, running::Roster};

/// By the entity of each bone that a chain turns.
pub(crate) fn animated_rotations(world: &mut World) -> EntityHashMap<Quat> {
    world.run_system_cached(read_rotations).unwrap_or_default()
}

fn read_rotations(roster: Res<Roster>, poses: BonePoses) -> EntityHashMap<Quat> {
    let bones = roster.0.values().flat_map(|it| &it.skeleton).flat_map(|it| &it.bones);
    let rotations = bones.filter(|it| it.turns).filter_map(|&bone| {
        let mut local = Vec::new();
        poses.read(&mut [bone], &mut local);
        Some((bone.entity, local.first()?.rotation))
    });
    rotations.collect()
}
