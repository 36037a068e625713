//! A bounding volume hierarchy over boxes that change from step to step. It is quick to build, and keeps its memory.

use std::ops::Range;

use bevy_math::{
    Vec3A,
    bounding::{Aabb3d, IntersectsVolume},
};

const LEAF_CAPACITY: usize = 4;
/// The box that holds nothing, and meets no other.
pub const EMPTY_BOX: Aabb3d = Aabb3d { min: Vec3A::MAX, max: Vec3A::MIN };

/// Unlike `BoundingVolume::merge`, this takes [`EMPTY_BOX`] too.
pub fn box_around(first: Aabb3d, second: Aabb3d) -> Aabb3d {
    Aabb3d { min: first.min.min(second.min), max: first.max.max(second.max) }
}

pub fn grown(bounds: Aabb3d, margin: f32) -> Aabb3d {
    Aabb3d { min: bounds.min - margin, max: bounds.max + margin }
}

struct Node {
    bounds: Aabb3d,
    /// A leaf's boxes. It is empty in a node whose two children follow it.
    boxes: Range<usize>,
    /// The node after this one's subtree.
    end: usize,
}

/// Where a box lies in a tree, until the tree is filled anew. Places sort in the tree's order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TreePlace {
    index: usize,
    leaf: usize,
    pub id: usize,
}

#[derive(Default)]
pub struct BoxTree {
    boxes: Vec<(Aabb3d, usize)>,
    nodes: Vec<Node>,
}

/// A box with a NaN meets nothing, and must not spoil those around it.
fn or_empty(bounds: Aabb3d) -> Aabb3d {
    if bounds.min.cmple(bounds.max).all() { bounds } else { EMPTY_BOX }
}

impl BoxTree {
    /// Replaces the boxes, each of which comes with its id.
    pub fn fill(&mut self, boxes: impl Iterator<Item = (Aabb3d, usize)>) {
        self.boxes.clear();
        self.boxes.extend(boxes.map(|(bounds, id)| (or_empty(bounds), id)));
        self.nodes.clear();
        if !self.boxes.is_empty() {
            self.divide(0..self.boxes.len());
        }
        self.bound_nodes();
    }

    /// Gives each id a new box. Searches stay quick while the boxes keep their neighbours.
    pub fn refit(&mut self, box_of: impl Fn(usize) -> Aabb3d) {
        self.boxes.iter_mut().for_each(|(bounds, id)| *bounds = or_empty(box_of(*id)));
        self.bound_nodes();
    }

    fn divide(&mut self, range: Range<usize>) {
        let index = self.nodes.len();
        self.nodes.push(Node { bounds: EMPTY_BOX, boxes: range.clone(), end: index + 1 });
        if range.len() <= LEAF_CAPACITY {
            return;
        }
        let (boxes, half) = (&mut self.boxes[range.clone()], range.len() / 2);
        let center = |it: &(Aabb3d, usize)| it.0.min + it.0.max;
        let centers = boxes.iter().map(center).map(|it| Aabb3d { min: it, max: it });
        let Aabb3d { min, max } = centers.fold(EMPTY_BOX, box_around);
        let axis = (max - min).max_position();
        boxes.select_nth_unstable_by(half, |a, b| center(a)[axis].total_cmp(&center(b)[axis]));
        self.divide(range.start..range.start + half);
        self.divide(range.start + half..range.end);
        self.nodes[index] = Node { bounds: EMPTY_BOX, boxes: 0..0, end: self.nodes.len() };
    }

    fn bound_nodes(&mut self) {
        for index in (0..self.nodes.len()).rev() {
            let boxes = &self.boxes[self.nodes[index].boxes.clone()];
            self.nodes[index].bounds = match boxes {
                [] => {
                    let first = &self.nodes[index + 1];
                    box_around(first.bounds, self.nodes[first.end].bounds)
                }
                _ => boxes.iter().map(|it| it.0).fold(EMPTY_BOX, box_around),
            };
        }
    }

    /// All ids, in an order that keeps neighbours together.
    pub fn ids(&self) -> impl Iterator<Item = usize> {
        self.boxes.iter().map(|it| it.1)
    }

    /// The places of all boxes, in the order of [`Self::ids`].
    pub fn places(&self) -> impl Iterator<Item = TreePlace> {
        self.nodes.iter().enumerate().flat_map(move |(leaf, node)| {
            node.boxes.clone().map(move |index| TreePlace { index, leaf, id: self.boxes[index].1 })
        })
    }

    /// The ids of the boxes that `bounds` overlap.
    pub fn overlapping(&self, bounds: Aabb3d) -> impl Iterator<Item = usize> {
        self.search(bounds, 0, 0)
    }

    /// The ids of the box at `place`, and of the later boxes that it overlaps. From all places this finds each pair once,
    /// and without a descent from the root.
    pub fn overlapping_from(&self, place: TreePlace) -> impl Iterator<Item = usize> {
        self.search(self.boxes[place.index].0, place.leaf, place.index)
    }

    /// Leaves out the nodes before `next`, and the boxes before `first`.
    fn search(&self, bounds: Aabb3d, mut next: usize, first: usize) -> impl Iterator<Item = usize> {
        let entered = std::iter::from_fn(move || {
            loop {
                let node = self.nodes.get(next)?;
                let enters = node.bounds.intersects(&bounds);
                next = if enters { next + 1 } else { node.end };
                if enters && !node.boxes.is_empty() {
                    return Some(&self.boxes[node.boxes.start.max(first)..node.boxes.end]);
                }
            }
        });
        entered.flatten().filter(move |it| it.0.intersects(&bounds)).map(|it| it.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_comparing_all_finds_and_does_so_after_a_refit() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random = || Vec3A::new(rng.f32(), rng.f32(), rng.f32());
        let [first, second] = [(); 2].map(|()| {
            let mut boxes: Vec<Aabb3d> = (0..300)
                .map(|it| Aabb3d::new(random() * 7.0, random() * [0.1, 2.0][it % 2]))
                .collect();
            boxes[7].min.y = f32::NAN;
            boxes
        });
        let check = |tree: &BoxTree, boxes: &[Aabb3d]| {
            for bounds in boxes {
                let mut found: Vec<usize> = tree.overlapping(*bounds).collect();
                found.sort();
                assert!((0..boxes.len()).filter(|&it| boxes[it].intersects(bounds)).eq(found));
            }
            let mut pairs = Vec::new();
            for place in tree.places() {
                pairs.extend(
                    tree.overlapping_from(place).map(|it| [it.min(place.id), it.max(place.id)]),
                );
            }
            pairs.sort();
            let all = (0..boxes.len()).flat_map(|a| (a..boxes.len()).map(move |b| [a, b]));
            assert!(all.filter(|&[a, b]| boxes[a].intersects(&boxes[b])).eq(pairs));
        };
        let mut tree = BoxTree::default();
        tree.fill(first.iter().copied().zip(0..));
        check(&tree, &first);
        tree.refit(|id| second[id]);
        check(&tree, &second);
    }
}
