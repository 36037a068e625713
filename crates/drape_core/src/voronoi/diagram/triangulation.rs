//! The dual of the power diagram: sites whose cells share an edge are joined. Sites come and go,
//! and flips keep it *regular*, which is the weighted form of Delaunay.

use super::{
    elements::{FRAME, HalfEdge, Vertex, twin},
    mesh::Mesh,
    order::{coarse_to_fine, sort_by_place},
    predicates::{EdgeTest, classify, conflicts, orientation, power},
};
use crate::voronoi::primitives::site::Site;

/// The frame's distance from the origin, in [`Triangulation::reach`]es. At this distance its
/// corners own no point within reach.
const FRAME_DISTANCE: f32 = 8.0;

/// The triangles that a walk to a nearby point may come through.
const NEARBY_STEPS: usize = 32;

/// A vertex that is not in the mesh, and one that was near it when last seen.
#[derive(Clone, Copy)]
pub(super) struct Detached {
    pub vertex: Vertex,
    pub hint: Vertex,
}

/// Where a walk found a point.
pub(super) struct Place {
    /// A half of the triangle that holds it.
    pub half: HalfEdge,
    /// Its side of that triangle's three edges.
    sides: [f64; 3],
    /// The triangles that the walk came through.
    pub steps: usize,
}

#[derive(Default)]
pub(super) struct Triangulation {
    pub mesh: Mesh,
    /// The site of each vertex, and then padding up to a power of two.
    pub sites: Vec<Site>,
    /// The disc of each vertex.
    pub discs: Vec<u32>,
    /// The vertices that own no cell, which are also called hidden or redundant.
    pub buried: Vec<Detached>,
    /// No coordinate of a site may exceed this.
    pub reach: f32,
    /// The edges that may not be regular.
    pub suspects: Vec<HalfEdge>,
    /// Flips and steps of walks since the last build began: the measure of effort.
    pub work: usize,
}

impl Triangulation {
    /// Builds the triangulation anew by incremental insertion.
    pub fn build(&mut self, items: &mut [Site], reach: f32) {
        sort_by_place(items, |it| *it);
        let far = FRAME_DISTANCE * reach;
        let frame = [(-2.0 * far, -far), (2.0 * far, -far), (0.0, 2.0 * far)];
        (self.reach, self.work) = (reach, 0);
        self.sites.clear();
        self.sites.extend(frame.map(|(x, y)| Site { x, y, radius: 0.0, disc: u32::MAX }));
        self.sites.extend(&*items);
        self.discs.clear();
        self.discs.extend(self.sites.iter().map(|it| it.disc));
        self.sites.resize(self.discs.len().next_power_of_two(), Site::default());
        self.buried.clear();
        self.suspects.clear();
        self.mesh.reset(self.discs.len());

        let mut hint = 0;
        for vertex in coarse_to_fine(items.len() as u32).map(|it| it + FRAME) {
            hint = self.insert(vertex, hint);
        }
    }

    #[inline(always)]
    pub fn site(&self, vertex: Vertex) -> Site {
        self.sites[vertex as usize]
    }

    /// Adds `vertex` to a regular mesh, or buries it, walking there from `start`. Gives a vertex of
    /// the mesh near it.
    pub fn insert(&mut self, vertex: Vertex, start: Vertex) -> Vertex {
        let site = self.site(vertex);
        let Place { half, sides, steps } = self.locate(site, start);
        self.work += steps;
        let [a, c, b, _] = self.mesh.quad(half);
        if !conflicts(self.site(a), self.site(b), self.site(c), site) {
            let hint = self.strongest_corner(half, site);
            self.buried.push(Detached { vertex, hint });
            return hint;
        }
        if let Some(corner) = (0..3).find(|&it| sides[it] == 0.0 && sides[(it + 2) % 3] == 0.0) {
            // A lesser site has the same centre. The regular mesh that it leaves may have lost more.
            let lesser = [a, b, c][corner];
            let hint = self.remove(lesser);
            self.buried.push(Detached { vertex: lesser, hint: vertex });
            self.make_regular();
            return self.insert(vertex, if self.mesh.contains(hint) { hint } else { 0 });
        }
        for (half, side) in self.mesh.split(half, vertex).into_iter().zip(sides) {
            if side == 0.0 {
                // The site is on this edge, which has left a flat triangle.
                self.suspects.extend_from_slice(&self.mesh.flip(half)[..2]);
            } else {
                self.suspects.push(half);
            }
        }
        self.make_regular_around(vertex);
        vertex
    }

    /// Adds `vertex` to any mesh without inverted triangles, and leaves suspects behind. It declines unless the site
    /// is a short walk from `start`, inside a triangle that it conflicts with.
    pub fn insert_nearby(&mut self, vertex: Vertex, start: Vertex) -> bool {
        let site = self.site(vertex);
        let Some(Place { half, sides, .. }) = self.locate_within(site, start, NEARBY_STEPS) else {
            return false;
        };
        let [a, c, b, _] = self.mesh.quad(half).map(|it| self.site(it));
        let fits = !sides.contains(&0.0) && conflicts(a, b, c, site);
        if fits {
            self.suspects.extend(self.mesh.split(half, vertex));
        }
        fits
    }

    /// Walks from `start` to the triangle that holds `point`.
    pub fn locate(&self, point: Site, start: Vertex) -> Place {
        self.locate_within(point, start, usize::MAX).expect("the frame holds every site")
    }

    fn locate_within(&self, point: Site, start: Vertex, most_steps: usize) -> Option<Place> {
        let side_of = |half: HalfEdge| {
            orientation(self.site(self.mesh.origin(half)), self.site(self.mesh.target(half)), point)
        };
        let mut half = self.mesh.spoke(start);
        let mut side = side_of(half);
        if side < 0.0 {
            (half, side) = (twin(half), 1.0);
        }
        for steps in 1..most_steps {
            let (next, prev) = (self.mesh.next(half), self.mesh.prev(half));
            let sides = [side, side_of(next), side_of(prev)];
            // Among sites that tie, a walk that always chose alike could go round for ever.
            let prefers_next = ((self.work + steps) as u32).wrapping_mul(0x9E37_79B9) >> 31 == 0;
            half = match (sides[1] < 0.0, sides[2] < 0.0) {
                (false, false) => return Some(Place { half, sides, steps }),
                (true, false) => twin(next),
                (true, true) if prefers_next => twin(next),
                _ => twin(prev),
            };
            side = 1.0;
        }
        None
    }

    /// The corner of a triangle with the best claim to `point`.
    pub fn strongest_corner(&self, half: HalfEdge, point: Site) -> Vertex {
        let [a, c, b, _] = self.mesh.quad(half).map(|it| (power(self.site(it), point), it));
        [b, c].into_iter().fold(a, |best, it| if it.0 < best.0 { it } else { best }).1
    }

    /// Takes `vertex` out of any mesh without inverted triangles, and leaves suspects behind. Gives
    /// one of its neighbours.
    pub fn remove(&mut self, vertex: Vertex) -> Vertex {
        let (mut degree, mut spoke) = (self.mesh.spokes(vertex).count(), self.mesh.spoke(vertex));
        while degree > 3 {
            let [center, after, tip, before] = self.mesh.quad(spoke).map(|it| self.site(it));
            // Cut off an ear that does not hold the vertex. Every polygon has one.
            if orientation(before, tip, after) > 0.0 && orientation(center, before, after) >= 0.0 {
                let [earlier, first, second, _] = self.mesh.flip(spoke);
                self.suspects.extend([first, second]);
                // The cut may have made an ear of the corner before, which a whole lap would be slow to reach.
                (degree, spoke) = (degree - 1, earlier);
            } else {
                spoke = self.mesh.turn(spoke);
            }
            self.work += 1;
        }
        let rim = self.mesh.merge(vertex);
        self.suspects.extend(rim);
        self.mesh.origin(rim[0]).max(self.mesh.origin(rim[1]))
    }

    /// Flips suspects until none is left.
    pub fn make_regular(&mut self) {
        while let Some(half) = self.suspects.pop() {
            self.legalize(half);
        }
    }

    /// Makes one edge regular, and adds the suspects that this leaves.
    #[inline(always)]
    pub fn legalize(&mut self, half: HalfEdge) {
        match self.classify(half) {
            EdgeTest::Regular => {}
            EdgeTest::Flip => {
                let around = self.mesh.flip(half);
                self.suspects.extend(around);
                // The sites are at hand now, and would be a cache miss later.
                let ends = [self.mesh.origin(half), self.mesh.target(half)].map(|it| self.site(it));
                self.mesh.unmark_near(half, !ends[0].is_near(ends[1]));
                self.work += 1;
            }
            EdgeTest::Bury(vertex) => {
                let hint = self.remove(vertex);
                self.buried.push(Detached { vertex, hint });
            }
        }
    }

    /// As [`Self::make_regular`], for the edges that face a new vertex. Its own edges are regular, which
    /// halves the tests, until it buries another.
    fn make_regular_around(&mut self, vertex: Vertex) {
        while let Some(half) = self.suspects.pop() {
            match self.classify(half) {
                EdgeTest::Regular => {}
                EdgeTest::Flip => {
                    let [first, second, ..] = self.mesh.flip(half);
                    self.suspects.extend([first, second]);
                    self.work += 1;
                }
                EdgeTest::Bury(_) => {
                    self.suspects.extend(self.mesh.spokes(vertex).chain([half]));
                    return self.make_regular();
                }
            }
        }
    }

    #[inline(always)]
    fn classify(&self, half: HalfEdge) -> EdgeTest {
        if half < 2 * FRAME {
            EdgeTest::Regular
        } else {
            classify(&self.sites, self.mesh.quad(half))
        }
    }
}
