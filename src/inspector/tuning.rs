//! Keeps what was tuned on a glTF scene's cloths when that scene reloads, as it does once its paint is saved.

use bevy::{asset::AssetPath, platform::collections::HashMap, prelude::*};

use crate::{
    Cloth, ClothGuide, Fabric, SelfCollision, integrations::gltf::paint_file::PaintOrigin,
};

/// What the panel edits of one cloth.
#[derive(Clone, Copy)]
struct Tuning {
    fabric: Fabric,
    self_collision: SelfCollision,
    guide: Option<ClothGuide>,
}

pub(super) struct Kept {
    cloth: Entity,
    /// As the file's properties had it.
    authored: Tuning,
    tuned: Tuning,
}

/// Tells a cloth from all others, whatever its entity is.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Source {
    root: Entity,
    file: AssetPath<'static>,
    node: String,
}

pub(super) fn keep_tuning(
    mut commands: Commands,
    changed: Query<
        (Entity, &Cloth, &PaintOrigin, &Fabric, &SelfCollision, Option<&ClothGuide>),
        Or<(Changed<Fabric>, Changed<SelfCollision>, Changed<ClothGuide>)>,
    >,
    parents: Query<&ChildOf>,
    roots: Query<(), With<WorldAssetRoot>>,
    mut all_kept: Local<HashMap<Source, Kept>>,
) {
    all_kept.retain(|source, _| roots.contains(source.root));
    for (entity, cloth, origin, &fabric, &self_collision, guide) in &changed {
        let Cloth::Mesh(mesh) = cloth else { continue };
        let root = parents.iter_ancestors(entity).find(|&it| roots.contains(it));
        let Some((root, path)) = root.zip(mesh.path()) else { continue };
        let source =
            Source { root, file: path.without_label().into_owned(), node: origin.node.clone() };
        let now = Tuning { fabric, self_collision, guide: guide.copied() };
        let kept =
            all_kept.entry(source).or_insert(Kept { cloth: entity, authored: now, tuned: now });
        if kept.cloth == entity {
            kept.tuned = now;
            continue;
        }
        let Kept { authored, tuned, .. } = *kept;
        let tuned = Tuning {
            fabric: newest(authored.fabric, tuned.fabric, now.fabric),
            self_collision: newest(
                authored.self_collision,
                tuned.self_collision,
                now.self_collision,
            ),
            guide: newest(authored.guide, tuned.guide, now.guide),
        };
        *kept = Kept { cloth: entity, authored: now, tuned };
        let mut cloth = commands.entity(entity);
        cloth.try_insert((tuned.fabric, tuned.self_collision));
        tuned.guide.map(|it| cloth.try_insert(it));
    }
}

/// A value that the file has changed since is newer than the tuning.
fn newest<T: PartialEq>(authored: T, tuned: T, reloaded: T) -> T {
    if reloaded == authored { tuned } else { reloaded }
}
