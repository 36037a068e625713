//! The rest data of a set of chains: which bones turn, and what links their particles.
//!
//! Particles are numbered with the *pivots* first. A pivot is the origin of a chain's first bone, and goes with the
//! animation. Each bone that turns then has one particle, at its tip.

use bevy_math::{Affine3A, prelude::*};

use super::joining::{Joining, find_neighbours};
use crate::{abi::NONE, simd::lanes::LANES};

/// A bone shorter than this share of the longest has no direction to speak of, and stays with its parent.
const LEAST_LENGTH_SHARE: f32 = 1e-3;
/// A fork turns only if the mean of its children's offsets keeps this share of their length. Otherwise they point in all
/// directions, as those of a skirt's waist do.
const LEAST_AGREEMENT: f32 = 0.7;

/// What an entity of the skeleton is to its chains.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NodeRole {
    /// Lies between the wearer and a root, and is left alone.
    Ancestor,
    /// A root, or a bone under one.
    Bone,
    /// Rides on a bone. If that has no bone after it, this marks its tip.
    Marker,
    /// Rides on a bone.
    Rider,
}

/// One entity of the skeleton. Parents come before their children.
#[derive(Clone, Copy)]
pub struct ChainNode {
    /// `None` for a child of the wearer.
    pub parent: Option<usize>,
    pub role: NodeRole,
}

/// A node's pose in its parent's space.
#[derive(Clone, Copy)]
pub struct LocalPose {
    pub translation: Vec3A,
    pub rotation: Quat,
    pub scale: Vec3A,
}

impl LocalPose {
    #[inline(always)]
    pub(super) fn affine(&self) -> Affine3A {
        // `Mat3A::from_quat` works number by number. A rotation's matrix is also `(2w² - 1) I + 2 v vᵀ + 2 w [v]×`.
        let rotation = Vec4::from(self.rotation);
        let (axis, twice) = (Vec3A::from_vec4(rotation), rotation + rotation);
        // The entries of the first and the last term are all among these, but for their signs.
        let terms = twice * rotation.wwww() - Vec4::W;
        let column =
            |along: Vec4, rest: Vec4| axis * Vec3A::from_vec4(along) + Vec3A::from_vec4(rest);
        Affine3A::from_cols(
            column(twice.xxxx(), terms.wzyx() * Vec4::new(1.0, 1.0, -1.0, 0.0)) * self.scale.xxx(),
            column(twice.yyyy(), terms.zwxy() * Vec4::new(-1.0, 1.0, 1.0, 0.0)) * self.scale.yyy(),
            column(twice.zzzz(), terms.yxwz() * Vec4::new(1.0, -1.0, 1.0, 0.0)) * self.scale.zzz(),
            self.translation,
        )
    }
}

/// A bone that turns.
#[derive(Clone, Copy)]
pub(super) struct Link {
    /// In the bone's own space, unless `tip_node` gives it.
    pub tip: Vec3,
    /// The only child, whose translation may be animated, or `NONE`.
    pub tip_node: u32,
    pub node: u32,
    /// The particle that the bone hangs from, and the pivot of its chain.
    pub head: u32,
    pub pivot: u32,
    /// How many tips it carries, with its own.
    pub load: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    /// Both may be `NONE`.
    pub parent: u32,
    pub link: u32,
}

/// Sixteen edges that meet colliders together. Each is a bone, or a cross link.
pub(super) struct EdgePack {
    /// The offsets, in a table of `Row`s, of the edges' starts, their ends and their ends' pivots.
    pub offsets: [[u32; LANES]; 3],
    /// A bit for each lane that has an edge, for each that has a bone, and for each whose bone hangs from a pivot.
    pub edges: u64,
    pub bones: u64,
    pub first_bones: u64,
}

pub struct ChainLayout {
    pub(super) nodes: Vec<Node>,
    /// The node whose origin each pivot is.
    pub(super) pivots: Vec<u32>,
    pub(super) links: Vec<Link>,
    /// Tips of neighbouring chains that keep their distance.
    pub(super) cross_links: Vec<[u32; 2]>,
    pub(super) packs: Vec<EdgePack>,
}

impl ChainLayout {
    /// `poses` has the animated pose of each of the `nodes`.
    pub fn new(nodes: &[ChainNode], poses: &[LocalPose], joining: Joining) -> Self {
        let mut layout = Self {
            nodes: Vec::new(),
            pivots: Vec::new(),
            links: Vec::new(),
            cross_links: Vec::new(),
            packs: Vec::new(),
        };
        layout.link_bones(nodes, &find_tips(nodes, poses));
        layout.join_strands(poses, joining);
        layout.pack_edges();
        layout
    }

    /// Whether the simulation turns this node.
    #[inline]
    pub fn turns(&self, node: usize) -> bool {
        self.nodes[node].link != NONE
    }

    /// Whether a state of one layout serves the other.
    pub fn has_links_of(&self, other: &Self) -> bool {
        self.pivots.len() == other.pivots.len()
            && self.links.iter().map(|it| it.head).eq(other.links.iter().map(|it| it.head))
    }

    pub(super) fn particle_count(&self) -> usize {
        self.pivots.len() + self.links.len()
    }

    fn link_bones(&mut self, nodes: &[ChainNode], tips: &[Option<Tip>]) {
        // For each node: the link of the nearest bone that turns, from itself upwards.
        let mut holders: Vec<Option<usize>> = Vec::new();
        let mut parents: Vec<Option<usize>> = Vec::new();
        for (index, (node, tip)) in nodes.iter().zip(tips).enumerate() {
            let holder = node.parent.and_then(|it| holders[it]);
            let link = tip.map(|_| self.links.len());
            if let Some(Tip { offset, node: tip_node }) = *tip {
                let pivot = holder.map_or(self.pivots.len() as u32, |it| self.links[it].pivot);
                self.pivots.extend(holder.is_none().then_some(index as u32));
                let (tip, node) = (offset.into(), index as u32);
                self.links.push(Link { tip, tip_node, node, head: pivot, pivot, load: 1.0 });
                parents.push(holder);
            }
            holders.push(link.or(holder));
            let [parent, link] = [node.parent, link].map(|it| it.map_or(NONE, |it| it as u32));
            self.nodes.push(Node { parent, link });
        }
        for (index, parent) in parents.into_iter().enumerate().rev() {
            if let Some(parent) = parent {
                self.links[index].head = (self.pivots.len() + parent) as u32;
                self.links[parent].load += self.links[index].load;
            }
        }
    }

    /// A *strand* is a run of tips from a pivot or a fork to a leaf. Neighbours are joined tip by tip, from the top.
    fn join_strands(&mut self, poses: &[LocalPose], joining: Joining) {
        let first_tip = self.pivots.len();
        let mut children = vec![Vec::new(); self.particle_count()];
        for (link, tip) in self.links.iter().zip(first_tip..) {
            children[link.head as usize].push(tip);
        }
        let next = |&tip: &usize| if let [only] = children[tip][..] { Some(only) } else { None };
        let strands: Vec<Vec<usize>> = (children.iter().enumerate())
            .filter(|(head, tips)| *head < first_tip || tips.len() > 1)
            .flat_map(|(_, tips)| tips)
            .map(|&tip| std::iter::successors(Some(tip), next).collect::<Vec<_>>())
            .filter(|strand| children[strand[strand.len() - 1]].is_empty())
            .collect();

        let mut globals: Vec<Affine3A> = Vec::new();
        for (node, pose) in self.nodes.iter().zip(poses) {
            let parent = globals.get(node.parent as usize).copied().unwrap_or_default();
            globals.push(parent * pose.affine());
        }
        let top_of = |strand: &Vec<usize>| {
            let link = &self.links[strand[0] - first_tip];
            globals[link.node as usize].transform_point3a(link.tip.into())
        };
        for [a, b] in find_neighbours(&Vec::from_iter(strands.iter().map(top_of)), joining) {
            let pairs = strands[a].iter().zip(&strands[b]);
            self.cross_links.extend(pairs.map(|(&a, &b)| [a as u32, b as u32]));
        }
        // From the top down, like the links, and so that a pack's edges lie near each other.
        self.cross_links.sort_unstable();
    }

    fn pack_edges(&mut self) {
        let first_tip = self.pivots.len() as u32;
        let bones = self.links.iter().zip(first_tip..).map(|(link, tip)| [link.head, tip]);
        let edges: Vec<[u32; 2]> = bones.chain(self.cross_links.iter().copied()).collect();
        for (index, edges) in edges.chunks(LANES).enumerate() {
            // Spare lanes repeat the last edge, and so do not widen the pack's box.
            let particles: [[u32; 3]; LANES] = std::array::from_fn(|lane| {
                let [start, end] = edges[lane.min(edges.len() - 1)];
                [start, end, self.links[(end - first_tip) as usize].pivot]
            });
            let bone_count = self.links.len().saturating_sub(index * LANES).min(LANES);
            self.packs.push(EdgePack {
                offsets: [0, 1, 2].map(|k| particles.map(|it| it[k] * ROW_LENGTH)),
                edges: (1 << edges.len()) - 1,
                bones: (1 << bone_count) - 1,
                first_bones: (edges.iter().zip(0..))
                    .map(|(it, lane)| u64::from(it[0] < first_tip) << lane)
                    .sum(),
            });
        }
    }
}

/// The numbers in a `Row`.
pub(super) const ROW_LENGTH: u32 = 8;

/// Where a bone ends.
#[derive(Clone, Copy)]
struct Tip {
    /// In the bone's own space.
    offset: Vec3A,
    /// As `Link::tip_node`.
    node: u32,
}

/// The tip of each node that turns.
fn find_tips(nodes: &[ChainNode], poses: &[LocalPose]) -> Vec<Option<Tip>> {
    let mut children = vec![Vec::new(); nodes.len()];
    let mut longest = 0.0_f32;
    for (index, node) in nodes.iter().enumerate() {
        if let Some(parent) = node.parent.filter(|&it| nodes[it].role == NodeRole::Bone) {
            children[parent].push(index);
            if node.role != NodeRole::Rider {
                longest = longest.max(poses[index].translation.length());
            }
        }
    }
    let has_length = |offset: Vec3A| offset.length() > LEAST_LENGTH_SHARE * longest;
    let tip_at = |child: usize| Tip { offset: poses[child].translation, node: child as u32 };

    let tip_of = |index: usize| {
        let with_role =
            |role| children[index].iter().copied().filter(move |&it| nodes[it].role == role);
        match Vec::from_iter(with_role(NodeRole::Bone))[..] {
            [] => {
                let marked =
                    with_role(NodeRole::Marker).map(tip_at).find(|it| has_length(it.offset));
                let parent = nodes[index].parent.filter(|&it| nodes[it].role == NodeRole::Bone);
                marked.or(parent.map(|_| Tip { offset: extension(&poses[index]), node: NONE }))
            }
            [only] => Some(tip_at(only)),
            ref all => {
                let offsets = all.iter().map(|&it| poses[it].translation);
                let sum: Vec3A = offsets.clone().sum();
                let agrees =
                    sum.length() > LEAST_AGREEMENT * offsets.map(Vec3A::length).sum::<f32>();
                agrees.then(|| Tip { offset: sum / all.len() as f32, node: NONE })
            }
        }
    };
    (0..nodes.len())
        .map(|it| (nodes[it].role == NodeRole::Bone).then(|| tip_of(it)).flatten())
        .map(|tip| tip.filter(|it| has_length(it.offset)))
        .collect()
}

/// The tip of a last bone, which files do not record. It is as long as the bone before it. Most rigs lay every bone along
/// the same one of its own axes; where that would turn a sharp corner, the bone goes straight on.
fn extension(pose: &LocalPose) -> Vec3A {
    let (along_axis, straight_on) = (pose.translation, pose.rotation.inverse() * pose.translation);
    let is_gentle = along_axis.dot(straight_on) > 0.5 * along_axis.length_squared();
    let offset = if is_gentle { along_axis } else { straight_on };
    Some(offset / pose.scale).filter(|it| it.is_finite()).unwrap_or(offset)
}
