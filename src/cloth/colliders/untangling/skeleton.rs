//! Joins a wearer's limbs into a tree, along which they can grow out of its trunk.

use bevy::{ecs::entity::EntityHashSet, prelude::*};

use super::limb::Limb;
use crate::cloth::runtime::Wearers;

/// What a metre along the body counts as, beside a metre of gap. It has a limb grow from its end nearer to the pins.
const PATH_WEIGHT: f32 = 0.1;

/// A limb's place in the hierarchy. A bone may have several limbs.
#[derive(Clone, Copy)]
pub(super) struct Bone {
    entity: Entity,
    /// The nearest ancestor that has a limb.
    parent: Option<Entity>,
    /// The bone holds the cloth, or is an ancestor of that which does. The garment was made to fit over it.
    pub is_trunk: bool,
}

/// How a limb hangs on the body.
#[derive(Clone, Copy)]
pub(super) struct Joint {
    pub limb: usize,
    pub parent: Option<usize>,
    /// The nearest points of the parent's core and of the limb's own.
    pub source: Vec3,
    pub root: Vec3,
    /// In m: the way from the pins to `source`, along the body.
    path: f32,
}

impl Joint {
    fn cost(&self) -> f32 {
        self.source.distance(self.root) + PATH_WEIGHT * self.path
    }
}

/// The bone of each of these colliders, for a cloth that follows `anchor`. A collider is on its parent, unless others hang
/// on it. If all are on one bone, that tells nothing, and there is no trunk.
pub(super) fn find_bones(colliders: &[Entity], anchor: Entity, wearers: &Wearers) -> Vec<Bone> {
    let ancestors: EntityHashSet =
        colliders.iter().flat_map(|&it| wearers.lineage(it).skip(1)).collect();
    let bone_of = |&collider: &Entity| {
        wearers.lineage(collider).find(|it| ancestors.contains(it)).unwrap_or(collider)
    };
    let bones: EntityHashSet = colliders.iter().map(bone_of).collect();
    let bone = |entity: Entity| Bone {
        entity,
        parent: wearers.lineage(entity).skip(1).find(|it| bones.contains(it)),
        is_trunk: bones.len() > 1 && wearers.lineage(anchor).any(|it| it == entity),
    };
    colliders.iter().map(bone_of).map(bone).collect()
}

/// A joint for each limb, parents first, by Prim's algorithm. A limb hangs on the nearest of its own bone or of that
/// bone's parent. Without such a one, as in the trunk, its root is its point nearest to `hold`.
pub(super) fn join_limbs(limbs: &[Limb], bones: &[Bone], hold: Vec3) -> Vec<Joint> {
    let on_hold = |limb: usize| {
        let root = limbs[limb].nearest_on_core(hold);
        Joint { limb, parent: None, source: root, root, path: root.distance(hold) }
    };
    // The trunk comes first, then the limbs that hang on one in the tree, and then those whose bone has no parent.
    let rank = |joint: &Joint| {
        let bone = bones[joint.limb];
        [!bone.is_trunk, joint.parent.is_none(), joint.parent.is_none() && bone.parent.is_some()]
    };
    let order = |a: &Joint, b: &Joint| rank(a).cmp(&rank(b)).then(a.cost().total_cmp(&b.cost()));
    let (mut tree, mut left) = (Vec::new(), Vec::from_iter((0..limbs.len()).map(on_hold)));
    while let Some(next) = (0..left.len()).min_by(|&a, &b| order(&left[a], &left[b])) {
        let parent = left.remove(next);
        let may_hang = |bone: Bone| {
            !bone.is_trunk
                && [Some(bone.entity), bone.parent].contains(&Some(bones[parent.limb].entity))
        };
        for joint in left.iter_mut().filter(|it| may_hang(bones[it.limb])) {
            let [source, root] = limbs[parent.limb].nearest_cores(&limbs[joint.limb], parent.root);
            let path =
                parent.path + parent.source.distance(parent.root) + parent.root.distance(source);
            let other = Joint { limb: joint.limb, parent: Some(parent.limb), source, root, path };
            if joint.parent.is_none() || other.cost() < joint.cost() {
                *joint = other;
            }
        }
        tree.push(parent);
    }
    tree
}
