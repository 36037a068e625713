//! Finds the skeleton that wears a garment or has chains, marks it as one character, and asks for the body that `Pins::auto` promises.

use bevy::{
    ecs::{entity::EntityHashSet, system::SystemParam},
    mesh::skinning::SkinnedMesh,
    prelude::*,
};

use crate::cloth::{
    components::{
        Cloth, ClothChains, ClothCollider, ClothSkin, ClothWearer, FitClothColliders, Pins,
    },
    runtime::BuildState,
};

/// Beside a `FitClothColliders` that the plugin added: the meshes to fit, which need not be under it.
#[derive(Component)]
pub(super) struct BodyMeshes(pub Vec<Entity>);

/// The garment's wearer has been sought. That happens once, so the game may change or remove what was added.
#[derive(Component)]
pub(super) struct Dressed {
    is_on_bone: bool,
}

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

#[derive(SystemParam)]
pub(super) struct Skeletons<'w, 's> {
    commands: Commands<'w, 's>,
    skinned:
        Query<'w, 's, (Entity, Skins), Or<(With<SkinnedMesh>, (With<ClothSkin>, With<Cloth>))>>,
    colliders: Query<'w, 's, (), With<ClothCollider>>,
    requests: Query<'w, 's, (), With<FitClothColliders>>,
    hierarchy: Hierarchy<'w, 's>,
}

pub(super) fn find_wearers(
    garments: Query<
        (Entity, &Pins, Skins),
        (With<Cloth>, Without<Dressed>, Or<(Changed<Pins>, Added<Cloth>)>),
    >,
    chains: Query<(Entity, &ClothChains), Added<ClothChains>>,
    mut skeletons: Skeletons,
) {
    for (entity, pins, skin) in &garments {
        let joints = ClothSkin::newest(skin.0, skin.1).map_or(&[][..], |it| it.1);
        if pins.are_automatic() {
            let is_on_bone = skeletons.dress(joints, pins.groups().filter_map(|it| it.1));
            skeletons.commands.entity(entity).try_insert(Dressed { is_on_bone });
        } else {
            skeletons.mark_or_fit(joints.to_vec(), Vec::new());
        }
    }
    for (entity, chains) in &chains {
        skeletons.dress(&[], chains.roots_on(&entity).iter().copied());
    }
}

pub(super) fn note_bones(mut cloths: Query<(&mut BuildState, &Dressed)>) {
    for (mut state, dressed) in cloths.iter_mut().filter(|it| it.0.must_restart) {
        state.conditions.is_on_bone = dressed.is_on_bone;
    }
}

impl Skeletons<'_, '_> {
    fn skins(&self) -> impl Iterator<Item = (Entity, &[Entity])> {
        self.skinned
            .iter()
            .filter_map(|(it, skin)| Some((it, ClothSkin::newest(skin.0, skin.1)?.1)))
    }

    /// Gives a body to the skeleton that has these `joints`, or that one of `holders` is on. Says whether one is.
    fn dress(&mut self, joints: &[Entity], holders: impl Iterator<Item = Entity>) -> bool {
        // The nearest bone, since a rider's are under his horse's.
        let bone = holders
            .flat_map(|it| self.hierarchy.lineage(it))
            .find(|bone| self.skins().any(|it| it.1.contains(bone)));
        let held_by: EntityHashSet = joints.iter().copied().chain(bone).collect();
        let (mut joints, mut meshes) = (Vec::new(), Vec::new());
        for (mesh, own) in self.skins().filter(|it| it.1.iter().any(|it| held_by.contains(it))) {
            meshes.push(mesh);
            joints.extend(own);
        }
        self.mark_or_fit(joints, meshes);
        bone.is_some()
    }

    /// Marks a skeleton that has colliders, and otherwise has them fitted to `meshes`, if there are any.
    fn mark_or_fit(&mut self, joints: Vec<Entity>, mut meshes: Vec<Entity>) {
        let Self { commands, colliders, requests, hierarchy, .. } = self;
        let Some(root) = hierarchy.common_root(joints.into_iter()) else { return };
        // One collider may be a sword's.
        let has_body =
            colliders.iter_many(hierarchy.children.iter_descendants(root)).nth(1).is_some()
                || meshes.iter().any(|&it| colliders.contains(it));
        let awaits_body =
            meshes.iter().any(|&it| hierarchy.lineage(it).any(|it| requests.contains(it)));
        let Ok(mut root) = commands.get_entity(root) else { return };
        if has_body {
            root.try_insert(ClothWearer);
        } else if !awaits_body && !meshes.is_empty() {
            meshes.sort_unstable_by_key(|it| it.index_u32());
            root.try_insert((FitClothColliders::default(), BodyMeshes(meshes)));
        }
    }
}
