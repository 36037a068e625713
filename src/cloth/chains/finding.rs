//! Finds the bones under some roots, and says what is wrong with a root.

use bevy::{
    ecs::{entity::EntityHashSet, system::SystemParam},
    mesh::skinning::SkinnedMesh,
    prelude::*,
};
use drape_core::cpu::chains::{ChainLayout, ChainNode, Joining, NodeRole};

use super::{
    bones::{Bone, BonePoses},
    running::Skeleton,
};
use crate::cloth::components::{ChainJoin, Cloth, ClothCollider, ClothProblem, ClothSkin};

/// How the names end of the joints that exporters add only to mark a bone's tip.
const MARKER_ENDINGS: [&str; 2] = ["_end", "nub"];

#[derive(SystemParam)]
pub(super) struct Hierarchy<'w, 's> {
    pub parents: Query<'w, 's, &'static ChildOf>,
    children: Query<'w, 's, &'static Children>,
    names: Query<'w, 's, &'static Name>,
    skins: Query<'w, 's, AnyOf<(&'static SkinnedMesh, &'static ClothSkin)>>,
    colliders: Query<'w, 's, (), With<ClothCollider>>,
    props: Query<'w, 's, (), Or<(With<Mesh3d>, With<ClothCollider>, With<Cloth>)>>,
}

/// The nodes of a skeleton, and their entities.
#[derive(Default)]
struct Listing {
    nodes: Vec<ChainNode>,
    bones: Vec<Bone>,
}

impl Listing {
    fn add(&mut self, entity: Entity, parent: Option<usize>, role: NodeRole) -> usize {
        self.nodes.push(ChainNode { parent, role });
        self.bones.push(Bone::new(entity, role));
        self.nodes.len() - 1
    }

    fn position(&self, entity: Entity) -> Option<usize> {
        self.bones.iter().position(|it| it.entity == entity)
    }
}

impl Hierarchy<'_, '_> {
    /// The joints of all skins.
    pub fn joints(&self) -> EntityHashSet {
        let skins = self.skins.iter().filter_map(|(fresh, taken)| ClothSkin::newest(fresh, taken));
        skins.flat_map(|(_, joints)| joints).copied().collect()
    }

    /// A bone, as an error names it.
    pub fn label(&self, bone: Entity) -> String {
        self.names.get(bone).map_or_else(|_| bone.to_string(), |name| format!("\"{name}\""))
    }

    pub fn root_problem(&self, root: Entity, fault: &str) -> ClothProblem {
        ClothProblem::UnusableChain(format!("the root {} of its chains {fault}", self.label(root)))
    }

    /// The skeleton of those `roots` that have a bone to turn, and the problem of the first that has none. No bone under
    /// them may be turned by the simulation at the time.
    pub fn find_skeleton(
        &self,
        roots: &[Entity],
        join: ChainJoin,
        joints: &EntityHashSet,
        poses: &BonePoses,
    ) -> (Option<Skeleton>, Option<ClothProblem>) {
        let skeleton_of = |roots: &[Entity]| self.build(roots, join, joints, poses);
        // A pose that is not finite says nothing of lengths, and is reported by itself.
        let can_swing = |it: Skeleton| !it.is_finite || it.bones.iter().any(|it| it.turns);
        let (usable, unusable): (Vec<Entity>, Vec<Entity>) =
            roots.iter().partition(|&&root| skeleton_of(&[root]).is_some_and(can_swing));
        let problem = unusable.first().map(|&root| {
            let fault = "has no bone of any length under it, and so nothing to swing; name the first bone of a \
                         chain, or give this one a child at its tip";
            self.root_problem(root, fault)
        });
        (skeleton_of(&usable), problem)
    }

    fn build(
        &self,
        roots: &[Entity],
        join: ChainJoin,
        joints: &EntityHashSet,
        poses: &BonePoses,
    ) -> Option<Skeleton> {
        let &root = roots.first()?;
        let is_above_all = |it: &Entity| {
            roots.iter().all(|&root| self.parents.iter_ancestors(root).any(|above| above == *it))
        };
        let wearer = self.parents.iter_ancestors(root).find(is_above_all);
        let Listing { nodes, mut bones } = self.list_nodes(roots, wearer, joints, poses);

        let mut locals = Vec::new();
        poses.read(&mut bones, &mut locals).then_some(())?;
        let joining = match join {
            ChainJoin::None => Joining::Loose,
            ChainJoin::Sheet => Joining::Open,
            ChainJoin::Ring => Joining::Closed,
        };
        let layout = ChainLayout::new(&nodes, &locals, joining);
        bones.iter_mut().enumerate().for_each(|(index, bone)| bone.turns = layout.turns(index));
        let carried = bones.iter().filter(|it| it.role != NodeRole::Ancestor).map(|it| it.entity);
        let own_colliders = carried.filter(|&it| self.colliders.contains(it)).collect();
        let is_finite =
            (locals.iter().zip(&nodes).filter(|it| it.1.role != NodeRole::Rider)).all(|(it, _)| {
                it.translation.is_finite() && it.rotation.is_finite() && it.scale.is_finite()
            });
        Some(Skeleton { wearer, root, bones, layout, own_colliders, is_finite })
    }

    /// What lies between the wearer and the roots, the roots, and then all under them, level by level.
    fn list_nodes(
        &self,
        roots: &[Entity],
        wearer: Option<Entity>,
        joints: &EntityHashSet,
        poses: &BonePoses,
    ) -> Listing {
        let mut listing = Listing::default();
        for &root in roots {
            let between: Vec<Entity> =
                self.parents.iter_ancestors(root).take_while(|&it| Some(it) != wearer).collect();
            let parent = between.into_iter().rev().fold(None, |parent, entity| {
                listing
                    .position(entity)
                    .or_else(|| Some(listing.add(entity, parent, NodeRole::Ancestor)))
            });
            listing.add(root, parent, NodeRole::Bone);
        }
        let mut next = 0;
        while let Some(&parent) = listing.bones.get(next) {
            let children =
                self.children.get(parent.entity).ok().filter(|_| parent.role != NodeRole::Ancestor);
            for &child in children.into_iter().flatten().filter(|&&it| poses.contains(it)) {
                listing.add(child, Some(next), self.role_of(child, &parent, joints));
            }
            next += 1;
        }
        listing
    }

    /// Under a skin's joint, only joints are bones: the rest are what the character carries. Without a skin, all are bones
    /// but the meshes and colliders at the ends.
    fn role_of(&self, entity: Entity, parent: &Bone, joints: &EntityHashSet) -> NodeRole {
        let is_leaf = !self.children.contains(entity);
        let is_named_as_marker = self.names.get(entity).is_ok_and(|name| {
            let name = name.to_lowercase();
            MARKER_ENDINGS.iter().any(|it| name.ends_with(it))
        });
        let is_off_the_skin = joints.contains(&parent.entity) && !joints.contains(&entity);
        if parent.role != NodeRole::Bone
            || (is_leaf && self.props.contains(entity) && !joints.contains(&entity))
        {
            NodeRole::Rider
        } else if is_leaf && (is_named_as_marker || is_off_the_skin) {
            NodeRole::Marker
        } else if is_off_the_skin {
            NodeRole::Rider
        } else {
            NodeRole::Bone
        }
    }
}
