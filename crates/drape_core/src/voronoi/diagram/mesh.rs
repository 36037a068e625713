//! A triangle mesh as pairs of half-edges, with no geometry.
//!
//! ```text
//!        apex(h)
//!       /       \
//!   prev(h)   next(h)       Triangles run anticlockwise. Edge `e` has the halves `2e` and
//!     /           \         `2e + 1`, so its record names its two ends and both apexes.
//! origin(h) --h-> target(h)
//! ```

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::{
    elements::{FRAME, HalfEdge, Vertex, twin},
    region::Region,
};
use crate::simd::{lanes::LANES, prefetch::prefetch_item};

const NONE: HalfEdge = HalfEdge::MAX;

#[derive(Default)]
pub(super) struct Mesh {
    /// Each half's origin and apex: zeros if it is spare. They fill whole blocks of lanes.
    corners: Vec<[Vertex; 2]>,
    /// Each half's next and previous half.
    links: Vec<[HalfEdge; 2]>,
    /// A half that leaves each vertex, or `NONE` if the vertex is not in the mesh.
    spokes: Vec<AtomicU32>,
    /// The first halves of the three edges that each vertex keeps while it is not in the mesh. It mostly comes back
    /// near where it left, so edges that are near in memory stay near in space.
    spare: Vec<[HalfEdge; 3]>,
    /// A bit for each edge whose ends may overlap. A new edge starts with it set.
    pub near: Vec<u16>,
}

impl Mesh {
    /// Leaves the frame alone, with room for `vertices` in all.
    pub fn reset(&mut self, vertices: usize) {
        self.corners.clear();
        self.links.clear();
        self.spokes.clear();
        self.spare.clear();
        self.near.clear();
        self.grow(vertices);
        self.set_triangle([1, 5, 3], [1, 0, 2]);
        self.set_triangle([0, 2, 4], [0, 1, 2]);
        (0..FRAME).for_each(|it| self.set_spoke(it, 2 * it));
    }

    /// Adds vertices outside the mesh, each with three spare edges that are numbered after it.
    pub fn grow(&mut self, vertices: usize) {
        let blocks = (3 * vertices).div_ceil(LANES);
        self.corners.resize(2 * LANES * blocks, [0; 2]);
        self.links.resize(2 * LANES * blocks, [0; 2]);
        self.near.resize(blocks, 0);
        self.spokes.resize_with(vertices, || NONE.into());
        let new = self.spare.len() as Vertex..vertices as Vertex;
        self.spare.extend(new.map(|vertex| [0, 2, 4].map(|it| 6 * vertex + it)));
    }

    /// Cuts the mesh into regions of so many masks of edges.
    #[inline(always)]
    pub fn regions(&mut self, masks: usize) -> impl Iterator<Item = Region<'_>> {
        let (halves, spokes) = (2 * LANES * masks, &self.spokes);
        let records = self.corners.chunks_mut(halves).zip(self.links.chunks_mut(halves));
        records
            .zip(self.near.chunks_mut(masks))
            .zip((0..).step_by(halves))
            .map(|(((corners, links), near), first)| Region { first, corners, links, near, spokes })
    }

    /// For each edge: the origin and apex of one half, and then of the other.
    pub fn quads(&self) -> &[[Vertex; 4]] {
        bytemuck::cast_slice(&self.corners)
    }

    #[inline(always)]
    pub fn quad(&self, half: HalfEdge) -> [Vertex; 4] {
        let ([a, c], [b, d]) = (self.corners[half as usize], self.corners[twin(half) as usize]);
        [a, c, b, d]
    }

    /// Whether the edge is in use, and not the frame's.
    #[inline(always)]
    pub fn is_inner(&self, half: HalfEdge) -> bool {
        half >= 2 * FRAME && self.origin(half) != self.target(half)
    }

    #[inline(always)]
    pub fn contains(&self, vertex: Vertex) -> bool {
        self.spoke(vertex) != NONE
    }

    #[inline(always)]
    pub fn origin(&self, half: HalfEdge) -> Vertex {
        self.corners[half as usize][0]
    }

    #[inline(always)]
    pub fn target(&self, half: HalfEdge) -> Vertex {
        self.origin(twin(half))
    }

    #[inline(always)]
    pub fn next(&self, half: HalfEdge) -> HalfEdge {
        self.links[half as usize][0]
    }

    #[inline(always)]
    pub fn prev(&self, half: HalfEdge) -> HalfEdge {
        self.links[half as usize][1]
    }

    /// The next half anticlockwise that leaves the same vertex.
    #[inline(always)]
    pub fn turn(&self, half: HalfEdge) -> HalfEdge {
        twin(self.prev(half))
    }

    /// A half that leaves `vertex`, with an inner triangle on its left.
    #[inline(always)]
    pub fn spoke(&self, vertex: Vertex) -> HalfEdge {
        self.spokes[vertex as usize].load(Relaxed)
    }

    #[inline(always)]
    fn set_spoke(&mut self, vertex: Vertex, half: HalfEdge) {
        *self.spokes[vertex as usize].get_mut() = half;
    }

    /// The halves that leave `vertex`, anticlockwise.
    #[inline(always)]
    pub fn spokes(&self, vertex: Vertex) -> impl Iterator<Item = HalfEdge> {
        let first = self.spoke(vertex);
        std::iter::successors(Some(first), move |&it| Some(self.turn(it)).filter(|&it| it != first))
    }

    /// The neighbours of `vertex` anticlockwise, without the frame's corners.
    #[inline(always)]
    pub fn neighbors(&self, vertex: Vertex) -> impl Iterator<Item = Vertex> {
        self.spokes(vertex).map(|it| self.target(it)).filter(|&it| it >= FRAME)
    }

    #[inline(always)]
    pub fn prefetch_edge(&self, half: HalfEdge) {
        prefetch_item(&self.corners, half as usize);
        prefetch_item(&self.links, half as usize);
    }

    #[inline(always)]
    pub fn prefetch_spoke(&self, vertex: Vertex) {
        prefetch_item(&self.spokes, vertex as usize);
    }

    /// Turns an edge to join its apexes. Gives the four halves around it, starting with the two
    /// that face the old `apex(half)`.
    #[inline(always)]
    pub fn flip(&mut self, half: HalfEdge) -> [HalfEdge; 4] {
        let Self { corners, links, near, spokes, .. } = self;
        Region { first: 0, corners, links, near, spokes }
            .flip(half, true)
            .expect("one region holds all")
    }

    /// Puts `vertex` inside the triangle of `half`. Gives that triangle's halves, from `half` on.
    #[inline(always)]
    pub fn split(&mut self, half: HalfEdge, vertex: Vertex) -> [HalfEdge; 3] {
        let rim = [half, self.next(half), self.prev(half)];
        let corners = rim.map(|it| self.origin(it));
        let spokes = self.spare[vertex as usize];
        for (this, next) in [(0, 1), (1, 2), (2, 0)] {
            let halves = [spokes[this], rim[this], twin(spokes[next])];
            self.set_triangle(halves, [vertex, corners[this], corners[next]]);
            self.mark_near(spokes[this]);
        }
        self.set_spoke(vertex, spokes[0]);
        rim
    }

    /// Takes out a vertex with three neighbours. Gives the halves of the triangle that remains.
    pub fn merge(&mut self, vertex: Vertex) -> [HalfEdge; 3] {
        let first = self.spoke(vertex);
        let spokes = [first, self.turn(first), self.turn(self.turn(first))];
        let rim = spokes.map(|it| self.next(it));
        let corners = rim.map(|it| self.origin(it));
        self.set_triangle(rim, corners);
        for ((spoke, half), corner) in spokes.into_iter().zip(rim).zip(corners) {
            self.set_spoke(corner, half);
            self.corners[spoke as usize] = [0; 2];
            self.corners[twin(spoke) as usize] = [0; 2];
        }
        self.spare[vertex as usize] = spokes.map(|it| it & !1);
        self.set_spoke(vertex, NONE);
        rim
    }

    #[inline(always)]
    fn set_triangle(&mut self, halves: [HalfEdge; 3], origins: [Vertex; 3]) {
        for (this, next, prev) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
            self.corners[halves[this] as usize] = [origins[this], origins[prev]];
            self.links[halves[this] as usize] = [halves[next], halves[prev]];
        }
    }

    /// Clears the edge's bit in `near` if `is_apart`.
    #[inline(always)]
    pub fn unmark_near(&mut self, half: HalfEdge, is_apart: bool) {
        let edge = half as usize / 2;
        self.near[edge / LANES] &= !(u16::from(is_apart) << (edge % LANES));
    }

    #[inline(always)]
    fn mark_near(&mut self, half: HalfEdge) {
        let edge = half as usize / 2;
        self.near[edge / LANES] |= 1 << (edge % LANES);
    }
}
