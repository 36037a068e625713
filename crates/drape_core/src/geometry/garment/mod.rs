//! Finds the sheet to simulate in a mesh as an artist made it, and where it hangs from.
//!
//! Each step takes triangles out of the sheet, or adds pins. A vertex that has left the sheet is still drawn, as its
//! [`Host`] says.

mod held;
mod lids;
mod piece;
mod riders;
mod shell;
mod top;

use std::collections::BTreeMap;

use bevy_math::prelude::*;

use super::disjoint_sets::DisjointSets;
use piece::Piece;

/// What a drawn vertex follows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Host {
    /// Its own particle.
    Particle,
    /// The nearest triangle of the sheet.
    Nearest,
    /// The plane through three particles that share no triangle.
    Span([u32; 3]),
    /// Its skin or its pin's anchor, and not the cloth.
    Pose,
}

/// A welded mesh while it is reduced to a sheet.
pub struct Garment<'a> {
    /// In m.
    pub positions: Vec<Vec3>,
    triangles: &'a [[u32; 3]],
    /// A unit vector against gravity.
    up: Vec3,
    /// For each triangle, whether it is still in the sheet.
    pub is_kept: Vec<bool>,
    /// For each vertex, the group of pins that holds it.
    pub pin_groups: Vec<Option<u32>>,
    pub hosts: Vec<Host>,
    /// Each shell that was flattened, by the least vertex of the side that was kept.
    shells: BTreeMap<u32, Shell>,
}

struct Shell {
    /// In m.
    thickness: f32,
    /// The vertices of the other side and of the rim.
    others: Vec<u32>,
}

impl<'a> Garment<'a> {
    /// Every triangle has area, and every vertex is in one.
    pub fn new(
        positions: Vec<Vec3>,
        triangles: &'a [[u32; 3]],
        pin_groups: Vec<Option<u32>>,
        up: Vec3,
    ) -> Self {
        let (is_kept, hosts) = (vec![true; triangles.len()], vec![Host::Particle; positions.len()]);
        Self { positions, triangles, up, is_kept, pin_groups, hosts, shells: BTreeMap::new() }
    }

    pub fn has_shells(&self) -> bool {
        !self.shells.is_empty()
    }

    /// In m: that of the thickest shell in the sheet, or zero.
    pub fn thickness(&self) -> f32 {
        self.shells.values().fold(0.0, |most, it| it.thickness.max(most))
    }

    /// Takes the sheet that other pins left of the same mesh, unless these pins free what that has not got.
    pub fn keep_sheet_of(&mut self, other: Self) {
        let is_freed = |it: usize| {
            other.hosts[it] == Host::Pose
                && other.pin_groups[it].is_some()
                && self.pin_groups[it].is_none()
        };
        if self.is_kept != other.is_kept && !(0..self.hosts.len()).any(is_freed) {
            *self = Self { pin_groups: std::mem::take(&mut self.pin_groups), ..other };
        }
    }

    /// For each vertex, whether a triangle of the sheet has it.
    pub fn kept_vertices(&self) -> Vec<bool> {
        let mut is_kept = vec![false; self.positions.len()];
        self.kept().flat_map(|it| self.triangles[it]).for_each(|it| is_kept[it as usize] = true);
        is_kept
    }

    fn kept(&self) -> impl Iterator<Item = usize> {
        (0..self.triangles.len()).filter(|&it| self.is_kept[it])
    }

    fn point(&self, vertex: u32) -> Vec3 {
        self.positions[vertex as usize]
    }

    fn height(&self, vertex: u32) -> f32 {
        self.point(vertex).dot(self.up)
    }

    fn is_pinned(&self, vertex: u32) -> bool {
        self.pin_groups[vertex as usize].is_some()
    }

    /// The connected pieces of the sheet, the largest first.
    fn pieces(&self) -> Vec<Piece> {
        let mut sets = DisjointSets::default();
        sets.reset(self.positions.len());
        for [a, b, c] in self.kept().map(|it| self.triangles[it].map(|it| it as usize)) {
            sets.join([a, b]);
            sets.join([a, c]);
        }
        let mut faces: Vec<(usize, usize)> =
            self.kept().map(|it| (sets.root_of(self.triangles[it][0] as usize), it)).collect();
        faces.sort_by_key(|it| it.0);
        let piece = |faces: &[(usize, usize)]| {
            Piece::new(faces.iter().map(|it| it.1).collect(), self.triangles, &self.positions)
        };
        let mut pieces: Vec<Piece> = faces.chunk_by(|a, b| a.0 == b.0).map(piece).collect();
        pieces.sort_by(|a, b| b.area.total_cmp(&a.area));
        pieces
    }

    /// Takes a whole piece out of the sheet. If it is one side of a shell, the rest of that follows the same `host`.
    fn remove(&mut self, piece: &Piece, host: Host) {
        piece.faces.iter().for_each(|&it| self.is_kept[it] = false);
        let shell = piece.vertices().min().and_then(|it| self.shells.remove(&it));
        let others = shell.into_iter().flat_map(|it| it.others);
        piece.vertices().chain(others).for_each(|it| self.hosts[it as usize] = host);
    }
}
