//! Spawns glTF files, and plays their animations.

use bevy::{asset::AssetPath, gltf::Gltf, prelude::*};

use crate::{
    looks::{Dye, Pattern, Wardrobe},
    scenes::InScene,
};

/// The figure that `scripts/runner.py` makes, within `assets`.
pub const RUNNER: &str = "runner.glb";
/// The same figure in a skirt of three layers.
pub const DANCER: &str = "dancer.glb";
/// The same figure with a ponytail and a skirt that are rigged with bones.
pub const SCOUT: &str = "scout.glb";
/// The same figure as a bought model comes: its coarse cape is not yet cloth.
pub const HERO: &str = "hero.glb";
/// The garments of those figures.
pub const WARDROBE: Wardrobe = Wardrobe(&[
    ("Cape", Pattern::Border.dyed(Dye::Madder)),
    ("Skirt", Pattern::Hem.dyed(Dye::Saffron)),
    ("Layer0", Pattern::Hem.dyed(Dye::Indigo)),
    ("Layer1", Pattern::Hem.dyed(Dye::Saffron)),
    ("Layer2", Pattern::Hem.dyed(Dye::Madder)),
]);

/// A glTF file's scene, and which of its clips to loop. [`direct_actors`] plays it.
#[derive(Component)]
pub struct Actor {
    /// The file.
    pub file: Handle<Gltf>,
    /// Its index in the file, or `None` to stand still.
    pub clip: Option<usize>,
}

/// Marks a player with the clip that it was given.
#[derive(Component)]
pub struct Playing(usize);

/// Starts loading the file at `path`, which may lie anywhere.
pub fn actor(
    world: &mut World,
    path: impl Into<AssetPath<'static>>,
    clip: Option<usize>,
) -> Entity {
    // Asking for its scene by label too would load it twice, and respawn the scene the second time.
    let file =
        world.resource::<AssetServer>().load_builder().override_unapproved().load(path.into());
    world.spawn((InScene, Transform::default(), Actor { file, clip })).id()
}

/// Gives each [`Actor`] its scene, and its clip from the start. Add it to `Update`.
pub fn direct_actors(
    mut commands: Commands,
    (actors, children): (Query<(Entity, &Actor, Has<WorldAssetRoot>)>, Query<&Children>),
    mut players: Query<(&mut AnimationPlayer, Option<&Playing>)>,
    (files, mut graphs): (Res<Assets<Gltf>>, ResMut<Assets<AnimationGraph>>),
) {
    for (root, actor, has_scene) in &actors {
        let Some(Gltf { default_scene, scenes, animations: clips, .. }) = files.get(&actor.file)
        else {
            continue;
        };
        if !has_scene {
            let scene = default_scene.as_ref().or(scenes.first()).cloned();
            commands.entity(root).insert(WorldAssetRoot(scene.unwrap_or_default()));
        }
        let Some(index) = actor.clip.filter(|&it| it < clips.len()) else { continue };
        for entity in children.iter_descendants(root) {
            if let Ok((mut player, playing)) = players.get_mut(entity)
                && playing.is_none_or(|it| it.0 != index)
            {
                let (graph, node) = AnimationGraph::from_clip(clips[index].clone());
                player.stop_all().play(node).repeat();
                commands
                    .entity(entity)
                    .insert((AnimationGraphHandle(graphs.add(graph)), Playing(index)));
            }
        }
    }
}
