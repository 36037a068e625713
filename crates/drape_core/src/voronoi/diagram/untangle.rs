//! Turns every triangle upright again after the sites have moved, as the flips for regularity need.
//!
//! A site that has just crossed an edge needs only a flip of that edge. Any other that inverts a triangle is *held*:
//! put back where it was. That always succeeds, because a triangle whose corners are all put back is upright.

use super::{
    elements::{FRAME, HalfEdge, Vertex, twin},
    laps::Laps,
    masks::list_edges,
    predicates::orientation,
    triangulation::Triangulation,
};
use crate::{simd::prefetch::prefetch_item, voronoi::primitives::site::Site};

/// After this many attempts at flips, only holding is left.
const MOST_ATTEMPTS: usize = 3;

/// Triangles are named by any of their halves.
#[derive(Default)]
pub(super) struct Untangler {
    /// The vertices that stay at their previous sites until they are taken out.
    pub held: Vec<Vertex>,
    /// The triangles to test.
    doubtful: Vec<HalfEdge>,
    /// The inverted ones that a flip would mend. It must wait, since holding needs the last step's triangles.
    crossed: Vec<HalfEdge>,
    flipped: Vec<HalfEdge>,
    laps: Laps,
    most_held: usize,
}

impl Untangler {
    /// `inverted` marks the edges beside which a triangle may be. Gives up once more than `most_held` are held, and
    /// then gives `false`.
    pub fn run(
        &mut self,
        layer: &mut Triangulation,
        previous: &[Site],
        inverted: &[u16],
        most_held: usize,
    ) -> bool {
        self.list_doubtful(layer, previous, inverted);
        self.crossed.clear();
        self.most_held = most_held;
        let mut attempts = 0;
        while self.held.len() <= most_held {
            if !self.doubtful.is_empty() {
                self.hold_back(layer, previous, attempts < MOST_ATTEMPTS);
            } else if self.flip_crossed(layer) {
                return true;
            } else {
                // The triangles that the flips left inverted get no second chance.
                self.hold_back(layer, previous, false);
                self.doubtful.append(&mut self.crossed);
                attempts += 1;
            }
        }
        false
    }

    fn list_doubtful(&mut self, layer: &Triangulation, previous: &[Site], inverted: &[u16]) {
        let (mesh, halves) = (&layer.mesh, &mut self.doubtful);
        list_edges(inverted, 0, halves);
        halves.iter().for_each(|&it| mesh.prefetch_edge(it));
        halves.retain(|&it| mesh.is_inner(it));
        for index in 0..halves.len() {
            halves.push(twin(halves[index]));
            for vertex in mesh.quad(halves[index]) {
                prefetch_item(&layer.sites, vertex as usize);
                prefetch_item(previous, vertex as usize);
            }
        }
    }

    /// Holds the fastest corner of each doubtful triangle that is inverted. The triangles around those are doubtful next.
    fn hold_back(&mut self, layer: &mut Triangulation, previous: &[Site], may_flip: bool) {
        let first_new = self.held.len();
        for half in self.doubtful.drain(..) {
            if is_upright(layer, half) {
                continue;
            } else if may_flip && crossed_edge(layer, half).is_some() {
                self.crossed.push(half);
                continue;
            }
            let travel = |vertex: Vertex| {
                let (from, to) = (previous[vertex as usize].point(), layer.site(vertex).point());
                (to[0] - from[0]).abs() + (to[1] - from[1]).abs()
            };
            let further = |a: Vertex, b: Vertex| if travel(b) > travel(a) { b } else { a };
            let [a, c, b, _] = layer.mesh.quad(half);
            let vertex = further(further(a, b), c);
            layer.sites[vertex as usize] = previous[vertex as usize];
            layer.mesh.prefetch_spoke(vertex);
            self.held.push(vertex);
            if self.held.len() > self.most_held {
                return;
            }
        }
        self.laps.start(&layer.mesh, &self.held[first_new..]);
        self.laps.run(&layer.mesh, &layer.sites, |_, spoke| self.doubtful.push(spoke));
    }

    /// Mends all crossed triangles, or none: one flip or a held site may have spoilt another flip. Those triangles
    /// are then doubtful.
    fn flip_crossed(&mut self, layer: &mut Triangulation) -> bool {
        self.flipped.clear();
        for &half in &self.crossed {
            if is_upright(layer, half) {
                continue;
            } else if let Some(edge) = crossed_edge(layer, half) {
                let around = layer.mesh.flip(edge);
                layer.suspects.extend(around.into_iter().chain([edge]));
                self.flipped.push(edge);
            } else {
                self.doubtful.push(half);
            }
        }
        if !self.doubtful.is_empty() {
            // A flip turns an edge by a quarter, so three more bring each half back to its triangle.
            for &edge in self.flipped.iter().rev() {
                (0..3).for_each(|_| _ = layer.mesh.flip(edge));
            }
        }
        self.doubtful.is_empty()
    }
}

fn is_upright(layer: &Triangulation, half: HalfEdge) -> bool {
    let [a, c, b, _] = layer.mesh.quad(half);
    orientation(layer.site(a), layer.site(b), layer.site(c)) > 0.0
}

/// The longest edge of an inverted triangle, if its flip leaves two upright ones.
fn crossed_edge(layer: &Triangulation, half: HalfEdge) -> Option<HalfEdge> {
    let mesh = &layer.mesh;
    let [a, c, b, _] = mesh.quad(half).map(|it| layer.site(it));
    let sides =
        [(mesh.next(half), b.distance_squared(c)), (mesh.prev(half), c.distance_squared(a))];
    let (edge, _) = sides
        .into_iter()
        .fold((half, a.distance_squared(b)), |best, it| if it.1 > best.1 { it } else { best });
    let [a, c, b, d] = mesh.quad(edge).map(|it| layer.site(it));
    (edge >= 2 * FRAME && orientation(d, c, a) > 0.0 && orientation(c, d, b) > 0.0).then_some(edge)
}
