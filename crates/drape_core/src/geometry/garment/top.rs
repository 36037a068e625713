//! Finds where a piece hangs from, and how far a skirt may swing.

use bevy_math::prelude::*;

use super::{Garment, piece::Piece};
use crate::geometry::{DisjointSets, bounding_box};

/// A piece that shows this share of its area from above lies flat, and has no top.
const FLAT_SHARE: f32 = 0.98;
/// A waist is at least this share of its skirt's diagonal across. A smaller opening is an eyelet.
const LEAST_WAIST: f32 = 0.12;
/// The share of a piece's height in which a border can be its top: a neckline dips so far.
const TOP_SHARE: f32 = 0.25;
/// The sine of the steepest border that cloth hangs from. A steeper one is a side.
const STEEPEST_TOP: f32 = 0.6;
/// The shares of its height by which a piece is pinned beside a top border, and where it has none.
const BAND: f32 = 0.02;
const CLOSED_BAND: f32 = 0.1;

impl Garment<'_> {
    /// The heights of a piece's lowest and highest vertex, in m.
    pub(super) fn heights_of(&self, piece: &Piece) -> [f32; 2] {
        let heights = piece.vertices().map(|it| self.height(it));
        heights.fold([f32::MAX, f32::MIN], |[low, high], it| [low.min(it), high.max(it)])
    }

    /// Pins every vertex that is at most `depth` metres below the highest.
    pub fn pin_down_to(&mut self, depth: f32, group: u32) {
        let heights = (0..self.positions.len() as u32).map(|it| self.height(it));
        let [low, high] = heights.fold([f32::MAX, f32::MIN], |[a, b], it| [a.min(it), b.max(it)]);
        // An exporter's rounding must not leave out half of a level edge.
        let least = high - depth - 1e-4 * (high - low);
        for vertex in 0..self.positions.len() {
            if self.height(vertex as u32) >= least {
                self.pin_groups[vertex] = Some(group);
            }
        }
    }

    /// Pins the borders that a piece hangs below. One that lies flat, as a poncho is modelled, is pinned round its hole.
    pub(super) fn pin_top(&mut self, piece: &Piece, group: u32) {
        let ([low, high], border) = (self.heights_of(piece), piece.adjacency().border);
        let hangs_below = |&&[start, end, far]: &&[u32; 3]| {
            let along = (self.point(end) - self.point(start)).normalize_or_zero();
            let inwards = (self.point(far) - self.point(start)).reject_from_normalized(along);
            along.dot(self.up).abs() < STEEPEST_TOP
                && inwards.normalize_or_zero().dot(self.up) < -0.1
                && self.height(start).min(self.height(end)) > high.lerp(low, TOP_SHARE)
        };
        let mut top: Vec<u32>;
        if piece.area_normals.iter().map(|it| it.dot(self.up).abs()).sum::<f32>()
            > FLAT_SHARE * piece.area
        {
            let holes = self.loops(&border).into_iter().rev().skip(1);
            top = holes.take(1).flatten().collect();
        } else {
            top = border.iter().filter(hangs_below).flat_map(|it| [it[0], it[1]]).collect();
            let least = high.lerp(low, if top.is_empty() { CLOSED_BAND } else { BAND });
            top.extend(piece.vertices().filter(|&it| self.height(it) >= least));
        }
        top.into_iter().for_each(|it| _ = self.pin_groups[it as usize].get_or_insert(group));
    }

    /// The vertices of each loop of a border, the shortest loop first.
    fn loops(&self, border: &[[u32; 3]]) -> Vec<Vec<u32>> {
        let mut sets = DisjointSets::default();
        sets.reset(self.positions.len());
        border.iter().for_each(|it| sets.join([it[0] as usize, it[1] as usize]));
        let mut edges: Vec<(usize, [u32; 2])> =
            border.iter().map(|it| (sets.root_of(it[0] as usize), [it[0], it[1]])).collect();
        edges.sort_unstable();
        let mut loops: Vec<&[(usize, [u32; 2])]> = edges.chunk_by(|a, b| a.0 == b.0).collect();
        let length = |edges: &[(usize, [u32; 2])]| -> f32 {
            edges.iter().map(|&(_, [a, b])| self.point(a).distance(self.point(b))).sum()
        };
        loops.sort_by(|a, b| length(a).total_cmp(&length(b)));
        loops.into_iter().map(|it| it.iter().flat_map(|it| it.1).collect()).collect()
    }

    /// For a skirt, which is pinned all round an opening: how far each vertex is below that waist, in m. A vertex that
    /// keeps within so much of its place cannot rise over it.
    pub fn depths_below_waist(&self) -> Option<Vec<f32>> {
        let skirt = self.pieces().into_iter().next()?;
        let is_wide = |ring: &[u32]| {
            let [low, high] = bounding_box(ring.iter().map(|&it| self.point(it)));
            low.distance(high) > LEAST_WAIST * skirt.diagonal
        };
        let is_held = |ring: &Vec<u32>| ring.iter().all(|&it| self.is_pinned(it));
        let (held, free): (Vec<_>, Vec<_>) =
            self.loops(&skirt.adjacency().border).into_iter().partition(is_held);
        let mut waists: Vec<Vec<u32>> = held.into_iter().filter(|it| is_wide(it)).collect();
        // A skirt that is closed at its top is held there, and not by a border as a cape is.
        let [low, high] = self.heights_of(&skirt);
        let holds =
            |&vertex: &u32| self.is_pinned(vertex) && self.height(vertex) > low.midpoint(high);
        if waists.is_empty() && !free.is_empty() && !free.iter().flatten().any(holds) {
            waists.push(skirt.vertices().filter(holds).collect());
            waists.retain(|it| !it.is_empty() && is_wide(it));
        }
        let mean_height = |ring: Vec<u32>| {
            ring.iter().map(|&it| self.height(it)).sum::<f32>() / ring.len() as f32
        };
        let waist = waists.into_iter().map(mean_height).reduce(f32::max)?;
        let depths = (0..self.positions.len() as u32).map(|it| (waist - self.height(it)).max(0.0));
        Some(depths.collect())
    }
}
