//! Takes over the entities that draw a recording, and gives them back what drew them when it ends.

use std::sync::{Arc, atomic::AtomicU64};

#[cfg(feature = "gpu")]
use bevy::mesh::morph::MeshMorphWeights;
use bevy::{
    camera::{
        primitives::Aabb,
        visibility::{DynamicSkinnedMeshBounds, NoAutoAabb},
    },
    mesh::skinning::SkinnedMesh,
    prelude::*,
};

use super::{
    clock::Playhead,
    component::{ClothPlayback, ClothPlaybackParts},
};
use crate::cloth::{
    components::{Cloth, ClothProblem, ClothSkin, PlaysBareBack},
    recording::{ClothRecording, MeshLayout},
    runtime::Reporter,
};

/// A mesh that any number of drawers show.
pub(super) struct SharedMesh {
    pub handle: Handle<Mesh>,
    pub recording: ClothRecording,
    pub layout: MeshLayout,
    pub looped: bool,
    /// The bits of the moment that the mesh holds.
    pub written: AtomicU64,
}

/// On a player, and on each entity that draws one of its parts.
#[derive(Component)]
pub(super) struct Drawer {
    pub player: Entity,
    /// `MeshLayout::part`.
    pub part: usize,
    pub mesh: Option<Arc<SharedMesh>>,
    /// A camera or a light had the entity in the last frame.
    pub was_seen: bool,
    pub stand_in: StandIn,
}

/// What drew an entity before. The renderer fails on a skin or morph weights whose mesh has none.
pub(super) struct StandIn {
    mesh: Option<Mesh3d>,
    pub skin: Option<SkinnedMesh>,
    skinned_bounds: Option<DynamicSkinnedMeshBounds>,
    #[cfg(feature = "gpu")]
    morphs: Option<MeshMorphWeights>,
}

fn take_over(mut entity: EntityWorldMut, player: Entity, part: usize) {
    let stand_in = StandIn {
        mesh: entity.get().cloned(),
        skin: entity.take(),
        skinned_bounds: entity.take(),
        #[cfg(feature = "gpu")]
        morphs: entity.take(),
    };
    if let Some(SkinnedMesh { inverse_bindposes, joints }) = stand_in.skin.clone() {
        entity.insert(ClothSkin { inverse_bindposes, joints });
    }
    let drawer = Drawer { player, part, mesh: None, was_seen: false, stand_in };
    entity.insert((drawer, Mesh3d::default(), Aabb::default(), NoAutoAabb));
}

fn give_back(mut entity: EntityWorldMut) {
    let Some(Drawer { stand_in, .. }) = entity.take() else { return };
    entity.remove::<(Mesh3d, Aabb, NoAutoAabb, PlaysBareBack)>();
    stand_in.mesh.map(|it| entity.insert(it));
    stand_in.skin.map(|it| entity.insert(it));
    stand_in.skinned_bounds.map(|it| entity.insert(it));
    #[cfg(feature = "gpu")]
    stand_in.morphs.map(|it| entity.insert(it));
    // Riding a joint has overwritten the global transform.
    entity.get_mut::<Transform>().iter_mut().for_each(|it| it.set_changed());
}

/// The entity that draws each part of a player's recording, for as many as have one.
fn drawers_of(player: Entity, parts: Option<&ClothPlaybackParts>) -> impl Iterator<Item = Entity> {
    std::iter::once(player).chain(parts.into_iter().flat_map(|it| &it.0).copied())
}

/// It also notes the last frame's visibility, which Bevy is about to clear.
pub(super) fn release_drawers(
    mut commands: Commands,
    stopped: Query<Entity, (With<Playhead>, Or<(Without<ClothPlayback>, With<Cloth>)>)>,
    players: Query<(&Playhead, Option<&ClothPlaybackParts>), (With<ClothPlayback>, Without<Cloth>)>,
    mut drawers: Query<(Entity, &mut Drawer, Option<&ViewVisibility>)>,
) {
    for player in &stopped {
        commands.entity(player).try_remove::<Playhead>();
    }
    for (entity, mut drawer, visibility) in &mut drawers {
        drawer.was_seen = visibility.is_some_and(|it| it.get());
        let is_wanted = players.get(drawer.player).is_ok_and(|(playhead, parts)| {
            drawer.part < playhead.recording.part_count()
                && drawers_of(drawer.player, parts).nth(drawer.part) == Some(entity)
        });
        if !is_wanted {
            commands.entity(entity).queue_silenced(give_back);
        }
    }
}

pub(super) fn take_drawers(
    mut commands: Commands,
    players: Query<(Entity, &Playhead, Option<&ClothPlaybackParts>)>,
    free: Query<(), (Without<Drawer>, Without<Cloth>)>,
    mut reporter: Reporter,
) {
    for (player, playhead, parts) in &players {
        let count = playhead.recording.part_count();
        if let Some(listed) = parts.map(|it| it.0.len()).filter(|&it| it >= count) {
            let cause = format!(
                "it has {} parts beside the cloth's own mesh, and `ClothPlaybackParts` lists {listed}; \
                 list one entity for each of the cloth's `ClothParts`",
                count - 1
            );
            reporter.report(Some(player), &ClothProblem::UnusableRecording(cause));
        }
        let drawers = drawers_of(player, parts).take(count).enumerate();
        for (part, entity) in drawers.filter(|it| free.contains(it.1)) {
            commands.entity(entity).queue_silenced(move |it: EntityWorldMut| {
                // A list may name an entity twice.
                if !it.contains::<Drawer>() {
                    take_over(it, player, part);
                }
            });
        }
    }
}
