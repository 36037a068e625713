//! A bounding volume hierarchy (BVH), laid flat so that a shader can traverse it without a stack.
//!
//! A node takes two entries: its centre and the length of its subtree, then its half size and its
//! sharpness. Its two children follow, or in a leaf the points of one face or feature edge.

use bevy_math::{Vec3A, prelude::*};
use obvhs::{
    aabb::Aabb,
    ploc::{PlocBuilder, PlocSearchDistance, SortPrecision},
};

use crate::abi::{BVH_LONGEST_LEAF, BVH_NODE_LENGTH, BvhEntry};

/// A face, or a feature edge.
pub struct Leaf<const POINTS: usize> {
    pub points: [Vec3; POINTS],
    /// The least and the greatest corner of the leaf's box.
    pub bounds: [Vec3; 2],
    /// As in [`BvhNode::sharpness`].
    pub sharpness: Vec2,
}

/// Appends the BVH over `leaves`. With none, the BVH is one node that holds nothing.
pub fn push_bvh<const POINTS: usize>(entries: &mut Vec<BvhEntry>, leaves: &[Leaf<POINTS>]) {
    if leaves.is_empty() {
        let nothing = BvhEntry { point: Vec3::splat(-1e20), word: 0 };
        return entries
            .extend([BvhEntry { point: Vec3::ZERO, word: BVH_NODE_LENGTH as u32 }, nothing]);
    }
    // Vectors cross as arrays, because Cargo may give `obvhs` another version of glam than Bevy's.
    let to_box = |[low, high]: [Vec3; 2]| Aabb::new(low.to_array().into(), high.to_array().into());
    let boxes: Vec<Aabb> = leaves.iter().map(|leaf| to_box(leaf.bounds)).collect();
    let all = (0..leaves.len() as u32).collect();
    let bvh = PlocBuilder::new().build(PlocSearchDistance::Low, &boxes, all, SortPrecision::U64, 0);

    // A node comes up twice: to be written, and with its offset in `entries` once its subtree is.
    let mut pending: Vec<(usize, Option<usize>)> = vec![(0, None)];
    let mut sharpnesses: Vec<Vec2> = Vec::new();
    while let Some((index, offset)) = pending.pop() {
        let node = &bvh.nodes[index];
        let first = node.first_index as usize;
        let Some(offset) = offset else {
            pending.push((index, Some(entries.len())));
            let (low, high) = (node.aabb().min, node.aabb().max);
            let ends = [low.midpoint(high), 0.5 * (high - low)];
            entries.extend(ends.map(|it| BvhEntry { point: it.to_array().into(), word: 0 }));
            if node.is_leaf() {
                let leaf = &leaves[bvh.primitive_indices[first] as usize];
                entries.extend(leaf.points.map(|point| BvhEntry { point, word: 0 }));
                sharpnesses.push(leaf.sharpness);
            } else {
                pending.extend([(first + 1, None), (first, None)]);
            }
            continue;
        };
        let parts = if node.is_leaf() { 1 } else { 2 };
        let sharpness = sharpnesses.drain(sharpnesses.len() - parts..).fold(Vec2::ZERO, Vec2::max);
        sharpnesses.push(sharpness);
        entries[offset].word = (entries.len() - offset) as u32;
        entries[offset + 1].word = sharpness.x.to_bits() >> 16 | sharpness.y.to_bits() & !0xffff;
    }
}

/// Gives new boxes to the nodes of the BVH that `entries` hold, and keeps its tree. `refit_leaf` gets a leaf's points,
/// and gives the least and the greatest corner of its box.
pub fn refit_bvh(
    entries: &mut [BvhEntry],
    mut refit_leaf: impl FnMut(&mut [BvhEntry]) -> [Vec3A; 2],
) {
    // The nodes whose subtrees are not done yet: their offsets, and their boxes so far.
    let mut open: Vec<(usize, [Vec3A; 2])> = Vec::new();
    let mut next = 0;
    while next < entries.len() {
        let (mut node, length) = (next, entries[next].word as usize);
        if length > BVH_LONGEST_LEAF {
            open.push((node, [Vec3A::MAX, Vec3A::MIN]));
            next += BVH_NODE_LENGTH;
            continue;
        }
        next += length;
        let [mut low, mut high] = refit_leaf(&mut entries[node + BVH_NODE_LENGTH..next]);
        loop {
            entries[node].point = low.midpoint(high).into();
            entries[node + 1].point = (0.5 * (high - low)).into();
            let Some((parent, corners)) = open.last_mut() else { break };
            *corners = [corners[0].min(low), corners[1].max(high)];
            if *parent + entries[*parent].word as usize != next {
                break;
            }
            (node, [low, high]) = (*parent, *corners);
            open.pop();
        }
    }
}

/// A node of a BVH, with the collider's scale applied.
#[derive(Clone, Copy)]
pub struct BvhNode {
    pub center: Vec3A,
    pub half_size: Vec3A,
    /// The most that the surface turns at a feature edge under this node: in radians, and in radians per
    /// metre before the scale.
    pub sharpness: Vec2,
}

/// What a [`BvhTraversal`] looks for: leaves that overlap a box, and are sharper in either way than this.
#[derive(Clone, Copy)]
pub struct BvhQuery {
    pub center: Vec3A,
    pub half_size: Vec3A,
    pub sharpness: Vec2,
}

/// A depth-first traversal of one BVH.
pub struct BvhTraversal<'a> {
    /// The nodes that are neither visited nor skipped yet.
    entries: &'a [BvhEntry],
    scale: Vec3A,
}

impl<'a> BvhTraversal<'a> {
    /// Traverses the BVH with which `entries` start. Also gives the entries after that BVH.
    #[inline(always)]
    pub fn new(entries: &'a [BvhEntry], scale: Vec3) -> (Self, &'a [BvhEntry]) {
        let (entries, after) = entries.split_at(entries[0].word as usize);
        (Self { entries, scale: scale.into() }, after)
    }

    /// The next leaf that is `wanted`, with its points scaled.
    #[inline(always)]
    pub fn next_leaf<const POINTS: usize>(
        &mut self,
        wanted: &BvhQuery,
    ) -> Option<(BvhNode, [Vec3; POINTS])> {
        loop {
            let entries = self.entries;
            let [center, half_size] = entries.first_chunk()?;
            let node = BvhNode {
                center: Vec3A::from(center.point) * self.scale,
                half_size: Vec3A::from(half_size.point) * self.scale.abs(),
                sharpness: [half_size.word << 16, half_size.word & !0xffff]
                    .map(f32::from_bits)
                    .into(),
            };
            let overlaps =
                (node.center - wanted.center).abs().cmple(node.half_size + wanted.half_size);
            let enters = overlaps.all() & node.sharpness.cmpgt(wanted.sharpness).any();
            let length = center.word as usize;
            if enters && length > BVH_LONGEST_LEAF {
                self.entries = &entries[BVH_NODE_LENGTH..];
                continue;
            }
            self.entries = &entries[length..];
            if enters && let Some(points) = entries[BVH_NODE_LENGTH..length].first_chunk() {
                return Some((node, points.map(|it| it.point * Vec3::from(self.scale))));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sorted(points: impl Iterator<Item = Vec3>) -> Vec<[u32; 3]> {
        let mut bits: Vec<_> = points.map(|it| it.to_array().map(f32::to_bits)).collect();
        bits.sort_unstable();
        bits
    }

    #[test]
    fn a_traversal_finds_the_leaves_that_brute_force_does() {
        let mut rng = fastrand::Rng::with_seed(4);
        let mut point = || Vec3::new(rng.f32(), rng.f32(), rng.f32());
        let scale = Vec3::new(2.0, -1.0, 0.5);
        for count in [0, 1, 2, 500] {
            // Every seventh is the same point.
            let leaves: Vec<Leaf<3>> = (0..count)
                .map(|index| if index % 7 == 0 { Vec3::splat(0.5) } else { point() })
                .map(|it| Leaf {
                    points: [it; 3],
                    bounds: [it; 2],
                    sharpness: Vec2::new(it.x, 100.0 * it.y),
                })
                .collect();
            let mut entries = Vec::new();
            push_bvh(&mut entries, &leaves);
            for _ in 0..20 {
                let center = Vec3A::from(point() * scale);
                let is_near = |at: Vec3A| (at - center).abs().max_element() < 0.4;
                let (mut walk, after) = BvhTraversal::new(&entries, scale);
                let sharpness = Vec2::new(0.499, f32::MAX);
                let wanted = BvhQuery { center, half_size: Vec3A::splat(0.4), sharpness };
                let found = std::iter::from_fn(|| walk.next_leaf::<3>(&wanted)).map(|it| it.1[0]);
                let sharp = leaves.iter().filter(|it| it.sharpness.x >= 0.5);
                let expected =
                    sharp.map(|it| it.points[0] * scale).filter(|&it| is_near(it.into()));
                assert!(after.is_empty());
                assert_eq!(sorted(found), sorted(expected));
            }
        }
    }
}
