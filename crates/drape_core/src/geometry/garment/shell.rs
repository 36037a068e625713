//! Flattens a *shell*, a garment modelled with thickness, to the surface midway between its two sides.
//!
//! Simulated as two layers, its sides would slide apart and pass through each other.

use std::collections::{BTreeMap, BinaryHeap};

use bevy_math::{bounding::Aabb3d, prelude::*};

use super::{
    Garment, Host, Shell,
    piece::{Adjacency, Piece},
};
use crate::geometry::{BoxTree, ClosestPointSearch};

/// The most thickness of a shell, as a share of the side of a square with one side's area. A cushion has more.
const GREATEST_THICKNESS: f32 = 0.06;
/// The least share of a shell's area that has the other side behind it. The rest is its rim.
const LEAST_PAIRED_SHARE: f32 = 0.7;
/// The triangles that are tried first, so that a plain sheet costs little.
const PROBES: usize = 8;
/// The cosine by which a triangle with nothing behind it has turned from its side, and is rim.
const RIM_COSINE: f32 = 0.6;
/// A shell may be open in this share of its height, where a belt or a collar hides it.
const OPEN_TOP: f32 = 0.25;

/// The triangle of the other side that lies behind one, and in m how far along this one's normal.
type Partner = Option<(usize, f32)>;

impl Garment<'_> {
    /// Keeps one side of each shell, and moves that to the middle.
    pub fn flatten_shells(&mut self) {
        for piece in self.pieces() {
            if let Some((adjacency, partners)) = self.pair_sides(&piece) {
                let side = larger_side(&piece, &adjacency, &partners);
                self.keep_side(&piece, &side, &partners, &adjacency);
            }
        }
    }

    /// `None` unless the piece is a shell.
    fn pair_sides(&self, piece: &Piece) -> Option<(Adjacency, Vec<Partner>)> {
        let (count, reach) = (piece.corners.len(), GREATEST_THICKNESS * (0.5 * piece.area).sqrt());
        // A shell's sides cancel, while most sheets face one way on the whole.
        if piece.area_normals.iter().sum::<Vec3>().length() > 0.3 * piece.area {
            return None;
        }
        let mut probes = (0..PROBES).map(|it| it * count / PROBES);
        probes.find_map(|it| self.partner(piece, it, reach, 0..count))?;

        // Pleats pair up too, but have a free border.
        let (adjacency, [low, high]) = (piece.adjacency(), self.heights_of(piece));
        let is_hidden =
            |&it: &u32| self.is_pinned(it) || self.height(it) > high.lerp(low, OPEN_TOP) + reach;
        if !adjacency.border.iter().all(|it| it[..2].iter().all(is_hidden)) {
            return None;
        }
        let mut tree = BoxTree::default();
        let box_of =
            |points: &[Vec3]| Aabb3d::from_point_cloud(Vec3A::ZERO, points.iter().copied());
        tree.fill(piece.corners.iter().map(|it| box_of(&it.map(|it| self.point(it)))).zip(0..));
        let partner = |triangle: usize| {
            let (center, arm) = (self.center_of(piece, triangle), reach * piece.normal(triangle));
            self.partner(
                piece,
                triangle,
                reach,
                tree.overlapping(box_of(&[center - arm, center + arm])),
            )
        };
        let partners: Vec<Partner> = (0..count).map(partner).collect();
        let paired = partners.iter().zip(&piece.area_normals).filter(|it| it.0.is_some());
        (paired.map(|it| it.1.length()).sum::<f32>() >= LEAST_PAIRED_SHARE * piece.area)
            .then_some((adjacency, partners))
    }

    fn center_of(&self, piece: &Piece, triangle: usize) -> Vec3 {
        piece.corners[triangle].iter().map(|&it| self.point(it)).sum::<Vec3>() / 3.0
    }

    /// The nearest of `others` that faces the other way, on the line of a triangle's normal.
    fn partner(
        &self,
        piece: &Piece,
        triangle: usize,
        reach: f32,
        others: impl Iterator<Item = usize>,
    ) -> Partner {
        let (center, normal) = (self.center_of(piece, triangle), piece.normal(triangle));
        let hit = |other: usize| {
            let [a, b, c] = piece.corners[other].map(|it| self.point(it) - center);
            let areas = Vec3::from([b.cross(c), c.cross(a), a.cross(b)].map(|it| it.dot(normal)));
            let weights = areas / areas.element_sum();
            let depth = (Mat3::from_cols(a, b, c) * weights).dot(normal);
            // The back of a two-sided mesh has no depth.
            let is_hit = weights.min_element() >= -1e-3
                && (1e-3 * reach..=reach).contains(&depth.abs())
                && piece.normal(other).dot(normal) < -0.5;
            is_hit.then_some((other, depth))
        };
        (others.filter(|&it| piece.area_normals[it].dot(normal) < 0.0).filter_map(hit))
            .min_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))
    }

    fn keep_side(
        &mut self,
        piece: &Piece,
        side: &[usize],
        partners: &[Partner],
        adjacency: &Adjacency,
    ) {
        let mut depths: Vec<f32> = side.iter().filter_map(|&it| Some(partners[it]?.1)).collect();
        depths.sort_by(f32::total_cmp);
        let Some(&depth) = depths.get(depths.len() / 2) else { return };

        self.remove(piece, Host::Nearest);
        let mut normals: BTreeMap<u32, Vec3> = BTreeMap::new();
        for &triangle in side {
            self.is_kept[piece.faces[triangle]] = true;
            for vertex in piece.corners[triangle].map(|it| it as usize) {
                self.hosts[vertex] = Host::Particle;
                *normals.entry(vertex as u32).or_default() += piece.area_normals[triangle];
            }
        }
        // A pin on the other side holds the nearest particle.
        let corners: Vec<[u32; 3]> = side.iter().map(|&it| piece.corners[it]).collect();
        let search = ClosestPointSearch::new(&self.positions, &corners);
        for vertex in piece.vertices().map(|it| it as usize) {
            if let (Host::Nearest, Some(group)) = (self.hosts[vertex], self.pin_groups[vertex])
                && let Some((nearest, _)) = search.nearest_vertex(self.positions[vertex])
            {
                self.pin_groups[nearest as usize].get_or_insert(group);
            }
        }
        // An open border meets another mesh, and must not part from it as the sheet tilts.
        for &vertex in adjacency.border.iter().flat_map(|it| &it[..2]) {
            if self.is_pinned(vertex) {
                self.hosts[vertex as usize] = Host::Pose;
            }
        }
        for (&vertex, normal) in &normals {
            self.positions[vertex as usize] += 0.5 * depth * normal.normalize_or_zero();
        }
        let others = piece.vertices().filter(|it| !normals.contains_key(it)).collect();
        self.shells.extend(
            normals.keys().next().map(|&it| (it, Shell { thickness: depth.abs(), others })),
        );
    }
}

/// The triangles of the shell's larger side, without the rim.
///
/// The two sides flood the shell at once, over the flattest edges first, and so meet at the rim. A triangle that one
/// side takes gives its partner to the other, which keeps either from running round a smooth rim.
fn larger_side(piece: &Piece, adjacency: &Adjacency, partners: &[Partner]) -> Vec<usize> {
    let area = |triangle: usize| piece.area_normals[triangle].length();
    let paired = (0..partners.len()).filter(|&it| partners[it].is_some());
    let Some(seed) = paired.max_by(|&a, &b| area(a).total_cmp(&area(b))) else { return Vec::new() };
    // For each triangle, its side and the last paired triangle on the way to it.
    let mut labels: Vec<Option<(bool, usize)>> = vec![None; partners.len()];
    let mut front = BinaryHeap::from([(u32::MAX, seed, true, seed)]);
    while let Some((_, triangle, side, mut source)) = front.pop() {
        if labels[triangle].is_some() {
            continue;
        }
        if let Some((partner, _)) = partners[triangle] {
            source = triangle;
            front.push((u32::MAX, partner, !side, partner));
        }
        labels[triangle] = Some((side, source));
        for next in adjacency.neighbors.of(triangle as u32).iter().map(|&it| it as usize) {
            let flatness = 1.0 + piece.normal(triangle).dot(piece.normal(next));
            front.push(((1e6 * flatness) as u32, next, side, source));
        }
    }
    let side_of = |triangle: usize| {
        let (side, source) = labels[triangle]?;
        (piece.normal(triangle).dot(piece.normal(source)) > RIM_COSINE).then_some(side)
    };
    let regions =
        adjacency.regions(partners.len(), |a, b| side_of(a).is_some() && side_of(a) == side_of(b));
    let size = |region: &Vec<usize>| region.iter().map(|&it| area(it)).sum::<f32>();
    regions.into_iter().max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or_default()
}
