//! Finds the skeleton that wears a garment, marks it as one character, and asks for the body that `Pins::auto` promises.

use bevy::{
    ecs::{entity::EntityHashSet, system::SystemParam},
    mesh::skinning::SkinnedMesh,
    prelude::*,
};

use crate::cloth::components::{
    Cloth, ClothCollider, ClothSkin, ClothWearer, FitClothColliders, Pins,
};

/// Beside a `FitClothColliders` that the plugin added: the meshes to fit, which need not be under it.
#[derive(Component)]
pub(super) struct BodyMeshes(pub Vec<Entity>);

/// The garment's wearer has been sought. That happens once, so the game may change or remove what was added.
#[derive(Component)]
pub(super) struct Dressed;

type Skins = (Option<&'static SkinnedMesh>, Option<&'static ClothSkin>);

pub(super) fn hold_to_own_entity(
    mut cloths: Query<
        (Entity, &mut Pins),
        (With<Cloth>, Without<SkinnedMesh>, Without<ClothSkin>, Or<(Changed<Pins>, Added<Cloth>)>),
    >,
) {
    for (entity, mut pins) in cloths.iter_mut().filter(|it| it.1.are_automatic()) {
        for (regions, anchor) in pins.bypass_change_detection().groups_mut() {
            if regions.iter().any(|it| it.is_automatic()) {
                anchor.get_or_insert(entity);
            }
        }
    }
}

#[derive(SystemParam)]
pub(super) struct Hierarchy<'w, 's> {
    pub parents: Query<'w, 's, &'static ChildOf>,
    pub children: Query<'w, 's, &'static Children>,
}

impl Hierarchy<'_, '_> {
    /// The entity, and then its ancestors.
    pub fn lineage(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::once(entity).chain(self.parents.iter_ancestors(entity))
    }

    /// The lowest entity that all `joints` are on or under.
    pub fn common_root(&self, mut joints: impl Iterator<Item = Entity>) -> Option<Entity> {
        let line: Vec<Entity> = self.lineage(joints.next()?).collect();
        let meeting =
            |joint| self.lineage(joint).find_map(|it| line.iter().position(|&own| own == it));
        Some(line[joints.try_fold(0, |highest, it| Some(meeting(it)?.max(highest)))?])
    }
}

pub(super) fn find_wearers(
    mut commands: Commands,
    garments: Query<
        (Entity, &Pins, Skins),
        (With<Cloth>, Without<Dressed>, Or<(Changed<Pins>, Added<Cloth>)>),
    >,
    skinned: Query<(Entity, Skins), Or<(With<SkinnedMesh>, (With<ClothSkin>, With<Cloth>))>>,
    colliders: Query<(), With<ClothCollider>>,
    requests: Query<(), With<FitClothColliders>>,
    hierarchy: Hierarchy,
) {
    let skins =
        || skinned.iter().filter_map(|(it, skin)| Some((it, ClothSkin::newest(skin.0, skin.1)?.1)));
    for (entity, pins, skin) in &garments {
        let mut joints = ClothSkin::newest(skin.0, skin.1).map_or(Vec::new(), |it| it.1.to_vec());
        let mut meshes = Vec::new();
        if pins.are_automatic() {
            commands.entity(entity).try_insert(Dressed);
            let anchors = pins.groups().filter_map(|it| it.1).flat_map(|it| hierarchy.lineage(it));
            // The nearest bone, since a rider's are under his horse's.
            let mut bones = anchors.filter(|bone| skins().any(|it| it.1.contains(bone)));
            let held_by: EntityHashSet = joints.iter().copied().chain(bones.next()).collect();
            for (mesh, own) in skins().filter(|it| it.1.iter().any(|it| held_by.contains(it))) {
                meshes.push(mesh);
                joints.extend(own);
            }
        }
        let Some(root) = hierarchy.common_root(joints.into_iter()) else { continue };
        // One collider may be a sword's.
        let has_body =
            colliders.iter_many(hierarchy.children.iter_descendants(root)).nth(1).is_some()
                || meshes.iter().any(|&it| colliders.contains(it));
        let awaits_body =
            meshes.iter().any(|&it| hierarchy.lineage(it).any(|it| requests.contains(it)));
        let Ok(mut root) = commands.get_entity(root) else { continue };
        if has_body {
            root.try_insert(ClothWearer);
        } else if !awaits_body && !meshes.is_empty() {
            meshes.sort_unstable_by_key(|it| it.index_u32());
            root.try_insert((FitClothColliders::default(), BodyMeshes(meshes)));
        }
    }
}
